//! Counts over time, fitted into a chart's columns and labelled.

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::domain::{
    reports::TimeSeries,
    types::{DAY, HOUR, MINUTE, Time},
};

/// The lengths that a column may have. A longer one is a whole number of days.
const STEPS: [i64; 10] =
    [5 * MINUTE, 10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY];

/// Two named counts, for each step of time that has any.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChartSeries {
    pub names: [String; 2],
    pub step_seconds: i64,
    pub points: Vec<(Time, [u64; 2])>,
}

impl ChartSeries {
    pub(super) fn of(names: [&str; 2], series: TimeSeries) -> Self {
        let points = series.points.into_iter().collect();
        Self { names: names.map(String::from), step_seconds: series.step_seconds, points }
    }

    pub fn totals(&self) -> [u64; 2] {
        [0, 1].map(|layer| self.points.iter().map(|(_, counts)| counts[layer]).sum())
    }

    /// Returns the height of the tallest column, with both counts stacked.
    pub fn peak(&self) -> u64 {
        self.points.iter().map(|(_, [lower, upper])| lower + upper).max().unwrap_or(0)
    }

    /// Returns the same counts in at most `columns` even steps, empty ones included, that begin on
    /// round local times. The first step holds `from`, if that is earlier than every point.
    pub fn fitted(&self, columns: usize, from: Option<Time>, zone: &TimeZone) -> Self {
        let (Some(&(first, _)), Some(&(last, _))) = (self.points.first(), self.points.last()) else {
            return self.clone();
        };
        let first = from.map_or(first, |from| from.min(first));
        // Counts by day are by UTC's days, so they cannot be moved to local ones.
        let offset = if self.step_seconds < DAY { first.in_zone(zone).offset().seconds().into() } else { 0 };
        let start = |step: i64| first - (first.seconds() + offset).rem_euclid(step.min(DAY));
        let column_of = |at: Time, step: i64| ((at - start(step)) / step) as usize;

        let fits = |step: &i64| *step >= self.step_seconds && column_of(last, *step) < columns;
        let days_per_column = (last - first + DAY) / (columns.max(1) as i64 * DAY) + 1;
        let step = STEPS.into_iter().find(fits).unwrap_or(days_per_column * DAY);

        let mut points = Vec::new();
        for column in 0..=column_of(last, step) {
            points.push((start(step) + column as i64 * step, [0; 2]));
        }
        for &(at, [lower, upper]) in &self.points {
            let (_, sums) = &mut points[column_of(at, step)];
            sums[0] += lower;
            sums[1] += upper;
        }
        Self { names: self.names.clone(), step_seconds: step, points }
    }

    /// Names a step so that it can follow "per": `30 min`, `hour`, `3 days`.
    pub fn step_name(&self) -> String {
        match self.step_seconds {
            HOUR => "hour".into(),
            DAY => "day".into(),
            step if step < HOUR => format!("{} min", step / MINUTE),
            step if step < DAY => format!("{} h", step / HOUR),
            step => format!("{} days", step / DAY),
        }
    }

    /// Writes a point's time as an axis shows it.
    pub fn label(&self, at: Time, zone: &TimeZone) -> String {
        if self.step_seconds < DAY {
            at.in_zone(zone).strftime("%-d %b %H:%M").to_string()
        } else {
            (at + 12 * HOUR).in_zone(zone).strftime("%-d %b %Y").to_string()
        }
    }
}
