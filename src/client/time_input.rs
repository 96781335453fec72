//! Times as people type them. They are read at once, and placed when the service's zone is known.

use std::str::FromStr;

use jiff::{Timestamp, civil, tz::TimeZone};

use crate::domain::types::Time;

/// A time as it was typed, which may lack a zone, a date or an hour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    Instant(Time),
    Local(civil::DateTime),
    Day(civil::Date),
    Clock(civil::Time),
}

impl When {
    /// Places something to come. A bare hour is the next such hour, and a bare date is its start.
    pub fn upcoming(self, now: Time, zone: &TimeZone) -> Time {
        let today = now.in_zone(zone).date();
        let at = self.place(today, zone);
        if at >= now { at } else { self.place(today.tomorrow().unwrap_or(today), zone) }
    }

    /// Places something past. A bare hour is the latest such hour, and a bare date is its start.
    pub fn past(self, now: Time, zone: &TimeZone) -> Time {
        let today = now.in_zone(zone).date();
        let at = self.place(today, zone);
        if at <= now { at } else { self.place(today.yesterday().unwrap_or(today), zone) }
    }

    /// Places an end as [`Self::upcoming`] does, except that a bare date includes that whole day.
    pub fn deadline(self, now: Time, zone: &TimeZone) -> Time {
        match self {
            Self::Day(day) => Self::Local(day.at(23, 59, 59, 0)).upcoming(now, zone),
            _ => self.upcoming(now, zone),
        }
    }

    /// Places the end of something past. A bare date is its end, because a cap that is taken for
    /// older than it is would be retried early.
    pub fn finished(self, now: Time, zone: &TimeZone) -> Time {
        match self {
            Self::Day(_) if self.past(now, zone) <= now => self.deadline(now, zone).min(now),
            _ => self.past(now, zone),
        }
    }

    /// Places the time in a zone. Only a bare hour uses `default_day`.
    fn place(self, default_day: civil::Date, zone: &TimeZone) -> Time {
        let local = match self {
            Self::Instant(at) => return at,
            Self::Local(local) => local,
            Self::Day(day) => day.at(0, 0, 0, 0),
            Self::Clock(clock) => default_day.to_datetime(clock),
        };
        zone.to_timestamp(local).map_or(Time::MAX, Time::from)
    }
}

impl FromStr for When {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Ok(at) = text.parse::<Timestamp>() {
            return Ok(Self::Instant(at.into()));
        }
        if let Some((day, clock)) = text.split_once([' ', 'T'])
            && let Some(day) = parse_day(day)
            && let Some(clock) = parse_clock(clock)
        {
            return Ok(Self::Local(day.to_datetime(clock)));
        }
        if let Some(day) = parse_day(text) {
            return Ok(Self::Day(day));
        }
        if let Some(clock) = parse_clock(text) {
            return Ok(Self::Clock(clock));
        }
        Err("write a time like 18, 6pm, 18:30, \"2026-11-09 18:30\" or 2026-11-09T13:00:00Z".into())
    }
}

/// Reads `2026-11-09`. The year must be in full, so that `10-11-26` is not taken for the year 10.
fn parse_day(text: &str) -> Option<civil::Date> {
    civil::Date::strptime("%Y-%m-%d", text).ok().filter(|day| (2000..3000).contains(&day.year()))
}

/// Reads `18`, `18:30`, `18:30:05` or `6:30 pm`.
fn parse_clock(text: &str) -> Option<civil::Time> {
    let text = text.to_lowercase();
    let twelve_hour = text.strip_suffix("am").or(text.strip_suffix("pm"));
    let digits = twelve_hour.unwrap_or(&text).trim();
    let number = |part: &str| part.parse::<i8>().ok().filter(|_| part.bytes().all(|b| b.is_ascii_digit()));
    let (mut hour, minute, second) = match digits.split(':').map(number).collect::<Option<Vec<_>>>()?[..] {
        [hour] => (hour, 0, 0),
        [hour, minute] => (hour, minute, 0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    if twelve_hour.is_some() {
        if !(1..=12).contains(&hour) {
            return None;
        }
        hour %= 12;
        if text.ends_with("pm") {
            hour += 12;
        }
    }
    civil::Time::new(hour, minute, second, 0).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_noon_in_india(text: &str, place: fn(When, Time, &TimeZone) -> Time) -> String {
        let zone = TimeZone::get("Asia/Kolkata").unwrap();
        place(text.parse().unwrap(), "2026-11-08T12:00:00+05:30".parse().unwrap(), &zone).local(&zone)
    }

    #[test]
    fn times_are_read_in_the_services_zone() {
        for (text, wanted) in [
            ("18", "8 Nov 18:00 IST"),
            ("6:30 PM", "8 Nov 18:30 IST"),
            ("9", "9 Nov 09:00 IST"),
            ("12am", "9 Nov 00:00 IST"),
            ("2026-11-10", "10 Nov 00:00 IST"),
            ("2026-11-10 10:15", "10 Nov 10:15 IST"),
            ("2026-11-10T10:00:00Z", "10 Nov 15:30 IST"),
        ] {
            assert_eq!(at_noon_in_india(text, When::upcoming), wanted, "{text}");
        }
        assert_eq!(at_noon_in_india("18", When::past), "7 Nov 18:00 IST");
        assert_eq!(at_noon_in_india("2026-11-10", When::deadline), "10 Nov 23:59 IST");
    }

    #[test]
    fn what_is_not_plainly_a_time_is_refused() {
        for text in ["", "24", "+2", "13pm", "9:60", "10/11/2026", "10-11-26", "2026-02-30", "soon"] {
            assert!(text.parse::<When>().is_err(), "{text}");
        }
    }
}
