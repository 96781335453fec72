//! `holdover status`

use super::{
    Context, Result,
    format::{self, FactList, LocalClock},
    output,
};
use crate::{
    client::batches,
    domain::records::HoldState,
    protocol::{
        Role, Welcome,
        status::{Forwarding, GetStatus, SendingStatus, Status},
    },
    text::{count, counted, span},
};

pub fn run(context: &Context) -> Result {
    let mut client = context.connect()?;
    let mut status = client.call(GetStatus)?;
    if context.json {
        // Scripts can then read any state's count without asking whether it is there.
        for state in HoldState::ALL {
            status.holds.entry(state).or_default();
        }
        return output::json(&status);
    }
    output::lines(describe(&status, &client.welcome))
}

fn describe(status: &Status, welcome: &Welcome) -> Vec<String> {
    let clock = LocalClock { now: status.now, zone: welcome.timezone.0.clone() };
    let label = if welcome.label.is_empty() { String::new() } else { format!("{}, ", welcome.label) };
    let role = if welcome.role == Role::Operator { "operator" } else { "viewer" };
    let uptime = span(status.now - status.started_at);
    let mut open_holds = holds_by_state(status, |state| state.is_open());
    open_holds.extend((status.by_file > 0).then(|| format!("{} for a retry file", count(status.by_file))));
    let unless_zero = |number: u64, one, many| (number > 0).then(|| counted(number, one, many));

    let mut facts = FactList::default();
    facts.add("Service", format!("{label}release {}, up {uptime}", welcome.release));
    facts.add("You", format!("{} ({role})", welcome.user));
    facts.add("Sending", sending(status, &clock));
    facts.add_list("Batches", batches::by_state(status).map(|(_, words)| words));
    facts.add("Account", status.standing.to_string());
    facts.add("Open holds", if open_holds.is_empty() { "none".into() } else { open_holds.join(", ") });
    facts.add_optional(
        "Due",
        unless_zero(status.due, "hold could be retried now", "holds could be retried now"),
    );
    facts.add_list("Closed holds", holds_by_state(status, |state| !state.is_open()));
    facts.add("Events", events(status, &clock));
    facts.add_optional("Backlog", unless_zero(status.backlog, "record to apply", "records to apply"));
    facts.add_optional(
        "Unreadable",
        unless_zero(status.unreadable, "item, kept in the feed", "items, kept in the feed"),
    );
    facts.add_optional("Refused", unless_zero(status.bad_signatures, "bad signature", "bad signatures"));
    facts.add_optional(
        "Unchecked",
        unless_zero(status.unchecked, "send passed the guard", "sends passed the guard"),
    );
    facts.add_optional("Unrecorded", unless_zero(status.unrecorded, "gateway send", "gateway sends"));
    facts.add("Webhook", status.webhook.as_deref().unwrap_or("off"));
    facts.add("Gateway", status.gateway.as_deref().unwrap_or("off"));
    for target in &status.forwarding {
        facts.add("Forwarding", forwarding(target));
    }

    let mut lines = facts.lines();
    lines.extend(format::titled("Problems", format::problems(&status.problems)));
    lines
}

/// Counts the holds in each wanted state that has any, as in `12 held`.
fn holds_by_state(status: &Status, is_wanted: fn(HoldState) -> bool) -> Vec<String> {
    let apart = |state| if state == HoldState::Blocked { status.by_file } else { 0 };
    let states = status.holds.iter().map(|(&state, number)| (state, number.saturating_sub(apart(state))));
    let states = states.filter(|&(state, number)| is_wanted(state) && number > 0);
    states.map(|(state, number)| format!("{} {state}", count(number))).collect()
}

fn sending(status: &Status, clock: &LocalClock) -> String {
    match (status.sending, status.waits_until) {
        (SendingStatus::Running, Some(at)) => format!("waits until {}", clock.time_and_distance(at)),
        (SendingStatus::Running, None) if status.can_send => "running".into(),
        (SendingStatus::Running, None) => "by file only, as there is no token".into(),
        (SendingStatus::Paused, _) => "paused; `holdover resume --pause-only` starts it again".into(),
        (SendingStatus::Halted, _) => "HALTED; see the problems below".into(),
    }
}

fn events(status: &Status, clock: &LocalClock) -> String {
    let Some(latest) = status.last_event_at else { return "none yet".into() };
    let minute = status.rate.iter().copied().map(u64::from).sum();
    format!(
        "{} stored, {} in the last minute, the latest {}",
        count(status.events),
        count(minute),
        clock.distance(latest)
    )
}

fn forwarding(target: &Forwarding) -> String {
    let lag = match target.behind {
        0 => "up to date".into(),
        behind => format!("{} and {} behind", counted(behind, "record", "records"), span(target.lag_seconds)),
    };
    let error = target.last_error.as_ref().map(|error| format!(" ({error})")).unwrap_or_default();
    format!("{}: {lag}{error}", target.target)
}
