//! What a person must know before a decision: when it leaves, what it costs, and whom it leaves out.

use super::verbs::{Verb, holds};
use crate::{
    domain::types::{MINUTE, Time},
    protocol::{
        decide::{CountryDeparture, Excluded, Preview},
        status::SendingStatus,
    },
    text::counted,
};

/// From this many holds, a person confirms by typing the count.
const LARGE: u64 = 100;
/// How many people are named under each reason for leaving holds out.
const PEOPLE_NAMED: usize = 3;

/// Returns whether a plain yes is too little for this decision.
pub fn must_type_count(verb: Verb, preview: &Preview) -> bool {
    // A cancellation is never slowed down, because messages keep leaving while it waits for its answer.
    verb != Verb::Cancel && preview.eligible >= LARGE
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
