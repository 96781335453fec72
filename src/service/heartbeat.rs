//! A small file that tells the next start when the service last ran.

use serde::{Deserialize, Serialize};

use super::journal_writer::JournalWriter;
use crate::{
    domain::types::Time,
    store::{checkpoint::Checkpoint, folder::Folder, lsm::StateStore},
};

const FILE: &str = "heartbeat.json";

/// When the service was last able to take webhooks, and how far the journal had got.
#[derive(Default, Serialize, Deserialize)]
pub struct Heartbeat {
    pub at: Option<Time>,
    record: Checkpoint,
}

impl Heartbeat {
    pub fn load(folder: &Folder) -> Self {
        folder.load(FILE).unwrap_or_default()
    }

    /// Saves a heartbeat, unless the journal cannot take webhooks.
    pub fn save(folder: &Folder, journal: &JournalWriter) {
        if journal.failure().is_none() {
            _ = folder.save(
                FILE,
                &Self { at: Some(journal.clock().read().now), record: Checkpoint(journal.acknowledged()) },
            );
        }
    }

    /// Returns a record that the journal is known to have reached.
    pub fn known_record(&self, folder: &Folder) -> u64 {
        self.record.0.max(StateStore::reached(&folder.state()))
    }
}
