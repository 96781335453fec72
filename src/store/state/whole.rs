//! The state as a whole: proving it sound, and moving it to and from a snapshot.
//!
//! sled can lose pages to a power cut or a damaged file and carry on without a word. So the manifest
//! holds a digest of each run, and each pass over a whole run is compared with it.

use std::{
    fs::File,
    io,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use super::{State, StateError, merge::merge};
use crate::{
    domain::db::Changes,
    store::{
        disk::Dir,
        snapshot::{self, Snapshot, SnapshotError},
    },
};

const LOAD_ROWS: usize = 4096;
const POLL: Duration = Duration::from_millis(10);
const CLOSES_WITHIN: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
    #[error(transparent)]
    State(#[from] StateError),
}

impl State {
    /// Visits every row as of one journal record, which it returns. Commits carry on meanwhile.
    pub fn each_row(&self, mut visit: impl FnMut(&[u8], &[u8])) -> Result<u64, StateError> {
        self.flush()?;
        let (runs, applied) = self.layers.read().saved();
        for (key, value) in merge(runs.iter().rev().map(|run| run.all(&self.db)), false) {
            value.inspect(|value| visit(&key, value));
        }
        self.check().map(|()| applied)
    }

    /// Gives the record that the new snapshot reaches.
    pub fn write_snapshot(&self, dir: &Dir) -> io::Result<u64> {
        snapshot::write(dir, |sink| {
            let mut written = Ok(());
            let record = self.each_row(|key, value| {
                if written.is_ok() {
                    written = sink(key, value);
                }
            });
            written.and(record.map_err(io::Error::other))
        })
    }

    /// A new state that holds the folder's snapshot, or nothing if there is none, with the record
    /// that it reaches. `progress` is told how many records' worth have been loaded.
    pub fn from_snapshot(
        dir: &Dir,
        path: &Path,
        cache_mb: u64,
        mut progress: impl FnMut(u64),
    ) -> Result<(Self, u64), LoadError> {
        let snapshot = Snapshot::open(dir)?;
        let state = Self::create(path, cache_mb)?;
        let Some(mut snapshot) = snapshot else { return Ok((state, 0)) };
        let mut rows = Changes::new();
        while let Some([key, value]) = snapshot.next_row()? {
            rows.insert(key, Some(value));
            if rows.len() == LOAD_ROWS {
                state.commit(&std::mem::take(&mut rows), None)?;
                progress((snapshot.progress() * snapshot.record.saturating_sub(1) as f64) as u64);
            }
        }
        state.commit(&rows, Some(snapshot.record))?;
        state.flush()?;
        Ok((state, snapshot.record))
    }
}

/// sled's threads outlive its handle for a moment, and would write into a new folder of the same name.
pub(super) fn await_close(path: &Path) {
    let began = Instant::now();
    let is_open = || File::open(path.join("db")).is_ok_and(|file| file.try_lock().is_err());
    while is_open() && began.elapsed() < CLOSES_WITHIN {
        thread::sleep(POLL);
    }
}
