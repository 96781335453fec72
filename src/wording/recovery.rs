//! How retries have fared, and what to expect of the next ones, in words.

use serde::{Deserialize, Serialize};

use crate::{
    domain::{
        records::{Profile, Reader},
        reports::recovery::{
            Advice, ChanceModel, ENOUGH, HOURS_IN_BLOCK, Influence, RecoveryBy, RetryGroup, RetryHistory,
            Signal,
        },
        types::Rate,
    },
    text::counted,
};

/// The answer to `holdover recovery`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recovery {
    pub rows: Vec<RecoveryRow>,
    /// What a reader must know before trusting the rows.
    pub notes: Vec<String>,
}

/// One group of retries that have an outcome. The shares run from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecoveryRow {
    /// It is `all`, `window`, or what was grouped by.
    pub by: String,
    pub group: String,
    pub retried: u64,
    pub recovered: u64,
    pub rate: f64,
    /// These bound a 90% interval.
    pub low: f64,
    pub high: f64,
    pub too_few: bool,
}

impl RecoveryRow {
    fn new(by: &str, group: String, rate: Rate) -> Self {
        let (low, high) = rate.interval();
        let [share, low, high] = [rate.share(), low, high].map(|share| (share * 10_000.0).round() / 10_000.0);
        Self {
            by: by.into(),
            group,
            retried: rate.tries,
            recovered: rate.successes,
            rate: share,
            low,
            high,
            too_few: rate.tries < ENOUGH,
        }
    }
}

impl Recovery {
    pub fn of(history: &RetryHistory, by: &[RecoveryBy]) -> Self {
        let mut rows = Vec::new();
        if by.is_empty() {
            rows.push(RecoveryRow::new("all", "all retries".into(), history.overall(false)));
        }
        for &by in by {
            rows.extend(
                history
                    .by(by)
                    .into_iter()
                    .map(|(group, rate)| RecoveryRow::new(&by.to_string(), label(group), rate)),
            );
        }
        let mut notes = Vec::new();
        let in_windows = history.overall(true);
        if in_windows.tries > 0 {
            rows.push(RecoveryRow::new("window", "had just written to you".into(), in_windows));
            notes.push(
                "Meta's cap does not apply for 24 h after someone writes, so those retries are kept apart."
                    .into(),
            );
        }
        if rows.iter().any(|row| row.too_few) {
            notes.push(format!("With under {ENOUGH} outcomes, a group is too small to go by."));
        }
        if !by.is_empty() {
            notes.push("These groups were not drawn at random, so they may differ in other ways too.".into());
        }
        notes.extend(history.advice().iter().map(advice));
        Self { rows, notes }
    }
}

fn label(group: RetryGroup) -> String {
    match group {
        RetryGroup::Wait(hours) => format!("from {hours} h"),
        RetryGroup::Hour(hour) => format!("{hour:02}:00"),
        RetryGroup::Hours(first) => {
            format!("from {first:02}:00 to {:02}:00 local time", first + HOURS_IN_BLOCK)
        }
        RetryGroup::Caps(caps) => earlier_caps(caps).into(),
        RetryGroup::Reader(reader) => reading(reader).into(),
        RetryGroup::Country(country) => country.to_string(),
        RetryGroup::Route(route) => route.to_string(),
    }
}

fn earlier_caps(caps: u8) -> &'static str {
    match caps {
        0 => "never capped before",
        1 => "capped once before",
        _ => "capped twice or more before",
    }
}

fn reading(reader: Reader) -> &'static str {
    match reader {
        Reader::Reads => "usually reads",
        Reader::Unknown => "no reading history",
        Reader::SeldomReads => "seldom reads",
    }
}

pub fn whole_percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn advice(Advice { group, rate, others }: &Advice) -> String {
    let which = match group {
        RetryGroup::Wait(hours) => format!("that waited {hours} h or a little more"),
        other => label(*other),
    };
    format!(
        "Retries {which} have done better: {} delivered, against {} of the others. That comparison was not randomised.",
        whole_percent(rate.share()),
        whole_percent(others.share())
    )
}

/// Says how rows are ranked.
pub fn order(has_ranks: bool, outcomes: u64) -> String {
    if has_ranks {
        "the highest number in your list first".into()
    } else if outcomes < ENOUGH {
        "people who have just written, then readers, then those capped least; there is little history yet"
            .into()
    } else {
        format!(
            "the likeliest to be delivered first, going by {}",
            counted(outcomes, "earlier retry", "earlier retries")
        )
    }
}

/// Says how likely a person's retry is to be delivered, and what raises or lowers that.
pub fn chance(model: &ChanceModel, profile: Profile) -> String {
    let influences = model.influences(profile);
    let those_that = |raise: bool| {
        let signals =
            influences.iter().filter(|it| it.raises == raise).map(|Influence { signal, .. }| match *signal {
                Signal::Reader(reader) => reading(reader).into(),
                Signal::EarlierCaps(caps) => earlier_caps(caps).into(),
                Signal::WindowOpen(true) => "has just written to you".into(),
                Signal::WindowOpen(false) | Signal::Everyone => "has not written lately".into(),
                Signal::Country(country) => format!("lives in {country}"),
            });
        signals.collect::<Vec<String>>().join(", ")
    };
    let mut sentences = Vec::new();
    if model.outcomes() >= ENOUGH {
        sentences.push(format!("About {} likely to be delivered.", whole_percent(model.chance(profile))));
    }
    for (heading, signals) in [("For", those_that(true)), ("Against", those_that(false))] {
        if !signals.is_empty() {
            sentences.push(format!("{heading}: {signals}."));
        }
    }
    if influences.is_empty() {
        sentences.push("Nothing known sets them apart.".into());
    }
    sentences.join(" ")
}
