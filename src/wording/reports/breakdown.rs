//! A campaign's breakdowns, as tables of named rows.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::domain::{
    records::Endpoint,
    reports::{Breakdowns, MaskedNumber, PeopleCounts, share},
    types::Country,
};

/// A campaign's people, in five ways. Each table adds up to `sent`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BreakdownTables {
    pub template: Vec<BreakdownRow>,
    pub number: Vec<BreakdownRow>,
    pub country: Vec<BreakdownRow>,
    pub route: Vec<BreakdownRow>,
    pub hour: Vec<BreakdownRow>,
}

/// The people of one template, number, country, route or hour.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BreakdownRow {
    pub name: String,
    #[serde(flatten)]
    pub counts: PeopleCounts,
    pub reached_percent: Option<f64>,
    pub capped_percent: Option<f64>,
}

impl BreakdownRow {
    /// A list of failures gives no percentages, as it leaves everyone else out.
    fn new(name: String, counts: PeopleCounts, failures_only: bool) -> Self {
        let of_sent = |part| if failures_only { None } else { share(part, counts.sent) };
        Self {
            name,
            counts,
            reached_percent: of_sent(counts.reached),
            capped_percent: of_sent(counts.capped),
        }
    }
}

impl BreakdownTables {
    pub(super) fn of(by: &Breakdowns, failures_only: bool, zone: &TimeZone) -> Self {
        let mut hour = Vec::new();
        if by.earlier.sent > 0 {
            hour.push(BreakdownRow::new("(earlier)".into(), by.earlier, failures_only));
        }
        for (start, counts) in &by.hour {
            hour.push(BreakdownRow::new(start.local(zone), *counts, failures_only));
        }
        Self {
            template: largest_first(&by.template, String::clone, failures_only),
            number: largest_first(&by.number, number_name, failures_only),
            country: largest_first(&by.country, Country::to_string, failures_only),
            route: largest_first(&by.route, |route| route_name(*route).into(), failures_only),
            hour,
        }
    }

    /// Returns each table with its title.
    pub fn all(&self) -> [(&'static str, &[BreakdownRow]); 5] {
        [
            ("Template", &self.template),
            ("Number", &self.number),
            ("Country", &self.country),
            ("Route", &self.route),
            ("Hour", &self.hour),
        ]
    }
}

/// Names each key, and sorts the rows by size and then by name.
fn largest_first<K>(
    people: &BTreeMap<Option<K>, PeopleCounts>,
    name_of: impl Fn(&K) -> String,
    failures_only: bool,
) -> Vec<BreakdownRow> {
    let mut named: Vec<_> =
        people.iter().map(|(key, counts)| (key.as_ref().map(&name_of), *counts)).collect();
    named.sort_by_cached_key(|(name, counts)| (Reverse(counts.sent), name.clone()));
    let mut rows = Vec::new();
    for (name, counts) in named {
        rows.push(BreakdownRow::new(name.unwrap_or_else(|| "(unknown)".into()), counts, failures_only));
    }
    rows
}

pub(super) fn route_name(route: Endpoint) -> &'static str {
    match route {
        Endpoint::Messages => "Cloud API",
        Endpoint::MarketingMessages => "Marketing Messages API",
    }
}

fn number_name(number: &MaskedNumber) -> String {
    match &number.last_digits {
        Some(digits) => format!("ends {digits}, id {}", number.id),
        None => format!("id {}", number.id),
    }
}
