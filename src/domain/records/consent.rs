//! What is known about whether a person may be messaged at all.

use serde::{Deserialize, Serialize};

use crate::domain::{records::Switch, types::Time};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Consent {
    /// `user_preferences` and error 131050 turn this on. Meta's `resume` lifts only this.
    pub stopped_at_meta: Switch,
    /// Their latest stop by `user_preferences`. A 131050 only repeats an earlier choice.
    pub chose_to_stop_at: Option<Time>,
    /// A stop word or button turns this on, and a resume word turns it off.
    pub said_stop: Switch,
    /// Error 131026 turns this on, until a later delivery or reply proves otherwise.
    pub undeliverable: Switch,
    pub suppressed: Option<Box<Suppression>>,
    /// What an audience file last said.
    pub listed: Option<ListedConsent>,
}

/// An operator's entry on the suppression list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suppression {
    pub at: Time,
    pub by: String,
    pub note: String,
}

/// What the consent column of a file said, and when it was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ListedConsent {
    pub at: Time,
    pub consents: bool,
}

impl Consent {
    pub fn opted_out(&self) -> bool {
        self.stopped_at_meta.is_on() || self.said_stop.is_on()
    }

    /// Returns the time of their latest stop, even if they have resumed since.
    pub fn last_stop(&self) -> Option<Time> {
        self.stopped_at_meta.last_on().max(self.said_stop.last_on())
    }

    pub fn merge(&mut self, other: Self) {
        let Self { stopped_at_meta, chose_to_stop_at, said_stop, undeliverable, suppressed, listed } = other;
        self.stopped_at_meta.merge(stopped_at_meta);
        self.chose_to_stop_at = self.chose_to_stop_at.max(chose_to_stop_at);
        self.said_stop.merge(said_stop);
        self.undeliverable.merge(undeliverable);
        self.suppressed = self.suppressed.take().or(suppressed);
        self.listed = self.listed.max(listed);
    }
}
