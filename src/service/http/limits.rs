//! One listener's connections. When room runs out, whoever has kept us waiting longest makes way,
//! so that idle or slow clients cannot lock a real one out.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

const MOST_CONNECTIONS: usize = 2048;
/// What large bodies may hold between them.
const BUDGET_BYTES: usize = 64 << 20;
/// A large body that has been arriving for this long may have to give up its share.
const SLOW: Duration = Duration::from_secs(1);
const BUDGET_WITHIN: Duration = Duration::from_secs(5);
const LOOK_AGAIN: Duration = Duration::from_millis(20);

tokio::task_local! {
    /// Of the connection that this task serves.
    pub static SLOT: Arc<ConnectionSlot>;
}

pub struct ConnectionPool {
    slots: Mutex<FxHashMap<u64, Arc<ConnectionSlot>>>,
    /// Counts arrivals and successes, to put them in order.
    clock: AtomicU64,
    budget: Arc<Semaphore>,
}

pub struct ConnectionSlot {
    pool: Arc<ConnectionPool>,
    id: u64,
    /// When it arrived or last had a request succeed.
    useful_at: AtomicU64,
    /// Its request is all here, so the wait is ours and not the client's.
    is_being_served: AtomicBool,
    /// Since when a body that is still arriving has had a share of the budget.
    holding_since: Mutex<Option<Instant>>,
    told_to_leave: Notify,
}

impl ConnectionPool {
    pub fn new() -> Arc<Self> {
        let budget = Arc::new(Semaphore::new(BUDGET_BYTES));
        Arc::new(Self { slots: Mutex::default(), clock: AtomicU64::new(0), budget })
    }

    /// `None` when every slot is being served.
    pub fn admit(self: &Arc<Self>) -> Option<Arc<ConnectionSlot>> {
        let is_full = self.slots.lock().len() >= MOST_CONNECTIONS;
        if is_full
            && !self.evict(|slot| (!slot.is_being_served.load(Relaxed)).then(|| slot.useful_at.load(Relaxed)))
        {
            return None;
        }
        let id = self.clock.fetch_add(1, Relaxed);
        let slot = Arc::new(ConnectionSlot {
            pool: self.clone(),
            id,
            useful_at: AtomicU64::new(id),
            is_being_served: AtomicBool::new(false),
            holding_since: Mutex::new(None),
            told_to_leave: Notify::new(),
        });
        self.slots.lock().insert(id, slot.clone());
        Some(slot)
    }

    /// Sends away the slot with the lowest rank, and says whether any had one.
    fn evict<R: Ord>(&self, rank: impl Fn(&ConnectionSlot) -> Option<R>) -> bool {
        let mut slots = self.slots.lock();
        let lowest = slots.values().filter_map(|slot| Some((rank(slot)?, slot.id))).min();
        lowest.and_then(|(_, id)| slots.remove(&id)).map(|slot| slot.told_to_leave.notify_one()).is_some()
    }
}

impl ConnectionSlot {
    /// Runs the connection until it ends or has to make way.
    pub async fn keep(self: Arc<Self>, connection: impl Future) {
        tokio::select! {
            biased;
            _ = SLOT.scope(self.clone(), connection) => {}
            () = self.told_to_leave.notified() => {}
        }
        self.pool.slots.lock().remove(&self.id);
    }

    /// A share of the budget for more of a large body. `None` when others have better use for it.
    pub async fn share(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        let began = Instant::now();
        while began.elapsed() < BUDGET_WITHIN {
            if let Ok(share) = self.pool.budget.clone().try_acquire_many_owned(bytes as u32) {
                self.holding_since.lock().get_or_insert(began);
                return Some(share);
            }
            let own = *self.holding_since.lock();
            let is_slower = |since: &Instant| since.elapsed() >= SLOW && own.is_none_or(|own| *since < own);
            self.pool.evict(|slot| slot.holding_since.lock().filter(is_slower));
            tokio::time::sleep(LOOK_AGAIN).await;
        }
        None
    }

    pub fn has_arrived(&self) {
        self.is_being_served.store(true, Relaxed);
        *self.holding_since.lock() = None;
    }

    pub fn answered(&self, succeeded: bool) {
        self.is_being_served.store(false, Relaxed);
        *self.holding_since.lock() = None;
        if succeeded {
            self.useful_at.store(self.pool.clock.fetch_add(1, Relaxed), Relaxed);
        }
    }
}
