//! The handles that the maintenance jobs work with, and the steps that several of them take.

use std::{io, sync::Arc, thread, time::Duration};

use tracing::warn;

use super::{
    file_names::{RENEW, RENEWED, RETIRED},
    replay,
};
use crate::{
    domain::db::{KvStore, Table, tables::Sweeps},
    protocol::Fault,
    service::{
        blocking::Blocking,
        clock::ClockCheck,
        history::HistoryCache,
        journal_writer::{AppendError, JournalWriter},
        settings::CurrentSettings,
        shutdown::Shutdown,
        state_access::StateReader,
    },
    store::{
        digest::TableDigests,
        folder::{Folder, remove_tree},
        lsm::StateStore,
        snapshot_io,
    },
};

const POLL: Duration = Duration::from_millis(20);

/// Why a job stopped, in words for the log or the operator.
#[derive(Debug, thiserror::Error)]
pub(super) enum MaintenanceError {
    #[error(transparent)]
    Disk(#[from] io::Error),
    #[error(transparent)]
    Append(#[from] AppendError),
    #[error(transparent)]
    Service(#[from] Fault),
    #[error("checking a new snapshot needs about {needed_mb} MB of disk, and only {free_mb} MB is free")]
    NoRoom { needed_mb: u64, free_mb: u64 },
}

/// What vouches for a new snapshot.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Witness {
    /// A replay of the durable data gave the same rows.
    Replay,
    /// The durable data is damaged, so the state is the only copy of something.
    StateAlone,
}

/// What a maintenance job needs of the running service. Every job blocks its thread.
#[derive(Clone)]
pub struct Maintenance {
    pub folder: Arc<Folder>,
    pub journal: Blocking<JournalWriter>,
    pub state: Blocking<StateReader>,
    pub settings: CurrentSettings,
    pub clock: ClockCheck,
    pub history: HistoryCache,
    pub shutdown: Blocking<Shutdown>,
}

impl Maintenance {
    /// Returns the store, once it holds everything acknowledged so far.
    pub(super) fn caught_up_store(&self) -> Result<Arc<StateStore>, Fault> {
        self.state.read_current(|_| ())?;
        self.state
            .store()
            .ok_or_else(|| Fault::Refused("the state is being rebuilt; try again when that is done".into()))
    }

    /// Refuses to begin a job whose snapshot would fill the disk, and so cost webhooks.
    pub(super) fn check_room_for_a_snapshot(&self) -> Result<(), MaintenanceError> {
        // The replay's state is no larger than the one in use, and the snapshot is under half of that.
        let needed = self.folder.state_bytes() * 3 / 2;
        match self.folder.free_bytes() {
            Some(free) if free < needed => {
                Err(MaintenanceError::NoRoom { needed_mb: needed.div_ceil(1 << 20), free_mb: free >> 20 })
            }
            _ => Ok(()),
        }
    }

    /// Syncs a snapshot of everything acknowledged so far. The caller holds the folder's maintenance lock.
    ///
    /// The state is only a cache, and a fault in it must not become permanent. So the snapshot is
    /// kept only if a replay of the old snapshot and the journal gives the very same rows.
    pub(super) fn take_snapshot(&self) -> Result<Witness, MaintenanceError> {
        loop {
            self.state.await_sweep()?;
            match self.try_snapshot() {
                Err(MaintenanceError::Disk(error)) if error.kind() == io::ErrorKind::Interrupted => {}
                done => return done,
            }
        }
    }

    fn try_snapshot(&self) -> Result<Witness, MaintenanceError> {
        let store = self.caught_up_store()?;
        let mut witness = Witness::Replay;
        let written = snapshot_io::save(&store, self.folder.dir(), |written| {
            // Loading it would bring everyone up to date at once, which the state in use has not done.
            if written.has_table(Sweeps::NAME) {
                return Err(io::ErrorKind::Interrupted.into());
            }
            witness = self.confirm_by_replay(&store, written)?;
            Ok(())
        });
        // Reading every row may have found the state damaged.
        self.state.wake_applier();
        written?;
        Ok(witness)
    }

    fn confirm_by_replay(&self, store: &StateStore, written: &TableDigests) -> io::Result<Witness> {
        let dir = self.folder.dir();
        if let Some(loss) = replay::find_loss(dir, written.record)? {
            warn!("the new snapshot rests on the state alone, since {loss}");
            return Ok(Witness::StateAlone);
        }
        let should_stop = || self.shutdown.has_begun();
        let replayed = replay::examine(dir, written.record, &should_stop, snapshot_io::durable_digests)?;
        let Some(difference) = written.differences(&replayed).pop() else { return Ok(Witness::Replay) };
        let what = format!("the state differs from a replay in its {} table", difference.table);
        store.report_damage(&what);
        Err(io::Error::other(what))
    }

    /// Builds a new state from the snapshot, beside the one in use, and has the applier change over to it.
    /// Sending goes on meanwhile, and nothing is paused.
    pub(super) fn renew_state(&self) -> Result<(), MaintenanceError> {
        let store = self.caught_up_store()?;
        let renewed = self.folder.path().join(RENEWED);
        let should_stop = || self.shutdown.has_begun();
        let beside = replay::replay(self.folder.dir(), &renewed, self.journal.acknowledged(), &should_stop);
        beside.map_err(io::Error::other)?.flush().map_err(io::Error::from)?;
        self.folder.save(RENEW, &())?;
        self.state.request_renewal(store);
        while self.folder.path().join(RENEW).exists() || self.caught_up_store().is_err() {
            if let Some(why) = self.state.failure() {
                return Err(Fault::Refused(format!("cannot renew the state: {why}")).into());
            }
            thread::sleep(POLL);
        }
        Ok(remove_tree(&self.folder.path().join(RETIRED))?)
    }
}
