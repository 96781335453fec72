//! Which country a number belongs to, and what Meta's cap means there.

use std::{fmt, sync::LazyLock};

use jiff::tz::TimeZone;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An ISO 3166 two-letter code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Country([u8; 2]);

/// Dialling prefixes. The longest match wins, so a +1 area code not listed here is the US.
/// US territories are left to count as the US: whether Meta's block covers them is unverified.
const PREFIXES: &str = include_str!("dialling_prefixes.txt");

/// Each country's time zones, from the IANA database. A wide country has the zone where most of its people
/// live, and then the furthest zones that hold millions more.
const ZONES: &str = include_str!("country_zones.txt");

/// The EEA, the UK, Japan and South Korea.
const EXEMPT: &str =
    "AT BE BG HR CY CZ DK EE FI FR DE GR HU IE IT LV LT LU MT NL PL PT RO SK SI ES SE IS LI NO GB JP KR";

static BY_PREFIX: LazyLock<FxHashMap<u64, Country>> = LazyLock::new(|| {
    entries(PREFIXES).filter_map(|(country, prefix)| Some((prefix.parse().ok()?, country))).collect()
});

static ZONES_BY_COUNTRY: LazyLock<FxHashMap<Country, Vec<TimeZone>>> = LazyLock::new(|| {
    let mut zones: FxHashMap<Country, Vec<TimeZone>> = FxHashMap::default();
    for (country, name) in entries(ZONES) {
        zones.entry(country).or_default().extend(TimeZone::get(name));
    }
    zones
});

/// Reads a table of words such as `PR:1787,1939`, and yields each value with its country.
fn entries(table: &str) -> impl Iterator<Item = (Country, &str)> {
    let words = table.split_whitespace().filter_map(|word| word.split_once(':'));
    words
        .filter_map(|(country, values)| Some((Country::parse(country)?, values)))
        .flat_map(|(country, values)| values.split(',').map(move |value| (country, value)))
}

/// Returns every country's calling code.
pub fn calling_codes() -> impl Iterator<Item = u64> {
    let is_area = |prefix: &u64| *prefix >= 1000 || matches!(prefix, 76 | 77);
    BY_PREFIX.keys().copied().filter(move |prefix| !is_area(prefix))
}

impl Country {
    pub const UNKNOWN: Self = Self(*b"ZZ");

    pub fn parse(code: &str) -> Option<Self> {
        match *code.trim().as_bytes() {
            [a, b] if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() => {
                Some(Self([a.to_ascii_uppercase(), b.to_ascii_uppercase()]))
            }
            _ => None,
        }
    }

    /// Returns the country that has exactly this dialling prefix.
    pub(super) fn of_prefix(prefix: u64) -> Option<Self> {
        BY_PREFIX.get(&prefix).copied()
    }

    pub fn code(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or("ZZ")
    }

    /// Returns the zones where most of its people live, the most populous first. An unknown country has none.
    pub fn zones(self) -> &'static [TimeZone] {
        ZONES_BY_COUNTRY.get(&self).map_or(&[], Vec::as_slice)
    }

    /// Returns whether it is the US. Meta delivers no marketing there, and reports that as 131049.
    pub fn is_us(self) -> bool {
        matches!(self.code(), "US" | "PR" | "VI" | "GU" | "AS" | "MP")
    }

    /// Returns whether Meta says that the per-person cap does not apply here.
    pub fn is_exempt(self) -> bool {
        EXEMPT.split(' ').any(|code| code == self.code())
    }
}

impl fmt::Display for Country {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.code())
    }
}

impl Serialize for Country {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() { out.collect_str(self) } else { self.0.serialize(out) }
    }
}

impl<'de> Deserialize<'de> for Country {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if !input.is_human_readable() {
            return Deserialize::deserialize(input).map(Self);
        }
        let code = String::deserialize(input)?;
        Self::parse(&code).ok_or_else(|| serde::de::Error::custom("a country takes two letters"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::types::Phone;

    fn country(number: &str) -> Country {
        Phone::parse(number).unwrap().country()
    }

    #[test]
    fn plus_one_is_not_only_the_us() {
        assert!(country("12025550143").is_us());
        assert!(country("17875550143").is_us());
        assert_eq!(country("14165550178").code(), "CA");
        assert_eq!(country("18765550178").code(), "JM");
    }

    #[test]
    fn every_country_with_a_prefix_has_zones_that_exist() {
        for (country, _) in entries(PREFIXES) {
            assert!(!country.zones().is_empty(), "{country}");
        }
        for (_, name) in entries(ZONES) {
            assert!(TimeZone::get(name).is_ok(), "{name}");
        }
    }

    #[test]
    fn switzerland_is_outside_the_exempt_regions() {
        assert!(country("4915112345678").is_exempt());
        assert!(country("447700900123").is_exempt());
        assert!(!country("41791234567").is_exempt());
        assert!(!country("919800000001").is_exempt());
    }
}
