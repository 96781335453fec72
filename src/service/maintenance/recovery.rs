//! Getting a state that can be trusted: the one on disk, or a new one from the snapshot.

use std::{ops::Range, sync::Arc};

use tracing::{error, warn};

use super::file_names::{RENEW, UNPACKING};
use crate::{
    domain::records::Fact,
    service::{
        blocking::Blocking,
        journal_writer::JournalWriter,
        settings::CurrentSettings,
        state_access::{Rebuild, StatePublisher},
    },
    store::{
        folder::{Folder, remove_tree},
        journal::segment,
        snapshot::{Snapshot, SnapshotError},
        state::{LoadError, State, StateError},
        swap::SWAPPING,
    },
};

/// Refuses a folder that this release must not start on. Returns the record that its snapshot reaches.
pub fn inspect(folder: &Folder) -> Result<u64, String> {
    if folder.path().join(SWAPPING).exists() {
        let path = folder.path().display();
        return Err(format!(
            "a restore into {path} was interrupted. Run `holdover restore --replace` again."
        ));
    }
    // What a restore had unpacked when it was stopped would escape retention and `forget`.
    let unpacked = folder.path().join(UNPACKING);
    remove_tree(&unpacked).map_err(|error| format!("cannot remove {}: {error}", unpacked.display()))?;
    let journal = folder.journal();
    let last =
        segment::list(&journal).ok().and_then(|mut firsts| segment::read(&journal, firsts.pop()?).ok());
    segment::refuse_newer(&last.unwrap_or_default())
        .map_err(|newer| format!("cannot open the journal in {}: {newer}", journal.path().display()))?;
    match Snapshot::open(folder.dir()) {
        Ok(snapshot) => Ok(snapshot.map_or(0, |snapshot| snapshot.record)),
        // It is reported, and stops sending, once there is a journal to record that in.
        Err(SnapshotError::Damaged(_)) => Ok(0),
        Err(other) => Err(format!("{}: {other}", folder.path().display())),
    }
}

/// Which state the applier is to open.
#[derive(PartialEq)]
pub enum OpenMode {
    /// The one on disk.
    Existing,
    /// A new one, because the old one is damaged in this way. Sending is paused afterwards.
    Rebuild(String),
    /// A new one in place of a sound one. Nothing is paused.
    Renew,
}

/// Opens the state for the applier, and records in the journal whatever was wrong with it.
pub struct Recovery {
    pub folder: Arc<Folder>,
    pub journal: Blocking<JournalWriter>,
    pub settings: CurrentSettings,
}

impl Recovery {
    /// Returns the state and the last record that it has applied. `reached` is the last record that
    /// this process has applied.
    pub fn open_state(
        &self,
        publisher: &StatePublisher,
        mode: &OpenMode,
        reached: u64,
    ) -> Result<(State, u64), StateError> {
        // The file outlives a crash, so a renewal that was cut short is finished first.
        let mode = if self.folder.path().join(RENEW).exists() { &OpenMode::Renew } else { mode };
        match mode {
            OpenMode::Existing => self.open_existing(reached),
            OpenMode::Rebuild(why) => {
                warn!(
                    "rebuilding the state from the journal, since {why}; sending will stay paused until `holdover resume`"
                );
                // This goes on disk first, so that a crash during the rebuild cannot lose the pause.
                let end = self.append(&Fact::Rebuilt)?;
                publisher.begin_rebuild(Rebuild { why: why.clone(), end });
                self.load_snapshot(publisher)
            }
            OpenMode::Renew => {
                let renewed = self.load_snapshot(publisher)?;
                self.folder.dir().remove(RENEW).map_err(|error| StateError::Io(error.to_string()))?;
                Ok(renewed)
            }
        }
    }

    fn open_existing(&self, reached: u64) -> Result<(State, u64), StateError> {
        let (state, applied) = State::open(&self.folder.state(), self.cache_mb())?;
        let inherited = self.journal.inherited();
        if applied > inherited.max(reached) {
            // What looked like a torn tail had been acknowledged, and may have said "already sent".
            let what = describe_gap(&(inherited + 1..applied + 1));
            error!("{what}; sending is halted");
            self.append(&Fact::Damaged { what, lost: true })?;
            return Err(StateError::Damaged("the state is ahead of the journal".into()));
        }
        if let Ok(Some(snapshot)) = Snapshot::open(self.folder.dir())
            && applied < snapshot.record
        {
            return Err(StateError::Damaged("the state is older than the snapshot".into()));
        }
        Ok((state, applied))
    }

    fn load_snapshot(&self, publisher: &StatePublisher) -> Result<(State, u64), StateError> {
        let path = self.folder.state();
        let progress = |reached| publisher.set_committed(reached);
        match State::from_snapshot(self.folder.dir(), &path, self.cache_mb(), progress) {
            Ok(loaded) => Ok(loaded),
            Err(LoadError::State(error)) => Err(error),
            Err(LoadError::Snapshot(SnapshotError::Io(error))) => Err(StateError::Io(error.to_string())),
            Err(LoadError::Snapshot(damage)) => {
                // If the journal lacks what the snapshot stood in for, the replay says so too.
                error!("{damage}; sending is halted");
                self.append(&Fact::Damaged { what: damage.to_string(), lost: false })?;
                Ok((State::create(&path, self.cache_mb())?, 0))
            }
        }
    }

    fn cache_mb(&self) -> u64 {
        self.settings.get().config.storage.cache_mb
    }

    fn append(&self, fact: &Fact) -> Result<u64, StateError> {
        self.journal.append(fact).map_err(|error| StateError::Io(error.to_string()))
    }
}

/// Puts a range of missing records into words.
pub fn describe_gap(missing: &Range<u64>) -> String {
    format!("the journal is damaged: records {} to {} are unreadable", missing.start, missing.end - 1)
}
