//! Instants, to the second, as Meta stamps them.

use std::{fmt, ops, str::FromStr};

use jiff::{
    Timestamp, ZonedDateTime,
    tz::{Offset, TimeZone},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// Unix seconds, always within the years 1970 to 9000. It is RFC 3339 in JSON.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    pub const EPOCH: Self = Self(0);
    pub const MAX: Self = Self(221_845_392_000);

    pub fn from_seconds(seconds: i64) -> Self {
        Self(seconds.clamp(0, Self::MAX.0))
    }

    /// Reads seconds or milliseconds: relays use both, and their ranges do not overlap.
    pub fn from_unix(number: i64) -> Self {
        Self::from_seconds(if number >= 100_000_000_000 { number / 1000 } else { number })
    }

    pub fn seconds(self) -> i64 {
        self.0
    }

    /// Returns the start of the `unit` (such as [`HOUR`]) that this instant falls in, in UTC.
    pub fn floor(self, unit: i64) -> Self {
        Self(self.0 - self.0 % unit)
    }

    /// Returns the start of the month that this instant falls in, in UTC.
    pub fn month(self) -> Self {
        self.floor(DAY) - i64::from(Offset::UTC.to_datetime(self.timestamp()).day() - 1) * DAY
    }

    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_second(self.0).unwrap_or(Timestamp::UNIX_EPOCH)
    }

    pub fn in_zone(self, zone: &TimeZone) -> ZonedDateTime {
        self.timestamp().to_zoned_datetime(zone.clone())
    }

    /// Writes it for people: `25 Dec 14:05 IST`.
    pub fn local(self, zone: &TimeZone) -> String {
        self.in_zone(zone).strftime("%-d %b %H:%M %Z").to_string()
    }
}

/// Stores `at` unless the slot holds an earlier time.
pub fn keep_earliest(slot: &mut Option<Time>, at: Time) {
    *slot = Some(slot.map_or(at, |known| known.min(at)));
}

/// Stores `at` unless the slot holds a later time.
pub fn keep_latest(slot: &mut Option<Time>, at: Time) {
    *slot = (*slot).max(Some(at));
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self::from_seconds(timestamp.as_second())
    }
}

impl ops::Add<i64> for Time {
    type Output = Self;
    fn add(self, seconds: i64) -> Self {
        Self::from_seconds(self.0.saturating_add(seconds))
    }
}

impl ops::Sub<i64> for Time {
    type Output = Self;
    fn sub(self, seconds: i64) -> Self {
        Self::from_seconds(self.0.saturating_sub(seconds))
    }
}

impl ops::Sub for Time {
    type Output = i64;
    fn sub(self, earlier: Self) -> i64 {
        self.0 - earlier.0
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.timestamp())
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Time {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        text.trim()
            .parse::<Timestamp>()
            .map(Self::from)
            .map_err(|_| format!("{text:?} is not a time with an offset; write it like 2026-11-08T05:30:00Z"))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() { out.collect_str(self) } else { out.serialize_u64(self.0 as u64) }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if input.is_human_readable() {
            String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
        } else {
            u64::deserialize(input).map(|seconds| Self::from_seconds(seconds as i64))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seconds_and_milliseconds_name_the_same_instant() {
        assert_eq!(Time::from_unix(1_797_757_200_123), Time::from_unix(1_797_757_200));
        assert_eq!(Time::from_unix(1_797_757_200).to_string(), "2026-12-20T09:00:00Z");
    }

    #[test]
    fn absurd_instants_are_clamped_and_still_print() {
        assert_eq!(Time::from_unix(-5), Time::EPOCH);
        assert_eq!((Time::from_unix(i64::MAX) + i64::MAX).to_string().parse(), Ok(Time::MAX));
    }
}
