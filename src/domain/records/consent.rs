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
    /// A stop word or button turns this on, and a resume word turns it off. An operator can do either.
    pub said_stop: Switch,
    /// A reply that may be a stop turns this on, until an operator settles it or they send a resume word.
    pub possible_stop: Switch,
    /// The latest thing that an operator settled.
    pub ruling: Option<Box<ConsentRuling>>,
    /// Error 131026 turns this on, until a later delivery or reply proves otherwise.
    pub undeliverable: Switch,
    pub suppressed: Option<Box<Suppression>>,
    /// What an audience file last said.
    pub listed: Option<ListedConsent>,
}

/// What an operator says about a person's wishes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConsentVerdict {
    Allow,
    Stop,
}

/// An operator's verdict, and who gave it when.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ConsentRuling {
    pub at: Time,
    pub verdict: ConsentVerdict,
    pub by: String,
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

    pub fn is_listed_as_no(&self) -> bool {
        self.listed.is_some_and(|listed| !listed.consents)
    }

    /// Returns whether they have refused messages, or may have, so that no list to write to may name them.
    pub fn may_object(&self) -> bool {
        self.opted_out() || self.suppressed.is_some() || self.is_listed_as_no() || self.possible_stop.is_on()
    }

    /// Takes an operator's word, and returns whether that changed anything.
    pub fn settle(&mut self, ruling: &ConsentRuling) -> bool {
        let before = self.clone();
        self.possible_stop.lift();
        match ruling.verdict {
            ConsentVerdict::Stop => self.said_stop.force_on(ruling.at),
            ConsentVerdict::Allow => {
                self.said_stop.lift();
                if self.is_listed_as_no() {
                    self.listed = None;
                }
            }
        }
        let has_changed = *self != before;
        if has_changed {
            self.ruling = Some(Box::new(ruling.clone()));
        }
        has_changed
    }

    /// Returns the time of their latest stop, even if they have resumed since.
    pub fn last_stop(&self) -> Option<Time> {
        self.stopped_at_meta.last_on().max(self.said_stop.last_on())
    }

    pub fn merge(&mut self, other: Self) {
        let Self {
            stopped_at_meta,
            chose_to_stop_at,
            said_stop,
            possible_stop,
            ruling,
            undeliverable,
            suppressed,
            listed,
        } = other;
        self.stopped_at_meta.merge(stopped_at_meta);
        self.chose_to_stop_at = self.chose_to_stop_at.max(chose_to_stop_at);
        self.said_stop.merge(said_stop);
        self.possible_stop.merge(possible_stop);
        self.ruling = self.ruling.take().max(ruling);
        self.undeliverable.merge(undeliverable);
        self.suppressed = self.suppressed.take().or(suppressed);
        self.listed = self.listed.max(listed);
    }
}
