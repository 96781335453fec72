//! Keeping the data over time: rebuilding, retention, scrubbing, backups, checks and erasure.

pub mod backup;
#[cfg(test)]
mod fixture;
pub mod forget;
pub mod recovery;
mod redact;
mod retention;
pub mod scrub;
pub mod verify;

use std::{
    io,
    time::{Duration, Instant},
};

use tracing::{error, info};

use self::{retention::Retention, scrub::Scrub};
use super::core::{Core, StoreStatus};
use crate::{protocol::Fault, store::folder::Turn};

/// Also paces the scrub, which reads one segment at each step.
const STEP: Duration = Duration::from_millis(250);
const AFTER_FAILURE: Duration = Duration::from_secs(60);
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// Why a job stopped, in words for the log or the operator.
#[derive(Debug, thiserror::Error)]
enum MaintenanceError {
    #[error(transparent)]
    Disk(#[from] io::Error),
    #[error(transparent)]
    Service(#[from] Fault),
}

/// Does the slow chores, one at a time, until the service stops.
pub fn run(core: &Core) {
    let (mut retention, mut scrub) = (Retention::new(core), Scrub::default());
    let (mut rest, mut told_at) = (Duration::ZERO, Instant::now());
    while core.runtime.block_on(async { tokio::time::timeout(rest, core.stopped()).await.is_err() }) {
        rest = STEP;
        let rebuilding = core.live.rebuilding.lock().as_ref().map(|(_, end)| *end);
        if let Some(end) = rebuilding.filter(|_| told_at.elapsed() >= PROGRESS_EVERY) {
            info!("rebuilding the state: {}%", *core.committed.borrow() * 100 / end.max(1));
            told_at = Instant::now();
        }
        let is_open = matches!(*core.state.read(), StoreStatus::Open(_));
        let is_ready = is_open && rebuilding.is_none() && core.journal.failure().is_none();
        let Some(_turn) = is_ready.then(|| Turn::if_free(core.folder.path())).flatten() else { continue };
        for (job, done) in [
            ("an interrupted `forget`", forget::finish_pending(core)),
            ("retention", retention.run_if_due(core)),
            ("the check for damage", scrub.step(core)),
        ] {
            if let Err(why) = done {
                error!("{job} failed, and will be tried again: {why}");
                rest = AFTER_FAILURE;
            }
        }
    }
}

/// Syncs a snapshot of everything acknowledged so far, and gives the record that it reaches.
/// The caller holds the folder's [`Turn`].
fn take_snapshot(core: &Core) -> Result<u64, MaintenanceError> {
    let written = recovery::caught_up_state(core)?.write_snapshot(core.folder.dir());
    // Reading every row may have found the state damaged.
    core.applier_wakeup.notify();
    Ok(written?)
}
