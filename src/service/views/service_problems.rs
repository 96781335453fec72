//! The problems that the running service knows of, with or without a state.

use crate::{
    domain::{
        records::Wait,
        rules::clock_skew::ClockTrust,
        types::{DAY, MINUTE, Time},
    },
    protocol::problem::{
        Problem, ProblemKind,
        ProblemSeverity::{Danger, Note, Warning},
    },
    service::{
        clock::ClockCheck,
        journal_writer::JournalWriter,
        live_status::LiveStatus,
        owed_pauses::OwedPauses,
        state_access::{RebuildCause, StateReader},
    },
    store::folder::Folder,
    text::{counted, span},
};

const CARRIES_ON: &str = "Sending carries on by itself when it is done.";
const LOW_DISK: u64 = 1 << 30;
/// Fewer holds than this may have been sent again by hand.
const MANY_RETRIED: u64 = 50;
const FORWARDING_LAG: i64 = MINUTE;
const SILENCE: i64 = 10 * MINUTE;
/// How long bad signatures stay a problem.
const SIGNATURES_RECENT: i64 = 10 * MINUTE;

pub fn of_storage(folder: &Folder, journal: &JournalWriter, state: &StateReader) -> Vec<Problem> {
    let mut problems = Vec::new();
    if let Some(why) = journal.failure() {
        let what = format!("Nothing can be stored or sent: {why}.");
        let cure = "Make room on the disk; Meta delivers again meanwhile.";
        problems.push(Problem::new(ProblemKind::StorageFailing, Danger, what, cure).about("journal"));
    }
    if let Some(why) = state.failure() {
        let what = format!("The state cannot be used, so nothing is sent: {why}.");
        let cure = "Check the disk; webhooks are still stored.";
        problems.push(Problem::new(ProblemKind::StorageFailing, Danger, what, cure).about("state"));
    }
    if let Some(rebuild) = state.rebuild() {
        let percent = rebuild.percent_done(state.committed());
        let (why, next) = match &rebuild.cause {
            RebuildCause::Damage(why) => (why.as_str(), "Run `holdover resume` when it is done."),
            RebuildCause::Upgrade => ("another release wrote it", CARRIES_ON),
            RebuildCause::Unfinished => ("an earlier rebuild was cut short", CARRIES_ON),
        };
        let what = format!("Rebuilding the state ({percent}%), since {why}.");
        let cure = format!("Webhooks are still stored. {next}");
        problems.push(Problem::new(ProblemKind::Rebuilding, Warning, what, &cure));
    }
    if let Some(waited) = state.far_behind().filter(|_| state.failure().is_none()) {
        let records = counted(state.backlog(), "record waits", "records wait");
        let what = format!(
            "The state is at least {} behind, so nothing is sent: {records}.",
            span(waited.as_secs() as i64)
        );
        let cure = "Webhooks are still stored. Check the machine's load and disk; restart if the count does not fall.";
        problems.push(Problem::new(ProblemKind::Backlog, Danger, what, cure));
    }
    if let Some(free) = folder.free_bytes()
        && free < LOW_DISK
    {
        let what = format!("Only {} MB of disk is free.", free >> 20);
        let cure = "Make room on the disk of data_dir.";
        problems.push(Problem::new(ProblemKind::DiskLow, Warning, what, cure));
    }
    problems
}

pub fn of_clock(clock: &ClockCheck, can_ask_meta: bool) -> Vec<Problem> {
    let off_by = |skew: i64| format!("{} {}", span(skew.abs()), if skew > 0 { "ahead" } else { "behind" });
    let (what, cure) = match clock.read().trust {
        ClockTrust::Right => return Vec::new(),
        ClockTrust::Wrong { skew } => (
            format!("This machine's clock is {}, so nothing is sent.", off_by(skew)),
            "Fix the clock (check NTP); sending then carries on.",
        ),
        ClockTrust::InDoubt { skew } => (
            format!("This machine's clock may be {}, so nothing is sent.", off_by(skew)),
            if can_ask_meta {
                "Check NTP and the network: Meta has not answered to confirm the time."
            } else {
                "Fix the clock (check NTP). If it is right now, run `holdover resume`."
            },
        ),
    };
    vec![Problem::new(ProblemKind::Clock, Danger, what, cure)]
}

/// Returns the problem of signed webhooks that were lately refused. Opt-outs may be among them.
pub fn of_wrong_signatures(live: &LiveStatus, now: Time) -> Option<Problem> {
    let counts = live.counts();
    // Meta backs off, so on a quiet account the last refusal can be long ago and nothing have come since.
    let last = counts.last_wrong_signature_at?;
    let is_unresolved =
        now - last < SIGNATURES_RECENT || (live.feed().last_event_at < Some(last) && now - last < DAY);
    let refused = counted(counts.wrong_signatures, "webhook was", "webhooks were");
    let what = format!("{refused} refused for a bad signature, so a STOP may have been missed.");
    let cure = "If the app secret changed, put it in webhook.app_secret and run `holdover reload`.";
    is_unresolved.then(|| Problem::new(ProblemKind::BadSignatures, Warning, what, cure))
}

pub fn of_owed_pauses(owed: &OwedPauses) -> Vec<Problem> {
    let what = "Sending is paused. That is recorded as soon as the disk has room.";
    Vec::from_iter(
        owed.any().then(|| {
            Problem::new(ProblemKind::Paused, Warning, what, "Make room on the disk.").about("owed")
        }),
    )
}

/// Returns the problems with webhooks that come in, and with the copies that go out.
pub fn of_webhooks(live: &LiveStatus, now: Time) -> Vec<Problem> {
    let mut problems = Vec::new();
    let counts = live.counts();
    problems.extend(of_wrong_signatures(live, now));
    let unsigned = counts.bad_signatures - counts.wrong_signatures;
    if problems.is_empty() && counts.last_bad_signature_at.is_some_and(|last| now - last < SIGNATURES_RECENT)
    {
        let what =
            format!("{} refused for having no signature.", counted(unsigned, "post was", "posts were"));
        let cure = "Those are strangers', unless a proxy drops the signature's header.";
        problems.push(Problem::new(ProblemKind::BadSignatures, Note, what, cure));
    }
    if let Some(since) = live.feed().unanswered_since
        && now - since > SILENCE
        && live.addresses().webhook.is_some()
    {
        let what = format!("Messages were sent {} ago, and no webhook has come since.", minutes(now - since));
        let cure =
            "Run `holdover pause`, and check the proxy in front. `holdover doctor` checks the subscription.";
        problems.push(Problem::new(ProblemKind::FeedSilent, Danger, what, cure));
    }
    for target in live.forwarding().iter().filter(|target| target.lag_seconds > FORWARDING_LAG) {
        let cause = target.last_error.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        let what =
            format!("Forwarding to {} is {} behind{cause}.", target.target, minutes(target.lag_seconds));
        let cure = "Fix that target; it then catches up by itself.";
        problems.push(Problem::new(ProblemKind::ForwardingBehind, Warning, what, cure).about(&target.target));
    }
    problems
}

/// Returns the problems with messages that are sent, by the business or by Holdover.
pub fn of_sends(live: &LiveStatus, state: &StateReader) -> Vec<Problem> {
    let mut problems = Vec::new();
    let unrecorded = live.counts().unrecorded;
    if unrecorded > 0 {
        let what = format!("{} passed the gateway unrecorded.", counted(unrecorded, "send", "sends"));
        let cure = "Their caps show as no_content; import the sender's log to fill them in.";
        problems.push(Problem::new(ProblemKind::Unrecorded, Note, what, cure));
    }
    if live.waits().iter().any(|(_, wait)| *wait == Wait::CouldNotCheck) {
        let what = "Approved rows wait: their template cannot be checked with Meta.";
        problems.push(Problem::new(
            ProblemKind::CouldNotCheck,
            Warning,
            what,
            "Check the network and Meta's status page. `holdover doctor` says more.",
        ));
    }
    let retried = state.holds().retried_elsewhere();
    if retried > 0 {
        let holds = counted(retried, "held message", "held messages");
        let what = format!("Another system seems to be retrying {holds} within 24 h.");
        let cure = "Meta penalises that. Turn its auto-retry off, or set gateway.guard.";
        let severity = if retried >= MANY_RETRIED { Warning } else { Note };
        problems.push(Problem::new(ProblemKind::RetriedElsewhere, severity, what, cure));
    }
    problems
}

/// Words a span in whole minutes, so that the text does not change every second.
fn minutes(seconds: i64) -> String {
    span(seconds / MINUTE * MINUTE)
}

pub fn of_maintenance(live: &LiveStatus) -> Vec<Problem> {
    let problem = |(job, why): (&str, String)| {
        let what = format!("Maintenance failed ({job}): {why}.");
        let cure = "It is tried again by itself, at least hourly. Check the disk of data_dir.";
        Problem::new(ProblemKind::MaintenanceFailing, Warning, what, cure).about(job)
    };
    let of_reload = live.reload_failure().map(|why| {
        let what =
            format!("The last reload failed, so the old config is in force: {}.", why.trim_end_matches('.'));
        Problem::new(ProblemKind::ReloadFailed, Warning, what, "Correct that, and run `holdover reload`.")
    });
    live.failing_jobs().into_iter().map(problem).chain(of_reload).collect()
}
