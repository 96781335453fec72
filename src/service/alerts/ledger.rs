//! Which alerts are out, and so what is news. No I/O and no clock.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::time::{MINUTE, Time};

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

pub struct Sight {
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
pub enum News {
    Raised(String, Alert),
    Cleared(String, Alert),
}

impl News {
    pub fn text(&self) -> &str {
        match self {
            Self::Raised(_, alert) => &alert.raised,
            Self::Cleared(_, alert) => &alert.cleared,
        }
    }
}

/// One channel's alerts that have been told and have not cleared.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    standing: BTreeMap<String, Alert>,
    #[serde(skip)]
    absent_since: BTreeMap<String, Time>,
}

impl Ledger {
    /// News stays news until [`Self::told`], so a failed post is tried again.
    pub fn observe(&mut self, sight: &Sight, now: Time) -> Vec<News> {
        let present: BTreeMap<_, _> =
            sight.conditions.iter().rev().map(|found| (&found.key, &found.alert)).collect();
        let new = present.iter().filter(|(key, _)| !self.standing.contains_key(**key));
        let mut news: Vec<_> =
            new.filter_map(|(&key, &alert)| Some(News::Raised(key.clone(), alert.clone()?))).collect();
        self.absent_since.retain(|key, _| sight.complete && !present.contains_key(key));
        for (key, alert) in
            self.standing.iter().filter(|(key, _)| sight.complete && !present.contains_key(key))
        {
            if now - *self.absent_since.entry(key.clone()).or_insert(now) >= SETTLE {
                news.push(News::Cleared(key.clone(), alert.clone()));
            }
        }
        news
    }

    pub fn told(&mut self, news: News) {
        match news {
            News::Raised(key, alert) => _ = self.standing.insert(key, alert),
            News::Cleared(key, _) => {
                self.standing.remove(&key);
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

    fn sight(conditions: &[Condition]) -> Sight {
        Sight { conditions: conditions.to_vec(), complete: true }
    }

    fn tell(ledger: &mut Ledger, conditions: &[Condition], second: i64) -> Vec<String> {
        let news = ledger.observe(&sight(conditions), Time::from_seconds(second));
        let texts = news.iter().map(|news| news.text().to_owned()).collect();
        news.into_iter().for_each(|news| ledger.told(news));
        texts
    }

    #[test]
    fn a_condition_is_told_once_and_again_when_it_clears_even_if_it_flickers() {
        let mut ledger = Ledger::default();
        assert_eq!(tell(&mut ledger, &[halted(), halted()], 0), ["halted"]);
        for (conditions, second) in [(vec![], 10), (vec![halted()], 60), (vec![], 70), (vec![], 129)] {
            assert!(tell(&mut ledger, &conditions, second).is_empty(), "{second}");
        }
        assert_eq!(tell(&mut ledger, &[], 130), ["running"]);
        assert!(tell(&mut ledger, &[], 999).is_empty());
        assert_eq!(tell(&mut ledger, &[halted()], 1000), ["halted"]);
    }

    #[test]
    fn news_that_was_not_delivered_is_still_news() {
        let mut ledger = Ledger::default();
        let first = ledger.observe(&sight(&[halted()]), Time::EPOCH);
        assert_eq!((first.len(), ledger.observe(&sight(&[halted()]), Time::EPOCH + 5)), (1, first));
    }

    #[test]
    fn a_restart_neither_repeats_an_alert_nor_loses_its_end() {
        let mut ledger = Ledger::default();
        tell(&mut ledger, &[halted()], 0);
        let mut ledger: Ledger = serde_json::from_str(&serde_json::to_string(&ledger).unwrap()).unwrap();
        assert!(tell(&mut ledger, &[halted()], 100).is_empty() && tell(&mut ledger, &[], 200).is_empty());
        assert_eq!(tell(&mut ledger, &[], 260), ["running"]);
    }

    #[test]
    fn nothing_clears_while_the_state_cannot_be_seen() {
        let (mut ledger, blind) = (Ledger::default(), Sight { conditions: Vec::new(), complete: false });
        tell(&mut ledger, &[halted()], 0);
        assert!(
            [10, 999].iter().all(|&second| ledger.observe(&blind, Time::from_seconds(second)).is_empty())
        );
    }

    #[test]
    fn a_lingering_condition_keeps_an_alert_and_raises_none() {
        let (mut ledger, lingering) = (Ledger::default(), [Condition { alert: None, ..halted() }]);
        assert!(tell(&mut ledger, &lingering, 0).is_empty());
        tell(&mut ledger, &[halted()], 1);
        assert!(tell(&mut ledger, &lingering, 2).is_empty() && tell(&mut ledger, &lingering, 999).is_empty());
    }
}
