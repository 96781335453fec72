//! The two ends of the state: the applier publishes it, and everyone else reads it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use tokio::sync::watch;

use super::{blocking::Blocking, hold_index::HoldIndex, lane_index::LaneIndex, wakeup::Wakeup};
use crate::{
    domain::{
        db::{Changes, Db, tables::Sweeps},
        records::Lane,
        types::Time,
    },
    protocol::Fault,
    store::{journal::Journal, lsm::StateStore},
};

/// How long a caller waits on a state that is making no progress.
const PATIENCE: Duration = Duration::from_secs(120);

/// A record that has waited this long to be applied is a problem.
const FAR_BEHIND: Duration = Duration::from_secs(30);

/// The open store, or why there is none.
#[derive(Clone)]
enum StoreStatus {
    Opening,
    Open(Arc<StateStore>),
    Failed(String),
}

/// A rebuild of the state that is under way.
#[derive(Clone)]
pub struct Rebuild {
    pub cause: RebuildCause,
    /// The record at which the rebuild is done.
    pub end: u64,
}

#[derive(Clone)]
pub enum RebuildCause {
    /// The old state was damaged in this way. Sending stays paused afterwards.
    Damage(String),
    /// Another release wrote the old state. Sending carries on by itself afterwards.
    Upgrade,
    /// An upgrade or an erasure was cut short. Sending carries on by itself afterwards.
    Unfinished,
}

impl Rebuild {
    pub fn percent_done(&self, committed: u64) -> u64 {
        committed * 100 / self.end.max(1)
    }
}

struct SharedState {
    journal: Arc<Journal>,
    store: RwLock<StoreStatus>,
    holds: RwLock<HoldIndex>,
    lanes: RwLock<LaneIndex>,
    /// A record that the applier has yet to reach, and when it was first seen to be waiting.
    awaited: Mutex<(u64, Instant)>,
    /// The last record that readers can see.
    committed: watch::Sender<u64>,
    /// A reader waits for this record, so the applier commits as soon as it has applied it.
    wanted: AtomicU64,
    rebuild: Mutex<Option<Rebuild>>,
    /// Nothing more will be written to the journal.
    finished: AtomicBool,
    applier: Wakeup,
}

/// Makes both ends. The journal must notify `applier` whenever it has grown.
pub fn channel(journal: Arc<Journal>, applier: Wakeup) -> (StatePublisher, StateReader) {
    let shared = Arc::new(SharedState {
        journal,
        store: RwLock::new(StoreStatus::Opening),
        holds: RwLock::default(),
        lanes: RwLock::default(),
        awaited: Mutex::new((0, Instant::now())),
        committed: watch::Sender::new(0),
        wanted: AtomicU64::new(0),
        rebuild: Mutex::new(None),
        finished: AtomicBool::new(false),
        applier,
    });
    (StatePublisher { shared: shared.clone() }, StateReader { shared })
}

/// Reads the state, and follows the applier's progress through the journal.
#[derive(Clone)]
pub struct StateReader {
    shared: Arc<SharedState>,
}

impl StateReader {
    /// Reads the state as last committed, which may lag behind the journal. This never waits.
    pub fn read_stale<T>(&self, read: impl FnOnce(&Db) -> T) -> Result<T, Fault> {
        let status = self.shared.store.read().clone();
        let store = match status {
            StoreStatus::Open(store) => store,
            StoreStatus::Opening => return Err(unavailable("it is still opening")),
            StoreStatus::Failed(why) => return Err(unavailable(&why)),
        };
        let result = read(&Db::new(store.clone()));
        if let Err(error) = store.check() {
            self.wake_applier();
            return Err(unavailable(&error.to_string()));
        }
        Ok(result)
    }

    /// Locks the index of holds. The applier cannot commit a change to a hold meanwhile.
    pub fn holds(&self) -> RwLockReadGuard<'_, HoldIndex> {
        self.shared.holds.read()
    }

    /// Returns each lane of the queue, with the time that its first hold is due.
    pub fn lanes(&self) -> Vec<(Lane, Time)> {
        self.shared.lanes.read().all()
    }

    /// Returns the store itself, if it is open.
    pub fn store(&self) -> Option<Arc<StateStore>> {
        match &*self.shared.store.read() {
            StoreStatus::Open(store) => Some(store.clone()),
            StoreStatus::Opening | StoreStatus::Failed(_) => None,
        }
    }

    /// Returns why the store cannot be used.
    pub fn failure(&self) -> Option<String> {
        match &*self.shared.store.read() {
            StoreStatus::Failed(why) => Some(why.clone()),
            StoreStatus::Opening | StoreStatus::Open(_) => None,
        }
    }

    pub fn rebuild(&self) -> Option<Rebuild> {
        self.shared.rebuild.lock().clone()
    }

    /// Returns whether the store is open and is not being rebuilt.
    pub fn is_ready(&self) -> bool {
        self.store().is_some() && self.rebuild().is_none()
    }

    /// Returns the last record that readers can see.
    pub fn committed(&self) -> u64 {
        *self.shared.committed.borrow()
    }

    /// Returns how many acknowledged records readers cannot see yet.
    pub fn backlog(&self) -> u64 {
        self.shared.journal.acknowledged().saturating_sub(self.committed())
    }

    /// Returns for how long a record has waited to be applied, if that is too long. A rebuild does not count.
    /// It must be asked regularly, since it times one record after another.
    pub fn far_behind(&self) -> Option<Duration> {
        let mut awaited = self.shared.awaited.lock();
        let (record, since) = *awaited;
        if self.committed() >= record || self.rebuild().is_some() {
            *awaited = (self.shared.journal.acknowledged(), Instant::now());
            return None;
        }
        Some(since.elapsed()).filter(|waited| *waited >= FAR_BEHIND)
    }

    /// Has the applier look at the store now, since a read may have found it damaged.
    pub fn wake_applier(&self) {
        self.shared.applier.notify();
    }

    /// Has the applier let go of this sound store and open a new one.
    pub fn request_renewal(&self, store: Arc<StateStore>) {
        // With this, readers wait for the new store rather than being refused by the old one.
        self.shared.committed.send_replace(0);
        store.close_for_renewal();
        drop(store);
        self.wake_applier();
    }

    /// Tells the applier that nothing more will be written, so that it commits and ends.
    pub fn stop_applier(&self) {
        self.shared.finished.store(true, Ordering::Release);
        self.wake_applier();
    }

    /// Resolves once the last committed record is no longer `revision`.
    pub async fn changed_from(&self, revision: u64) {
        _ = self.shared.committed.subscribe().wait_for(|committed| *committed != revision).await;
    }

    /// Resolves once readers can see everything acknowledged so far.
    pub async fn catch_up(&self) -> Result<(), Fault> {
        let target = self.shared.journal.acknowledged();
        let mut committed = self.shared.committed.subscribe();
        if *committed.borrow() >= target {
            return Ok(());
        }
        self.shared.wanted.fetch_max(target, Ordering::AcqRel);
        self.wake_applier();
        let reached = async {
            _ = committed.wait_for(|committed| *committed >= target).await;
        };
        self.while_progressing(reached).await
    }

    /// Waits for something that the applier will do, for as long as the applier makes progress.
    pub async fn while_progressing<T>(&self, wait: impl Future<Output = T>) -> Result<T, Fault> {
        let mut wait = std::pin::pin!(wait);
        let mut reached = self.committed();
        let mut reached_at = Instant::now();
        loop {
            if let Ok(done) = tokio::time::timeout(Duration::from_secs(1), &mut wait).await {
                return Ok(done);
            }
            if reached != self.committed() {
                reached = self.committed();
                reached_at = Instant::now();
            }
            if let Some(why) = self.failure() {
                return Err(unavailable(&why));
            }
            if reached_at.elapsed() > PATIENCE || self.shared.finished.load(Ordering::Acquire) {
                return Err(unavailable("it is not keeping up with the journal"));
            }
        }
    }
}

impl Blocking<StateReader> {
    /// See [`StateReader::catch_up`].
    pub fn catch_up(&self) -> Result<(), Fault> {
        self.wait(StateReader::catch_up)
    }

    /// Returns once no change of a campaign is still on its way to that campaign's people.
    pub fn await_sweep(&self) -> Result<(), Fault> {
        loop {
            let revision = self.committed();
            if self.read_current(|db| db.get::<Sweeps>(&()))?.is_none() {
                return Ok(());
            }
            self.wait(async |state| state.while_progressing(state.changed_from(revision)).await)?;
        }
    }

    /// Reads the state once it holds everything acknowledged so far.
    pub fn read_current<T>(&self, read: impl FnOnce(&Db) -> T) -> Result<T, Fault> {
        self.catch_up()?;
        self.read_stale(read)
    }
}

fn unavailable(why: &str) -> Fault {
    Fault::Refused(format!(
        "the state cannot be read: {why}. Webhooks are still stored; see `holdover status`."
    ))
}

/// The applier's end. There is only one.
pub struct StatePublisher {
    shared: Arc<SharedState>,
}

impl StatePublisher {
    pub fn set_opening(&self) {
        *self.shared.store.write() = StoreStatus::Opening;
    }

    pub fn set_open(&self, store: Arc<StateStore>, holds: HoldIndex, lanes: LaneIndex) {
        *self.shared.lanes.write() = lanes;
        self.shared.holds.write().replace(holds);
        *self.shared.store.write() = StoreStatus::Open(store);
    }

    pub fn set_failed(&self, why: String) {
        *self.shared.store.write() = StoreStatus::Failed(why);
    }

    pub fn set_committed(&self, record: u64) {
        self.shared.committed.send_replace(record);
    }

    /// Brings the indexes in memory in step with committed changes.
    pub fn update_indexes(&self, db: &Db, changes: &Changes) {
        self.shared.lanes.write().update(db, changes);
        if HoldIndex::is_touched_by(changes) {
            self.shared.holds.write().update(db, changes);
        }
    }

    pub fn begin_rebuild(&self, rebuild: Rebuild) {
        *self.shared.rebuild.lock() = Some(rebuild);
    }

    /// Returns whether a rebuild was under way and has now reached its end.
    pub fn end_rebuild_at(&self, committed: u64) -> bool {
        self.shared.rebuild.lock().take_if(|rebuild| committed >= rebuild.end).is_some()
    }

    /// Returns the latest record that a reader has waited for.
    pub fn wanted(&self) -> u64 {
        self.shared.wanted.load(Ordering::Acquire)
    }

    /// Returns whether the journal has been closed for good.
    pub fn is_finished(&self) -> bool {
        self.shared.finished.load(Ordering::Acquire)
    }

    /// Blocks until the journal grows, a reader needs the applier, or the time is up.
    pub fn wait_for_work(&self, at_most: Duration) {
        self.shared.applier.wait(at_most);
    }
}
