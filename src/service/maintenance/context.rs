//! The handles that the maintenance jobs work with, and the steps that several of them take.

use std::{io, sync::Arc, thread, time::Duration};

use super::file_names::RENEW;
use crate::{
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
    store::{folder::Folder, state::State},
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
    pub(super) fn caught_up_store(&self) -> Result<Arc<State>, Fault> {
        self.state.read_current(|_| ())?;
        self.state
            .store()
            .ok_or_else(|| Fault::Refused("the state is being rebuilt; try again when that is done".into()))
    }

    /// Syncs a snapshot of everything acknowledged so far, and returns the record that it reaches.
    /// The caller holds the folder's maintenance lock.
    pub(super) fn take_snapshot(&self) -> Result<u64, MaintenanceError> {
        let written = self.caught_up_store()?.write_snapshot(self.folder.dir());
        // Reading every row may have found the state damaged.
        self.state.wake_applier();
        Ok(written?)
    }

    /// Has the applier start a new state from the snapshot, and waits for it. Nothing is paused.
    pub(super) fn renew_state(&self) -> Result<(), MaintenanceError> {
        let store = self.caught_up_store()?;
        self.folder.save(RENEW, &())?;
        self.state.request_renewal(store);
        while self.folder.path().join(RENEW).exists() || self.caught_up_store().is_err() {
            if let Some(why) = self.state.failure() {
                return Err(Fault::Refused(format!("cannot renew the state: {why}")).into());
            }
            thread::sleep(POLL);
        }
        Ok(())
    }
}
