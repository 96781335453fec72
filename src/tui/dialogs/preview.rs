//! Lays a preview out: how many, when, at what cost, who is left out, and what cannot be undone.

use crate::{
    client::{
        preview::{self, Departure, ExcludedPeople},
        verbs,
    },
    protocol::decide::{Excluded, HoldAction, Preview},
    text::{count, listed},
    tui::{
        session::ConsoleSession,
        ui::{
            Text,
            key_advice::with_keys,
            muted, strong, warn,
            words::{self, fact},
        },
    },
};

pub fn describe(preview: &Preview, decision: &HoldAction, session: &ConsoleSession) -> Vec<Text> {
    if !preview.does_anything() {
        return nothing_to_do(preview);
    }
    let verb = decision.verb();
    let standing = preview.plan_facts.standing.as_ref();
    let headline = match standing {
        Some(_) => {
            strong(preview::question(verb, preview)) + format!(" So far: {}.", verbs::holds(preview.eligible))
        }
        None => strong(verbs::holds(preview.eligible)) + " " + verbs::consequence(decision),
    };
    let mut finality = verbs::words(verb).finality.to_owned();
    if verbs::can_be_cancelled(verb) {
        finality += " Until a message leaves, c takes it back.";
    }
    let mut lines = vec![headline, warn(finality)];
    lines.extend(warnings(&preview.warnings));
    lines.push(Text::default());
    if preview.campaigns.len() > 1 {
        lines.push(fact("Campaigns", listed(&preview.campaigns)));
    }
    if let Some(departure) = Departure::of(preview, session.status.sending, session.now()) {
        lines.push(fact("Leaves", describe_departure(departure, session)));
    }
    for country in preview::by_country(preview, session.now(), |at| session.local(at)) {
        lines.push(fact("", country));
    }
    if let Some(cost) = preview::cost(preview) {
        lines.push(fact("Cost", cost));
    }
    for (label, said) in preview::plan_facts(preview, |at| session.local(at)) {
        lines.push(fact(label, said));
    }
    if let Some(room) = preview::daily_room(preview) {
        lines.push(fact("Limit", format!("{room} today")));
    }
    lines.extend(left_out(&preview.excluded));
    for message in standing.iter().flat_map(|standing| &standing.messages) {
        lines.extend([Text::default(), muted("The template")]);
        lines.extend(words::message(message, None));
    }
    for sample in &preview.samples {
        lines.push(Text::default());
        lines.push(muted(format!("To {}", words::person(sample.recipient.as_ref()))));
        lines.extend(sample.why.iter().map(muted));
        if let Some(message) = &sample.message {
            lines.extend(words::message(message, None));
        }
    }
    // A section with nothing in it would leave two blank lines in a row.
    lines.dedup_by(|a, b| a.width() == 0 && b.width() == 0);
    lines
}

fn nothing_to_do(preview: &Preview) -> Vec<Text> {
    let why = if preview.excluded.is_empty() { "No open hold matches." } else { "Every hold is left out." };
    let mut lines = vec![warn(format!("Nothing to do. {why}"))];
    lines.extend(left_out(&preview.excluded));
    lines.extend(warnings(&preview.warnings));
    lines
}

fn describe_departure(departure: Departure, session: &ConsoleSession) -> String {
    match departure {
        Departure::AfterResume { not_before } => {
            preview::after_resume(not_before.map(|at| session.local(at)))
        }
        Departure::Scheduled { first, last } => {
            let start = match first - session.now() {
                0 => "now".to_owned(),
                wait => format!("in {}, at {}", words::countdown(wait), session.local(first)),
            };
            match last {
                Some(last) => format!("{start}; the last by {}", session.local(last)),
                None => start,
            }
        }
    }
}

pub fn warnings(warnings: &[String]) -> impl Iterator<Item = Text> {
    warnings.iter().map(|warning| warn("! ").then(warn(with_keys(warning))))
}

/// Returns a line for each reason. It names the people only if it can name them all.
pub fn left_out(excluded: &[Excluded]) -> Vec<Text> {
    let mut lines = Vec::new();
    for group in excluded {
        let mut line = warn(count(group.count)) + ": " + with_keys(&group.explanation);
        let people = ExcludedPeople::of(group);
        if people.more == 0 {
            line = line + muted(format!(" {}", people.named.join(" ")));
        }
        lines.push(fact(if lines.is_empty() { "Left out" } else { "" }, line));
    }
    lines
}
