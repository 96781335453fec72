//! Health at a glance.

use std::{sync::Arc, time::Duration};

use super::{accounts, sender_problems, service_problems, state_problems};
use crate::{
    domain::{
        db::Db,
        records::{AttemptKind, Block, Counter, HoldReason, Wait},
        rules::{outlook::ServiceConditions, send_checks},
        types::MINUTE,
    },
    protocol::status::{SendingStatus, Status},
    service::{
        blocking::Blocking, clock::ClockCheck, journal_writer::JournalWriter, live_status::LiveStatus,
        owed_pauses::OwedPauses, settings::CurrentSettings, shutdown::Shutdown, state_access::StateReader,
    },
    store::folder::Folder,
};

const SETTLE_FOR: Duration = Duration::from_millis(250);
/// A campaign with a cap this recent may still be going out.
const LATELY: i64 = 10 * MINUTE;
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
    pub owed_pauses: OwedPauses,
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

    /// Returns what, outside the tables, the dispatcher goes by.
    pub fn conditions(&self) -> ServiceConditions {
        let time = self.clock.read();
        let is_stuck = self.journal.failure().is_some()
            || self.state.failure().is_some()
            || self.state.far_behind().is_some();
        let stopped_by = if !time.is_right() {
            Some(Wait::Clock)
        } else if is_stuck {
            Some(Wait::Storage)
        } else {
            (self.owed_pauses.any() || self.state.rebuild().is_some()).then_some(Wait::Paused)
        };
        let routes = self.settings.get().connections.routes();
        ServiceConditions { now: time.now, stopped_by, routes, planned: self.live.waits() }
    }

    /// Returns the status at once.
    pub fn now(&self) -> Status {
        // The backlog is read first, so that zero means that everything below is up to date.
        let backlog = self.state.backlog();
        let revision = self.state.committed();
        let conditions = self.conditions();
        let now = conditions.now;
        let counts = self.live.counts();
        let feed = self.live.feed();
        let addresses = self.live.addresses();
        let can_send = !conditions.routes.is_empty();
        let problems = [
            service_problems::of_storage(&self.folder, &self.journal, &self.state),
            service_problems::of_owed_pauses(&self.owed_pauses),
            service_problems::of_maintenance(&self.live),
            sender_problems::of_gateway(&self.live, now),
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
            sending: match conditions.stopped_by {
                None => SendingStatus::Running,
                Some(Wait::Paused) => SendingStatus::Paused,
                Some(_) => SendingStatus::Halted,
            },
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
            by_file: holds.with_reason(HoldReason::BY_FILE),
            possible_stops: holds.with_reason(HoldReason::Blocked(Block::PossibleStop)),
            holds_revision: holds.revision,
            ..Status::default()
        };
        let lately_capped = holds.capped_since(now - LATELY);
        drop(holds);
        // If the state cannot be read, the problems above say why.
        _ = self.state.read_stale(|db| {
            self.add_sending(db, &conditions, &mut status);
            self.add_from_state(db, &mut status);
            status.problems.extend(sender_problems::of_caps(db, &lately_capped, now));
        });
        status.problems.sort_by_key(|problem| problem.severity);
        status
    }

    fn add_sending(&self, db: &Db, conditions: &ServiceConditions, status: &mut Status) {
        let lanes = self.state.lanes();
        let controls = db.controls();
        if conditions.is_halted(db, &lanes) {
            status.sending = SendingStatus::Halted;
        } else if controls.paused.is_some() {
            status.sending = SendingStatus::Paused;
        }
        status.waits_until =
            Some(send_checks::not_before(&controls, AttemptKind::Retry)).filter(|at| *at > status.now);
        let batches = conditions.of_batches(db, &lanes);
        for batch in &batches {
            *status.batches.entry(batch.outlook.into()).or_default() += 1;
        }
        status.stalled_since = batches.iter().filter_map(|batch| batch.stalled_since).min();
        status.problems.extend(state_problems::of_sending(db, &batches, status.now));
    }

    fn add_from_state(&self, db: &Db, status: &mut Status) {
        status.events = db.count(Counter::Events);
        status.duplicates = db.count(Counter::Duplicates);
        status.unreadable = db.count(Counter::Unreadable);
        status.reads_heard = db.count(Counter::ReadsHeard);
        status.replies_heard = db.count(Counter::RepliesHeard);
        let mut of_accounts =
            accounts::problems_of_ours(db, &self.settings.get().config.waba_ids(), status.now);
        of_accounts.extend(accounts::unreadable(&self.live));
        status.standing = accounts::worst_standing(&of_accounts);
        status.problems.extend(of_accounts.into_iter().map(|found| found.problem));
        status.problems.extend(state_problems::of_templates(db, status.now));
        status.problems.extend(state_problems::of_campaigns(db, status.now));
    }
}
