//! Reads dates and times as exports spell them. Day and month are never guessed.

use std::str::FromStr;

use jiff::{
    SignedDuration,
    civil::{self, Date, DateTime},
    tz::{Offset, TimeZone},
};

use super::{
    cell::{all_digits, ascii_figures, key},
    error::quoted,
    explanation::{Explanation, FileOption},
};
use crate::domain::types::{DAY, Time};

/// Whether a date such as 08/11/2026 has its day or its month first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        match key(text).as_str() {
            "dmy" | "dayfirst" => Ok(Self::DayFirst),
            "mdy" | "monthfirst" => Ok(Self::MonthFirst),
            _ => Err("write dmy for day first, or mdy for month first".into()),
        }
    }
}

/// Reads a time that someone typed or a file gave. A date alone means the end of that day, and an hour
/// that a clock change repeats means the later one: a cap taken for older than it is would be retried early.
pub fn read_time(text: &str, zone: &TimeZone, order: Option<DateOrder>) -> Result<Time, Explanation> {
    WrittenTime::read(text).ok_or_else(|| not_a_date(text))?.resolve(text, zone, order)
}

fn not_a_date(text: &str) -> Explanation {
    Explanation::new(format!("{} is not a date. Write it like 2026-11-08 17:30", quoted(text)))
}

/// Adds the cure to a complaint that the order of day and month is unclear.
pub(super) fn ask_for_date_order(cause: String) -> Explanation {
    Explanation::new(cause).text(". ").ask_for(FileOption::DateOrder).text(" dmy or mdy")
}

/// A time as written, before the file's zone and day order are applied.
#[derive(Debug, Default)]
pub(super) struct WrittenTime {
    year: i16,
    /// These are in the order written, unless `is_ordered` is true.
    month_and_day: [i8; 2],
    is_ordered: bool,
    clock: Option<civil::Time>,
    zone: Option<WrittenZone>,
}

/// A time zone as a cell or a header gives it.
#[derive(Debug)]
enum WrittenZone {
    Offset(Offset),
    /// An abbreviation can have several meanings: IST is India, Ireland or Israel.
    Abbreviation(String),
}

impl WrittenTime {
    pub fn read(text: &str) -> Option<Self> {
        let text = ascii_figures(text).to_lowercase().replace("a.m.", "am").replace("p.m.", "pm");
        let text = text.trim().trim_start_matches('\'');
        let number = text.replacen(',', ".", 1);
        if all_digits(&number.replacen('.', "", 1)) {
            return Self::from_number(number.parse().ok()?);
        }
        // JavaScript and Java add the zone's name in brackets after its offset.
        let text = text.split(['(', '[']).next()?;
        let Some(colon) = text.find(':') else { return Self::from_date(text) };
        let (date, time) = text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let date = date
            .strip_suffix('t')
            .filter(|rest| rest.ends_with(|c: char| c.is_ascii_digit()))
            .unwrap_or(date);
        let (clock, zone) = clock(time)?;
        let zone = if zone.is_empty() { None } else { Some(WrittenZone::read(zone)?) };
        Some(Self { clock: Some(clock), zone, ..Self::from_date(date)? })
    }

    /// Reads a spreadsheet's day count, `20261108`, or Unix time. Their ranges for this century do not
    /// overlap.
    fn from_number(number: f64) -> Option<Self> {
        let since = |start: Date, seconds: f64| {
            start.at(0, 0, 0, 0).checked_add(SignedDuration::from_secs(seconds as i64)).ok().map(Self::at)
        };
        let unix = |seconds| {
            Some(Self {
                zone: Some(WrittenZone::Offset(Offset::UTC)),
                ..since(civil::date(1970, 1, 1), seconds)?
            })
        };
        match number {
            30_000.0..75_000.0 => {
                let stamp = since(civil::date(1899, 12, 30), (number * DAY as f64).round())?;
                let is_whole_day = number.fract() == 0.0;
                Some(if is_whole_day { Self { clock: None, ..stamp } } else { stamp })
            }
            19_700_101.0..21_000_000.0 => {
                let date: Date = number.to_string().parse().ok()?;
                Some(Self { clock: None, ..Self::at(date.into()) })
            }
            9e8..4e9 => unix(number),
            9e11..4e12 => unix(number / 1e3),
            9e14..4e15 => unix(number / 1e6),
            _ => None,
        }
    }

    fn at(moment: DateTime) -> Self {
        let month_and_day = [moment.month(), moment.day()];
        Self { year: moment.year(), month_and_day, is_ordered: true, clock: Some(moment.time()), zone: None }
    }

    fn from_date(text: &str) -> Option<Self> {
        const IGNORED: [&str; 10] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun", "at", "of", "de"];
        // Each number comes with the count of its digits.
        let mut numbers = Vec::new();
        let mut named_month = None;
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            let figures =
                ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
            if all_digits(figures) {
                numbers.push((figures.parse::<i16>().ok()?, figures.len()));
            } else if !IGNORED.contains(&word.get(..3).unwrap_or(word)) {
                if named_month.is_some() {
                    return None;
                }
                named_month = Some(month(word)?);
            }
        }
        let (year, month, day, is_ordered) = match (named_month, &numbers[..]) {
            (None, &[(year, 4), (month, _), (day, _)]) => (year, month, day, true),
            (None, &[(first, _), (second, _), (year, 2 | 4)]) => (year, first, second, false),
            (Some(month), &[(year, 4), (day, _)] | &[(day, _), (year, 2 | 4)]) => (year, month, day, true),
            _ => return None,
        };
        let year = match year {
            0..70 => year + 2000,
            70..100 => year + 1900,
            _ => year,
        };
        let month_and_day = [month.try_into().ok()?, day.try_into().ok()?];
        (1970..2100).contains(&year).then_some(Self { year, month_and_day, is_ordered, ..Self::default() })
    }

    /// Returns the order that this date proves, as 13/11/2026 does. A date with a named month proves none.
    pub fn only_possible_order(&self) -> Option<DateOrder> {
        match self.month_and_day {
            _ if self.is_ordered => None,
            [13..=31, 1..=12] => Some(DateOrder::DayFirst),
            [1..=12, 13..=31] => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }

    /// Returns the date if some reading of it is the first of a month. No date has two such readings.
    pub fn first_of_month(&self) -> Option<Date> {
        match self.month_and_day {
            [month, 1] => Date::new(self.year, month, 1).ok(),
            [1, month] if !self.is_ordered => Date::new(self.year, month, 1).ok(),
            _ => None,
        }
    }

    pub fn is_ambiguous(&self) -> bool {
        !self.is_ordered && matches!(self.month_and_day, [a @ 1..=12, b @ 1..=12] if a != b)
    }

    pub fn has_zone(&self) -> bool {
        self.zone.is_some()
    }

    /// Takes the zone from the column's header, as in `Sent At (UTC)`, unless the cell has its own.
    pub fn with_zone_from(mut self, header: &str) -> Self {
        if self.zone.is_none() {
            self.zone = WrittenZone::in_header(header);
        }
        self
    }

    /// Returns the instant. `text` is the cell, for the error to quote.
    pub fn resolve(
        &self,
        text: &str,
        zone: &TimeZone,
        order: Option<DateOrder>,
    ) -> Result<Time, Explanation> {
        let [first, second] = self.month_and_day;
        let (month, day) = match order.or(self.only_possible_order()) {
            _ if self.is_ordered => (first, second),
            None if self.is_ambiguous() => {
                return Err(ask_for_date_order(format!("{} could be day or month first", quoted(text))));
            }
            Some(order) if self.only_possible_order().is_some_and(|own| own != order) => {
                let cause = format!("{} has its day and month the other way round. Check ", quoted(text));
                return Err(Explanation::new(cause).option(FileOption::DateOrder));
            }
            Some(DateOrder::DayFirst) => (second, first),
            _ => (first, second),
        };
        let date = Date::new(self.year, month, day).map_err(|_| not_a_date(text))?;
        let moment = date.to_datetime(self.clock.unwrap_or(civil::time(23, 59, 59, 0)));
        let local = || zone.to_ambiguous_timestamp(moment);
        let instant = match &self.zone {
            None => local().later().ok(),
            Some(WrittenZone::Offset(offset)) => offset.to_timestamp(moment).ok(),
            Some(WrittenZone::Abbreviation(name)) => {
                let mut readings = [local().later(), local().earlier()].into_iter().flatten();
                let found =
                    readings.find(|&at| zone.to_offset_info(at).abbreviation().eq_ignore_ascii_case(name));
                if found.is_none() {
                    let cause = format!("{} is in the zone {}. ", quoted(text), name.to_uppercase());
                    return Err(Explanation::new(cause)
                        .text("Pass its full name, such as ")
                        .option(FileOption::TimeZone)
                        .text(" Asia/Kolkata"));
                }
                found
            }
        };
        instant.map(Time::from).ok_or_else(|| not_a_date(text))
    }
}

/// Returns the number of a month named in English, Spanish or Portuguese, in full or cut short.
fn month(word: &str) -> Option<i16> {
    const MONTHS: [&str; 12] = [
        "january enero janeiro",
        "february febrero fevereiro",
        "march marzo março",
        "april abril",
        "may mayo maio",
        "june junio junho",
        "july julio julho",
        "august agosto",
        "september septiembre setembro",
        "october octubre outubro",
        "november noviembre novembro",
        "december diciembre dezembro",
    ];
    let is_named = |names: &str| word.len() >= 3 && names.split(' ').any(|name| name.starts_with(word));
    (1..).zip(MONTHS).find(|(_, names)| is_named(names)).map(|(number, _)| number)
}

/// Reads the time of day, and returns it with the text that follows it.
fn clock(text: &str) -> Option<(civil::Time, &str)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !matches!(c, ':' | '.' | ',')).unwrap_or(text.len());
    let figures = text[..end].split(['.', ',']).next()?;
    let rest = text[end..].trim();
    let parts: Vec<i8> = figures.split(':').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let (hour, minute, second) = match parts[..] {
        [hour, minute] => (hour, minute, 0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    let (hour, rest) = match rest.split_once(' ').unwrap_or((rest, "")) {
        ("am", rest) if hour <= 12 => (hour % 12, rest),
        ("pm", rest) if hour < 24 => (hour % 12 + 12, rest),
        ("am" | "pm", _) => return None,
        _ => (hour, rest),
    };
    Some((civil::Time::new(hour, minute, second, 0).ok()?, rest.trim()))
}

impl WrittenZone {
    fn in_header(header: &str) -> Option<Self> {
        if let Some(bracketed) = header.split(['(', '[', ')', ']']).nth(1) {
            let name = bracketed.to_lowercase();
            if name.starts_with("utc") || name.starts_with("gmt") || name.ends_with('t') {
                return Self::read(&name);
            }
        }
        key(header).ends_with("utc").then_some(Self::Offset(Offset::UTC))
    }

    fn read(text: &str) -> Option<Self> {
        let offset = ["utc", "gmt"].iter().find_map(|name| text.strip_prefix(name)).unwrap_or(text).trim();
        if matches!(offset, "" | "z") {
            return Some(Self::Offset(Offset::UTC));
        }
        if (3..=4).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            return Some(Self::Abbreviation(text.to_owned()));
        }
        // Go prints the abbreviation after the offset.
        let (sign, figures) = offset.split(' ').next()?.split_at_checked(1)?;
        let sign = match sign {
            "+" => 1,
            "-" => -1,
            _ => return None,
        };
        let (hours, minutes) = match figures.split_once(':') {
            Some(parts) => parts,
            None if figures.len() > 2 => figures.split_at_checked(figures.len() - 2)?,
            None => (figures, "0"),
        };
        let minutes = i32::from(hours.parse::<u8>().ok()?) * 60 + i32::from(minutes.parse::<u8>().ok()?);
        Offset::from_seconds(sign * minutes * 60).ok().map(Self::Offset)
    }
}
