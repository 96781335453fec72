//! How this account's retries have fared, and what that says of the next ones.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::{
    db::{Db, tables::Counters},
    records::{Counter, Reader, RetryRoute, Trial},
    types::{Country, Rate},
};

/// With fewer outcomes than this, a rate says little, and nothing is forecast.
pub const ENOUGH: u64 = 100;
/// Where nothing makes a difference, advice is given at most this often.
const FALSE_ADVICE: f64 = 0.04;
/// Hours are compared in blocks of this many, since single ones have too few retries.
pub const HOURS_IN_BLOCK: u8 = 3;

/// The retries that have an outcome, by what was known when they left.
#[derive(Default)]
pub struct RetryHistory(pub BTreeMap<Trial, Rate>);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RecoveryBy {
    Wait,
    Hour,
    Caps,
    Reader,
    Country,
    Route,
}

/// Some retries that have one thing in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RetryGroup {
    Wait(u16),
    Hour(u8),
    /// The block that begins at this hour.
    Hours(u8),
    Caps(u8),
    Reader(Reader),
    Country(Country),
    Route(RetryRoute),
}

/// A wait, or a block of hours, that has done clearly better than the rest.
#[derive(Debug, PartialEq)]
pub struct Advice {
    pub group: RetryGroup,
    pub rate: Rate,
    pub others: Rate,
}

impl RetryHistory {
    pub fn read(db: &Db) -> Self {
        let mut history = Self::default();
        for (counter, retries) in db.all::<Counters>(&Counter::RETRIES) {
            if let Counter::Retries(trial, is_delivered) = counter {
                history.add(trial, is_delivered, retries.max(0) as u64);
            }
        }
        history
    }

    pub fn add(&mut self, trial: Trial, is_delivered: bool, retries: u64) {
        self.0.entry(trial).or_default().add(is_delivered, retries);
    }

    /// Sums up the retries inside an open window, or those outside one. Meta's cap does not apply inside, so
    /// mixing the two would flatter the retry.
    pub fn overall(&self, window_open: bool) -> Rate {
        let groups = self.grouped(|trial| (trial.profile.window_open == window_open).then_some(()));
        groups.get(&()).copied().unwrap_or_default()
    }

    /// Groups the retries that were outside an open window.
    pub fn by(&self, by: RecoveryBy) -> BTreeMap<RetryGroup, Rate> {
        self.outside_windows(|trial| match by {
            RecoveryBy::Wait => RetryGroup::Wait(trial.wait_hours),
            RecoveryBy::Hour => RetryGroup::Hour(trial.hour),
            RecoveryBy::Caps => RetryGroup::Caps(trial.profile.earlier_caps),
            RecoveryBy::Reader => RetryGroup::Reader(trial.profile.reader),
            RecoveryBy::Country => RetryGroup::Country(trial.profile.country),
            RecoveryBy::Route => RetryGroup::Route(trial.route),
        })
    }

    /// Returns the best wait and the best hours, each only if chance is unlikely to explain its lead.
    pub fn advice(&self) -> Vec<Advice> {
        let blocks =
            self.outside_windows(|trial| RetryGroup::Hours(trial.hour - trial.hour % HOURS_IN_BLOCK));
        let all = self.overall(false);
        let best_of = |groups: BTreeMap<RetryGroup, Rate>| {
            // Each group that is looked at is another chance of a false alarm.
            let false_alarms = FALSE_ADVICE / 2.0 / groups.len() as f64;
            let each =
                groups.into_iter().map(|(group, rate)| Advice { group, rate, others: all.without(rate) });
            each.filter(|it| {
                it.rate.tries.min(it.others.tries) >= ENOUGH && it.rate.beats(it.others, false_alarms)
            })
            .max_by(|a, b| a.rate.share().total_cmp(&b.rate.share()))
        };
        [self.by(RecoveryBy::Wait), blocks].into_iter().filter_map(best_of).collect()
    }

    fn outside_windows(&self, group_of: impl Fn(&Trial) -> RetryGroup) -> BTreeMap<RetryGroup, Rate> {
        self.grouped(|trial| (!trial.profile.window_open).then(|| group_of(trial)))
    }

    pub(super) fn grouped<G: Ord>(&self, group_of: impl Fn(&Trial) -> Option<G>) -> BTreeMap<G, Rate> {
        let mut groups: BTreeMap<G, Rate> = BTreeMap::new();
        for (trial, rate) in &self.0 {
            if let Some(group) = group_of(trial) {
                let sum = groups.entry(group).or_default();
                sum.tries += rate.tries;
                sum.successes += rate.successes;
            }
        }
        groups
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::records::Profile;

    #[test]
    fn the_history_is_read_from_its_own_counters() {
        let profile =
            Profile { reader: Reader::Reads, earlier_caps: 0, window_open: false, country: Country::UNKNOWN };
        let trial = Trial { profile, wait_hours: 24, hour: 9, route: RetryRoute::File };
        assert_eq!(postcard::to_stdvec(&Counter::Retries(trial, true)).unwrap()[0], Counter::RETRIES);
    }
}
