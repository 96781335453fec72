//! Something that events turn on and off, in whatever order they arrive.

use serde::{Deserialize, Serialize};

use crate::domain::types::{Time, keep_latest};

/// A last-writer-wins flag. On equal times, on wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    on: Option<Time>,
    off: Option<Time>,
}

impl Switch {
    pub fn set(&mut self, on: bool, at: Time) {
        keep_latest(if on { &mut self.on } else { &mut self.off }, at);
    }

    /// Undoes what has turned it on so far. An event that happened after that still turns it on, however
    /// late it arrives.
    pub fn lift(&mut self) {
        if let Some(since) = self.on_since() {
            self.set(false, since + 1);
        }
    }

    /// Turns it on, even if it was turned off at a later time than `at`.
    pub fn force_on(&mut self, at: Time) {
        if !self.is_on() {
            self.set(true, self.off.map_or(at, |off| off.max(at)));
        }
    }

    /// Forgets whatever turned it on or off at this very time.
    pub fn forget(&mut self, at: Time) {
        self.on.take_if(|on| *on == at);
        self.off.take_if(|off| *off == at);
    }

    pub fn on_since(self) -> Option<Time> {
        self.on.filter(|_| self.on >= self.off)
    }

    pub fn is_on(self) -> bool {
        self.on_since().is_some()
    }

    /// Returns when it was last turned on, even if it is off now.
    pub fn last_on(self) -> Option<Time> {
        self.on
    }

    /// Returns when it was last turned off, having been on.
    pub fn lifted_at(self) -> Option<Time> {
        self.off.filter(|_| self.on.is_some() && !self.is_on())
    }

    /// Takes out what turned it on or off after `at`. With `stays_on`, a later "on" is copied instead.
    pub fn take_after(&mut self, at: Time, stays_on: bool) -> Self {
        let later = Self { on: self.on.filter(|on| *on > at), off: self.off.take_if(|off| *off > at) };
        if later.on.is_some() {
            self.on = stays_on.then_some(at);
        }
        later
    }

    pub fn merge(&mut self, other: Self) {
        self.on = self.on.max(other.on);
        self.off = self.off.max(other.off);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_equal_times_on_wins_in_either_order() {
        for order in [[true, false], [false, true]] {
            let mut switch = Switch::default();
            for on in order {
                switch.set(on, Time::from_seconds(5));
            }
            assert!(switch.is_on());
            switch.set(false, Time::from_seconds(6));
            assert!(!switch.is_on());
        }
    }
}
