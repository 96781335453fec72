//! The problems of the business's own sender.

use crate::{
    domain::{
        db::Db,
        reports::going_out,
        rules::sender_health::{FailingSends, SendFailure},
        types::{CampaignId, Time, error_codes},
    },
    protocol::problem::{
        Problem, ProblemKind,
        ProblemSeverity::{Danger, Warning},
    },
    service::live_status::LiveStatus,
    text::count,
    wording::error_advice,
};

pub fn of_gateway(live: &LiveStatus, now: Time) -> Vec<Problem> {
    let (failing, looping) = live.sender(|sender| (sender.failing(now), sender.looping(now)));
    let mut problems = Vec::new();
    if let Some(FailingSends { failed, of, latest }) = failing {
        let (why, cure) = match latest {
            SendFailure::Code(code @ (0 | 190)) => {
                (error_codes::describe(code), "Replace your sender's own token.")
            }
            SendFailure::Code(code) => (error_codes::describe(code), error_advice(code)),
            SendFailure::NoAnswer => {
                ("Meta gave no clear answer".into(), "Check Meta's status page, and the network.")
            }
        };
        let what = format!("{failed} of your sender's last {of} sends through the gateway failed: {why}.");
        problems.push(Problem::new(ProblemKind::GatewayErrors, Danger, what, cure));
    }
    if let Some(repeats) = looping {
        let what = format!(
            "Your sender is retrying in a loop: the guard refused the same people {} more times.",
            count(repeats)
        );
        let cure = "Turn its automatic retry off.";
        problems.push(Problem::new(ProblemKind::RetryLoop, Warning, what, cure));
    }
    problems
}

/// Returns those of these campaigns that are being capped heavily.
pub fn of_caps(db: &Db, lately_capped: &[CampaignId], now: Time) -> Vec<Problem> {
    let problem = |campaign: &CampaignId| {
        let latest = going_out::heavily_capped(db, *campaign, now)?;
        let name = db.text(*campaign);
        let what = format!(
            "{name} is being capped heavily: {} of its latest {} people.",
            count(latest.capped),
            count(latest.sent)
        );
        let cure = "Stop the send in your own sender, and run the rest through `holdover preflight`.";
        Some(Problem::new(ProblemKind::CappedHeavily, Warning, what, cure).about(name))
    };
    lately_capped.iter().filter_map(problem).collect()
}
