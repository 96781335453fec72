//! Running totals. Each person adds a known set of counts, so a change to a person subtracts their
//! old set and adds their new one, and the totals never depend on the order of events.

use serde::{Deserialize, Serialize};

use super::{
    batch::Stage,
    ids::{BatchId, Name},
    person::Person,
    report::figure::{self, Figure, Section},
    template::Category,
    time::{DAY, HOUR, Time},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Counter {
    Campaign(Name, Section, Figure),
    Events,
    Duplicates,
    Unreadable,
    Batch(BatchId, Stage),
    /// People who, in this hour, began to count against the daily messaging limit.
    Reached(Time),
}

impl Counter {
    /// How the key of every [`Self::Campaign`] begins: with that variant's index.
    pub const CAMPAIGN: u8 = 0;

    /// Whether this count, which came from messages that retention is dropping, stays in the
    /// totals beside those of `rest`, the person as they are afterwards.
    pub fn outlasts(&self, rest: &Person) -> bool {
        match self {
            Self::Campaign(name, _, figure) => figure.outlasts(rest.counted_in.contains(name)),
            other => matches!(other, Self::Batch(..)),
        }
    }
}

/// What this person adds to the totals. It depends on nothing but the person as last settled.
pub fn counts(person: &Person, out: &mut Vec<Counter>) {
    figure::counts(person, out);
    let waiting = person.holds.iter().filter_map(|hold| hold.queued);
    out.extend(waiting.map(|queued| Counter::Batch(queued.lane.batch, Stage::Waiting)));
    let attempts = person.attempts.iter();
    out.extend(attempts.filter_map(|attempt| {
        Some(Counter::Batch(attempt.batch, Stage::of(attempt.fate(&person.messages))?))
    }));

    let mut counted_until = Time::EPOCH;
    for at in times_reached(person) {
        if at >= counted_until {
            counted_until = at + DAY;
            out.push(Counter::Reached(at.floor(HOUR)));
        }
    }
}

/// When this person may have been counted against the daily messaging limit, oldest first.
fn times_reached(person: &Person) -> Vec<Time> {
    let messages = person.messages.iter().filter(|message| {
        let in_a_window = message.billing.is_some_and(|billing| billing.category == Category::Other);
        message.failure().is_none() && !in_a_window
    });
    // A call with no answer has no message yet. Uncounted, its room would be given out again.
    let calls = person.attempts.iter().filter(|attempt| attempt.fate(&person.messages).in_flight());
    let mut times: Vec<_> =
        messages.map(|message| message.at()).chain(calls.map(|attempt| attempt.at)).collect();
    times.sort_unstable();
    times
}
