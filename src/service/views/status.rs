//! Health at a glance, and the accounts.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use super::problems;
use crate::{
    domain::{
        db::{
            Db,
            tables::{self, Numbers},
        },
        records::{Counter, Quality},
        rules::daily_limit,
        types::WabaId,
    },
    protocol::status::{Account, Accounts, Number, SendingStatus, Status},
    service::{
        blocking::Blocking,
        catalogue::Catalogue,
        clock::{ClockCheck, now},
        journal_writer::JournalWriter,
        live_status::LiveStatus,
        settings::CurrentSettings,
        shutdown::Shutdown,
        state_access::StateReader,
    },
    store::folder::Folder,
};

const SETTLE_FOR: Duration = Duration::from_millis(250);
const HEARTBEAT: Duration = Duration::from_secs(2);
/// The kinds of problem under which approved rows cannot leave until someone acts.
const HALTING: [&str; 5] = ["halted", "braked", "account_restricted", "storage_failing", "clock"];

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
        let now = now();
        let counts = self.live.counts();
        let feed = self.live.feed();
        let addresses = self.live.addresses();
        let problems =
            problems::of_service(&self.folder, &self.journal, &self.state, &self.clock, &self.live, now);
        let holds = self.state.holds();
        let mut status = Status {
            backlog,
            revision,
            now,
            problems,
            started_at: self.live.started_at(),
            bad_signatures: counts.bad_signatures,
            unrecorded: counts.unrecorded,
            webhook: addresses.webhook.map(|address| address.to_string()),
            gateway: addresses.gateway.map(|address| address.to_string()),
            can_send: self.settings.get().graph.has_credential(),
            forwarding: self.live.forwarding(),
            last_event_at: feed.last_event_at,
            lag_seconds: feed.lag_seconds,
            rate: feed.rate(now),
            holds: holds.by_state(),
            due: holds.due(now),
            holds_revision: holds.revision,
            ..Status::default()
        };
        drop(holds);
        let paused = self.state.read_stale(|db| {
            [status.events, status.duplicates, status.unreadable] =
                [Counter::Events, Counter::Duplicates, Counter::Unreadable].map(|counter| db.count(counter));
            let owners = db.wabas_with_numbers();
            let ours: Vec<WabaId> = self
                .settings
                .get()
                .config
                .meta
                .waba_ids
                .iter()
                .map(|waba| WabaId::of(waba))
                .chain(owners)
                .collect();
            status.problems.extend(problems::of_state(db, &ours, now));
            status.problems.extend(problems::of_templates(db, now));
            db.controls().paused.is_some()
        });
        status.problems.sort_by_key(|problem| problem.severity);
        let has = |kind: &str| status.problems.iter().find(|problem| problem.kind == kind);
        status.sending = if HALTING.iter().any(|kind| has(kind).is_some()) {
            SendingStatus::Halted
        } else if paused == Ok(true) || has("rebuilding").is_some() {
            SendingStatus::Paused
        } else {
            SendingStatus::Running
        };
        let worst = ["account_restricted", "utility_restricted", "utility_warning"].into_iter().find_map(has);
        status.standing = worst
            .and_then(|problem| problem.subject.split_once(' '))
            .map_or("good", |(_, words)| words)
            .to_owned();
        status
    }
}

pub fn accounts(catalogue: &Catalogue, db: &Db) -> Accounts {
    let (now, numbers) = (now(), db.all::<Numbers>(&()));
    let heard_of =
        db.all::<tables::Accounts>(&()).into_iter().map(|(waba, _)| waba).chain(db.wabas_with_numbers());
    let ids: BTreeSet<String> = heard_of.map(|waba| db.text(waba)).chain(catalogue.accounts(db)).collect();
    let account = |waba_id: String| {
        let waba = WabaId::of(&waba_id);
        let account = db.get::<tables::Accounts>(&waba).unwrap_or_default();
        let own = numbers.iter().filter(|(_, number)| number.waba() == Some(waba));
        Account {
            waba_id,
            standing: problems::standing(db, waba, &account, now),
            numbers: own
                .map(|(id, number)| Number {
                    id: db.text(*id),
                    display: number.display.clone(),
                    quality: number.quality.as_ref().map(Quality::to_string),
                })
                .collect(),
            alerts: account.alerts.into_iter().rev().map(|alert| (alert.at, alert.text)).collect(),
        }
    };
    Accounts {
        accounts: ids.into_iter().map(account).collect(),
        daily_limit: daily_limit::limit(db),
        reached_last_24h: daily_limit::reached_last_24h(db, now),
    }
}
