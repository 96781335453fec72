//! What a person reads before deciding.

use serde_json::{Value, json};

use super::Verb;
use crate::{
    cli::format::{self, Clock},
    domain::text::{count, counted},
    protocol::decide::{Excluded, Preview, Sample},
};

/// How many people are named under each reason. `--json` has the rest.
const NAMED: usize = 3;

pub fn describe(preview: &Preview, verb: Verb, clock: &Clock) -> Vec<String> {
    let holds = counted(preview.eligible, "hold", "holds");
    let campaigns = preview.campaigns.join(", ");
    let what =
        if preview.eligible == 0 { "no hold is eligible".into() } else { format!("{holds} of {campaigns}") };
    let cost = preview.max_cost.as_ref().map(|cost| match &preview.retry_cost {
        Some(retry) => format!("at most {cost}, estimated; a retry would cost {retry}"),
        None => format!("at most {cost}, estimated"),
    });
    let first = preview.first_leaves_at.map(|at| at.max(clock.now));
    let last = preview.last_leaves_at.filter(|&last| first.is_none_or(|first| last - first >= 60));
    let room = preview
        .limit_room
        .map(|room| format!("room for about {}", counted(room, "more person", "more people")));
    let details = [
        (if last.is_some() { "First leaves" } else { "Leaves" }, first.map(|at| clock.both(at))),
        ("Last leaves", last.map(|at| clock.both(at))),
        ("Cost", cost),
        ("Daily limit", room),
    ];
    let details = details.into_iter().filter(|_| preview.eligible > 0);
    let samples = preview.samples.iter().flat_map(|row| sample(row, verb));
    [
        format::facts([(verb.title(), Some(what))].into_iter().chain(details)),
        format::titled(
            if preview.samples.len() as u64 == preview.eligible { "Who" } else { "For example" },
            samples,
        ),
        exclusions("Left out", &preview.excluded),
        format::titled("Warnings", preview.warnings.clone()),
    ]
    .concat()
}

fn sample(sample: &Sample, verb: Verb) -> Vec<String> {
    let message = sample.message.iter().filter(|_| verb.sends()).flat_map(format::message);
    [format::person(sample.recipient.as_ref())].into_iter().chain(message).collect()
}

pub fn exclusions<'a>(title: &str, groups: impl IntoIterator<Item = &'a Excluded>) -> Vec<String> {
    let lines = groups.into_iter().flat_map(|group| {
        let named = group
            .rows
            .iter()
            .take(NAMED)
            .map(|(id, person)| person.as_ref().map_or(id.clone(), ToString::to_string));
        let named: Vec<_> = named.collect();
        let more = group.count.saturating_sub(named.len() as u64);
        let rest = if more > 0 { format!(" and {} more", count(more)) } else { String::new() };
        let who = (!named.is_empty()).then(|| format!("  {}{rest}", named.join(", ")));
        [format!("{} {}: {}", count(group.count), group.reason, group.explanation)].into_iter().chain(who)
    });
    format::titled(title, lines)
}

/// Without the exclusions, which get lines of their own once they are final.
pub fn json(preview: &Preview) -> Value {
    let mut object = json!({ "line": "preview" });
    let fields = json!(preview);
    for (key, value) in fields.as_object().into_iter().flatten().filter(|(key, _)| *key != "excluded") {
        object[key] = value.clone();
    }
    object
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;
    use crate::domain::{address::Address, ids::BatchId, template::Content, time::HOUR};

    #[test]
    fn a_preview_shows_all_that_the_service_said() {
        let clock = Clock {
            now: "2026-11-09T03:00:00Z".parse().unwrap(),
            zone: TimeZone::get("Asia/Kolkata").unwrap(),
        };
        let person = |n: u32| Address::parse(&format!("+91900000010{n}"));
        let preview = Preview {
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
            limit_room: Some(8000),
            warnings: vec!["Nobody set this offer's end.".into()],
        };
        insta::assert_snapshot!(describe(&preview, Verb::Resend, &clock).join("\n"), @r"
        Re-send as utility  1,400 holds of diwali
        First leaves        9 Nov 09:00 IST (in 30m 00s)
        Last leaves         9 Nov 09:30 IST (in 1h 00m)
        Cost                at most ₹161.00, estimated; a retry would cost ₹1,208.34
        Daily limit         room for about 8,000 more people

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
