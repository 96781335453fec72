//! Each finding of a diagnosis, as a title, its evidence and a next step.

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::breakdown::route_name;
use crate::{
    domain::{
        records::Endpoint,
        reports::{
            PeopleCounts,
            diagnosis::{
                CapConcentration, CapLevel, ENOUGH_OUTCOMES, FailureCount, Finding, HIGH_CAP_PERCENT,
                NORMAL_CAP_PERCENT, Proportion, RouteComparison, RouteInUse, Severity,
            },
            participation::{TEST_BURST, UNREAD_RUN},
            share,
        },
        types::error_codes,
    },
    text::{count, counted, percent},
    wording::error_advice::error_advice,
};

/// A [`Finding`] in words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WordedFinding {
    /// A stable word for scripts.
    pub kind: String,
    #[serde(rename = "tone")]
    pub severity: Severity,
    pub title: String,
    pub evidence: String,
    pub next: String,
}

/// The word and the sentences of one finding.
struct FindingText {
    kind: &'static str,
    title: String,
    evidence: String,
    next: &'static str,
}

impl WordedFinding {
    pub(super) fn of(finding: &Finding, zone: &TimeZone) -> Self {
        let FindingText { kind, title, evidence, next } = text_of(finding, zone);
        Self { kind: kind.into(), severity: finding.severity(), title, evidence, next: next.into() }
    }

    /// Returns the short word that goes before the title.
    pub fn severity_label(&self) -> &'static str {
        match self.severity {
            Severity::Danger => "Act",
            Severity::Warning => "Check",
            Severity::Good => "Good",
            Severity::Note => "Note",
        }
    }
}

fn text_of(finding: &Finding, zone: &TimeZone) -> FindingText {
    match finding {
        Finding::AccountRestricted { failures, in_force } => {
            let mut sentences: Vec<_> = failures.iter().map(failed_with).collect();
            if let Some(restriction) = in_force {
                sentences.push(format!("Meta has the account as: {}.", restriction.name()));
            }
            FindingText {
                kind: "account_restriction",
                title: "The account was restricted".into(),
                evidence: sentences.join(" "),
                next: "Stop sending. See WhatsApp Manager for the reason and the appeal; \
                       `holdover account` shows its standing.",
            }
        }
        Finding::QualityLimit(failure) => FindingText {
            kind: "quality_limit",
            title: "The sending number hit a quality limit".into(),
            evidence: failed_with(failure),
            next: "Stop marketing from this number, check its quality in WhatsApp Manager, \
                   and send only to people who opted in.",
        },
        Finding::TemplateStopped { failures, template } => {
            let mut sentences: Vec<_> = failures.iter().map(failed_with).collect();
            if let Some(template) = template {
                sentences.push(format!("Meta has {} as {}.", template.name, template.status));
            }
            FindingText {
                kind: "paused_template",
                title: "Meta stopped the template".into(),
                evidence: sentences.join(" "),
                next: "Stop the send. Wait for Meta to unpause it, or rewrite it: pauses follow blocks and reports.",
            }
        }
        Finding::Pacing { waiting, dropped } => pacing(*waiting, dropped.as_ref()),
        Finding::SmallSample { known } => FindingText {
            kind: "small_sample",
            title: "Too few people to judge the cap rate".into(),
            evidence: format!("An outcome is known for {}; a share needs {ENOUGH_OUTCOMES}.", people(*known)),
            next: "Read the counts, and draw no conclusion from the percentages.",
        },
        Finding::TooEarly { awaited } => FindingText {
            kind: "too_early",
            title: "Too early to judge the cap rate".into(),
            evidence: format!("{} have no outcome yet.", proportion(*awaited)),
            next: "Look again later. If nothing changes, check that webhooks reach Holdover.",
        },
        Finding::CapRate { level, capped, excludes_us } => cap_rate(*level, *capped, *excludes_us),
        Finding::RetriesWaiting { holds, due_now, first_due } => {
            let when = match *due_now {
                0 => format!("the first can leave at about {}", first_due.local(zone)),
                due => format!("{} can leave now", count(due)),
            };
            FindingText {
                kind: "retries_waiting",
                title: "Retries wait for your decision".into(),
                evidence: format!("{} can have one retry; {when}.", counted(*holds, "hold", "holds")),
                next: "Approve them with `holdover approve --campaign NAME`. Those that came from a provider's \
                       report go in a retry file, with `holdover approve --to-file`.",
            }
        }
        Finding::NonReaders(caps) => FindingText {
            kind: "non_readers",
            title: "Caps sit among people who have not read lately".into(),
            evidence: concentration(
                &format!("people who left their last {UNREAD_RUN} messages unread"),
                caps,
            ),
            next: "Run the next audience through `holdover preflight`, which leaves them out. Some may only have switched read receipts off.",
        },
        Finding::OverMarketed(caps) => FindingText {
            kind: "over_marketed",
            title: "Caps sit among people you marketed to that week".into(),
            evidence: concentration("people who had your marketing in the 7 days before", caps),
            next: "Space campaigns out; `holdover preflight` can leave these people out.",
        },
        Finding::BlindRetries { people: retried, delivered } => FindingText {
            kind: "blind_retries",
            title: "Capped people were retried too soon".into(),
            evidence: format!(
                "{} were sent to within 24 h of a cap, and it arrived for {}. Meta can block delivery to people \
                 who are retried like this for up to another day; other recipients are not affected.",
                people(*retried),
                count(*delivered),
            ),
            next: "Switch off your sender's own retry for 131049, and approve Holdover's one retry instead.",
        },
        Finding::UsNumbers(of_caps) => FindingText {
            kind: "us_numbers",
            title: "Some caps are US numbers".into(),
            evidence: format!(
                "US numbers make up {} of the {} with 131049. Meta delivers no marketing template to them, \
                 and reports that with the cap's code.",
                count(of_caps.part),
                people(of_caps.whole),
            ),
            next: "Waiting does not help. Take them off the list, and reach them by SMS or email.",
        },
        Finding::DeadNumbers { undeliverable, .. } => FindingText {
            kind: "dead_numbers",
            title: "Many numbers cannot be reached on WhatsApp".into(),
            evidence: format!(
                "{} ({}) are undeliverable (131026): not on WhatsApp, terms not accepted, or an old app. \
                 That is not the cap, and a retry does not help.",
                people(undeliverable.part),
                percent(share(undeliverable.part, undeliverable.whole)),
            ),
            next: "List them with `holdover export --cohort undeliverable`, and clean your list; `holdover preflight` leaves them out from now on.",
        },
        Finding::OtherFailure(failure) => FindingText {
            kind: "other_failure",
            title: "Many failed for a reason other than the cap".into(),
            evidence: failed_with(failure),
            next: error_advice(failure.code),
        },
        Finding::TransactionalText { templates } => FindingText {
            kind: "transactional_text",
            title: "A transactional message goes out as marketing".into(),
            evidence: format!(
                "The text of {} reads as utility, but its category is marketing, so it uses up the cap for nothing.",
                templates.join(", ")
            ),
            next: "Submit the text as a utility template, which the cap does not touch. Only Meta can approve it.",
        },
        Finding::TestSends { phones } => FindingText {
            kind: "test_sends",
            title: "Repeated sends to one phone".into(),
            evidence: format!(
                "{} had this campaign {TEST_BURST} or more times in a day. A test phone meets the cap like anyone \
                 else, so its 131049 says nothing about the template or the account.",
                counted(*phones, "phone", "phones"),
            ),
            next: "Spread tests over several phones, or reply from the phone first: marketing inside an open \
                   24 h window does not count towards the cap.",
        },
        Finding::ExemptCaps(countries) => {
            let each: Vec<_> = countries
                .iter()
                .map(|(country, capped)| format!("{} in {country}", count(*capped)))
                .collect();
            FindingText {
                kind: "exempt_caps",
                title: "Caps where none is expected".into(),
                evidence: format!(
                    "Capped: {}. Meta says that the EEA, the UK, Japan and South Korea are exempt.",
                    each.join(", ")
                ),
                next: "They are held like any other. If it repeats, ask Meta's support or your provider.",
            }
        }
        Finding::OneRoute(route) => one_route(*route),
        Finding::BothRoutes { cloud_api, marketing_api, comparison } => {
            both_routes(*cloud_api, *marketing_api, *comparison)
        }
    }
}

fn pacing(waiting: u64, dropped: Option<&FailureCount>) -> FindingText {
    let mut sentences = Vec::new();
    if waiting > 0 {
        sentences.push(format!("Meta holds the messages of {} while it assesses quality.", people(waiting)));
    }
    if let Some(dropped) = dropped {
        sentences.push(failed_with(dropped));
    }
    FindingText {
        kind: "pacing",
        title: "Meta is pacing this send".into(),
        evidence: sentences.join(" "),
        next: "Do not send it again: Meta releases or drops what it holds, by how the first readers react. \
               Check WhatsApp Manager for a review.",
    }
}

fn cap_rate(level: CapLevel, capped: Proportion, excludes_us: bool) -> FindingText {
    let scope = if excludes_us { ", not counting US numbers" } else { "" };
    let seen = format!(
        "{} were capped{scope}. Vendors' rule of thumb (Meta publishes none) calls",
        proportion(capped)
    );
    match level {
        CapLevel::Normal => FindingText {
            kind: "cap_normal",
            title: "The cap rate looks normal".into(),
            evidence: format!("{seen} under {NORMAL_CAP_PERCENT}% normal."),
            next: "Nothing to change on account of the cap.",
        },
        CapLevel::Raised => FindingText {
            kind: "cap_raised",
            title: "The cap rate is a little high".into(),
            evidence: format!(
                "{seen} under {NORMAL_CAP_PERCENT}% normal and over {HIGH_CAP_PERCENT}% a stale list."
            ),
            next: "Run the next audience through `holdover preflight`, and leave out whom it skips.",
        },
        CapLevel::High => FindingText {
            kind: "stale_list",
            title: "The cap rate points to a stale or over-marketed list".into(),
            evidence: format!("{seen} over {HIGH_CAP_PERCENT}% a stale or over-marketed list."),
            next: "Send less often, and to recent readers and buyers: `holdover preflight` narrows a list.",
        },
    }
}

fn one_route(route: RouteInUse) -> FindingText {
    let kind = "one_route";
    match route {
        RouteInUse::CloudApi => FindingText {
            kind,
            title: "Sends do not use the Marketing Messages API".into(),
            evidence: "Every registered send went through the Cloud API. The cap applies on both routes."
                .into(),
            next: "To learn whether the other does better for you, send a random half of a campaign through it.",
        },
        RouteInUse::MarketingApi { people: carried } => FindingText {
            kind,
            title: "Sends use the Marketing Messages API".into(),
            evidence: format!(
                "It carried the messages of {}. The cap applies on that route too.",
                people(carried)
            ),
            next: "Nothing to change.",
        },
        RouteInUse::OnlyBilled { people: billed } => FindingText {
            kind,
            title: "Sends use the Marketing Messages API".into(),
            evidence: format!(
                "Meta billed the messages of {} under it, but the sends do not name their route.",
                people(billed)
            ),
            next: "Give `endpoint` in each send that you register, to compare the routes.",
        },
    }
}

fn both_routes(
    cloud_api: PeopleCounts,
    marketing_api: PeopleCounts,
    comparison: RouteComparison,
) -> FindingText {
    let results = |route, counts: PeopleCounts| {
        let delivered = proportion(Proportion { part: counts.delivered, whole: counts.sent });
        let capped = proportion(Proportion { part: counts.capped, whole: counts.sent });
        format!("{}: {delivered} delivered, {capped} capped.", route_name(route))
    };
    let sentences =
        [results(Endpoint::Messages, cloud_api), results(Endpoint::MarketingMessages, marketing_api)];
    let (title, next) = match comparison {
        RouteComparison::FewerCapsOn(route) => (
            format!("The {} met fewer caps", route_name(route)),
            "Prefer it, if the two audiences were alike. The cap applies on both routes.",
        ),
        RouteComparison::TooFewToCompare => {
            ("Both routes were used".into(), "One of them carried too few to compare.")
        }
        RouteComparison::Alike => {
            ("Both routes did about as well".into(), "Nothing to change: the difference could be chance.")
        }
    };
    FindingText { kind: "both_routes", title, evidence: sentences.join(" "), next }
}

fn concentration(who: &str, caps: &CapConcentration) -> String {
    let among_them = format!("Among {who}, {} were capped", proportion(caps.among_them));
    match caps.among_others {
        Some(others) => format!("{among_them}; among the others, {}.", proportion(others)),
        None => format!("{among_them}. Nearly the whole list is such people."),
    }
}

fn failed_with(failure: &FailureCount) -> String {
    format!("For {} it failed with {}.", people(failure.people), error_codes::describe(failure.code))
}

fn people(number: u64) -> String {
    counted(number, "person", "people")
}

/// Writes `60 of 134 (44.8%)`.
fn proportion(Proportion { part, whole }: Proportion) -> String {
    format!("{} of {} ({})", count(part), count(whole), percent(share(part, whole)))
}
