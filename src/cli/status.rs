//! `holdover status`

use super::{
    Context, Result,
    format::{self, Clock},
    output,
};
use crate::{
    domain::{
        state::State,
        text::{count, counted},
        time::span,
    },
    protocol::{
        Role, Welcome,
        status::{Forwarding, GetStatus, SendingStatus, Status},
    },
};

pub fn run(context: &Context) -> Result {
    let mut client = context.connect()?;
    let mut status = client.call(GetStatus)?;
    if context.json {
        // Scripts can then read any state's count without asking whether it is there.
        State::ALL.into_iter().for_each(|state| _ = status.holds.entry(state).or_default());
        return output::json(&status);
    }
    output::lines(describe(&status, &client.welcome))
}

fn describe(status: &Status, welcome: &Welcome) -> Vec<String> {
    let clock = Clock { now: status.now, zone: welcome.timezone.0.clone() };
    let label = if welcome.label.is_empty() { String::new() } else { format!("{}, ", welcome.label) };
    let role = if welcome.role == Role::Operator { "operator" } else { "viewer" };
    let uptime = span(status.now - status.started_at);
    let holds = |open: bool| {
        let states = status.holds.iter().filter(|(state, number)| state.is_open() == open && **number > 0);
        let parts: Vec<_> = states.map(|(state, number)| format!("{} {state}", count(*number))).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    };
    let unless_zero = |number: u64, one, many| (number > 0).then(|| counted(number, one, many));
    let listener = |address: &Option<String>| Some(address.clone().unwrap_or_else(|| "off".into()));
    let facts = [
        ("Service", Some(format!("{label}release {}, up {uptime}", welcome.release))),
        ("You", Some(format!("{} ({role})", welcome.user))),
        ("Sending", Some(sending(status).into())),
        ("Account", Some(status.standing.clone()).filter(|standing| !standing.is_empty())),
        ("Open holds", holds(true).or(Some("none".into()))),
        ("Due", unless_zero(status.due, "hold could be retried now", "holds could be retried now")),
        ("Closed holds", holds(false)),
        ("Events", Some(events(status, &clock))),
        ("Backlog", unless_zero(status.backlog, "record to apply", "records to apply")),
        ("Unreadable", unless_zero(status.unreadable, "item, kept in the feed", "items, kept in the feed")),
        ("Refused", unless_zero(status.bad_signatures, "bad signature", "bad signatures")),
        ("Unrecorded", unless_zero(status.unrecorded, "gateway send", "gateway sends")),
        ("Webhook", listener(&status.webhook)),
        ("Gateway", listener(&status.gateway)),
    ];
    let targets = status.forwarding.iter().map(|target| ("Forwarding", Some(forwarding(target))));
    [
        format::facts(facts.into_iter().chain(targets)),
        format::titled("Problems", format::problems(&status.problems)),
    ]
    .concat()
}

fn sending(status: &Status) -> &'static str {
    match status.sending {
        SendingStatus::Running if status.can_send => "running",
        SendingStatus::Running => "by file only, as there is no token",
        SendingStatus::Paused => "paused; `holdover resume` starts it again",
        SendingStatus::Halted => "HALTED; see the problems below",
    }
}

fn events(status: &Status, clock: &Clock) -> String {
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
