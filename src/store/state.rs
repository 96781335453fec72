//! The state's shelf in sled. Each commit is atomic and carries the journal position that it reaches.

mod whole;

pub use whole::LoadError;

use std::{io, path::Path, sync::OnceLock};

use nix::sys::stat::{Mode, umask};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{digest::Digest, disk::Dir, folder::remove_tree};
use crate::domain::{
    book::{Changes, Shelf, Visit},
    tables::STATE_VERSION,
};

/// Sorts before every table.
const MARK: &[u8] = &[0];

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Mark {
    version: u32,
    /// `None` while only part of a record's changes are in.
    applied: Option<u64>,
    digest: Digest,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum StateError {
    /// It may pass, as when a full disk gets room.
    #[error("{0}")]
    Io(String),
    /// Only a rebuild helps.
    #[error("{0}")]
    Damaged(String),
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

pub struct State {
    db: sled::Db,
    /// As last committed. Whoever holds it holds commits back.
    mark: Mutex<Mark>,
    failure: OnceLock<StateError>,
}

impl State {
    /// With the last journal record that it has applied. Every row is checked first.
    pub fn open(path: &Path, cache_mb: u64) -> Result<(Self, u64), StateError> {
        if !path.exists() {
            return Err(StateError::Damaged("the state folder is missing".into()));
        }
        let state = Self::at(path, cache_mb)?;
        let mark = state.db.get(MARK)?.and_then(|mark| serde_json::from_slice::<Mark>(&mark).ok());
        match mark {
            Some(mark @ Mark { version: STATE_VERSION, applied: Some(_), .. }) => {
                *state.mark.lock() = mark;
                state.each_row(|_, _| {}).map(|applied| (state, applied))
            }
            Some(Mark { version: STATE_VERSION, applied: None, .. }) => {
                Err(StateError::Damaged("a large change was cut short".into()))
            }
            Some(Mark { version, .. }) => {
                Err(StateError::Damaged(format!("the state has version {version}, not {STATE_VERSION}")))
            }
            None => Err(StateError::Damaged("the state does not say how far it got".into())),
        }
    }

    /// An empty state, in place of whatever was there.
    pub fn create(path: &Path, cache_mb: u64) -> Result<Self, StateError> {
        whole::await_close(path);
        remove_tree(path)
            .and_then(|()| Dir::at(path).make())
            .map_err(|error| StateError::Io(error.to_string()))?;
        let state = Self::at(path, cache_mb)?;
        state.commit(&Changes::new(), Some(0))?;
        state.flush()?;
        Ok(state)
    }

    fn at(path: &Path, cache_mb: u64) -> Result<Self, StateError> {
        // sled has no setting for its files' permissions.
        umask(Mode::S_IRWXG | Mode::S_IRWXO);
        whole::await_close(path);
        let db = sled::Config::new().path(path).cache_capacity(cache_mb << 20).open()?;
        Ok(Self { db, mark: Mutex::default(), failure: OnceLock::new() })
    }

    /// Whether every read so far has been sound.
    pub fn check(&self) -> Result<(), StateError> {
        self.failure.get().map_or(Ok(()), |failure| Err(failure.clone()))
    }

    /// `applied` is `None` for part of a record's changes.
    pub fn commit(&self, changes: &Changes, applied: Option<u64>) -> Result<(), StateError> {
        let mut mark = self.mark.lock();
        *mark = Mark { version: STATE_VERSION, applied, digest: self.digest_after(mark.digest, changes) };
        self.check()?;
        let mut batch = sled::Batch::default();
        for (key, value) in changes {
            match value {
                Some(value) => batch.insert(&key[..], &value[..]),
                None => batch.remove(&key[..]),
            }
        }
        batch.insert(MARK, serde_json::to_vec(&*mark).unwrap_or_default());
        self.note(self.db.apply_batch(batch));
        self.check()
    }

    /// Shortens the next start's replay. It is not what makes anything durable.
    pub fn flush(&self) -> Result<(), StateError> {
        self.note(self.db.flush());
        self.check()
    }

    fn note<T>(&self, result: sled::Result<T>) -> Option<T> {
        result.map_err(|error| self.failure.set(error.into())).ok()
    }
}

impl Shelf for State {
    fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.note(self.db.get(key))?.map(|value| value.to_vec())
    }

    fn scan(&self, from: &[u8], to: &[u8], backwards: bool, visit: &mut Visit<'_>) {
        let mut range = self.db.range(from..to);
        while let Some(Some((key, value))) =
            if backwards { range.next_back() } else { range.next() }.map(|row| self.note(row))
        {
            if !visit(&key, &value) {
                break;
            }
        }
    }

    fn report_damage(&self, what: &str) {
        _ = self.failure.set(StateError::Damaged(what.into()));
    }
}
