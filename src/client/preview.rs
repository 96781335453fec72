//! What a person must know before a decision: when it leaves, what it costs, and whom it leaves out.

use super::verbs::{self, Verb, holds};
use crate::{
    domain::{
        reports::recovery::Forecast,
        types::{MINUTE, Time},
    },
    protocol::{
        decide::{CountryDeparture, Excluded, Preview},
        status::SendingStatus,
    },
    text::{count, counted},
};

/// From this many holds, a person confirms by typing the count.
const LARGE: u64 = 100;
/// How many people are named under each reason for leaving holds out.
const PEOPLE_NAMED: usize = 3;

/// Returns what a person must type, where a plain yes is too little for this decision.
pub fn must_type(verb: Verb, preview: &Preview) -> Option<String> {
    if let Some(standing) = &preview.plan_facts.standing {
        return Some(standing.template.clone());
    }
    // A cancellation is never slowed down, because messages keep leaving while it waits for its answer.
    (verb != Verb::Cancel && preview.eligible >= LARGE).then(|| count(preview.eligible))
}

/// Asks whether to go ahead.
pub fn question(verb: Verb, preview: &Preview) -> String {
    match &preview.plan_facts.standing {
        Some(standing) => format!("Approve the retries of {} as they fall due?", standing.campaign),
        None if preview.plan_facts.ends_standing > 0 => {
            "End the standing approval, and take back what has not left?".into()
        }
        None => verbs::question(verb, preview.eligible),
    }
}

/// Returns an approval's limits, and what to expect of it, each with its label. `show` words a time.
pub fn plan_facts(preview: &Preview, show: impl Fn(Time) -> String) -> Vec<(&'static str, String)> {
    let facts = &preview.plan_facts;
    let standing = facts.standing.as_ref();
    let expected = facts.expected_recovered.map(|Forecast { people, low, high }| {
        let cost =
            facts.likely_cost.as_ref().map(|cost| format!(", costing about {cost}")).unwrap_or_default();
        format!("about {} delivered (likely {} to {}){cost}", count(people), count(low), count(high))
    });
    let holdout = match standing.and_then(|it| it.holdout_percent) {
        Some(percent) => Some(format!("{percent}% are drawn at random, and closed with no retry")),
        None => (facts.held_out > 0).then(|| {
            format!("{} more, drawn at random, will be closed with no retry", count(facts.held_out))
        }),
    };
    let each = [
        (
            "Standing",
            standing.map(|it| {
                format!("every hold of {} in {}, now and later, as it falls due", it.template, it.campaign)
            }),
        ),
        ("Ends", standing.map(|it| format!("{}, or if the template changes", show(it.until)))),
        ("Limit", standing.and_then(|it| it.limit).map(|limit| counted(limit, "retry", "retries"))),
        ("Budget", facts.budget.clone()),
        ("Order", facts.order.clone()),
        ("Holdout", holdout),
        (
            "Waits",
            facts
                .compare_waits
                .map(|[first, second]| format!("half wait {first} h and half {second} h, at random")),
        ),
        ("Expect", expected),
        (
            "Also ends",
            (facts.ends_standing > 0)
                .then(|| counted(facts.ends_standing, "standing approval", "standing approvals")),
        ),
    ];
    let known = each.into_iter().filter_map(|(label, fact)| Some((label, fact?)));
    known.chain(facts.advice.iter().map(|advice| ("History", advice.clone()))).collect()
}

/// When the messages of a decision would leave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Departure {
    Scheduled {
        /// This is never in the past.
        first: Time,
        /// This is left out when it is within a minute of `first`.
        last: Option<Time>,
    },
    /// Sending is paused or halted, so no time can be promised.
    AfterResume { not_before: Option<Time> },
}

impl Departure {
    /// Returns `None` if the service would send nothing itself.
    pub fn of(preview: &Preview, sending: SendingStatus, now: Time) -> Option<Self> {
        let first = preview.first_leaves_at?.max(now);
        if sending != SendingStatus::Running {
            return Some(Self::AfterResume { not_before: (first > now).then_some(first) });
        }
        let last = preview.last_leaves_at.filter(|&last| last - first >= MINUTE);
        Some(Self::Scheduled { first, last })
    }
}

/// Words a [`Departure::AfterResume`], given its time as the reader should see it.
pub fn after_resume(not_before: Option<String>) -> String {
    match not_before {
        Some(time) => format!("once sending is resumed, and not before {time}"),
        None => "once sending is resumed".into(),
    }
}

/// Says when each country's rows begin to leave, if they do not all begin together. `show` words a time.
pub fn by_country(preview: &Preview, now: Time, show: impl Fn(Time) -> String) -> Vec<String> {
    let start = |country: &CountryDeparture| country.first_leaves_at.max(now);
    let countries = &preview.countries;
    if countries.windows(2).all(|pair| start(&pair[1]) - start(&pair[0]) < MINUTE) {
        return Vec::new();
    }
    let describe =
        |it: &CountryDeparture| format!("{}: {} from {}", it.country, holds(it.rows), show(start(it)));
    countries.iter().map(describe).collect()
}

/// Says what the decision costs if every message is delivered.
pub fn cost(preview: &Preview) -> Option<String> {
    let cost = preview.max_cost.as_ref()?;
    if preview.plan_facts.unpriced > 0 {
        return Some(format!(
            "about {cost}, plus {} with no known price",
            holds(preview.plan_facts.unpriced)
        ));
    }
    Some(match &preview.retry_cost {
        Some(retry_cost) => format!("at most {cost}, estimated; a retry would cost {retry_cost}"),
        None => format!("at most {cost}, estimated"),
    })
}

/// Says how much of Meta's daily messaging limit is left.
pub fn daily_room(preview: &Preview) -> Option<String> {
    let room = preview.limit_room?;
    Some(format!("room for about {}", counted(room, "more person", "more people")))
}

/// The first few people who were left out for one reason.
pub struct ExcludedPeople {
    /// A hold with no known recipient is named by its id.
    pub named: Vec<String>,
    /// How many more holds were left out.
    pub more: u64,
}

impl ExcludedPeople {
    pub fn of(group: &Excluded) -> Self {
        let mut named = Vec::new();
        for (id, recipient) in group.rows.iter().take(PEOPLE_NAMED) {
            named.push(recipient.as_ref().map_or_else(|| id.clone(), ToString::to_string));
        }
        let more = group.count.saturating_sub(named.len() as u64);
        Self { named, more }
    }
}
