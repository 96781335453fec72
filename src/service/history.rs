//! Random access to the journal's past records, for the feed.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::store::{disk::Dir, journal::History};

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

    /// Drops the cached records, after an erasure has rewritten them on disk.
    pub fn clear(&self) {
        *self.history.lock() = History::new(&self.dir);
    }
}
