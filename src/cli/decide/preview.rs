//! What a person reads before deciding.

use serde_json::{Value, json};

use crate::{
    cli::{
        format::{self, FactList, LocalClock},
        output,
    },
    client::{
        preview::{self, Departure, ExcludedPeople},
        verbs::{self, Verb},
    },
    protocol::{
        decide::{Excluded, Preview},
        status::SendingStatus,
    },
    text::{count, listed},
};

pub fn describe(preview: &Preview, verb: Verb, sending: SendingStatus, clock: &LocalClock) -> Vec<String> {
    let mut lines = facts(preview, verb, sending, clock).lines();
    let by_country = preview::by_country(preview, clock.now, |at| clock.time_and_distance(at));
    lines.extend(format::titled("By country, each outside its own quiet hours", by_country));
    let standing = preview.plan_facts.standing.iter().flat_map(|standing| &standing.messages);
    lines.extend(format::titled("The template", standing.flat_map(format::message).collect::<Vec<_>>()));
    lines.extend(samples(preview, verb));
    lines.extend(exclusions("Left out", &preview.excluded));
    lines.extend(format::titled("Warnings", preview.warnings.clone()));
    lines
}

fn facts(preview: &Preview, verb: Verb, sending: SendingStatus, clock: &LocalClock) -> FactList {
    let name = verbs::words(verb).name;
    let mut facts = FactList::default();
    let name = if preview.plan_facts.standing.is_some() { "So far" } else { name };
    if preview.eligible == 0 {
        facts.add(name, "no hold is eligible");
    } else {
        facts.add(name, format!("{} of {}", verbs::holds(preview.eligible), listed(&preview.campaigns)));
    }
    match Departure::of(preview, sending, clock.now) {
        Some(Departure::Scheduled { first, last: None }) => {
            facts.add("Leaves", clock.time_and_distance(first));
        }
        Some(Departure::Scheduled { first, last: Some(last) }) => {
            facts.add("First leaves", clock.time_and_distance(first));
            facts.add("Last leaves", clock.time_and_distance(last));
        }
        Some(Departure::AfterResume { not_before }) => {
            facts.add("Leaves", preview::after_resume(not_before.map(|at| clock.time_and_distance(at))));
        }
        None => {}
    }
    facts.add_optional("Cost", preview::cost(preview));
    for (label, fact) in preview::plan_facts(preview, |at| clock.time_and_distance(at)) {
        facts.add(label, fact);
    }
    facts.add_optional("Daily limit", preview::daily_room(preview));
    facts
}

fn samples(preview: &Preview, verb: Verb) -> Vec<String> {
    let mut lines = Vec::new();
    for sample in &preview.samples {
        let why = sample.why.as_ref().map(|why| format!("  {why}")).unwrap_or_default();
        lines.push(format::person(sample.recipient.as_ref()) + &why);
        if verb.sends()
            && let Some(message) = &sample.message
        {
            lines.extend(format::message(message));
        }
    }
    let shows_everyone = preview.samples.len() as u64 == preview.eligible;
    format::titled(if shows_everyone { "Who" } else { "For example" }, lines)
}

/// Lists each reason with the first few of its people. `--json` has the rest.
pub fn exclusions<'a>(title: &str, groups: impl IntoIterator<Item = &'a Excluded>) -> Vec<String> {
    let mut lines = Vec::new();
    for group in groups {
        lines.push(format!("{} {}: {}", count(group.count), group.reason, group.explanation));
        let ExcludedPeople { named, more } = ExcludedPeople::of(group);
        if !named.is_empty() {
            let rest = if more > 0 { format!(" and {} more", count(more)) } else { String::new() };
            lines.push(format!("  {}{rest}", named.join(", ")));
        }
    }
    format::titled(title, lines)
}

/// Returns the preview's JSON without the exclusions, which get lines of their own once they are final.
pub fn json(preview: &Preview) -> Value {
    output::merge(json!({ "line": "preview" }), json!(preview), "excluded")
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;
    use crate::{
        domain::{
            records::Content,
            types::{Address, BatchId, HOUR},
        },
        protocol::decide::Sample,
    };

    #[test]
    fn a_preview_shows_all_that_the_service_said() {
        let clock = LocalClock {
            now: "2026-11-09T03:00:00Z".parse().unwrap(),
            zone: TimeZone::get("Asia/Kolkata").unwrap(),
        };
        let person = |n: u32| Address::parse(&format!("+91900000010{n}"));
        let preview = Preview {
            plan_facts: crate::protocol::decide::PlanFacts::default(),
            plan: BatchId([1; 4]),
            eligible: 1400,
            campaigns: vec!["diwali".into()],
            excluded: vec![Excluded {
                reason: "opted_out".into(),
                explanation: "the person opted out".into(),
                count: 12,
                rows: (2..7).map(|n| (format!("wamid.{n}"), person(n))).collect(),
            }],
            samples: vec![Sample {
                why: None,
                id: "wamid.1".into(),
                recipient: person(1),
                message: Some(Content {
                    body: "Hello Meera,\nyour order has shipped.".into(),
                    ..Content::default()
                }),
            }],
            max_cost: Some("₹161.00".into()),
            retry_cost: Some("₹1,208.34".into()),
            first_leaves_at: Some(clock.now + HOUR / 2),
            last_leaves_at: Some(clock.now + HOUR),
            countries: Vec::new(),
            limit_room: Some(8000),
            warnings: vec!["Nobody set this offer's end.".into()],
        };
        let text = |sending| describe(&preview, Verb::Resend, sending, &clock).join("\n");
        assert!(text(SendingStatus::Paused).contains("once sending is resumed, and not before 9 Nov 09:00"));
        insta::assert_snapshot!(text(SendingStatus::Running), @r"
        Utility message  1,400 holds of diwali
        First leaves     9 Nov 09:00 IST (in 30m 00s)
        Last leaves      9 Nov 09:30 IST (in 1h 00m)
        Cost             at most ₹161.00, estimated; a retry would cost ₹1,208.34
        Daily limit      room for about 8,000 more people

        For example
          +919000000101
          | Hello Meera,
          | your order has shipped.

        Left out
          12 opted_out: the person opted out
            +919000000102, +919000000103, +919000000104 and 9 more

        Warnings
          Nobody set this offer's end.
        ");
    }
}
