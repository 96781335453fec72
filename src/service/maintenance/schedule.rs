//! Running the slow jobs, one at a time.

use std::time::{Duration, Instant};

use tracing::{error, info};

use super::{context::Maintenance, forget, retention::Retention, scrub::Scrub};
use crate::store::folder::MaintenanceLock;

/// The pause between steps. It also paces the scrub, which reads one segment at each step.
const STEP: Duration = Duration::from_millis(250);
const AFTER_FAILURE: Duration = Duration::from_secs(60);
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// Blocks until the service stops.
pub fn run(context: &Maintenance) {
    let mut retention = Retention::new(context);
    let mut scrub = Scrub::default();
    let mut pause = Duration::ZERO;
    let mut logged_at = Instant::now();
    while context.shutdown.sleep(pause) {
        pause = STEP;
        if let Some(rebuild) = context.state.rebuild()
            && logged_at.elapsed() >= PROGRESS_EVERY
        {
            info!("rebuilding the state: {}%", rebuild.percent_done(context.state.committed()));
            logged_at = Instant::now();
        }
        if !context.state.is_ready() || context.journal.failure().is_some() {
            continue;
        }
        let Some(_lock) = MaintenanceLock::if_free(context.folder.path()) else { continue };
        for (job, done) in [
            ("an interrupted `forget`", forget::finish_pending(context)),
            ("retention", retention.run_if_due(context)),
            ("the check for damage", scrub.step(context)),
        ] {
            if let Err(why) = done {
                error!("{job} failed, and will be tried again: {why}");
                pause = AFTER_FAILURE;
            }
        }
    }
}
