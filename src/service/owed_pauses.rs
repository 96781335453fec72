//! Pauses that were asked for while the journal could not be written. They stop all sending at once, and are
//! recorded as soon as there is room.

use std::{fs::File, sync::Arc};

use parking_lot::Mutex;

use super::journal_writer::JournalWriter;
use crate::{
    domain::records::{Actor, Fact},
    store::folder::Folder,
};

/// An empty file needs no room, so even a full disk can keep this for the next start.
const MARKER: &str = "pause-owed";

#[derive(Clone)]
pub struct OwedPauses {
    folder: Arc<Folder>,
    facts: Arc<Mutex<Vec<Fact>>>,
}

impl OwedPauses {
    /// Takes over what an earlier run still owed. Who asked for it is no longer known, nor how much it covered.
    pub fn load(folder: Arc<Folder>) -> Self {
        let is_owed = folder.path().join(MARKER).exists();
        let facts = Vec::from_iter(is_owed.then(|| Fact::Paused { by: Actor::service() }));
        Self { folder, facts: Arc::new(Mutex::new(facts)) }
    }

    pub fn add(&self, pause: Fact) {
        let mut facts = self.facts.lock();
        facts.push(pause);
        _ = File::create(self.folder.path().join(MARKER));
    }

    pub fn any(&self) -> bool {
        !self.facts.lock().is_empty()
    }

    /// Records what is owed, as far as the journal takes it.
    pub async fn record(&self, journal: &JournalWriter) {
        let owed = self.facts.lock().clone();
        for pause in owed {
            if journal.append(&pause).await.is_err() {
                return;
            }
            let mut facts = self.facts.lock();
            facts.retain(|other| *other != pause);
            if facts.is_empty() {
                _ = self.folder.dir().remove(MARKER);
            }
        }
    }
}
