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
    /// The slot of the connection that this task serves.
    pub static SLOT: Arc<ConnectionSlot>;
}

/// A connection limiter with least-recently-used eviction, and a memory budget for large bodies.
pub struct ConnectionPool {
    slots: Mutex<FxHashMap<u64, Arc<ConnectionSlot>>>,
    /// A logical clock, which puts arrivals and successes in order.
    clock: AtomicU64,
    budget: Arc<Semaphore>,
}

/// One connection's place in the pool.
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

    /// Finds room for a new connection. Returns `None` when every slot is being served.
    pub fn admit(self: &Arc<Self>) -> Option<Arc<ConnectionSlot>> {
        let is_full = self.slots.lock().len() >= MOST_CONNECTIONS;
        if is_full && !self.evict(ConnectionSlot::idle_since) {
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

    /// Sends away the slot with the lowest rank, and returns whether any had a rank.
    fn evict<R: Ord>(&self, rank: impl Fn(&ConnectionSlot) -> Option<R>) -> bool {
        let mut slots = self.slots.lock();
        let lowest = slots.values().filter_map(|slot| Some((rank(slot)?, slot.id))).min();
        let Some(slot) = lowest.and_then(|(_, id)| slots.remove(&id)) else { return false };
        slot.told_to_leave.notify_one();
        true
    }
}

impl ConnectionSlot {
    /// Returns when the slot was last of use, or `None` while its request is being served.
    fn idle_since(&self) -> Option<u64> {
        if self.is_being_served.load(Relaxed) { None } else { Some(self.useful_at.load(Relaxed)) }
    }

    /// Runs the connection until it ends or has to make way.
    pub async fn keep(self: Arc<Self>, connection: impl Future) {
        tokio::select! {
            biased;
            _ = SLOT.scope(self.clone(), connection) => {}
            () = self.told_to_leave.notified() => {}
        }
        self.pool.slots.lock().remove(&self.id);
    }

    /// Takes a share of the budget for more of a large body. Returns `None` when others need it more.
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

    /// Notes that the whole request is here.
    pub fn mark_arrived(&self) {
        self.is_being_served.store(true, Relaxed);
        *self.holding_since.lock() = None;
    }

    /// Notes that the request has been answered.
    pub fn mark_answered(&self, succeeded: bool) {
        self.is_being_served.store(false, Relaxed);
        *self.holding_since.lock() = None;
        if succeeded {
            self.useful_at.store(self.pool.clock.fetch_add(1, Relaxed), Relaxed);
        }
    }
}
