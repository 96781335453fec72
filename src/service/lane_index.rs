//! The queue's lanes, kept in memory. Finding them in the state takes a search for each.

use std::collections::{BTreeMap, BTreeSet};

use crate::domain::{
    db::{Changes, Db, changes_to, tables::Queue},
    records::Lane,
    rules::planner,
    types::Time,
};

/// Each lane that has holds, with the time that its first is due.
#[derive(Default)]
pub struct LaneIndex(BTreeMap<Lane, Time>);

impl LaneIndex {
    pub fn load(db: &Db) -> Self {
        Self(planner::lanes(db).into_iter().collect())
    }

    /// Follows changes that have just been committed.
    pub fn update(&mut self, db: &Db, changes: &Changes) {
        let changed: BTreeSet<Lane> = changes_to::<Queue>(changes).map(|((lane, ..), _)| lane).collect();
        for lane in changed {
            match planner::first_due(db, lane) {
                Some(due) => self.0.insert(lane, due),
                None => self.0.remove(&lane),
            };
        }
    }

    pub fn all(&self) -> Vec<(Lane, Time)> {
        self.0.iter().map(|(lane, due)| (*lane, *due)).collect()
    }
}
