//! The chance that a person's retry is delivered.
//!
//! It is a logistic regression: each thing that is known of them multiplies their odds by a factor. The
//! factors start from mild assumptions, which a few dozen outcomes outweigh.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::history::{ENOUGH, RetryHistory};
use crate::domain::{
    records::{Profile, Reader},
    types::{Country, Rate, Z_90},
};

/// The factors have settled after this many rounds of fitting.
const ROUNDS: usize = 60;
/// A profile that no earlier retry had is taken to be as well known as if this many had.
const ASSUMED_RETRIES: f64 = 5.0;
/// A smaller change in the log of the odds is not worth a mention.
const NOTABLE: f64 = 0.1;

/// One thing that is known of a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    Everyone,
    Reader(Reader),
    EarlierCaps(u8),
    WindowOpen(bool),
    Country(Country),
}

impl Signal {
    fn all_of(profile: Profile) -> [Self; 5] {
        let Profile { reader, earlier_caps, window_open, country } = profile;
        [
            Self::Everyone,
            Self::Reader(reader),
            Self::EarlierCaps(earlier_caps),
            Self::WindowOpen(window_open),
            Self::Country(country),
        ]
    }

    /// Returns the log of its factor before any history, and how firmly that is held.
    ///
    /// Meta says that the cap follows a person's read rate, and does not apply in an open window.
    fn assumption(self) -> (f64, f64) {
        match self {
            Self::Everyone => (-1.5, 0.1),
            Self::Reader(Reader::Reads) => (0.3, 3.0),
            Self::Reader(Reader::SeldomReads) => (-0.3, 3.0),
            Self::EarlierCaps(caps) => (-0.12 * f64::from(caps), 3.0),
            Self::WindowOpen(true) => (2.0, 0.5),
            Self::WindowOpen(false) => (0.0, 100.0),
            Self::Reader(Reader::Unknown) | Self::Country(_) => (0.0, 3.0),
        }
    }
}

/// A signal that raises a person's chance, or lowers it.
#[derive(Debug, PartialEq)]
pub struct Influence {
    pub signal: Signal,
    pub raises: bool,
}

/// How many of some retries should be delivered, with a 90% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    pub people: u64,
    pub low: u64,
    pub high: u64,
}

pub struct ChanceModel {
    /// The log of each signal's factor, where the history has that signal.
    weights: BTreeMap<Signal, f64>,
    history: BTreeMap<Profile, Rate>,
}

impl ChanceModel {
    pub fn learn(history: &RetryHistory) -> Self {
        let mut model =
            Self { weights: BTreeMap::new(), history: history.grouped(|trial| Some(trial.profile)) };
        let mut profiles_with: BTreeMap<Signal, Vec<Profile>> = BTreeMap::new();
        for &profile in model.history.keys() {
            for signal in Signal::all_of(profile) {
                profiles_with.entry(signal).or_default().push(profile);
            }
        }
        for _ in 0..ROUNDS {
            for (&signal, profiles) in &profiles_with {
                model.improve(signal, profiles);
            }
        }
        model
    }

    /// Moves one weight towards where the deliveries that it expects equal those that there were.
    fn improve(&mut self, signal: Signal, profiles: &[Profile]) {
        let (assumed, firmness) = signal.assumption();
        let mut surprise = firmness * (assumed - self.weight(signal));
        let mut information = firmness;
        for profile in profiles {
            let Rate { successes, tries } = self.history[profile];
            let chance = self.chance(*profile);
            surprise += successes as f64 - tries as f64 * chance;
            information += tries as f64 * chance * (1.0 - chance);
        }
        self.weights.insert(signal, self.weight(signal) + (surprise / information).clamp(-1.0, 1.0));
    }

    fn weight(&self, signal: Signal) -> f64 {
        self.weights.get(&signal).copied().unwrap_or(signal.assumption().0)
    }

    /// Returns a chance from 0 to 1. With little history, it is good only for ranking.
    pub fn chance(&self, profile: Profile) -> f64 {
        let log_odds: f64 = Signal::all_of(profile).into_iter().map(|signal| self.weight(signal)).sum();
        1.0 / (1.0 + (-log_odds).exp())
    }

    /// Returns how many outcomes it has learned from.
    pub fn outcomes(&self) -> u64 {
        self.history.values().map(|rate| rate.tries).sum()
    }

    /// Returns what sets this person apart from the usual one, the strongest first.
    pub fn influences(&self, profile: Profile) -> Vec<Influence> {
        let outcomes = self.outcomes().max(1) as f64;
        let mut effects = Vec::new();
        for (place, signal) in Signal::all_of(profile).into_iter().enumerate().skip(1) {
            let of_each = self
                .history
                .iter()
                .map(|(other, rate)| self.weight(Signal::all_of(*other)[place]) * rate.tries as f64);
            effects.push((self.weight(signal) - of_each.sum::<f64>() / outcomes, signal));
        }
        effects.retain(|(effect, _)| effect.abs() >= NOTABLE);
        effects.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
        effects.into_iter().map(|(effect, signal)| Influence { signal, raises: effect > 0.0 }).collect()
    }

    /// Forecasts retries to this many people of each profile. The interval allows both for luck, and for how
    /// little the history may say of a profile.
    pub fn forecast(&self, cohort: &BTreeMap<Profile, u64>) -> Option<Forecast> {
        if self.outcomes() < ENOUGH {
            return None;
        }
        let mut expected = 0.0;
        let mut variance = 0.0;
        for (profile, &people) in cohort {
            let (chance, people) = (self.chance(*profile), people as f64);
            let seen = self.history.get(profile).map_or(0, |rate| rate.tries) as f64;
            expected += people * chance;
            variance += people * chance * (1.0 - chance) * (1.0 + people / (seen + ASSUMED_RETRIES));
        }
        let spread = Z_90 * variance.sqrt();
        let whole = |people: f64| (people.round().max(0.0) as u64).min(cohort.values().sum());
        Some(Forecast {
            people: whole(expected),
            low: whole(expected - spread),
            high: whole(expected + spread),
        })
    }
}
