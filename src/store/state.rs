//! The state's shelf in sled.
//!
//! People and messages have scattered keys, and sled pays for each scattered row with a page read,
//! a page written and memory that it never gives back. So commits collect in memory, and go to sled
//! together as a sorted *run* of compressed blocks. Runs never change: a background thread merges
//! them into larger ones. What a crash takes from memory is replayed from the journal.

mod bloom;
mod layers;
mod merge;
mod run;
mod saver;
#[cfg(test)]
mod tests;
mod whole;

pub use whole::LoadError;

use std::{
    io,
    path::Path,
    sync::{Arc, OnceLock},
    thread,
    time::Duration,
};

use nix::sys::stat::{Mode, umask};
use parking_lot::RwLock;

use self::{
    layers::Layers,
    saver::{Manifest, Saver},
};
use super::{disk::Dir, folder::remove_tree, mark::Mark};
use crate::domain::db::{Changes, KvStore, Visit};

const POLL: Duration = Duration::from_millis(1);
/// Beside sled's files, which take seconds to open.
const REACHED: &str = "reached.json";

#[derive(Clone, Debug, thiserror::Error)]
pub enum StateError {
    /// It may pass, as when a full disk gets room.
    #[error("{0}")]
    Io(String),
    /// Only a rebuild helps.
    #[error("{0}")]
    Damaged(String),
    /// The state is sound, but has been closed so that a new one can replace it.
    #[error("it is being renewed")]
    Renewing,
}

impl From<sled::Error> for StateError {
    fn from(error: sled::Error) -> Self {
        use io::ErrorKind::{InvalidData, NotFound, UnexpectedEof};
        match &error {
            sled::Error::Io(cause) if !matches!(cause.kind(), InvalidData | NotFound | UnexpectedEof) => {
                Self::Io(error.to_string())
            }
            _ => Self::Damaged(error.to_string()),
        }
    }
}

/// sled, and the first thing that went wrong with it.
struct Db {
    sled: sled::Db,
    dir: Dir,
    failure: OnceLock<StateError>,
}

impl Db {
    fn at(path: &Path, cache_mb: u64) -> Result<Self, StateError> {
        // sled has no setting for its files' permissions.
        umask(Mode::S_IRWXG | Mode::S_IRWXO);
        whole::await_close(path);
        let sled = sled::Config::new().path(path).cache_capacity((cache_mb << 20) / 4).open()?;
        Ok(Self { sled, dir: Dir::at(path), failure: OnceLock::new() })
    }

    /// If this fails, a state that is ahead of the journal is still noticed, but is rebuilt.
    fn note_reached(&self, applied: u64) {
        _ = self.dir.save(REACHED, &Mark(applied));
    }

    fn check(&self) -> Result<(), StateError> {
        self.failure.get().map_or(Ok(()), |failure| Err(failure.clone()))
    }

    fn note<T>(&self, result: sled::Result<T>) -> Option<T> {
        result.map_err(|error| self.failure.set(error.into())).ok()
    }

    fn report_damage(&self, what: &str) {
        _ = self.failure.set(StateError::Damaged(what.into()));
    }
}

pub struct State {
    db: Arc<Db>,
    layers: Arc<RwLock<Layers>>,
    /// How many bytes of changes make a run. As many again may be on their way to sled.
    run_bytes: usize,
    saver: Saver,
}

impl State {
    /// With the last journal record that it has applied. Every row is checked first.
    pub fn open(path: &Path, cache_mb: u64) -> Result<(Self, u64), StateError> {
        if !path.exists() {
            return Err(StateError::Damaged("the state folder is missing".into()));
        }
        let db = Db::at(path, cache_mb)?;
        let layers = Manifest::read(&db)?;
        let applied = layers.saved().1;
        Ok((Self::of(db, layers, cache_mb)?, applied))
    }

    /// A record that the journal must have reached, if the state here is its own. Known without opening it.
    pub fn reached(path: &Path) -> u64 {
        Dir::at(path).load::<Mark>(REACHED).unwrap_or_default().0
    }

    /// An empty state, in place of whatever was there.
    pub fn create(path: &Path, cache_mb: u64) -> Result<Self, StateError> {
        whole::await_close(path);
        remove_tree(path)
            .and_then(|()| Dir::at(path).make())
            .map_err(|error| StateError::Io(error.to_string()))?;
        let (db, layers) = (Db::at(path, cache_mb)?, Layers::new(Vec::new(), 0));
        Manifest::write(&db, &[], 0)?;
        db.sled.flush()?;
        Self::of(db, layers, cache_mb)
    }

    fn of(db: Db, layers: Layers, cache_mb: u64) -> Result<Self, StateError> {
        let (db, layers) = (Arc::new(db), Arc::new(RwLock::new(layers)));
        let saver = Saver::start(db.clone(), layers.clone())?;
        Ok(Self { db, layers, run_bytes: (cache_mb << 19) as usize, saver })
    }

    /// Makes every later read and write fail with [`StateError::Renewing`].
    pub fn close_for_renewal(&self) {
        _ = self.db.failure.set(StateError::Renewing);
    }

    /// Whether every read and write so far has been sound.
    pub fn check(&self) -> Result<(), StateError> {
        self.db.check()
    }

    /// Shows the changes to readers, all at once. `applied` is `None` for part of a record's
    /// changes; a crash then leaves none of that record in the state.
    pub fn commit(&self, changes: &Changes, applied: Option<u64>) -> Result<(), StateError> {
        self.check()?;
        let held = self.layers.write().commit(changes, applied);
        if held >= self.run_bytes {
            self.until(|| self.layers.write().freeze())?;
        }
        Ok(())
    }

    /// Saves what is in memory, once no record is partly in. That shortens the next start's
    /// replay; it is not what makes anything durable.
    pub fn flush(&self) -> Result<(), StateError> {
        self.until(|| self.layers.write().freeze_whole())?;
        let frozen = self.layers.read().frozen();
        self.until(|| frozen.as_ref().is_none_or(|frozen| !self.layers.read().is_frozen(frozen)))?;
        self.db.note(self.db.sled.flush());
        self.check()
    }

    /// Waits on the saver, unless something has failed.
    fn until(&self, mut done: impl FnMut() -> bool) -> Result<(), StateError> {
        loop {
            self.check()?;
            let done = done();
            self.saver.wake();
            if done {
                return Ok(());
            }
            thread::sleep(POLL);
        }
    }
}

impl KvStore for State {
    fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.layers.read().get(&self.db, key)
    }

    fn scan(&self, from: &[u8], to: &[u8], backwards: bool, visit: &mut Visit<'_>) {
        self.layers.read().scan(&self.db, from, to, backwards, visit);
    }

    fn report_damage(&self, what: &str) {
        self.db.report_damage(what);
    }
}
