//! Picking up where the last run stopped.

use std::sync::Arc;

use futures_util::future::try_join_all;
use tokio::runtime::Handle;
use tracing::error;

use super::{
    blocking::Blocking,
    clock::now,
    error::StartError,
    heartbeat::Heartbeat,
    journal_writer::JournalWriter,
    maintenance::{recovery, scrub},
    state_access::{self, StatePublisher, StateReader},
    wakeup::Wakeup,
};
use crate::{
    config::Config,
    domain::{records::Fact, rules::outage::OUTAGE},
    store::{folder::Folder, journal::Journal, lsm::StateStore},
};

/// The open journal, and the two ends of the state that the applier is about to open.
pub struct OpenedData {
    pub journal: Blocking<JournalWriter>,
    pub state: Blocking<StateReader>,
    pub publisher: StatePublisher,
}

/// Opens the journal, and records the start with any damage or outage that it finds.
pub fn open(folder: &Folder, config: &Config, runtime: &Handle) -> Result<OpenedData, StartError> {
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

    let mut facts = Vec::new();
    if let Some(what) = &opened.damage {
        error!("{what}; sending is halted");
        facts.push(Fact::Damaged { what: what.clone(), lost: opened.lost_its_end });
    }
    facts.push(Fact::Policy(Box::new(config.policy.clone())));
    if let Some(since) = heartbeat.at.max(opened.last_written)
        && now() - since > OUTAGE
        && config.webhook.is_some()
    {
        facts.push(Fact::Outage { since });
    }
    facts.push(Fact::Started);

    let journal = Arc::new(opened.journal);
    let (publisher, state) = state_access::channel(journal.clone(), applier);
    let journal = Blocking::new(JournalWriter::new(journal, state.clone()), runtime);
    // The facts are queued together, so that they share a sync.
    journal.wait(async |journal| try_join_all(facts.iter().map(|fact| journal.append(fact))).await)?;
    if opened.damage.is_some() {
        scrub::note_reported(folder, &journal);
    }
    Ok(OpenedData { journal, state: Blocking::new(state, runtime), publisher })
}
