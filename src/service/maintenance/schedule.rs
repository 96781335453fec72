//! Running the slow jobs, one at a time.

use std::time::{Duration, Instant};

use tracing::{error, info};

use super::{
    context::{Maintenance, MaintenanceError},
    forget,
    retention::Retention,
    scrub::Scrub,
};
use crate::{service::live_status::LiveStatus, store::folder::MaintenanceLock};

/// The pause between steps. It also paces the scrub, which reads one segment at each step.
const STEP: Duration = Duration::from_millis(250);
const FIRST_WAIT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// Blocks until the service stops.
pub fn run(context: &Maintenance, live: &LiveStatus) {
    let mut erasing = JobBackOff::new("an interrupted `forget`");
    let mut retiring = JobBackOff::new("retention");
    let mut scrubbing = JobBackOff::new("the check for damage");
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
        erasing.run(live, || forget::finish_pending(context));
        retiring.run(live, || retention.run_if_due(context));
        scrubbing.run(live, || scrub.step(context));
    }
}

/// An exponential back-off for one job. A job that fails may have done minutes of work first.
struct JobBackOff {
    job: &'static str,
    wait: Duration,
    not_before: Instant,
}

impl JobBackOff {
    fn new(job: &'static str) -> Self {
        Self { job, wait: FIRST_WAIT, not_before: Instant::now() }
    }

    /// Takes one step of the job, unless it is still waiting after a failure.
    fn run(&mut self, live: &LiveStatus, step: impl FnOnce() -> Result<(), MaintenanceError>) {
        if Instant::now() < self.not_before {
            return;
        }
        let Err(why) = step() else {
            live.note_job(self.job, None);
            self.wait = FIRST_WAIT;
            return;
        };
        error!("{} failed, and will be tried again: {why}", self.job);
        live.note_job(self.job, Some(why.to_string()));
        self.not_before = Instant::now() + self.wait;
        self.wait = (self.wait * 2).min(LONGEST_WAIT);
    }
}
