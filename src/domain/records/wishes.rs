//! A person's stops and resumes, as said to one part of the business.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Policy, Switch},
    types::{BrandId, Time, WabaId, keep_earliest},
};

/// The part of the business that something was said to, as nearly as is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Addressee {
    #[default]
    Unknown,
    Brand(BrandId),
    Waba(WabaId),
}

impl Addressee {
    /// Reads a webhook's WABA id, which is empty where it gave none.
    pub fn of_waba(id: &str) -> Self {
        if id.is_empty() { Self::Unknown } else { Self::Waba(WabaId::of(id)) }
    }

    /// A brand that has left the configuration is unknown again, so that its stops bind the others.
    pub fn brand(self, policy: &Policy) -> Option<BrandId> {
        match self {
            Self::Unknown => None,
            Self::Brand(brand) => policy.brand_names().map(BrandId::of).find(|known| *known == brand),
            Self::Waba(waba) => Some(policy.brand_of(waba)),
        }
    }
}

/// One thing that a person can say about getting messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    /// They used Meta's own switch, as `user_preferences` or error 131050 tells.
    StopAtMeta,
    ResumeAtMeta,
    /// They sent a stop word, or tapped an opt-out button.
    Stop,
    /// It may ask for a stop, so an operator must read it.
    PossibleStop,
    /// It undoes a typed stop, or a possible one.
    Resume,
}

impl Wish {
    pub fn is_resume(self) -> bool {
        matches!(self, Self::ResumeAtMeta | Self::Resume)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wishes {
    pub said_to: Addressee,
    pub stopped_at_meta: Switch,
    /// An operator can turn this on or off too.
    pub said_stop: Switch,
    /// This stays on until an operator settles it, or they send a resume word.
    pub possible_stop: Switch,
    /// The earliest of their stops, of any of the three kinds. A switch keeps only its latest.
    pub first_stop: Option<Time>,
}

impl Wishes {
    pub fn note(&mut self, wish: Wish, at: Time) {
        match wish {
            Wish::StopAtMeta => self.stopped_at_meta.set(true, at),
            Wish::ResumeAtMeta => self.stopped_at_meta.set(false, at),
            Wish::Stop => self.said_stop.set(true, at),
            Wish::PossibleStop => self.possible_stop.set(true, at),
            Wish::Resume => {
                self.said_stop.set(false, at);
                self.possible_stop.set(false, at);
            }
        }
        if !wish.is_resume() {
            keep_earliest(&mut self.first_stop, at);
        }
    }

    /// Opts them out, even if they resumed at a later time than `at`.
    pub fn force_stop(&mut self, at: Time) {
        self.said_stop.force_on(at);
        keep_earliest(&mut self.first_stop, at);
    }

    pub fn says_anything(&self) -> bool {
        *self != Self { said_to: self.said_to, ..Self::default() }
    }

    /// Takes out what was said after `at`. A later stop may hide an earlier one, and then both keep it.
    pub fn take_after(&mut self, at: Time) -> Self {
        let had_stopped = self.first_stop.is_some_and(|first| first <= at);
        let later = Self {
            said_to: self.said_to,
            stopped_at_meta: self.stopped_at_meta.take_after(at, had_stopped),
            said_stop: self.said_stop.take_after(at, had_stopped),
            possible_stop: self.possible_stop.take_after(at, had_stopped),
            first_stop: None,
        };
        let stops = [later.stopped_at_meta, later.said_stop, later.possible_stop].map(Switch::last_on);
        let first_later = self.first_stop.take_if(|_| !had_stopped);
        Self { first_stop: first_later.or(stops.into_iter().flatten().min()), ..later }
    }

    pub fn merge(&mut self, other: Self) {
        let Self { said_to: _, stopped_at_meta, said_stop, possible_stop, first_stop } = other;
        self.stopped_at_meta.merge(stopped_at_meta);
        self.said_stop.merge(said_stop);
        self.possible_stop.merge(possible_stop);
        if let Some(at) = first_stop {
            keep_earliest(&mut self.first_stop, at);
        }
    }
}
