//! Which alerts are out, and so what is news. No I/O and no clock.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::types::{MINUTE, Time};

/// A condition must stay away this long to count as cleared, so that one that flickers is told once.
pub const SETTLE: i64 = MINUTE;

/// Something that is so now.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    /// The same for as long as it is the same trouble.
    pub key: String,
    /// What to say when it starts. `None` keeps an alert standing without being enough to raise one.
    pub alert: Option<Alert>,
}

pub struct Observation {
    pub conditions: Vec<Condition>,
    /// Not while the state is catching up or unreadable: then a condition's absence proves nothing.
    pub complete: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub raised: String,
    pub cleared: String,
}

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
    /// News stays news until [`Self::mark_posted`], so a failed post is tried again.
    pub fn observe(&mut self, observation: &Observation, now: Time) -> Vec<AlertChange> {
        let present: BTreeMap<_, _> =
            observation.conditions.iter().rev().map(|found| (&found.key, &found.alert)).collect();
        let new = present.iter().filter(|(key, _)| !self.active.contains_key(**key));
        let mut news: Vec<_> =
            new.filter_map(|(&key, &alert)| Some(AlertChange::Raised(key.clone(), alert.clone()?))).collect();
        self.absent_since.retain(|key, _| observation.complete && !present.contains_key(key));
        for (key, alert) in
            self.active.iter().filter(|(key, _)| observation.complete && !present.contains_key(key))
        {
            if now - *self.absent_since.entry(key.clone()).or_insert(now) >= SETTLE {
                news.push(AlertChange::Cleared(key.clone(), alert.clone()));
            }
        }
        news
    }

    pub fn mark_posted(&mut self, news: AlertChange) {
        match news {
            AlertChange::Raised(key, alert) => _ = self.active.insert(key, alert),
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
        news.into_iter().for_each(|news| tracker.mark_posted(news));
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
        let (mut tracker, blind) =
            (AlertTracker::default(), Observation { conditions: Vec::new(), complete: false });
        tell(&mut tracker, &[halted()], 0);
        assert!(
            [10, 999].iter().all(|&second| tracker.observe(&blind, Time::from_seconds(second)).is_empty())
        );
    }

    #[test]
    fn a_lingering_condition_keeps_an_alert_and_raises_none() {
        let (mut tracker, lingering) = (AlertTracker::default(), [Condition { alert: None, ..halted() }]);
        assert!(tell(&mut tracker, &lingering, 0).is_empty());
        tell(&mut tracker, &[halted()], 1);
        assert!(
            tell(&mut tracker, &lingering, 2).is_empty() && tell(&mut tracker, &lingering, 999).is_empty()
        );
    }
}
