//! Meta's limit on how many people a business may start a conversation with in 24 h.

use crate::domain::{
    db::{Db, tables::Accounts},
    records::{Counter, Message, Person},
    types::{Category, DAY, HOUR, Time},
};

/// A message counts for a day, and the count is kept in whole hours.
pub const COUNTED_FOR: i64 = DAY + HOUR;

/// Returns the limit in people. Meta sets it for the whole business, so the latest word from any account holds.
pub fn limit(db: &Db) -> Option<u64> {
    let latest = db.all::<Accounts>(&()).into_iter().filter_map(|(_, account)| account.limit).max()?;
    Some(latest.people).filter(|&people| people != u64::MAX)
}

/// Estimates how much of the limit is used. Only the sends that Holdover saw count, in whole hours.
pub fn reached_last_24h(db: &Db, now: Time) -> u64 {
    (0..=24).map(|hours| db.count(Counter::Reached((now - hours * HOUR).floor(HOUR)))).sum()
}

/// Returns how many more people may be reached without touching the reserve.
pub fn room(db: &Db, now: Time) -> Option<u64> {
    let limit = limit(db)?;
    let reserve = limit.saturating_mul(db.policy().limit_reserve_percent.into()).div_ceil(100);
    Some(limit.saturating_sub(reserve).saturating_sub(reached_last_24h(db, now)))
}

/// Returns the times by which this person counts against the limit: those of the messages that no other soon
/// followed. Only their latest can then lie within one day's count.
pub fn days_reached(person: &Person) -> Vec<Time> {
    let times = times_reached(person);
    times
        .chunk_by(|earlier, later| *later - *earlier <= COUNTED_FOR)
        .filter_map(|run| run.last().copied())
        .collect()
}

/// Returns when a message may have reached this person, oldest first.
fn times_reached(person: &Person) -> Vec<Time> {
    let messages = person.messages.iter().filter(|message| {
        let in_a_window = message.billing.is_some_and(|billing| billing.category == Category::Other);
        message.failure().is_none() && !in_a_window && !message.is_undated()
    });
    // A call with no answer has no message yet. Uncounted, its room would be given out again.
    let calls = person.attempts.iter().filter(|attempt| attempt.status(&person.messages).in_flight());
    let mut times: Vec<_> = messages.map(Message::at).chain(calls.map(|attempt| attempt.at)).collect();
    times.sort_unstable();
    times
}
