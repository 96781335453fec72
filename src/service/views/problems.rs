//! Whatever is wrong, each with what to do about it. `kind` is a stable word that scripts and alerts go by.

use crate::{
    domain::{
        db::{
            Db,
            tables::{Accounts, Batches, Recategorised, Templates},
        },
        records::{Account, HaltCause, Pause, Restriction, Wait},
        rules::{daily_limit, halts, planner},
        types::{BatchId, DAY, MINUTE, NumberId, Time, WabaId, error_codes},
    },
    protocol::status::{
        Problem,
        Severity::{self, Danger, Note, Warning},
    },
    service::{
        clock::ClockCheck, journal_writer::JournalWriter, live_status::LiveStatus, state_access::StateReader,
    },
    store::folder::Folder,
    text::{count, counted, span},
};

const LOW_DISK: u64 = 1 << 30;
const FORWARDING_LAG: i64 = MINUTE;
const SILENCE: i64 = 10 * MINUTE;
/// How long bad signatures, and a change of category, stay a problem.
const SIGNATURES_RECENT: i64 = 10 * MINUTE;
const RECATEGORISED_RECENT: i64 = 3 * DAY;
const WARNING_RECENT: i64 = 30 * DAY;

fn problem(
    kind: &str,
    subject: impl ToString,
    severity: Severity,
    what: impl Into<String>,
    cure: &str,
) -> Problem {
    Problem {
        kind: kind.into(),
        subject: subject.to_string(),
        severity,
        what: what.into(),
        cure: cure.into(),
    }
}

/// What the running service knows, with or without a state.
pub fn of_service(
    folder: &Folder,
    journal: &JournalWriter,
    state: &StateReader,
    clock: &ClockCheck,
    live: &LiveStatus,
    now: Time,
) -> Vec<Problem> {
    let counts = live.counts();
    let mut problems = Vec::new();
    if let Some(why) = journal.failure() {
        problems.push(problem(
            "storage_failing",
            "journal",
            Danger,
            format!("Nothing can be stored or sent: {why}."),
            "Make room on the disk; Meta delivers again meanwhile.",
        ));
    }
    if let Some(why) = state.failure() {
        problems.push(problem(
            "storage_failing",
            "state",
            Danger,
            format!("The state cannot be used, so nothing is sent: {why}."),
            "Check the disk; webhooks are still stored.",
        ));
    }
    if let Some(rebuild) = state.rebuild() {
        let what = format!(
            "Rebuilding the state ({}%), since {}.",
            rebuild.percent_done(state.committed()),
            rebuild.why
        );
        problems.push(problem(
            "rebuilding",
            "",
            Warning,
            what,
            "Webhooks are still stored. Run `holdover resume` when it is done.",
        ));
    }
    if let Some(free) = folder.free_bytes().filter(|free| *free < LOW_DISK) {
        problems.push(problem(
            "disk_low",
            "",
            Warning,
            format!("Only {} MB of disk is free.", free >> 20),
            "Make room on the disk of data_dir.",
        ));
    }
    if let Some(skew) = clock.skew() {
        let what = format!(
            "This machine's clock is {} {}, so nothing is sent.",
            span(skew.abs()),
            if skew > 0 { "ahead" } else { "behind" }
        );
        problems.push(problem(
            "clock",
            "",
            Danger,
            what,
            "Fix the clock (check NTP); sending then carries on.",
        ));
    }
    if let (total, Some(_)) = {
        let (total, last) = (counts.bad_signatures, counts.last_bad_signature_at);
        (total, last.filter(|last| now - *last < SIGNATURES_RECENT))
    } {
        let what = format!("{} refused for a bad signature.", counted(total, "webhook was", "webhooks were"));
        problems.push(problem(
            "bad_signatures",
            "",
            Warning,
            what,
            "If they are Meta's, fix webhook.app_secret: it delivers them again for 7 days.",
        ));
    }
    if let Some(since) = live
        .feed()
        .unanswered_since
        .filter(|since| now - *since > SILENCE && live.addresses().webhook.is_some())
    {
        let what = format!(
            "Messages were sent {} ago, and no webhook has come since.",
            span((now - since) / MINUTE * MINUTE)
        );
        problems.push(problem(
            "feed_silent",
            "",
            Warning,
            what,
            "Run `holdover doctor`, and check the proxy in front.",
        ));
    }
    for target in live.forwarding().iter().filter(|target| target.lag_seconds > FORWARDING_LAG) {
        let cause = target.last_error.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        let what = format!(
            "Forwarding to {} is {} behind{cause}.",
            target.target,
            span(target.lag_seconds / MINUTE * MINUTE)
        );
        problems.push(problem(
            "forwarding_behind",
            &target.target,
            Warning,
            what,
            "Fix that target; it then catches up by itself.",
        ));
    }
    if let unrecorded @ 1.. = counts.unrecorded {
        let what = format!("{} passed the gateway unrecorded.", counted(unrecorded, "send", "sends"));
        problems.push(problem(
            "unrecorded",
            "",
            Note,
            what,
            "Their caps show as no_content; import the sender's log to fill them in.",
        ));
    }
    if live.waits().iter().any(|(_, reason)| *reason == Wait::CouldNotCheck) {
        problems.push(problem(
            "could_not_check",
            "",
            Warning,
            "Approved rows wait: their template cannot be checked with Meta.",
            "Run `holdover doctor`.",
        ));
    }
    if let holds @ 1.. = state.holds().retried_elsewhere() {
        let what = format!(
            "Another system seems to be retrying {} within 24 h.",
            counted(holds, "held message", "held messages")
        );
        problems.push(problem(
            "retried_elsewhere",
            "",
            Note,
            what,
            "Meta penalises that. Turn its auto-retry off, or set gateway.guard.",
        ));
    }
    problems
}

/// `ours` are the accounts that Holdover sends from. One app's webhooks may tell of others.
pub fn of_state(db: &Db, ours: &[WabaId], now: Time) -> Vec<Problem> {
    let (control, mut problems) = (db.controls(), Vec::new());
    let local = |at: Time| at.local(&db.policy().timezone.0);
    for halt in &control.halts {
        let (why, cure) = match &halt.cause {
            HaltCause::Code(code) => (error_codes::describe(*code), error_codes::meaning(*code).advice),
            HaltCause::Damage(what) => (
                what.clone(),
                "Opt-outs may be missing. Run `holdover verify`, check the disk, then `holdover resume`.",
            ),
        };
        let scope = halts::describe(db, halt.scope);
        problems.push(problem("halted", &scope, Danger, format!("Halted {scope}: {why}."), cure));
    }
    let mut waiting: Vec<BatchId> = planner::lanes(db).into_iter().map(|(lane, _)| lane.batch).collect();
    waiting.dedup();
    for (id, why) in waiting.iter().filter_map(|id| Some((id, db.get::<Batches>(id)?.braked?))) {
        let cure = format!(
            "Carry on with `holdover resume`, or take the rest back with `holdover cancel --batch {id}`."
        );
        problems.push(problem("braked", id, Danger, format!("Batch {id} stopped itself: {why}."), &cure));
    }
    if let Some(Pause { why, since }) = &control.paused {
        problems.push(problem(
            "paused",
            "",
            Warning,
            format!("Sending is paused ({why}, {}).", local(*since)),
            "`holdover resume` restarts it.",
        ));
    }
    if now < control.redeliveries_until {
        let what = format!(
            "After an outage, sending waits until {} for opt-outs still queued at Meta.",
            local(control.redeliveries_until)
        );
        problems.push(problem(
            "redeliveries",
            "",
            Warning,
            what,
            "It carries on by itself; `holdover resume --skip-wait` ends the wait.",
        ));
    }
    if now < control.no_retry_before {
        let what =
            format!("Records are missing, so no retry leaves before {}.", local(control.no_retry_before));
        problems.push(problem(
            "restored",
            "",
            Warning,
            what,
            "Suppress anyone who opted out in the time that is missing.",
        ));
    }
    if !waiting.is_empty() && daily_limit::room(db, now) == Some(0) {
        let what = format!(
            "The daily limit of {} people is used, apart from its reserve.",
            count(daily_limit::limit(db).unwrap_or_default())
        );
        problems.push(problem("daily_limit", "", Warning, what, "Approved rows leave as room frees up."));
    }
    problems.extend(
        db.all::<Accounts>(&())
            .iter()
            .filter(|(waba, _)| ours.is_empty() || ours.contains(waba))
            .flat_map(|(waba, account)| standing(db, *waba, account, now))
            .filter(|problem| problem.severity != Note),
    );
    problems
}

pub fn of_templates(db: &Db, now: Time) -> Vec<Problem> {
    let changed = db.all::<Recategorised>(&()).into_iter().filter_map(|((key, waba), ())| {
        let entry = db.get::<Templates>(&(key, waba))?;
        let template = entry.current(&db.text(key.name), &db.text(key.language));
        let subject = format!("{} ({})", template.name, template.language);
        let recently = entry.left_utility_at.is_some_and(|at| now - at < RECATEGORISED_RECENT);
        let what = match template.pending_category {
            Some(pending) => format!("Meta is about to move {subject} to {pending}."),
            None if recently && template.category != crate::domain::types::Category::Utility => {
                format!("Meta moved {subject} to {}.", template.category)
            }
            None => return None,
        };
        Some(problem(
            "template_recategorised",
            subject,
            Warning,
            what,
            "`holdover templates audit` gives the remedy.",
        ))
    });
    changed.collect()
}

/// Worst first.
pub fn standing(db: &Db, waba: WabaId, account: &Account, now: Time) -> Vec<Problem> {
    let (id, zone) = (db.text(waba), &db.policy().timezone.0);
    let restrictions = account.restrictions(now).map(|(restriction, until)| {
        let ends = match until {
            Some(until) if until > now => format!(" until at least {}", until.local(zone)),
            Some(until) => format!(", though probably not since {}", until.local(zone)),
            None => String::new(),
        };
        let (kind, severity, effect) =
            if restriction.stops_everything() { ("account_restricted", Danger, "Nothing is sent") } else { ("utility_restricted", Warning, "No utility re-sends; retries go on") };
        let cure = match (restriction, until.is_some_and(|until| until > now)) {
            (Restriction::Disabled, _) => "Appeal in WhatsApp Manager.",
            (Restriction::Messaging, true) => "See WhatsApp Manager. Sending carries on when it ends.",
            (Restriction::Messaging | Restriction::Offboarded, _) => "See WhatsApp Manager; once it is over, run `holdover resume`.",
            (_, true) => "Run `holdover templates audit`, and fix what it lists.",
            (_, false) => "Run `holdover templates audit`. Once WhatsApp Manager shows it lifted, run `holdover resume --utility`.",
        };
        let name = restriction.name();
        problem(kind, format!("{id} {name}"), severity, format!("Account {id}: {name}{ends}. {effect}."), cure)
    });
    let warning = account.warned_at.map(|at| {
        let what = format!("Account {id}: warned on {} for sending marketing as utility. Categories now change without notice.", at.local(zone));
        let severity = if now - at < WARNING_RECENT { Warning } else { Note };
        problem("utility_warning", format!("{id} utility warning"), severity, what, "Run `holdover templates audit` before Meta restricts the account.")
    });
    let mut problems: Vec<_> = restrictions.chain(warning).collect();
    problems.sort_by_key(|problem| problem.severity);
    problems
}

/// The standing of the account behind a number.
pub fn standing_behind(db: &Db, number: Option<NumberId>, now: Time) -> Vec<Problem> {
    db.accounts_behind(number).iter().flat_map(|(waba, account)| standing(db, *waba, account, now)).collect()
}
