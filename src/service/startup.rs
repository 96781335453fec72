//! Picking up where the last run stopped.

use std::{sync::Arc, time::Duration};

use futures_util::future::try_join_all;
use tokio::{runtime::Handle, time::timeout};
use tracing::error;

use super::{
    blocking::Blocking,
    clock::ClockCheck,
    error::StartError,
    heartbeat::Heartbeat,
    journal_writer::JournalWriter,
    maintenance::{recovery, scrub},
    settings::CurrentSettings,
    state_access::{self, StatePublisher, StateReader},
    wakeup::Wakeup,
};
use crate::{
    domain::{records::Fact, rules::outage::OUTAGE},
    store::{folder::Folder, journal::Journal, lsm::StateStore},
};

/// After a long stop, the start waits this long for Meta to confirm the time.
const CONFIRMED_WITHIN: Duration = Duration::from_secs(2);

/// A restart is told from downtime by the heartbeat, which can be 20 s old. In seconds.
const LONGEST_RESTART: i64 = 30;

/// The open journal, and the two ends of the state that the applier is about to open.
pub struct OpenedData {
    pub journal: Blocking<JournalWriter>,
    pub state: Blocking<StateReader>,
    pub publisher: StatePublisher,
}

/// Opens the journal, and records the start with any damage or outage that it finds.
pub fn open(folder: &Folder, settings: &CurrentSettings, runtime: &Handle) -> Result<OpenedData, StartError> {
    let config = &settings.get().config;
    let heartbeat = Heartbeat::load(folder);
    let snapshot_record = recovery::inspect(folder)?;
    let known = snapshot_record.max(heartbeat.known_record(folder));
    let applier = Wakeup::default();
    let on_growth = applier.clone();
    let opened = Journal::open(&folder.journal(), known, move || on_growth.notify())?;
    if opened.journal.acknowledged() == 0 && !folder.state().exists() {
        // From here on, a missing state is a lost one.
        StateStore::create(&folder.state(), 1)
            .map_err(|error| StartError::CreateState { folder: folder.path().to_owned(), error })?;
    }

    let last_ran_at = heartbeat.at.max(opened.last_written);
    let clock = ClockCheck::start(last_ran_at, settings.get().connections.has_credential());
    _ = runtime.block_on(async { timeout(CONFIRMED_WITHIN, clock.settle_doubt(settings)).await });
    let time = clock.read();

    let mut facts = Vec::new();
    if let Some(what) = &opened.damage {
        error!("{what}; sending is halted");
        facts.push(Fact::Damaged { what: what.clone(), lost: opened.lost_its_end });
    }
    facts.push(Fact::Policy(Box::new(config.policy.clone())));
    if let Some(since) = last_ran_at
        && (time.is_in_doubt() || time.now - since > OUTAGE)
        && config.webhook.is_some()
    {
        facts.push(Fact::Outage { since });
    } else if let Some(since) = last_ran_at.filter(|since| time.now - *since > LONGEST_RESTART)
        && config.policy.brands.iter().any(|brand| brand.loses_webhooks)
    {
        facts.push(Fact::MissedWebhooks { since });
    }
    facts.push(Fact::Started);

    let journal = Arc::new(opened.journal);
    let (publisher, state) = state_access::channel(journal.clone(), applier);
    let journal = Blocking::new(
        JournalWriter::new(journal, state.clone(), clock, last_ran_at, config.webhook.is_some()),
        runtime,
    );
    // The facts are queued together, so that they share a sync.
    journal.wait(async |journal| try_join_all(facts.iter().map(|fact| journal.append(fact))).await)?;
    if opened.damage.is_some() {
        scrub::note_reported(folder, &journal);
    }
    Ok(OpenedData { journal, state: Blocking::new(state, runtime), publisher })
}
