//! Getting a state that can be trusted: the one on disk, or a new one from the snapshot and the journal.
//!
//! An upgrade is one such case. It only adds to the durable data, so it can be cut short and begun again.

use std::sync::Arc;

use tracing::{error, info, warn};

use super::{
    file_names::{RENEW, RENEWED, RETIRED, UNPACKING, VERIFYING},
    replay::{self, Incomplete, describe_gap},
};
use crate::{
    domain::records::Fact,
    service::{
        blocking::Blocking,
        error::UnusableFolder,
        journal_writer::JournalWriter,
        settings::CurrentSettings,
        state_access::{Rebuild, RebuildCause, StatePublisher},
    },
    store::{
        facts,
        folder::{Folder, remove_tree},
        journal::{OpenError, segment},
        lsm::{Format1State, StateError, StateStore},
        snapshot::{Snapshot, SnapshotError},
        snapshot_io::{self, LoadError, LoadedState},
        swap::SWAPPING,
        version::NewerData,
    },
};

/// Refuses a folder that this release must not start on. Returns the record that its snapshot reaches.
pub fn inspect(folder: &Folder) -> Result<u64, UnusableFolder> {
    if folder.path().join(SWAPPING).exists() {
        return Err(UnusableFolder::HalfRestored(folder.path().to_owned()));
    }
    // What a stopped restore or replay left behind would escape retention and `forget`.
    for leftover in [UNPACKING, VERIFYING, RENEWED, RETIRED] {
        let path = folder.path().join(leftover);
        remove_tree(&path).map_err(|cause| UnusableFolder::Leftover { path, cause })?;
    }
    let journal = folder.journal();
    if let Err(cause) = segment::refuse_newer(&journal)
        && NewerData::within(&cause).is_some()
    {
        return Err(UnusableFolder::Journal(OpenError { folder: journal.path().to_owned(), cause }));
    }
    match Snapshot::open(folder.dir()) {
        Ok(snapshot) => Ok(snapshot.map_or(0, |snapshot| snapshot.record)),
        // It is reported, and stops sending, once there is a journal to record that in.
        Err(SnapshotError::Damaged(_)) => Ok(0),
        Err(cause) => Err(UnusableFolder::Snapshot { folder: folder.path().to_owned(), cause }),
    }
}

/// Which state the applier is to open.
#[derive(PartialEq)]
pub enum OpenMode {
    /// It opens the one on disk.
    Existing,
    /// It makes a new one, because the old one is damaged in this way. Sending is paused afterwards.
    Rebuild(String),
    /// It takes a new one in place of a sound one. Nothing is paused.
    Renew,
}

/// Opens the state for the applier, and records in the journal whatever was wrong with it.
pub struct Recovery {
    pub folder: Arc<Folder>,
    pub journal: Blocking<JournalWriter>,
    pub settings: CurrentSettings,
}

impl Recovery {
    /// `reached` is the last record that this process has applied.
    pub fn open_state(
        &self,
        publisher: &StatePublisher,
        mode: &OpenMode,
        reached: u64,
    ) -> Result<LoadedState, StateError> {
        // The file outlives a crash, so a renewal that was cut short is finished first.
        if *mode != OpenMode::Renew && self.folder.path().join(RENEW).exists() {
            publisher
                .begin_rebuild(Rebuild { cause: RebuildCause::Unfinished, end: self.journal.acknowledged() });
            return self.renew(publisher);
        }
        match mode {
            OpenMode::Existing => self.open_existing(publisher, reached),
            OpenMode::Rebuild(why) => {
                warn!(
                    "rebuilding the state from the journal, since {why}; sending will stay paused until `holdover resume`"
                );
                // This goes on disk first, so that a crash during the rebuild cannot lose the pause.
                let end = self.append(&Fact::Rebuilt)?;
                publisher.begin_rebuild(Rebuild { cause: RebuildCause::Damage(why.clone()), end });
                self.load_snapshot(publisher)
            }
            OpenMode::Renew => self.change_over().or_else(|_| self.renew(publisher)),
        }
    }

    fn open_existing(&self, publisher: &StatePublisher, reached: u64) -> Result<LoadedState, StateError> {
        let (store, applied) = match StateStore::open(&self.folder.state(), self.cache_mb()) {
            Err(StateError::OtherBuild { applied, is_format_1 }) => {
                self.check_not_ahead(applied, reached)?;
                return self.upgrade(publisher, applied, is_format_1);
            }
            opened => opened?,
        };
        self.check_not_ahead(applied, reached)?;
        if let Ok(Some(snapshot)) = Snapshot::open(self.folder.dir())
            && applied < snapshot.record
        {
            return Err(StateError::Damaged("the state is older than the snapshot".into()));
        }
        Ok(LoadedState { store: Arc::new(store), applied })
    }

    fn check_not_ahead(&self, applied: u64, reached: u64) -> Result<(), StateError> {
        let inherited = self.journal.inherited();
        if applied <= inherited.max(reached) {
            return Ok(());
        }
        // What looked like a torn tail had been acknowledged, and may have said "already sent".
        self.report_damage(describe_gap(&(inherited + 1..applied + 1)), true)?;
        Err(StateError::Damaged("the state is ahead of the journal".into()))
    }

    /// Replaces another release's state, which has reached the record `applied`, with this release's.
    fn upgrade(
        &self,
        publisher: &StatePublisher,
        applied: u64,
        is_format_1: bool,
    ) -> Result<LoadedState, StateError> {
        info!(
            "another release wrote the state, so it is rebuilt from the journal; sending carries on afterwards"
        );
        publisher.begin_rebuild(Rebuild { cause: RebuildCause::Upgrade, end: self.journal.acknowledged() });
        let loss = replay::find_loss(self.folder.dir(), applied)?;
        if is_format_1 {
            self.save_what_only_format_1_knows(loss)?;
        } else if let Some(loss) = loss {
            return Err(StateError::NeedsOperator(format!(
                "{loss}. Only the state that another release wrote makes up for that. Run that release until it \
                 has written a new snapshot, or delete {} to go on without what was lost",
                self.folder.state().display()
            )));
        }
        self.folder.save(RENEW, &())?;
        self.renew(publisher)
    }

    /// Makes durable whatever would be lost with the old state. Doing this twice does no harm.
    fn save_what_only_format_1_knows(&self, loss: Option<Incomplete>) -> Result<(), StateError> {
        let store = Format1State::open(&self.folder.state(), self.cache_mb())?;
        for fact in facts::concluded_by_format_1(&store)? {
            self.append(&fact)?;
        }
        match loss {
            None => return Ok(()),
            // The scrub reports a gap in the journal, and only once.
            Some(gap @ Incomplete::Journal(_)) => warn!("{gap}; the old state makes up for it"),
            Some(other) => self.report_damage(other.to_string(), false)?,
        }
        snapshot_io::save_from_format_1(&store, self.folder.dir())?;
        Ok(())
    }

    /// Puts the state that was built beside the old one in its place.
    fn change_over(&self) -> Result<LoadedState, StateError> {
        let [renewed, retired] = [RENEWED, RETIRED].map(|name| self.folder.path().join(name));
        let (store, applied) =
            StateStore::replace(&self.folder.state(), &renewed, &retired, self.cache_mb())?;
        self.folder.dir().remove(RENEW)?;
        Ok(LoadedState { store: Arc::new(store), applied })
    }

    fn renew(&self, publisher: &StatePublisher) -> Result<LoadedState, StateError> {
        let renewed = self.load_snapshot(publisher)?;
        self.folder.dir().remove(RENEW)?;
        Ok(renewed)
    }

    fn load_snapshot(&self, publisher: &StatePublisher) -> Result<LoadedState, StateError> {
        let path = self.folder.state();
        let report = |reached| {
            publisher.set_committed(reached);
            if publisher.is_finished() {
                Err(StateError::Io("the service is stopping".into()))
            } else {
                Ok(())
            }
        };
        match snapshot_io::load(self.folder.dir(), &path, self.cache_mb(), report) {
            Ok(loaded) => Ok(loaded),
            Err(LoadError::State(error)) => Err(error),
            Err(LoadError::Snapshot(SnapshotError::Io(error))) => Err(error.into()),
            Err(LoadError::Snapshot(SnapshotError::Newer(newer))) => Err(newer.into()),
            Err(LoadError::Snapshot(damage @ SnapshotError::Damaged(_))) => {
                // If the journal lacks what the snapshot stood in for, the replay says so too.
                self.report_damage(damage.to_string(), false)?;
                Ok(LoadedState { store: Arc::new(StateStore::create(&path, self.cache_mb())?), applied: 0 })
            }
        }
    }

    fn cache_mb(&self) -> u64 {
        self.settings.get().config.storage.cache_mb
    }

    fn report_damage(&self, what: String, lost: bool) -> Result<(), StateError> {
        error!("{what}; sending is halted");
        self.append(&Fact::Damaged { what, lost })?;
        Ok(())
    }

    fn append(&self, fact: &Fact) -> Result<u64, StateError> {
        self.journal.append(fact).map_err(|error| StateError::Io(error.to_string()))
    }
}
