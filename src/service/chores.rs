//! The journal's light chores: the heartbeat, watching its clock and backlog, retrying a failing disk, and compressing segments.

use std::{ops::Range, sync::Arc, time::Duration};

use futures_util::future::join;
use tokio::task::spawn_blocking;
use tracing::{error, info, warn};

use super::{
    clock::now, heartbeat::Heartbeat, journal_writer::JournalWriter, owed_pauses::OwedPauses,
    settings::CurrentSettings, shutdown::Shutdown, state_access::StateReader,
};
use crate::{
    domain::{
        records::{Fact, Halt},
        rules::{halts, outage::OUTAGE},
        types::Time,
    },
    store::{
        folder::{Folder, MaintenanceLock},
        journal::segment,
    },
    text::safe,
};

const CHORES_EVERY: Duration = Duration::from_secs(1);
const HEARTBEAT_SECONDS: i64 = 20;

/// The worker that looks after the journal once a second.
#[derive(Clone)]
pub struct Chores {
    pub folder: Arc<Folder>,
    pub journal: JournalWriter,
    pub state: StateReader,
    pub settings: CurrentSettings,
    pub owed_pauses: OwedPauses,
    pub shutdown: Shutdown,
}

impl Chores {
    /// Runs until the service stops.
    pub async fn run(self) {
        let watch_clock = self.journal.clock().watch(&self.settings);
        self.shutdown.run_until(join(self.repeat(), watch_clock)).await;
    }

    async fn repeat(&self) {
        let mut last_heartbeat = Time::EPOCH;
        let mut failing_since = None;
        let mut compressed_before = 0;
        let mut logged_halts = Vec::new();
        loop {
            self.owed_pauses.record(&self.journal).await;
            self.log_new_halts(&mut logged_halts);
            failing_since = self.watch_journal(failing_since).await;
            self.journal.note_clock();
            self.state.far_behind();
            let is_heartbeat_due = (now() - last_heartbeat).abs() >= HEARTBEAT_SECONDS;
            if is_heartbeat_due {
                last_heartbeat = now();
            }
            let active_segment = self.journal.tip().segment;
            if is_heartbeat_due || active_segment > compressed_before {
                let chores = self.clone();
                let done = spawn_blocking(move || {
                    Heartbeat::save(&chores.folder, &chores.journal);
                    chores.compress(compressed_before..active_segment)
                });
                compressed_before = done.await.unwrap_or(compressed_before);
            }
            tokio::time::sleep(CHORES_EVERY).await;
        }
    }

    fn log_new_halts(&self, logged: &mut Vec<Halt>) {
        _ = self.state.read_stale(|db| {
            let halts = db.controls().halts;
            for halt in halts.iter().filter(|halt| !logged.contains(halt)) {
                error!("halted {}: {}", safe(&halts::describe(db, halt.scope)), halt.cause);
            }
            *logged = halts;
        });
    }

    /// Tries a failing journal again, even when no webhook comes. Returns since when it has failed.
    async fn watch_journal(&self, failing_since: Option<Time>) -> Option<Time> {
        let Some(since) = failing_since else {
            let why = self.journal.failure()?;
            error!("{why}; webhooks get 503, and nothing is sent");
            return Some(self.journal.clock().read().now);
        };
        let fact = if self.journal.clock().read().now - since > OUTAGE {
            Fact::Outage { since }
        } else {
            Fact::Tick
        };
        if self.journal.append(&fact).await.is_err() {
            return Some(since);
        }
        info!("the journal can be written again");
        None
    }

    /// Compresses the closed segments in this range. Returns the point up to which all now are.
    fn compress(&self, range: Range<u64>) -> u64 {
        let Some(_lock) = MaintenanceLock::if_free(self.folder.path()) else { return range.start };
        let dir = self.journal.dir();
        let segments = segment::list(dir).unwrap_or_default();
        for first in segments.into_iter().filter(|first| range.contains(first)) {
            if self.shutdown.has_begun() {
                return first;
            }
            if let Err(error) = segment::compress(dir, first) {
                warn!("cannot compress a journal segment: {error}");
                return first;
            }
        }
        range.end
    }
}
