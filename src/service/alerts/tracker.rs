//! Tracks which alerts have been posted, and so which changes are still to be. It does no I/O.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::types::{MINUTE, Time};

/// A condition must stay away this long to count as cleared, so that one that flickers is told once.
pub const SETTLE: i64 = MINUTE;

/// Something that is so now.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// The key stays the same for as long as it is the same trouble.
    pub key: String,
    /// What to say when it starts. `None` keeps an alert active without being enough to raise one.
    pub alert: Option<Alert>,
}

/// The conditions at one moment.
pub struct Observation {
    pub conditions: Vec<Condition>,
    /// This is false while the state is catching up or unreadable, when an absence proves nothing.
    pub complete: bool,
}

/// What to post when a condition starts, and when it ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub raised: String,
    pub cleared: String,
}

/// An alert that is to be posted, with its condition's key.
#[derive(Clone, Debug, PartialEq)]
pub enum AlertChange {
    Raised(String, Alert),
    Cleared(String, Alert),
}

impl AlertChange {
    pub fn text(&self) -> &str {
        match self {
            Self::Raised(_, alert) => &alert.raised,
            Self::Cleared(_, alert) => &alert.cleared,
        }
    }
}

/// One channel's alerts that have been told and have not cleared.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct AlertTracker {
    #[serde(rename = "standing")]
    active: BTreeMap<String, Alert>,
    #[serde(skip)]
    absent_since: BTreeMap<String, Time>,
}

impl AlertTracker {
    /// Returns what is to be posted. A change is returned again until [`Self::mark_posted`], so that
    /// a failed post is retried.
    pub fn observe(&mut self, observation: &Observation, now: Time) -> Vec<AlertChange> {
        let mut present = BTreeMap::new();
        for condition in &observation.conditions {
            present.entry(&condition.key).or_insert(&condition.alert);
        }
        let mut changes = Vec::new();
        for (&key, alert) in &present {
            if let Some(alert) = alert
                && !self.active.contains_key(key)
            {
                changes.push(AlertChange::Raised(key.clone(), alert.clone()));
            }
        }
        if !observation.complete {
            self.absent_since.clear();
            return changes;
        }
        self.absent_since.retain(|key, _| !present.contains_key(key));
        for (key, alert) in self.active.iter().filter(|(key, _)| !present.contains_key(key)) {
            let absent_since = *self.absent_since.entry(key.clone()).or_insert(now);
            if now - absent_since >= SETTLE {
                changes.push(AlertChange::Cleared(key.clone(), alert.clone()));
            }
        }
        changes
    }

    pub fn mark_posted(&mut self, change: AlertChange) {
        match change {
            AlertChange::Raised(key, alert) => {
                self.active.insert(key, alert);
            }
            AlertChange::Cleared(key, _) => {
                self.active.remove(&key);
                self.absent_since.remove(&key);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn halted() -> Condition {
        Condition {
            key: "halted".into(),
            alert: Some(Alert { raised: "halted".into(), cleared: "running".into() }),
        }
    }

    fn observation(conditions: &[Condition]) -> Observation {
        Observation { conditions: conditions.to_vec(), complete: true }
    }

    fn tell(tracker: &mut AlertTracker, conditions: &[Condition], second: i64) -> Vec<String> {
        let news = tracker.observe(&observation(conditions), Time::from_seconds(second));
        let texts = news.iter().map(|news| news.text().to_owned()).collect();
        for change in news {
            tracker.mark_posted(change);
        }
        texts
    }

    #[test]
    fn a_condition_is_told_once_and_again_when_it_clears_even_if_it_flickers() {
        let mut tracker = AlertTracker::default();
        assert_eq!(tell(&mut tracker, &[halted(), halted()], 0), ["halted"]);
        for (conditions, second) in [(vec![], 10), (vec![halted()], 60), (vec![], 70), (vec![], 129)] {
            assert!(tell(&mut tracker, &conditions, second).is_empty(), "{second}");
        }
        assert_eq!(tell(&mut tracker, &[], 130), ["running"]);
        assert!(tell(&mut tracker, &[], 999).is_empty());
        assert_eq!(tell(&mut tracker, &[halted()], 1000), ["halted"]);
    }

    #[test]
    fn news_that_was_not_delivered_is_still_news() {
        let mut tracker = AlertTracker::default();
        let first = tracker.observe(&observation(&[halted()]), Time::EPOCH);
        assert_eq!((first.len(), tracker.observe(&observation(&[halted()]), Time::EPOCH + 5)), (1, first));
    }

    #[test]
    fn a_restart_neither_repeats_an_alert_nor_loses_its_end() {
        let mut tracker = AlertTracker::default();
        tell(&mut tracker, &[halted()], 0);
        let mut tracker: AlertTracker =
            serde_json::from_str(&serde_json::to_string(&tracker).unwrap()).unwrap();
        assert!(tell(&mut tracker, &[halted()], 100).is_empty() && tell(&mut tracker, &[], 200).is_empty());
        assert_eq!(tell(&mut tracker, &[], 260), ["running"]);
    }

    #[test]
    fn nothing_clears_while_the_state_cannot_be_seen() {
        let mut tracker = AlertTracker::default();
        let blind = Observation { conditions: Vec::new(), complete: false };
        tell(&mut tracker, &[halted()], 0);
        assert!(
            [10, 999].iter().all(|&second| tracker.observe(&blind, Time::from_seconds(second)).is_empty())
        );
    }

    #[test]
    fn a_lingering_condition_keeps_an_alert_and_raises_none() {
        let mut tracker = AlertTracker::default();
        let lingering = [Condition { alert: None, ..halted() }];
        assert!(tell(&mut tracker, &lingering, 0).is_empty());
        tell(&mut tracker, &[halted()], 1);
        assert!(
            tell(&mut tracker, &lingering, 2).is_empty() && tell(&mut tracker, &lingering, 999).is_empty()
        );
    }
}
