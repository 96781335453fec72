//! Counts over time, and how they are fitted into a chart's columns.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Figure, MessageResult},
    reports::counters::SLOT,
    types::{DAY, HOUR, MINUTE, Time},
};

const STEPS: [i64; 9] =
    [5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR];

/// Two counts, for each step of time that has any.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub names: [String; 2],
    pub step_seconds: i64,
    pub points: Vec<(Time, [u64; 2])>,
}

impl Series {
    /// Messages, by when they were delivered or capped: in slots where those were all read, else by day.
    pub(super) fn deliveries(figures: &[(Figure, u64)]) -> Self {
        let marked = |step, pick: fn(Figure) -> Option<(Time, MessageResult)>| {
            let points = figures.iter().filter_map(|&(figure, count)| {
                pick(figure).map(|(at, mark)| (at, usize::from(mark == MessageResult::Capped), count))
            });
            Self::of(["delivered", "capped"], step, points)
        };
        let days = marked(DAY, |it| if let Figure::OnDay(at, mark) = it { Some((at, mark)) } else { None });
        let slots =
            marked(SLOT, |it| if let Figure::InSlot(at, mark) = it { Some((at, mark)) } else { None });
        if slots.totals() == days.totals() { slots } else { days }
    }

    /// Holds, by when their retry may leave. Those that may already are all in the present slot.
    pub(super) fn due(figures: &[(Figure, u64)], now: Time) -> Self {
        let points = figures.iter().filter_map(|&(figure, count)| match figure {
            Figure::Due { at, approved } => Some((at.max(now.floor(SLOT)), usize::from(!approved), count)),
            _ => None,
        });
        Self::of(["approved", "to decide"], SLOT, points)
    }

    fn of(names: [&str; 2], step_seconds: i64, points: impl Iterator<Item = (Time, usize, u64)>) -> Self {
        let mut sums = BTreeMap::<Time, [u64; 2]>::new();
        points.for_each(|(at, which, count)| sums.entry(at).or_default()[which] += count);
        Self { names: names.map(String::from), step_seconds, points: sums.into_iter().collect() }
    }

    pub fn totals(&self) -> [u64; 2] {
        self.points.iter().fold([0; 2], |sum, (_, point)| [sum[0] + point[0], sum[1] + point[1]])
    }

    /// The same counts in at most `columns` even steps, empty ones included, that begin on round
    /// local times. The first holds `from`, if that is earlier than every point.
    pub fn fitted(&self, columns: usize, from: Option<Time>, zone: &TimeZone) -> Self {
        let (Some(first), Some(last)) = (self.points.first(), self.points.last()) else {
            return self.clone();
        };
        let (first, last) = (from.map_or(first.0, |from| from.min(first.0)), last.0);
        let offset = if self.step_seconds < DAY { first.in_zone(zone).offset().seconds().into() } else { 0 };
        let start = |step: i64| first - (first.seconds() + offset).rem_euclid(step.min(DAY));
        let column = |at: Time, step: i64| ((at - start(step)) / step) as usize;
        let days = (last - first + DAY) / (columns.max(1) as i64 * DAY) + 1;
        let fits = |step: &i64| *step >= self.step_seconds && column(last, *step) < columns;
        let step = STEPS.into_iter().chain([DAY]).find(fits).unwrap_or(days * DAY);
        let mut points: Vec<_> =
            (0..=column(last, step) as i64).map(|n| (start(step) + n * step, [0; 2])).collect();
        for (at, counts) in &self.points {
            let sum = &mut points[column(*at, step)].1;
            *sum = [sum[0] + counts[0], sum[1] + counts[1]];
        }
        Self { names: self.names.clone(), step_seconds: step, points }
    }

    pub fn peak(&self) -> u64 {
        self.points.iter().map(|(_, point)| point[0] + point[1]).max().unwrap_or(0)
    }

    /// `30 min`, `hour`, `3 days`: for "per …".
    pub fn step_name(&self) -> String {
        match self.step_seconds {
            HOUR => "hour".into(),
            DAY => "day".into(),
            step if step < HOUR => format!("{} min", step / MINUTE),
            step if step < DAY => format!("{} h", step / HOUR),
            step => format!("{} days", step / DAY),
        }
    }

    /// A point's time, as an axis shows it.
    pub fn label(&self, at: Time, zone: &TimeZone) -> String {
        if self.step_seconds < DAY {
            at.in_zone(zone).strftime("%-d %b %H:%M").to_string()
        } else {
            (at + 12 * HOUR).in_zone(zone).strftime("%-d %b %Y").to_string()
        }
    }
}
