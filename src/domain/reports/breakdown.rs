//! A campaign's people by template, number, country, route and hour. Each list adds up to `sent`.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{CampaignSummary, Counts, share};
use crate::domain::{
    db::{Db, tables::Numbers},
    records::{Endpoint, Figure, PersonResult},
    types::{Country, MINUTE, NumberId, Time},
};

const UNKNOWN: &str = "(unknown)";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slice {
    pub name: String,
    #[serde(flatten)]
    pub counts: Counts,
    pub reached_percent: Option<f64>,
    pub capped_percent: Option<f64>,
}

/// Each person is under their first message of the campaign.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Breakdowns {
    pub template: Vec<Slice>,
    pub number: Vec<Slice>,
    pub country: Vec<Slice>,
    pub route: Vec<Slice>,
    pub hour: Vec<Slice>,
}

impl Breakdowns {
    pub(super) fn of(db: &Db, summary: &CampaignSummary, figures: &[(Figure, u64)], zone: &TimeZone) -> Self {
        let slice = |(name, counts): (String, Counts)| {
            let share = |part| share(part, counts.sent).filter(|_| !summary.failures_only);
            Slice {
                name,
                counts,
                reached_percent: share(counts.reached),
                capped_percent: share(counts.capped),
            }
        };
        let largest_first = |key: &dyn Fn(Figure) -> Option<(Option<String>, PersonResult)>| {
            let named = sum_by(figures, key).into_iter().map(|(name, n)| (name.unwrap_or(UNKNOWN.into()), n));
            let mut slices: Vec<_> = named.map(slice).collect();
            slices.sort_by_key(|slice| Reverse(slice.counts.sent));
            slices
        };
        let source = |figure| {
            if let Figure::FirstMessage(source, result) = figure { Some((source, result)) } else { None }
        };
        let hours = sum_by(figures, |figure| match figure {
            Figure::BeganIn(at, result) => Some((local_hour(at, zone), result)),
            _ => None,
        });
        let earlier = Some(rest(summary.counts, hours.values())).filter(|rest| rest.sent > 0);
        let hours = hours.into_iter().map(|(at, counts)| (at.local(zone), counts));
        Self {
            template: largest_first(&|figure| {
                source(figure).map(|(source, result)| (source.template.map(|it| db.text(it.name)), result))
            }),
            number: largest_first(&|figure| {
                source(figure).map(|(source, result)| (source.number.map(|it| number_name(db, it)), result))
            }),
            route: largest_first(&|figure| {
                source(figure).map(|(source, result)| (source.route.map(|it| route_name(it).into()), result))
            }),
            country: largest_first(&|figure| match figure {
                Figure::Country(country, result) => {
                    Some(((country != Country::UNKNOWN).then(|| country.to_string()), result))
                }
                _ => None,
            }),
            hour: earlier
                .map(|counts| ("(earlier)".into(), counts))
                .into_iter()
                .chain(hours)
                .map(slice)
                .collect(),
        }
    }

    pub fn all(&self) -> [(&'static str, &[Slice]); 5] {
        [
            ("Template", &self.template),
            ("Number", &self.number),
            ("Country", &self.country),
            ("Route", &self.route),
            ("Hour", &self.hour),
        ]
    }
}

pub(super) fn sum_by<K: Ord>(
    figures: &[(Figure, u64)],
    key: impl Fn(Figure) -> Option<(K, PersonResult)>,
) -> BTreeMap<K, Counts> {
    let mut sums = BTreeMap::<K, Counts>::new();
    for &(figure, people) in figures {
        if let Some((key, result)) = key(figure) {
            sums.entry(key).or_default().add(result, people);
        }
    }
    sums
}

pub(super) fn route_name(route: Endpoint) -> &'static str {
    match route {
        Endpoint::Messages => "Cloud API",
        Endpoint::MarketingMessages => "Marketing Messages API",
    }
}

/// Its id, with the end of its phone number: a report is passed around, so it holds no whole one.
fn number_name(db: &Db, number: NumberId) -> String {
    let display = db.get::<Numbers>(&number).and_then(|number| number.display).unwrap_or_default();
    let digits: String = display.chars().filter(char::is_ascii_digit).collect();
    match digits.len().checked_sub(4) {
        Some(start) => format!("ends {}, id {}", &digits[start..], db.text(number)),
        None => format!("id {}", db.text(number)),
    }
}

fn local_hour(at: Time, zone: &TimeZone) -> Time {
    at - i64::from(at.in_zone(zone).minute()) * MINUTE
}

/// Those whose hour was not read, or is no longer kept.
fn rest<'a>(whole: Counts, known: impl Iterator<Item = &'a Counts>) -> Counts {
    known.fold(whole, |rest, known| Counts {
        sent: rest.sent.saturating_sub(known.sent),
        delivered: rest.delivered.saturating_sub(known.delivered),
        read: rest.read.saturating_sub(known.read),
        capped: rest.capped.saturating_sub(known.capped),
        undeliverable: rest.undeliverable.saturating_sub(known.undeliverable),
        recovered: rest.recovered.saturating_sub(known.recovered),
        reached: rest.reached.saturating_sub(known.reached),
        held: rest.held.saturating_sub(known.held),
        awaited: rest.awaited.saturating_sub(known.awaited),
    })
}
