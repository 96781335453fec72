//! Random access to the journal's past records, for the feed.

use std::{io, sync::Arc};

use parking_lot::{Mutex, MutexGuard};

use crate::store::{disk::Dir, journal::History};
use crate::{domain::types::Time, store::journal::Tip};

/// A cache of recently read journal segments, shared by all clients.
#[derive(Clone)]
pub struct HistoryCache {
    dir: Dir,
    history: Arc<Mutex<History>>,
}

impl HistoryCache {
    pub fn new(journal: &Dir) -> Self {
        Self { dir: journal.clone(), history: Arc::new(Mutex::new(History::new(journal))) }
    }

    pub fn lock(&self) -> MutexGuard<'_, History> {
        self.history.lock()
    }

    /// Returns the last record that was written before this time, by bisection.
    pub fn last_before(&self, time: Time, tip: Tip) -> io::Result<u64> {
        let mut history = self.history.lock();
        let mut before = history.first_record()?.map_or(0, |first| first - 1);
        let mut since = tip.record + 1;
        while before + 1 < since {
            let middle = before.midpoint(since);
            let records = history.segment_of(middle, tip)?.map_or(&[][..], |(_, records)| records);
            let found = records.get(records.partition_point(|record| record.number < middle));
            if found.is_some_and(|record| record.entry.at < time) {
                before = middle;
            } else {
                since = middle;
            }
        }
        Ok(before)
    }

    /// Drops the cached records, after an erasure has rewritten them on disk.
    pub fn clear(&self) {
        *self.history.lock() = History::new(&self.dir);
    }
}
