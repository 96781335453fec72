//! The state's storage engine: a log-structured merge (LSM) tree of our own, whose index is kept in sled.
//!
//! People and messages have scattered keys, and sled pays for each scattered row with a page read,
//! a page written and memory that it never gives back. So commits collect in a memtable, and are saved
//! together as a sorted *run* of compressed blocks. Runs never change: a background thread
//! merges them into larger ones. What a crash takes from memory is replayed from the journal.

mod block;
mod bloom;
mod compactor;
mod format_1;
mod index;
mod layers;
mod manifest;
mod merge;
mod run;
mod store;
#[cfg(test)]
mod tests;

use std::{fs, io, path::Path, sync::Arc, thread, time::Duration};

use parking_lot::RwLock;

use self::{
    compactor::Compactor,
    layers::Layers,
    manifest::{Manifest, Writer},
    store::BlockStore,
};
pub use self::{format_1::Format1State, store::StateError};
use super::{disk::Dir, folder::remove_tree};
use crate::domain::db::{Changes, KvStore, Visit};

/// The memtable is saved after this many changes, so that a crash leaves under a second of work to replay.
const REPLAYED_CHANGES: usize = 40_000;
const POLL: Duration = Duration::from_millis(1);

pub struct StateStore {
    blocks: Arc<BlockStore>,
    layers: Arc<RwLock<Layers>>,
    /// This many bytes of changes make a run. As many again may be on their way to sled.
    run_bytes: usize,
    compactor: Compactor,
}

impl StateStore {
    /// Opens a state that this build wrote, and returns it with the last journal record that it has
    /// applied. Every row is checked first.
    pub fn open(path: &Path, cache_mb: u64) -> Result<(Self, u64), StateError> {
        if !path.exists() {
            return Err(StateError::Damaged("the state folder is missing".into()));
        }
        let blocks = BlockStore::open(path, cache_mb)?;
        let manifest = Manifest::read(&blocks)?;
        if manifest.writer() != Writer::ThisBuild {
            let is_format_1 = manifest.writer() == Writer::Format1;
            return Err(StateError::OtherBuild { applied: manifest.applied, is_format_1 });
        }
        let layers = Layers::new(manifest.load_runs(&blocks)?, manifest.applied);
        let store = Self::start(blocks, layers, cache_mb)?;
        Ok((store, manifest.applied))
    }

    /// Returns a record that the journal must have reached, if the state here is its own. It does not open sled.
    pub fn reached(path: &Path) -> u64 {
        BlockStore::reached(path)
    }

    /// Makes an empty state, in place of whatever was there.
    pub fn create(path: &Path, cache_mb: u64) -> Result<Self, StateError> {
        BlockStore::await_close(path);
        remove_tree(path)?;
        Dir::at(path).make()?;
        let blocks = BlockStore::open(path, cache_mb)?;
        let manifest = Manifest::empty();
        manifest.write(&blocks)?;
        blocks.sled.flush()?;
        Self::start(blocks, Layers::new(Vec::new(), 0), cache_mb)
    }

    /// Moves the state at `path` to `retired`, and opens the one from `new` in its place.
    pub fn replace(
        path: &Path,
        new: &Path,
        retired: &Path,
        cache_mb: u64,
    ) -> Result<(Self, u64), StateError> {
        BlockStore::await_close(path);
        BlockStore::await_close(new);
        remove_tree(retired)?;
        fs::rename(path, retired)?;
        fs::rename(new, path)?;
        Self::open(path, cache_mb)
    }

    fn start(blocks: BlockStore, layers: Layers, cache_mb: u64) -> Result<Self, StateError> {
        let blocks = Arc::new(blocks);
        let layers = Arc::new(RwLock::new(layers));
        let compactor = Compactor::start(blocks.clone(), layers.clone())?;
        Ok(Self { blocks, layers, run_bytes: (cache_mb << 19) as usize, compactor })
    }

    /// Checks that every read and write so far has been sound.
    pub fn check(&self) -> Result<(), StateError> {
        self.blocks.check()
    }

    /// Makes every later check fail with [`StateError::Renewing`], so that its users let go of it.
    pub fn close_for_renewal(&self) {
        self.blocks.fail(StateError::Renewing);
    }

    /// Shows the changes to readers, all at once. `applied` is `None` for part of a record's
    /// changes; a crash then leaves none of that record in the state.
    pub fn commit(&self, changes: &Changes, applied: Option<u64>) -> Result<(), StateError> {
        self.check()?;
        let held = self.layers.write().commit(changes, applied);
        if held.bytes >= self.run_bytes {
            self.wait_until(|| self.layers.write().freeze())?;
        } else if held.changes >= REPLAYED_CHANGES && self.layers.write().freeze_whole() {
            self.compactor.wake();
        }
        Ok(())
    }

    /// Saves what is in memory, once no record is partly in. That shortens the next start's
    /// replay; it is not what makes anything durable.
    pub fn flush(&self) -> Result<(), StateError> {
        self.wait_until(|| self.layers.write().freeze_whole())?;
        let frozen = self.layers.read().frozen();
        if let Some(frozen) = frozen {
            self.wait_until(|| !self.layers.read().is_frozen(&frozen))?;
        }
        self.blocks.ok_or_fail(self.blocks.sled.flush());
        self.check()
    }

    /// This is a write stall: it waits on the compactor, unless something has failed.
    fn wait_until(&self, mut is_done: impl FnMut() -> bool) -> Result<(), StateError> {
        loop {
            self.check()?;
            let done = is_done();
            self.compactor.wake();
            if done {
                return Ok(());
            }
            thread::sleep(POLL);
        }
    }
}

/// A state whose rows can all be read, whichever format wrote them.
pub trait StateRows {
    /// Visits every row as of one journal record, checks them all, and returns that record.
    fn each_row<E: From<StateError>>(
        &self,
        visit: impl FnMut(&[u8], &[u8]) -> Result<(), E>,
    ) -> Result<u64, E>;
}

/// Commits carry on meanwhile.
impl StateRows for StateStore {
    fn each_row<E: From<StateError>>(
        &self,
        mut visit: impl FnMut(&[u8], &[u8]) -> Result<(), E>,
    ) -> Result<u64, E> {
        self.flush()?;
        let (runs, applied) = self.layers.read().saved();
        for (key, value) in merge::merge(runs.iter().rev().map(|run| run.all(&self.blocks)), false) {
            if let Some(value) = value {
                visit(&key, &value)?;
            }
        }
        self.check()?;
        Ok(applied)
    }
}

impl KvStore for StateStore {
    fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.layers.read().get(&self.blocks, key)
    }

    fn scan(&self, from: &[u8], to: &[u8], backwards: bool, visit: &mut Visit<'_>) {
        self.layers.read().scan(&self.blocks, from, to, backwards, visit);
    }

    fn report_damage(&self, what: &str) {
        self.blocks.report_damage(what);
    }
}

impl From<StateError> for io::Error {
    fn from(error: StateError) -> Self {
        Self::other(error)
    }
}
