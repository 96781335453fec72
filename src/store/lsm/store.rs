//! The state's folder: a file of blocks for each run, and sled with their indexes and the manifest. It
//! remembers the first thing that went wrong with them.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::OnceLock,
    thread,
    time::{Duration, Instant},
};

use nix::sys::stat::{Mode, umask};

use crate::store::{checkpoint::Checkpoint, disk::Dir, version::NewerData};

/// This file is beside sled's, so that it can be read without opening them.
const REACHED: &str = "reached.json";
const RUN_FILE: &str = "run-";
const POLL: Duration = Duration::from_millis(10);
const CLOSES_WITHIN: Duration = Duration::from_secs(5);

/// Why the state cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StateError {
    /// This may pass, as when a full disk gets room.
    #[error("{0}")]
    Io(String),
    /// Only a rebuild helps.
    #[error("{0}")]
    Damaged(String),
    /// It is sound, but is to be replaced so that its old pages go.
    #[error("it is being renewed")]
    Renewing,
    /// It is sound, but its rows are another release's. `applied` is the record that it has reached.
    #[error("another release wrote it")]
    OtherBuild { applied: u64, is_format_1: bool },
    /// Nothing helps until a person acts. The text says how.
    #[error("{0}")]
    NeedsOperator(String),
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

impl From<io::Error> for StateError {
    fn from(error: io::Error) -> Self {
        match NewerData::within(&error) {
            Some(newer) => newer.clone().into(),
            None => Self::Io(error.to_string()),
        }
    }
}

impl From<NewerData> for StateError {
    fn from(newer: NewerData) -> Self {
        Self::NeedsOperator(format!("cannot use the data: {newer}"))
    }
}

pub struct BlockStore {
    pub sled: sled::Db,
    dir: Dir,
    failure: OnceLock<StateError>,
}

impl BlockStore {
    pub fn open(path: &Path, cache_mb: u64) -> Result<Self, StateError> {
        // sled has no setting for its files' permissions.
        umask(Mode::S_IRWXG | Mode::S_IRWXO);
        Self::await_close(path);
        let sled = sled::Config::new().path(path).cache_capacity((cache_mb << 20) / 8).open()?;
        Ok(Self { sled, dir: Dir::at(path), failure: OnceLock::new() })
    }

    pub fn run_file(&self, run: u64) -> PathBuf {
        self.dir.path().join(format!("{RUN_FILE}{run}"))
    }

    /// Returns every run that has a file, whether or not the manifest names it.
    pub fn run_files(&self) -> io::Result<Vec<u64>> {
        let names = fs::read_dir(self.dir.path())?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()?;
        Ok(names.iter().filter_map(|name| name.to_str()?.strip_prefix(RUN_FILE)?.parse().ok()).collect())
    }

    /// sled's threads outlive its handle for a moment, and would write into a new folder of the same name.
    pub fn await_close(path: &Path) {
        let began = Instant::now();
        let is_open = || File::open(path.join("db")).is_ok_and(|file| file.try_lock().is_err());
        while is_open() && began.elapsed() < CLOSES_WITHIN {
            thread::sleep(POLL);
        }
    }

    pub fn reached(path: &Path) -> u64 {
        Dir::at(path).load::<Checkpoint>(REACHED).unwrap_or_default().0
    }

    /// If this fails, a state that is ahead of the journal is still noticed, but is rebuilt.
    pub fn note_reached(&self, applied: u64) {
        _ = self.dir.save(REACHED, &Checkpoint(applied));
    }

    /// Returns the first failure, if there has been one.
    pub fn check(&self) -> Result<(), StateError> {
        match self.failure.get() {
            Some(failure) => Err(failure.clone()),
            None => Ok(()),
        }
    }

    /// Remembers a failure, unless there was an earlier one.
    pub fn fail(&self, failure: StateError) {
        _ = self.failure.set(failure);
    }

    pub fn report_damage(&self, what: &str) {
        self.fail(StateError::Damaged(what.into()));
    }

    /// Returns an answer, or remembers its error.
    pub fn ok_or_fail<T>(&self, result: Result<T, impl Into<StateError>>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.fail(error.into());
                None
            }
        }
    }
}
