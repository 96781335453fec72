//! The settings that the rules depend on. The journal records them, so a replay decides as the first run did.

use std::{fmt, str::FromStr};

use jiff::{civil, tz::TimeZone};
use serde::{Deserialize, Serialize};

use super::time::{DAY, HOUR, MINUTE, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// The zone of quiet hours and of times shown to people.
    pub timezone: Zone,
    pub quiet_hours: QuietHours,
    /// Messages a second, for each sending number.
    pub send_rate: u32,
    /// Added to Meta's 24 h.
    pub margin_minutes: u32,
    /// How long an offer lasts after a hold's first cap, when nobody set its end.
    pub offer_hours: u32,
    /// A reply that is one of these, and nothing else, is an opt-out.
    pub stop_words: Vec<String>,
    /// A reply that is one of these undoes a typed opt-out.
    pub resume_words: Vec<String>,
    /// A batch of more rows than this starts with a first slice.
    pub large_batch: u32,
    pub first_slice: u32,
    /// The longest wait for the first slice's outcomes.
    pub first_slice_wait_seconds: u32,
    /// A batch stops when fewer than this share are delivered, once `brake_sample` outcomes are in.
    pub brake_delivered_percent: u32,
    pub brake_sample: u32,
    /// A batch stops after this many refusals or lost answers in a row.
    pub brake_errors: u32,
    /// The share of the daily messaging limit kept for the business's other sends.
    pub limit_reserve_percent: u32,
    /// How long sending waits for Meta's redeliveries after an outage.
    pub redelivery_wait_minutes: u32,
}

impl Default for Policy {
    fn default() -> Self {
        let words = |list: &str| {
            list.lines()
                .filter(|line| !line.starts_with('#'))
                .flat_map(|line| line.split(", "))
                .map(str::to_owned)
                .collect()
        };
        Self {
            timezone: Zone(TimeZone::UTC),
            quiet_hours: QuietHours(Some((civil::time(21, 0, 0, 0), civil::time(9, 0, 0, 0)))),
            send_rate: 20,
            margin_minutes: 15,
            offer_hours: 72,
            stop_words: words(include_str!("stop_words.txt")),
            resume_words: words("start, unstop, resume promotions"),
            large_batch: 200,
            first_slice: 50,
            first_slice_wait_seconds: 15,
            brake_delivered_percent: 15,
            brake_sample: 50,
            brake_errors: 10,
            limit_reserve_percent: 10,
            redelivery_wait_minutes: 30,
        }
    }
}

impl Policy {
    /// Seconds from a cap, or from a retry, to the next retry for that person.
    pub fn wait(&self) -> i64 {
        DAY + i64::from(self.margin_minutes) * MINUTE
    }

    pub fn default_offer(&self) -> i64 {
        i64::from(self.offer_hours) * HOUR
    }
}

/// A named time zone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Zone(pub TimeZone);

impl FromStr for Zone {
    type Err = String;
    fn from_str(name: &str) -> Result<Self, String> {
        let zone = TimeZone::get(name.trim()).ok().filter(|zone| zone.iana_name().is_some());
        zone.map(Self).ok_or_else(|| format!("{name:?} is not a time zone; use a name such as Asia/Kolkata"))
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.iana_name().unwrap_or("UTC"))
    }
}

/// A daily stretch of wall-clock time in which nothing is sent. It may run past midnight.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct QuietHours(Option<(civil::Time, civil::Time)>);

impl QuietHours {
    pub fn contains(self, at: Time, zone: &TimeZone) -> bool {
        self.0.is_some_and(|(start, end)| {
            let clock = zone.to_datetime(at.timestamp()).time();
            if start < end { start <= clock && clock < end } else { clock >= start || clock < end }
        })
    }

    /// `at`, or the end of the quiet hours that it falls in.
    pub fn next_allowed(self, at: Time, zone: &TimeZone) -> Time {
        match self.0 {
            Some((_, end)) if self.contains(at, zone) => next_on_the_clock(end, at, zone),
            _ => at,
        }
    }

    pub fn next_start(self, after: Time, zone: &TimeZone) -> Option<Time> {
        self.0.map(|(start, _)| next_on_the_clock(start, after, zone))
    }
}

/// The first instant past `after` at which the zone's clocks show `clock`. When clocks go back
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
        self.0
            .map_or(Ok(()), |(start, end)| write!(f, "{}-{}", start.strftime("%H:%M"), end.strftime("%H:%M")))
    }
}

as_text!(Zone, QuietHours);

#[cfg(test)]
mod tests {
    use super::*;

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
