//! A campaign's people by template, number, country, route and hour.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;

use super::summary::PeopleCounts;
use crate::domain::{
    db::{Db, tables::Numbers},
    records::{Endpoint, Figure, FirstMessage, PersonResult},
    types::{Country, MINUTE, NumberId, Time},
};

/// Each person is counted under their first message of the campaign, so each breakdown adds up to
/// everyone. A key is `None` where it is unknown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Breakdowns {
    pub template: BTreeMap<Option<String>, PeopleCounts>,
    pub number: BTreeMap<Option<MaskedNumber>, PeopleCounts>,
    pub country: BTreeMap<Option<Country>, PeopleCounts>,
    pub route: BTreeMap<Option<Endpoint>, PeopleCounts>,
    /// The keys are the starts of local hours.
    pub hour: BTreeMap<Time, PeopleCounts>,
    /// The people whose hour was not read, or is no longer kept.
    pub earlier: PeopleCounts,
}

/// A sending number. A report is passed around, so it holds no whole phone number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MaskedNumber {
    pub id: String,
    pub last_digits: Option<String>,
}

impl MaskedNumber {
    fn of(db: &Db, number: NumberId) -> Self {
        let display = db.get::<Numbers>(&number).and_then(|number| number.display).unwrap_or_default();
        let digits: String = display.chars().filter(char::is_ascii_digit).collect();
        let last_digits = digits.len().checked_sub(4).map(|start| digits[start..].to_owned());
        Self { id: db.text(number), last_digits }
    }
}

impl Breakdowns {
    pub(super) fn of(db: &Db, everyone: PeopleCounts, figures: &[(Figure, u64)], zone: &TimeZone) -> Self {
        let hour = sum_by(figures, |figure| match figure {
            Figure::BeganIn(at, result) => Some((local_hour(at, zone), result)),
            _ => None,
        });
        let mut earlier = everyone;
        for counts in hour.values() {
            earlier = earlier.without(*counts);
        }
        Self {
            template: by_first_message(figures, |first| {
                first.template.map(|template| db.text(template.name))
            }),
            number: by_first_message(figures, |first| first.number.map(|id| MaskedNumber::of(db, id))),
            country: sum_by(figures, |figure| match figure {
                Figure::Country(Country::UNKNOWN, result) => Some((None, result)),
                Figure::Country(country, result) => Some((Some(country), result)),
                _ => None,
            }),
            route: by_first_message(figures, |first| first.route),
            hour,
            earlier,
        }
    }
}

/// Adds up the figures that `key` picks, by the key that it gives them.
pub(super) fn sum_by<K: Ord>(
    figures: &[(Figure, u64)],
    key: impl Fn(Figure) -> Option<(K, PersonResult)>,
) -> BTreeMap<K, PeopleCounts> {
    let mut sums = BTreeMap::<K, PeopleCounts>::new();
    for &(figure, people) in figures {
        if let Some((key, result)) = key(figure) {
            sums.entry(key).or_default().add(result, people);
        }
    }
    sums
}

/// Counts people by something about their first message.
pub(super) fn by_first_message<K: Ord>(
    figures: &[(Figure, u64)],
    key: impl Fn(FirstMessage) -> K,
) -> BTreeMap<K, PeopleCounts> {
    sum_by(figures, |figure| match figure {
        Figure::FirstMessage(first, result) => Some((key(first), result)),
        _ => None,
    })
}

fn local_hour(at: Time, zone: &TimeZone) -> Time {
    at - i64::from(at.in_zone(zone).minute()) * MINUTE
}
