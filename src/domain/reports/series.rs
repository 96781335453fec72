//! A campaign's counts over time.

use std::collections::BTreeMap;

use super::counters::SLOT;
use crate::domain::{
    records::{Figure, MessageResult},
    types::{DAY, Time},
};

/// Two counts, for each step of time that has any.
#[derive(Clone, Debug, PartialEq)]
pub struct TimeSeries {
    pub step_seconds: i64,
    pub points: BTreeMap<Time, [u64; 2]>,
}

impl TimeSeries {
    fn new(step_seconds: i64) -> Self {
        Self { step_seconds, points: BTreeMap::new() }
    }

    /// Counts delivered and capped messages. The steps are slots if those were all read, and else days.
    pub(super) fn deliveries(figures: &[(Figure, u64)]) -> Self {
        let mut days = Self::new(DAY);
        let mut slots = Self::new(SLOT);
        for &(figure, messages) in figures {
            let (series, at, result) = match figure {
                Figure::OnDay(at, result) => (&mut days, at, result),
                Figure::InSlot(at, result) => (&mut slots, at, result),
                _ => continue,
            };
            let [delivered, capped] = series.points.entry(at).or_default();
            match result {
                MessageResult::Delivered => *delivered += messages,
                MessageResult::Capped => *capped += messages,
            }
        }
        if slots.totals() == days.totals() { slots } else { days }
    }

    /// Counts approved and undecided holds, by when their retry falls due. Those that are due
    /// already are all in the present slot.
    pub(super) fn retries_due(figures: &[(Figure, u64)], now: Time) -> Self {
        let mut series = Self::new(SLOT);
        for &(figure, holds) in figures {
            let Figure::Due { at, approved: is_approved } = figure else { continue };
            let [approved, undecided] = series.points.entry(at.max(now.floor(SLOT))).or_default();
            if is_approved {
                *approved += holds;
            } else {
                *undecided += holds;
            }
        }
        series
    }

    fn totals(&self) -> [u64; 2] {
        [0, 1].map(|layer| self.points.values().map(|counts| counts[layer]).sum())
    }
}
