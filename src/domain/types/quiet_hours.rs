//! The hours of the day in which nothing is sent.

use std::{fmt, str::FromStr};

use jiff::{civil, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::domain::types::{DAY, Time};

/// A daily stretch of wall-clock time in which nothing is sent. It may run past midnight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct QuietHours(Option<(civil::Time, civil::Time)>);

impl QuietHours {
    pub const NIGHT: Self = Self(Some((civil::time(21, 0, 0, 0), civil::time(9, 0, 0, 0))));

    pub fn contains(self, at: Time, zone: &TimeZone) -> bool {
        let Some((start, end)) = self.0 else { return false };
        let clock = zone.to_datetime(at.timestamp()).time();
        if start < end { start <= clock && clock < end } else { clock >= start || clock < end }
    }

    /// Returns `at`, or the end of the quiet hours that it falls in.
    pub fn next_allowed(self, at: Time, zone: &TimeZone) -> Time {
        match self.0 {
            Some((_, end)) if self.contains(at, zone) => next_on_the_clock(end, at, zone),
            _ => at,
        }
    }

    /// Returns when quiet hours next begin, if there are any.
    pub fn next_start(self, after: Time, zone: &TimeZone) -> Option<Time> {
        self.0.map(|(start, _)| next_on_the_clock(start, after, zone))
    }
}

/// Returns the first instant past `after` at which the zone's clocks show `clock`. When clocks go back
/// it is shown twice; when they skip it, the instant just past the gap counts.
fn next_on_the_clock(clock: civil::Time, after: Time, zone: &TimeZone) -> Time {
    let today = zone.to_datetime(after.timestamp()).date();
    let readings = today.series(jiff::Span::new().days(1)).take(3).flat_map(|day| {
        let reading = zone.to_ambiguous_timestamp(day.to_datetime(clock));
        [reading.compatible(), reading.later()]
    });
    readings.flatten().map(Time::from).find(|&at| at > after).unwrap_or(after + DAY)
}

impl FromStr for QuietHours {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Ok(Self(None));
        }
        let clock = |part: &str| civil::Time::strptime("%H:%M", part.trim().replace("24:00", "00:00")).ok();
        match text.split_once(['-', '–']).and_then(|(start, end)| clock(start).zip(clock(end))) {
            Some((start, end)) if start != end => Ok(Self(Some((start, end)))),
            _ => Err(format!(
                "{text:?} is not a range of hours; write it like \"21:00-09:00\", or \"\" for none"
            )),
        }
    }
}

impl fmt::Display for QuietHours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((start, end)) = self.0 else { return Ok(()) };
        write!(f, "{}-{}", start.strftime("%H:%M"), end.strftime("%H:%M"))
    }
}

impl TryFrom<String> for QuietHours {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<QuietHours> for String {
    fn from(value: QuietHours) -> Self {
        value.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::types::Zone;

    fn allowed(hours: &str, zone: &str, at: &str) -> String {
        let zone: Zone = zone.parse().unwrap();
        hours.parse::<QuietHours>().unwrap().next_allowed(at.parse().unwrap(), &zone.0).to_string()
    }

    #[test]
    fn a_night_ends_the_next_morning() {
        let india = |at| allowed("21:00-09:00", "Asia/Kolkata", at);
        assert_eq!(india("2026-11-08T21:00:00+05:30"), "2026-11-09T03:30:00Z");
        assert_eq!(india("2026-11-09T08:59:59+05:30"), "2026-11-09T03:30:00Z");
        assert_eq!(india("2026-11-09T09:00:00+05:30"), "2026-11-09T03:30:00Z");
        assert_eq!(india("2026-11-08T20:59:59+05:30"), "2026-11-08T15:29:59Z");
    }

    #[test]
    fn the_morning_follows_the_clocks_when_they_change() {
        let toronto = |hours, at| allowed(hours, "America/Toronto", at);
        assert_eq!(toronto("21:00-09:00", "2027-03-13T22:00:00-05:00"), "2027-03-14T13:00:00Z");
        assert_eq!(toronto("21:00-09:00", "2026-10-31T22:00:00-04:00"), "2026-11-01T14:00:00Z");
        // 02:30 is skipped in March, and 01:30 comes twice in November.
        assert_eq!(toronto("21:00-02:30", "2027-03-13T22:00:00-05:00"), "2027-03-14T07:30:00Z");
        assert_eq!(toronto("21:00-01:30", "2026-11-01T01:10:00-05:00"), "2026-11-01T06:30:00Z");
    }

    #[test]
    fn a_bad_range_is_refused() {
        for text in ["21:00", "25:00-09:00", "09:00-09:00", "night"] {
            assert!(text.parse::<QuietHours>().is_err(), "{text}");
        }
    }
}
