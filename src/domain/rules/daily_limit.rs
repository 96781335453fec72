//! Meta's limit on how many people a business may start a conversation with in 24 h.

use rustc_hash::FxHashMap;

use crate::domain::{
    db::{Db, tables::Accounts},
    records::{Counter, Person},
    types::{BrandId, Category, DAY, HOUR, NumberId, Time, WabaId},
};

/// A message counts for a day, and the count is kept in whole hours.
pub const COUNTED_FOR: i64 = DAY + HOUR;

/// The test events of Meta's dashboard come from this account.
const TEST_WABA: &str = "0";

/// Returns the limit in people that Meta reports for the number's own WABA. Where that WABA is unknown, the
/// lowest limit counts, of those that have a number if any has.
pub fn limit(db: &Db, number: Option<NumberId>) -> Option<u64> {
    let limit_of = |waba| Some(db.get::<Accounts>(&waba)?.limit?.people);
    let people = match number.and_then(|number| db.waba_of(number)) {
        Some(waba) => limit_of(waba),
        None if db.wabas_with_numbers().next().is_some() => {
            db.wabas_with_numbers().filter_map(limit_of).min()
        }
        None => {
            let real = db.all::<Accounts>(&()).into_iter().filter(|(waba, _)| *waba != WabaId::of(TEST_WABA));
            real.filter_map(|(waba, _)| limit_of(waba)).min()
        }
    };
    people.filter(|&people| people != u64::MAX)
}

/// Estimates how much of a number's limit is used. Only the sends that Holdover saw count, in whole hours.
///
/// Meta shares a limit among a business's WABAs, so everyone whom the number's brand reached counts.
pub fn reached_last_24h(db: &Db, number: Option<NumberId>, now: Time) -> u64 {
    let over_the_day = |counter: &dyn Fn(Time) -> Counter| -> u64 {
        (0..=24).map(|hours| db.count(counter((now - hours * HOUR).floor(HOUR)))).sum()
    };
    let by_all = over_the_day(&Counter::Reached);
    let Some(brand) = db.brand_of(number).filter(|_| !db.policy().brands.is_empty()) else { return by_all };
    let senders = db.numbers_of(brand).into_iter().map(Some).chain([None]);
    // Someone whom two of its numbers reached counts twice here, but once in the count of all.
    by_all.min(senders.map(|sender| over_the_day(&|hour| Counter::ReachedFrom(sender, hour))).sum())
}

/// Returns how many more people the number may reach without touching the reserve.
pub fn room(db: &Db, number: Option<NumberId>, now: Time) -> Option<u64> {
    let limit = limit(db, number)?;
    let reserve = limit.saturating_mul(db.policy().limit_reserve_percent.into()).div_ceil(100);
    Some(limit.saturating_sub(reserve).saturating_sub(reached_last_24h(db, number, now)))
}

/// The room that is left while rows are being chosen, which the tables do not yet count.
pub struct DailyRoom {
    now: Time,
    at_first: FxHashMap<Option<NumberId>, Option<u64>>,
    taken: FxHashMap<BrandId, u64>,
}

impl DailyRoom {
    pub fn at(now: Time) -> Self {
        Self { now, at_first: FxHashMap::default(), taken: FxHashMap::default() }
    }

    /// Returns `None` where there is no limit.
    pub fn left(&mut self, db: &Db, number: Option<NumberId>) -> Option<u64> {
        let at_first = (*self.at_first.entry(number).or_insert_with(|| room(db, number, self.now)))?;
        Some(at_first.saturating_sub(self.taken.get(&db.sending_brand(number)).copied().unwrap_or(0)))
    }

    pub fn take_one(&mut self, db: &Db, number: Option<NumberId>) {
        if self.left(db, number).is_some() {
            *self.taken.entry(db.sending_brand(number)).or_default() += 1;
        }
    }

    /// Returns the least room that any of the numbers asked about had at first.
    pub fn least_at_first(&self) -> Option<u64> {
        self.at_first.values().copied().flatten().min()
    }
}

/// Returns the counters in which this person counts against the limit.
pub fn counters(person: &Person) -> Vec<Counter> {
    let mut reached = times_reached(person);
    let mut counters: Vec<Counter> = counted_hours(&reached).map(Counter::Reached).collect();
    reached.sort_unstable_by_key(|&(at, number)| (number, at));
    for of_one_number in reached.chunk_by(|a, b| a.1 == b.1) {
        counters
            .extend(counted_hours(of_one_number).map(|hour| Counter::ReachedFrom(of_one_number[0].1, hour)));
    }
    counters
}

/// Returns the hours of the messages that no other soon followed. Only the latest of those can lie within
/// one day's count.
fn counted_hours(reached: &[(Time, Option<NumberId>)]) -> impl Iterator<Item = Time> {
    let runs = reached.chunk_by(|earlier, later| later.0 - earlier.0 <= COUNTED_FOR);
    runs.filter_map(|run| Some(run.last()?.0.floor(HOUR)))
}

/// Returns when a message may have reached this person, and from which number, oldest first.
fn times_reached(person: &Person) -> Vec<(Time, Option<NumberId>)> {
    let messages = person.messages.iter().filter(|message| {
        let in_a_window = message.billing.is_some_and(|billing| billing.category == Category::Other);
        message.failure().is_none() && !in_a_window && !message.is_undated()
    });
    // A call with no answer has no message yet. Uncounted, its room would be given out again.
    let calls = person.attempts.iter().filter(|attempt| attempt.status(&person.messages).in_flight());
    let mut times: Vec<_> = messages.map(|message| (message.at(), message.number)).collect();
    times.extend(calls.map(|attempt| (attempt.at, attempt.number)));
    times.sort_unstable();
    times
}
