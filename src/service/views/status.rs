//! Health at a glance.

use std::{sync::Arc, time::Duration};

use super::{accounts, service_problems, state_problems};
use crate::{
    domain::{db::Db, records::Counter},
    protocol::{
        problem::Problem,
        status::{SendingStatus, Status},
    },
    service::{
        blocking::Blocking, clock::ClockCheck, journal_writer::JournalWriter, live_status::LiveStatus,
        settings::CurrentSettings, shutdown::Shutdown, state_access::StateReader,
    },
    store::folder::Folder,
};

const SETTLE_FOR: Duration = Duration::from_millis(250);
const HEARTBEAT: Duration = Duration::from_secs(2);

/// Puts together the status that the console, `holdover status`, the metrics and the alerts show.
#[derive(Clone)]
pub struct StatusReporter {
    pub folder: Arc<Folder>,
    pub journal: JournalWriter,
    pub state: Blocking<StateReader>,
    pub settings: CurrentSettings,
    pub clock: ClockCheck,
    pub live: LiveStatus,
}

impl StatusReporter {
    /// Blocks for a moment to let the state catch up, but never waits on a real backlog.
    pub fn soon(&self) -> Status {
        self.state.wait_at_most(SETTLE_FOR, StateReader::catch_up);
        self.now()
    }

    /// Blocks until the state has moved on from `revision`, or it is time for a heartbeat.
    pub fn on_change(&self, revision: u64, shutdown: &Shutdown) -> Status {
        self.state
            .wait_at_most(HEARTBEAT, async |state| shutdown.run_until(state.changed_from(revision)).await);
        self.now()
    }

    /// Returns the status at once.
    pub fn now(&self) -> Status {
        // The backlog is read first, so that zero means that everything below is up to date.
        let backlog = self.state.backlog();
        let revision = self.state.committed();
        let now = self.clock.read().now;
        let counts = self.live.counts();
        let feed = self.live.feed();
        let addresses = self.live.addresses();
        let can_send = self.settings.get().graph.has_credential();
        let problems = [
            service_problems::of_storage(&self.folder, &self.journal, &self.state),
            service_problems::of_maintenance(&self.live),
            service_problems::of_clock(&self.clock, can_send),
            service_problems::of_webhooks(&self.live, now),
            service_problems::of_sends(&self.live, &self.state),
        ]
        .concat();
        let holds = self.state.holds();
        let mut status = Status {
            backlog,
            revision,
            now,
            problems,
            started_at: self.live.started_at(),
            bad_signatures: counts.bad_signatures,
            unrecorded: counts.unrecorded,
            unchecked: counts.unchecked,
            webhook: addresses.webhook.map(|address| address.to_string()),
            gateway: addresses.gateway.map(|address| address.to_string()),
            can_send,
            forwarding: self.live.forwarding(),
            last_event_at: feed.last_event_at,
            lag_seconds: feed.lag_seconds,
            rate: feed.rate(now),
            holds: holds.by_state(),
            due: holds.due(now),
            by_file: holds.by_file(),
            holds_revision: holds.revision,
            ..Status::default()
        };
        drop(holds);
        // If the state cannot be read, the problems above say why.
        _ = self.state.read_stale(|db| self.add_from_state(db, &mut status));
        status.problems.sort_by_key(|problem| problem.severity);
        status.sending = sending_status(&status.problems);
        status
    }

    fn add_from_state(&self, db: &Db, status: &mut Status) {
        status.events = db.count(Counter::Events);
        status.duplicates = db.count(Counter::Duplicates);
        status.unreadable = db.count(Counter::Unreadable);
        let of_accounts =
            accounts::problems_of_ours(db, &self.settings.get().config.meta.waba_ids, status.now);
        status.standing = accounts::worst_standing(&of_accounts);
        status.problems.extend(state_problems::of_sending(db, &self.state.lanes(), status.now));
        status.problems.extend(of_accounts.into_iter().map(|found| found.problem));
        status.problems.extend(state_problems::of_templates(db, status.now));
        status.problems.extend(state_problems::of_campaigns(db, status.now));
    }
}

fn sending_status(problems: &[Problem]) -> SendingStatus {
    if problems.iter().any(|problem| problem.kind.halts_sending()) {
        SendingStatus::Halted
    } else if problems.iter().any(|problem| problem.kind.pauses_sending()) {
        SendingStatus::Paused
    } else {
        SendingStatus::Running
    }
}
