//! What is worth telling whom. Ordinary caps are worth telling nobody. This does no I/O.

use std::collections::BTreeMap;

use super::tracker::{Alert, Condition};
use crate::{
    domain::{
        db::Db,
        records::{Batch, HoldState, Policy},
        rules::standing::Allowance,
        types::{BatchId, DAY, HOUR, Time},
    },
    protocol::{
        holds::HeldCampaign,
        problem::{Problem, ProblemSeverity},
    },
    text::{count, counted, listed},
    wording::reports::Overview,
};

/// How long before a hold's last chance to leave its managers are warned.
const NOTICE: i64 = 6 * HOUR;
const MOST_TOLD_SINGLY: usize = 5;

/// Returns a condition for each problem that is more than a note.
pub fn for_on_call(problems: &[Problem]) -> Vec<Condition> {
    let worth_a_page = problems.iter().filter(|problem| problem.severity != ProblemSeverity::Note);
    let condition = |Problem { kind, subject, severity, what, cure, .. }: &Problem| {
        let mark = if *severity == ProblemSeverity::Danger { "DANGER" } else { "Warning" };
        let key = format!("{kind} {subject}");
        let heading = kind.runbook_heading();
        let alert = Alert {
            raised: format!("{mark} ({kind}): {what} {cure} [key: {}; runbook: {heading}]", key.trim_end()),
            cleared: format!("Cleared ({kind}). It was: {what} [key: {}]", key.trim_end()),
        };
        Condition { key, alert: Some(alert) }
    };
    let mut by_kind: BTreeMap<String, Vec<Condition>> = BTreeMap::new();
    for problem in worth_a_page {
        by_kind.entry(problem.kind.to_string()).or_default().push(condition(problem));
    }
    by_kind
        .into_iter()
        .flat_map(|(kind, conditions)| summed_up(&kind, conditions, "`holdover status`"))
        .collect()
}

/// Returns the conditions of each campaign that has undecided holds. An alert stays active until
/// there are none, so a campaign whose holds trickle in is told of once.
pub fn for_managers(campaigns: &[HeldCampaign], policy: &Policy, now: Time) -> Vec<Condition> {
    let mut are_due = Vec::new();
    let mut are_expiring = Vec::new();
    for campaign in campaigns {
        let undecided = campaign.holds.get(&HoldState::Held).unwrap_or(&0) + campaign.by_file;
        // Someone has decided against those that were cancelled, and need not be asked again.
        let undecided = undecided - campaign.cancelled;
        if undecided == 0 {
            continue;
        }
        let name = &campaign.campaign;
        let holds = counted(undecided, "undecided hold", "undecided holds");
        are_due.push(Condition { key: format!("due {name}"), alert: due(campaign, &holds) });
        are_expiring.push(Condition {
            key: format!("expiring {name}"),
            alert: expiring(campaign, &holds, policy, now),
        });
    }
    [summed_up("due", are_due, "`holdover`"), summed_up("expiring", are_expiring, "`holdover`")].concat()
}

/// Where many conditions of one kind would raise alerts, raises one that quotes the first and counts the rest.
fn summed_up(kind: &str, mut conditions: Vec<Condition>, command: &str) -> Vec<Condition> {
    let mut alert = None;
    if conditions.iter().filter(|condition| condition.alert.is_some()).count() > MOST_TOLD_SINGLY {
        let alerts: Vec<Alert> =
            conditions.iter_mut().filter_map(|condition| condition.alert.take()).collect();
        alert = Some(Alert {
            raised: format!(
                "{} The same goes for {} more; {command} lists them.",
                alerts[0].raised,
                count(alerts.len() as u64 - 1)
            ),
            cleared: format!(
                "Cleared ({kind}): the {} that were told of together.",
                count(alerts.len() as u64)
            ),
        });
    }
    if !conditions.is_empty() {
        conditions.push(Condition { key: format!("many {kind}"), alert });
    }
    conditions
}

fn due(campaign: &HeldCampaign, holds: &str) -> Option<Alert> {
    let could_go = campaign.due + campaign.due_by_file - campaign.due_cancelled;
    if could_go == 0 {
        return None;
    }
    let name = &campaign.campaign;
    Some(Alert {
        raised: format!(
            "Retries are due in {name}: {} of its {holds} could go now. Open `holdover` to decide.",
            count(could_go)
        ),
        cleared: format!("Cleared: no hold of {name} awaits a decision any more."),
    })
}

fn expiring(campaign: &HeldCampaign, holds: &str, policy: &Policy, now: Time) -> Option<Alert> {
    let last = last_chance(campaign.first_expiry?, policy);
    if !(0..=NOTICE).contains(&(last - now)) {
        return None;
    }
    let name = &campaign.campaign;
    Some(Alert {
        raised: format!(
            "Holds of {name} are about to expire: it has {holds}, and the first must leave by {}. \
             Approve or dismiss them.",
            last.local(&policy.timezone.0)
        ),
        cleared: format!("Cleared: the holds of {name} have all been decided, or have expired."),
    })
}

/// Returns the conditions of a standing approval that is in force: that it is, and that it has run out.
pub fn for_standing(db: &Db, id: BatchId, batch: &Batch) -> Vec<Condition> {
    let Some(approval) = &batch.terms.standing else { return Vec::new() };
    let campaigns: Vec<String> = batch.campaigns.iter().map(|campaign| db.text(*campaign)).collect();
    let what = format!("standing approval of {} in {} (batch {id})", approval.template, listed(&campaigns));
    let limits = [
        batch.terms.budget.map(|budget| budget.to_string()),
        approval.limit.map(|limit| counted(limit, "retry", "retries")),
    ];
    let limits = limits.into_iter().flatten().collect::<Vec<_>>().join(" and ");
    let until = approval.until.local(&db.policy().timezone.0);
    let started = Alert {
        raised: format!("{} gave a {what}: up to {limits}, until {until}.", batch.by),
        cleared: format!("The {what} has ended. `holdover batches {id}` says why, and what it spent."),
    };
    let run_out = Allowance::of(db, id, batch).has_run_out(batch).then(|| Alert {
        raised: format!("The {what} has run out of its {limits}. Further holds wait for a decision, unless capped retries free some budget."),
        cleared: format!("Cleared: the {what} is over."),
    });
    vec![
        Condition { key: format!("standing {id}"), alert: Some(started) },
        Condition { key: format!("run out {id}"), alert: run_out },
    ]
}

/// Returns a condition while the share of caps is rising.
pub fn cap_rate(overview: &Overview) -> Option<Condition> {
    let alert = Alert {
        raised: format!("{} `holdover report` says why.", overview.trend),
        cleared: "Cleared: the share of caps has stopped rising.".into(),
    };
    overview.rising.then(|| Condition { key: "cap_rate".into(), alert: Some(alert) })
}

/// Returns the last time at which a hold can leave.
/// If its offer ends in the night, that is the evening before.
fn last_chance(expiry: Time, policy: &Policy) -> Time {
    let zone = &policy.timezone.0;
    if !policy.quiet_hours.contains(expiry - 1, zone) {
        return expiry;
    }
    policy.quiet_hours.next_start(expiry - DAY, zone).map_or(expiry, |evening| evening.min(expiry))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::problem::ProblemKind;

    fn india(time: &str) -> Time {
        format!("2026-11-{time}:00+05:30").parse().unwrap()
    }

    fn raised(state: HoldState, due: u64, expiry: &str, now: &str) -> Vec<String> {
        let policy = Policy { timezone: "Asia/Kolkata".parse().unwrap(), ..Policy::default() };
        let campaign = HeldCampaign {
            campaign: "diwali".into(),
            holds: [(state, 1400)].into(),
            due,
            first_expiry: Some(india(expiry)),
            ..HeldCampaign::default()
        };
        let conditions = for_managers(&[campaign], &policy, india(now));
        conditions.into_iter().filter_map(|condition| Some(condition.alert?.raised)).collect()
    }

    #[test]
    fn fresh_caps_and_decided_holds_alert_nobody() {
        assert!(raised(HoldState::Held, 0, "11T11:00", "08T12:00").is_empty());
        assert!(raised(HoldState::Approved, 0, "11T11:00", "11T10:00").is_empty());
    }

    #[test]
    fn due_holds_are_counted() {
        let told = raised(HoldState::Held, 30, "11T11:00", "09T12:00");
        assert!(matches!(&told[..], [only] if only.contains("30 of its 1,400 undecided holds")), "{told:?}");
    }

    #[test]
    fn holds_that_can_go_only_by_file_count_too() {
        let campaign = HeldCampaign {
            holds: [(HoldState::Blocked, 9)].into(),
            by_file: 7,
            due_by_file: 5,
            ..HeldCampaign::default()
        };
        let due = for_managers(&[campaign], &Policy::default(), india("09T12:00")).remove(0);
        assert!(due.alert.unwrap().raised.contains("5 of its 7 undecided holds"));
    }

    #[test]
    fn an_expiry_in_the_night_is_announced_the_afternoon_before() {
        assert!(raised(HoldState::Held, 0, "11T05:00", "10T14:59").is_empty());
        assert!(raised(HoldState::Held, 0, "11T05:00", "10T15:00")[0].contains("by 10 Nov 21:00 IST"));
        assert!(raised(HoldState::Held, 0, "11T18:00", "11T12:00")[0].contains("by 11 Nov 18:00 IST"));
    }

    #[test]
    fn notes_page_nobody_and_a_problem_keeps_its_key_as_its_words_change() {
        let problem = |severity, what: &str| Problem {
            account: None,
            kind: ProblemKind::DiskLow,
            subject: String::new(),
            severity,
            what: what.into(),
            cure: String::new(),
        };
        let found = for_on_call(&[
            problem(ProblemSeverity::Warning, "900 MB"),
            problem(ProblemSeverity::Warning, "800 MB"),
            problem(ProblemSeverity::Note, ""),
        ]);
        let found: Vec<_> = found.iter().filter(|condition| condition.alert.is_some()).collect();
        assert!(matches!(&found[..], [first, second] if first.key == second.key));
    }

    #[test]
    fn thousands_of_campaigns_make_one_alert() {
        let due = |n| HeldCampaign {
            campaign: format!("order-{n}"),
            holds: [(HoldState::Held, 1)].into(),
            due: 1,
            ..HeldCampaign::default()
        };
        let campaigns: Vec<HeldCampaign> = (0..5000).map(due).collect();
        let conditions = for_managers(&campaigns, &Policy::default(), Time::EPOCH);
        let alerts: Vec<Alert> = conditions.into_iter().filter_map(|condition| condition.alert).collect();
        assert!(matches!(&alerts[..], [only] if only.raised.contains("4,999 more")), "{alerts:?}");
    }
}
