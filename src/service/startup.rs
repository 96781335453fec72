//! Picking up where the last run stopped, and the chores that run beside everything else.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use tokio::{runtime::Handle, task::spawn_blocking};
use tracing::{error, info, warn};

use super::{
    core::{Core, Wakeup, now},
    maintenance::{recovery, scrub},
    settings::Settings,
};
use crate::{
    domain::{fact::Fact, outage::OUTAGE, time::Time},
    store::{
        folder::{Folder, Turn},
        journal::{Journal, segment},
        mark::Mark,
        state::State,
    },
};

const HEARTBEAT_FILE: &str = "heartbeat.json";
const CHORES_EVERY: Duration = Duration::from_secs(1);
const HEARTBEAT_EVERY: i64 = 20;

/// When the service was last able to take webhooks, and how far the journal had got.
#[derive(Default, Serialize, Deserialize)]
struct Heartbeat {
    at: Option<Time>,
    record: Mark,
}

impl Heartbeat {
    fn load(folder: &Folder) -> Self {
        folder.load(HEARTBEAT_FILE).unwrap_or_default()
    }

    fn known_record(&self, folder: &Folder) -> u64 {
        self.record.0.max(State::reached(&folder.state()))
    }
}

/// Opens the journal, and records the start with whatever it implies.
pub fn open(
    folder: Folder,
    settings: Settings,
    runtime: Handle,
    addresses: [Option<SocketAddr>; 2],
) -> Result<Arc<Core>, String> {
    let heartbeat = Heartbeat::load(&folder);
    let wakeup = Arc::new(Wakeup::default());
    let on_tip = wakeup.clone();
    let known = recovery::inspect(&folder)?.max(heartbeat.known_record(&folder));
    let opened = Journal::open(&folder.journal(), known, move || on_tip.notify())?;
    if opened.journal.acknowledged() == 0 && !folder.state().exists() {
        // From here on, a missing state is a lost one.
        State::create(&folder.state(), 1)
            .map_err(|error| format!("cannot create the state in {}: {error}", folder.path().display()))?;
    }
    let away_since = heartbeat
        .at
        .max(opened.last_written)
        .filter(|since| now() - *since > OUTAGE && settings.config.webhook.is_some());
    opened.damage.iter().for_each(|what| error!("{what}; sending is halted"));
    let is_damaged = opened.damage.is_some();
    let facts = [
        opened.damage.map(|what| Fact::Damaged { what, lost: opened.lost_its_end }),
        Some(Fact::Policy(Box::new(settings.config.policy.clone()))),
        away_since.map(|since| Fact::Outage { since }),
        Some(Fact::Started),
    ];
    let core = Arc::new(Core::new(folder, opened.journal, wakeup, settings, runtime, addresses));
    // Queued together, so that they share a sync.
    let stored = core.runtime.block_on(try_join_all(facts.iter().flatten().map(|fact| core.append(fact))));
    stored.map_err(|why| format!("{why}. Make room on the disk of data_dir."))?;
    if is_damaged {
        scrub::note_reported(&core);
    }
    Ok(core)
}

/// A record that the journal is known to have reached.
pub fn known_record(folder: &Folder) -> u64 {
    Heartbeat::load(folder).known_record(folder)
}

pub fn beat(core: &Core) {
    if core.journal.failure().is_none() {
        _ = core
            .folder
            .save(HEARTBEAT_FILE, &Heartbeat { at: Some(now()), record: Mark(core.journal.acknowledged()) });
    }
}

pub async fn run(core: Arc<Core>) {
    let job = async {
        let (mut last_beat, mut failing_since, mut compressed_before) = (Time::EPOCH, None, 0);
        loop {
            failing_since = watch_journal(&core, failing_since).await;
            let beat_due = (now() - last_beat).abs() >= HEARTBEAT_EVERY;
            last_beat = if beat_due { now() } else { last_beat };
            let (worker, active) = (core.clone(), core.journal.tip().segment);
            if beat_due || active > compressed_before {
                let chores = spawn_blocking(move || {
                    beat(&worker);
                    compress(&worker, compressed_before..active)
                });
                compressed_before = chores.await.unwrap_or(compressed_before);
            }
            tokio::time::sleep(CHORES_EVERY).await;
        }
    };
    core.until_stopped(job).await;
}

/// Tries a failing journal again, even when no webhook comes. Gives the time since when it has failed.
async fn watch_journal(core: &Core, failing_since: Option<Time>) -> Option<Time> {
    if let (Some(why), None) = (core.journal.failure(), failing_since) {
        error!("{why}; webhooks get 503, and nothing is sent");
        return Some(now());
    }
    let since = failing_since?;
    let fact = if now() - since > OUTAGE { Fact::Outage { since } } else { Fact::Tick };
    core.append(&fact).await.map(|_| info!("the journal can be written again")).err().map(|_| since)
}

/// Compresses the closed segments in this range, and gives the point up to which all now are.
fn compress(core: &Core, range: std::ops::Range<u64>) -> u64 {
    let Some(_turn) = Turn::if_free(core.folder.path()) else { return range.start };
    let dir = core.journal.dir();
    let mut closed = segment::list(dir).unwrap_or_default().into_iter().filter(|first| range.contains(first));
    let failed = closed.find(|first| {
        core.is_stopping()
            || segment::compress(dir, *first)
                .inspect_err(|error| warn!("cannot compress a journal segment: {error}"))
                .is_err()
    });
    failed.unwrap_or(range.end)
}
