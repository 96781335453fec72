//! How many were capped, and among whom.

use super::{COMPARABLE, Case, ENOUGH, Finding, Severity, finding, fraction, is_capped_more, people};
use crate::{
    domain::{
        records::{Figure, Past},
        reports::{breakdown::sum_by, participation::UNREAD_RUN, share},
    },
    text::{count, counted},
};

/// Vendors' rules of thumb, in percent. Meta publishes none.
const USUAL: f64 = 10.0;
const HIGH: f64 = 20.0;
const FEWEST_CAPS: u64 = 10;
const THUMB: &str = "Vendors' rule of thumb (Meta publishes none) calls";

impl Case<'_> {
    /// US numbers are left out: their 131049 is a block, and says nothing about the list's health.
    pub(super) fn cap_share(&self) -> Option<Finding> {
        let (counts, us) = (self.summary.counts, self.with(|traits| traits.us));
        let base = self.summary.base()?.saturating_sub(us.sent);
        let (capped, known) = (counts.capped.saturating_sub(us.capped), base.saturating_sub(counts.awaited));
        if known < ENOUGH {
            let evidence = format!("An outcome is known for {}; a share needs {ENOUGH}.", people(known));
            let next = "Read the counts, and draw no conclusion from the percentages.";
            return Some(finding(
                "small_sample",
                Severity::Note,
                "Too few people to judge the cap rate",
                evidence,
                next,
            ));
        }
        if counts.awaited * 2 > base {
            let evidence = format!("{} have no outcome yet.", fraction(counts.awaited, base));
            let next = "Look again later. If nothing changes, check that webhooks reach Holdover.";
            return Some(finding(
                "too_early",
                Severity::Note,
                "Too early to judge the cap rate",
                evidence,
                next,
            ));
        }
        let scope = if us.sent > 0 { ", not counting US numbers" } else { "" };
        let seen =
            |verdict: String| format!("{} were capped{scope}. {THUMB} {verdict}.", fraction(capped, base));
        Some(match share(capped, base)? {
            rate if rate < USUAL => finding(
                "cap_normal",
                Severity::Good,
                "The cap rate looks normal",
                seen(format!("under {USUAL}% normal")),
                "Nothing to change on account of the cap.",
            ),
            rate if rate <= HIGH => finding(
                "cap_raised",
                Severity::Warning,
                "The cap rate is a little high",
                seen(format!("under {USUAL}% normal and over {HIGH}% a stale list")),
                "Run the next audience through `holdover preflight`, and leave out whom it skips.",
            ),
            _ => finding(
                "stale_list",
                Severity::Danger,
                "The cap rate points to a stale or over-marketed list",
                seen(format!("over {HIGH}% a stale or over-marketed list")),
                "Send less often, and to recent readers and buyers: `holdover preflight` narrows a list.",
            ),
        })
    }

    pub(super) fn retries_waiting(&self) -> Option<Finding> {
        let undecided = || self.retries_due.points.iter().filter(|(_, [_, undecided])| *undecided > 0);
        let first = undecided().next()?.0;
        let due: u64 = undecided().filter(|(at, _)| *at <= self.now).map(|(_, counts)| counts[1]).sum();
        let when = match due {
            0 => format!("the first can leave at about {}", first.local(&self.db.policy().timezone.0)),
            due => format!("{} can leave now", count(due)),
        };
        Some(finding(
            "retries_waiting",
            Severity::Warning,
            "Retries wait for your decision",
            format!("{} can have one retry; {when}.", counted(self.retries_due.totals()[1], "hold", "holds")),
            "Approve them on the console's Held screen, or with `holdover approve --campaign NAME`.",
        ))
    }

    pub(super) fn non_readers(&self) -> Option<Finding> {
        let who = format!("people who left their last {UNREAD_RUN} messages unread");
        Some(finding(
            "non_readers",
            Severity::Warning,
            "Caps sit among people who have not read lately",
            self.concentration(&who, |past| past.non_reader)?,
            "Leave them out with preflight's `inactive` rule. Some may only have switched read receipts off.",
        ))
    }

    pub(super) fn over_marketed(&self) -> Option<Finding> {
        Some(finding(
            "over_marketed",
            Severity::Warning,
            "Caps sit among people you marketed to that week",
            self.concentration("people who had your marketing in the 7 days before", |past| {
                past.marketed_this_week
            })?,
            "Space campaigns out; preflight's `marketed_recently` rule skips these people.",
        ))
    }

    /// The evidence that these people are capped at least twice as often as the others, or that
    /// they are nearly the whole of a heavily capped list.
    fn concentration(&self, who: &str, is_one: impl Fn(Past) -> bool) -> Option<String> {
        let side = |wanted| self.with(|traits| !traits.us && is_one(traits.past) == wanted);
        let (them, others) = (side(true), side(false));
        let among_them = format!("Among {who}, {} were capped", fraction(them.capped, them.sent));
        if self.summary.failures_only || them.capped < FEWEST_CAPS {
            None
        } else if others.sent < COMPARABLE {
            let is_heavy = them.sent >= ENOUGH && share(them.capped, them.sent)? >= USUAL;
            is_heavy.then(|| format!("{among_them}. Nearly the whole list is such people."))
        } else {
            let is_double = them.capped * others.sent >= 2 * others.capped * them.sent;
            (is_double && is_capped_more(them, others))
                .then(|| format!("{among_them}; among the others, {}.", fraction(others.capped, others.sent)))
        }
    }

    pub(super) fn us_numbers(&self) -> Option<Finding> {
        let (us, all) = (self.with(|traits| traits.us).capped, self.summary.counts.capped);
        let evidence = format!(
            "US numbers make up {} of the {} with 131049. Meta delivers no marketing template to them, \
             and reports that with the cap's code.",
            count(us),
            people(all),
        );
        let tone = if us * 10 >= all { Severity::Warning } else { Severity::Note };
        let next = "Waiting does not help. Take them off the list, and reach them by SMS or email.";
        (us > 0).then(|| finding("us_numbers", tone, "Some caps are US numbers", evidence, next))
    }

    pub(super) fn exempt_caps(&self) -> Option<Finding> {
        let countries = sum_by(self.figures, |figure| match figure {
            Figure::Country(country, result) if result.capped && country.is_exempt() => {
                Some((country, result))
            }
            _ => None,
        });
        let each: Vec<_> =
            countries.iter().map(|(country, it)| format!("{} in {country}", count(it.sent))).collect();
        let evidence = format!(
            "Capped: {}. Meta says that the EEA, the UK, Japan and South Korea are exempt.",
            each.join(", ")
        );
        let next = "They are held like any other. If it repeats, ask Meta's support or your provider.";
        (!each.is_empty())
            .then(|| finding("exempt_caps", Severity::Note, "Caps where none is expected", evidence, next))
    }
}
