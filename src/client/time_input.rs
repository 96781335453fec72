//! Times as people type them. They are read at once, and placed when the service's zone is known.

use std::str::FromStr;

use jiff::{Timestamp, civil, tz::TimeZone};

use crate::domain::time::Time;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    Instant(Time),
    Local(civil::DateTime),
    Day(civil::Date),
    Clock(civil::Time),
}

impl When {
    /// For something to come: a bare hour is the next such hour, and a bare date is its start.
    pub fn upcoming(self, now: Time, zone: &TimeZone) -> Time {
        self.place(now, zone, |today, at| if at >= now { today } else { today.tomorrow().unwrap_or(today) })
    }

    /// For something past: a bare hour is the latest such hour, and a bare date is its start.
    pub fn past(self, now: Time, zone: &TimeZone) -> Time {
        self.place(now, zone, |today, at| if at <= now { today } else { today.yesterday().unwrap_or(today) })
    }

    /// For an end: as [`Self::upcoming`], but a bare date includes that whole day.
    pub fn deadline(self, now: Time, zone: &TimeZone) -> Time {
        match self {
            Self::Day(day) => Self::Local(day.at(23, 59, 59, 0)),
            other => other,
        }
        .upcoming(now, zone)
    }

    /// For the end of something past. A bare date is its end: a cap taken for older than it is
    /// would be retried early.
    pub fn finished(self, now: Time, zone: &TimeZone) -> Time {
        match self {
            Self::Day(_) if self.past(now, zone) <= now => self.deadline(now, zone).min(now),
            _ => self.past(now, zone),
        }
    }

    /// `day` picks a bare hour's date, given today and that hour today.
    fn place(self, now: Time, zone: &TimeZone, day: impl Fn(civil::Date, Time) -> civil::Date) -> Time {
        let instant = |local| zone.to_timestamp(local).map_or(Time::MAX, Time::from);
        match self {
            Self::Instant(at) => at,
            Self::Local(local) => instant(local),
            Self::Day(day) => instant(day.at(0, 0, 0, 0)),
            Self::Clock(clock) => {
                let today = now.in_zone(zone).date();
                instant(day(today, instant(today.to_datetime(clock))).to_datetime(clock))
            }
        }
    }
}

impl FromStr for When {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let instant = || text.parse::<Timestamp>().ok().map(|at| Self::Instant(at.into()));
        let local = || {
            let (day, hour) =
                text.split_once([' ', 'T']).map_or((text, None), |(day, hour)| (day, Some(hour)));
            let day = civil::Date::strptime("%Y-%m-%d", day)
                .ok()
                .filter(|day| (2000..3000).contains(&day.year()))?;
            hour.map_or(Some(Self::Day(day)), |hour| Some(Self::Local(day.to_datetime(clock(hour)?))))
        };
        instant().or_else(local).or_else(|| clock(text).map(Self::Clock)).ok_or_else(|| {
            "write a time like 18, 6pm, 18:30, \"2026-11-09 18:30\" or 2026-11-09T13:00:00Z".to_owned()
        })
    }
}

fn clock(text: &str) -> Option<civil::Time> {
    let text = text.to_lowercase();
    let half =
        [("am", 0), ("pm", 12)].into_iter().find_map(|(mark, add)| Some((text.strip_suffix(mark)?, add)));
    let digits = half.map_or(text.as_str(), |(digits, _)| digits).trim();
    let number = |part: &str| part.parse::<i8>().ok().filter(|_| part.bytes().all(|b| b.is_ascii_digit()));
    let (hour, minute, second) = match digits.split(':').map(number).collect::<Option<Vec<_>>>()?[..] {
        [hour] => (hour, 0, 0),
        [hour, minute] => (hour, minute, 0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    let hour = half.map_or(Some(hour), |(_, add)| (1..=12).contains(&hour).then_some(hour % 12 + add))?;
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
