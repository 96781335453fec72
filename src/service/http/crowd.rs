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
    pub static SEAT: Arc<Seat>;
}

pub struct Crowd {
    seats: Mutex<FxHashMap<u64, Arc<Seat>>>,
    /// Counts arrivals and successes, to put them in order.
    clock: AtomicU64,
    budget: Arc<Semaphore>,
}

pub struct Seat {
    crowd: Arc<Crowd>,
    id: u64,
    /// When it arrived or last had a request succeed.
    useful_at: AtomicU64,
    /// Its request is all here, so the wait is ours and not the client's.
    is_being_served: AtomicBool,
    /// Since when a body that is still arriving has had a share of the budget.
    holding_since: Mutex<Option<Instant>>,
    told_to_leave: Notify,
}

impl Crowd {
    pub fn new() -> Arc<Self> {
        let budget = Arc::new(Semaphore::new(BUDGET_BYTES));
        Arc::new(Self { seats: Mutex::default(), clock: AtomicU64::new(0), budget })
    }

    /// `None` when every seat is being served.
    pub fn admit(self: &Arc<Self>) -> Option<Arc<Seat>> {
        let is_full = self.seats.lock().len() >= MOST_CONNECTIONS;
        if is_full
            && !self.evict(|seat| (!seat.is_being_served.load(Relaxed)).then(|| seat.useful_at.load(Relaxed)))
        {
            return None;
        }
        let id = self.clock.fetch_add(1, Relaxed);
        let seat = Arc::new(Seat {
            crowd: self.clone(),
            id,
            useful_at: AtomicU64::new(id),
            is_being_served: AtomicBool::new(false),
            holding_since: Mutex::new(None),
            told_to_leave: Notify::new(),
        });
        self.seats.lock().insert(id, seat.clone());
        Some(seat)
    }

    /// Sends away the seat with the lowest rank, and says whether any had one.
    fn evict<R: Ord>(&self, rank: impl Fn(&Seat) -> Option<R>) -> bool {
        let mut seats = self.seats.lock();
        let lowest = seats.values().filter_map(|seat| Some((rank(seat)?, seat.id))).min();
        lowest.and_then(|(_, id)| seats.remove(&id)).map(|seat| seat.told_to_leave.notify_one()).is_some()
    }
}

impl Seat {
    /// Runs the connection until it ends or has to make way.
    pub async fn keep(self: Arc<Self>, connection: impl Future) {
        tokio::select! {
            biased;
            _ = SEAT.scope(self.clone(), connection) => {}
            () = self.told_to_leave.notified() => {}
        }
        self.crowd.seats.lock().remove(&self.id);
    }

    /// A share of the budget for more of a large body. `None` when others have better use for it.
    pub async fn share(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        let began = Instant::now();
        while began.elapsed() < BUDGET_WITHIN {
            if let Ok(share) = self.crowd.budget.clone().try_acquire_many_owned(bytes as u32) {
                self.holding_since.lock().get_or_insert(began);
                return Some(share);
            }
            let own = *self.holding_since.lock();
            let is_slower = |since: &Instant| since.elapsed() >= SLOW && own.is_none_or(|own| *since < own);
            self.crowd.evict(|seat| seat.holding_since.lock().filter(is_slower));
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
            self.useful_at.store(self.crowd.clock.fetch_add(1, Relaxed), Relaxed);
        }
    }
}
