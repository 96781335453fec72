//! What every part of the service shares, and the two things they all do: record, and read.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use bytes::Bytes;
use parking_lot::{Condvar, Mutex, RwLock};
use rustc_hash::FxHashMap;
use tokio::{
    runtime::Handle,
    sync::{oneshot, watch},
};

use super::{
    catalogue::Catalogue, hold_index::HoldIndex, live_status::LiveStatus, requests::Plans, settings::Settings,
};
use crate::{
    domain::{book::Book, clock::Ticks, fact::Fact, fold::Receipt, time::Time},
    protocol::Fault,
    store::{
        folder::Folder,
        journal::{Entry, History, Journal, Kind},
        state::State,
    },
};

/// How long a caller waits on a state that is making no progress.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn now() -> Time {
    jiff::Timestamp::now().into()
}

/// Wakes one waiting thread. A notification while nobody waits is kept for the next wait.
#[derive(Default)]
pub struct Wakeup {
    pending: Mutex<bool>,
    waiter: Condvar,
}

impl Wakeup {
    pub fn notify(&self) {
        *self.pending.lock() = true;
        self.waiter.notify_one();
    }

    pub fn wait(&self, at_most: Duration) {
        let mut pending = self.pending.lock();
        if !*pending {
            self.waiter.wait_for(&mut pending, at_most);
        }
        *pending = false;
    }
}

/// The state, or why there is none.
#[derive(Clone)]
pub enum StoreStatus {
    Opening,
    Open(Arc<State>),
    Failed(String),
}

pub type Waiters = Arc<Mutex<FxHashMap<u64, oneshot::Sender<Receipt>>>>;

pub struct Core {
    pub folder: Folder,
    pub journal: Journal,
    pub runtime: Handle,
    pub webhook_addr: Option<SocketAddr>,
    pub gateway_addr: Option<SocketAddr>,
    pub started_at: Time,
    started: Instant,
    settings: RwLock<Arc<Settings>>,

    pub state: RwLock<StoreStatus>,
    /// The last record that readers of the state can see.
    pub committed: watch::Sender<u64>,
    /// The applier commits as soon as it has applied this record.
    pub wanted: AtomicU64,
    /// Those who await a record's receipt, by its number.
    pub waiters: Waiters,
    pub applier_wakeup: Arc<Wakeup>,
    pub dispatcher_wakeup: Wakeup,
    /// Records up to here were written by an earlier run.
    pub inherited: u64,

    pub hold_index: RwLock<HoldIndex>,
    pub history: Mutex<History>,
    pub catalogue: Catalogue,
    pub live: LiveStatus,
    pub plans: Plans,

    stopping: watch::Sender<bool>,
    finished: AtomicBool,
}

impl Core {
    pub fn new(
        folder: Folder,
        journal: Journal,
        applier_wakeup: Arc<Wakeup>,
        settings: Settings,
        runtime: Handle,
        addresses: [Option<SocketAddr>; 2],
    ) -> Self {
        Self {
            history: Mutex::new(History::new(journal.dir())),
            inherited: journal.acknowledged(),
            folder,
            journal,
            runtime,
            webhook_addr: addresses[0],
            gateway_addr: addresses[1],
            started_at: now(),
            started: Instant::now(),
            settings: RwLock::new(Arc::new(settings)),
            state: RwLock::new(StoreStatus::Opening),
            committed: watch::Sender::new(0),
            wanted: AtomicU64::new(0),
            waiters: Waiters::default(),
            applier_wakeup,
            dispatcher_wakeup: Wakeup::default(),
            hold_index: RwLock::default(),
            catalogue: Catalogue::default(),
            live: LiveStatus::default(),
            plans: Plans::default(),
            stopping: watch::Sender::new(false),
            finished: AtomicBool::new(false),
        }
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.settings.read().clone()
    }

    pub fn replace_settings(&self, settings: Settings) {
        *self.settings.write() = Arc::new(settings);
    }

    pub fn ticks(&self) -> Ticks {
        self.started.elapsed().as_millis() as Ticks
    }

    pub fn backlog(&self) -> u64 {
        self.journal.acknowledged().saturating_sub(*self.committed.borrow())
    }

    /// Resolves once the entry is on disk.
    pub async fn append_webhook(&self, kind: Kind, note: Bytes, body: Bytes) -> Result<u64, String> {
        self.append_for(None, Entry { kind, at: now(), note, body }).await
    }

    async fn append_for(
        &self,
        waiter: Option<oneshot::Sender<Receipt>>,
        entry: Entry,
    ) -> Result<u64, String> {
        let (done, stored) = oneshot::channel();
        let waiter = waiter.map(|waiter| (waiter, self.waiters.clone()));
        self.journal.append(entry, move |stored| {
            if let (Ok(number), Some((waiter, waiters))) = (&stored, waiter) {
                waiters.lock().insert(*number, waiter);
            }
            _ = done.send(stored);
        });
        stored.await.map_err(|_| "the service is stopping".to_owned())?.map_err(|why| why.to_string())
    }

    /// Resolves once the fact is on disk.
    pub async fn append(&self, fact: &Fact) -> Result<u64, String> {
        self.append_for(None, entry(fact)).await
    }

    /// Queues a fact whose loss would do no harm.
    pub fn append_no_wait(&self, fact: &Fact) {
        self.journal.append(entry(fact), |_| {});
    }

    /// Resolves once the fact is on disk, to a way of waiting for what came of it.
    pub async fn append_with_receipt(&self, fact: &Fact) -> Result<oneshot::Receiver<Receipt>, String> {
        let (waiter, receipt) = oneshot::channel();
        self.append_for(Some(waiter), entry(fact)).await.map(|_| receipt)
    }

    /// Resolves once the fact is on disk and applied.
    pub async fn append_and_apply(&self, fact: &Fact) -> Result<Receipt, Fault> {
        let receipt = self
            .append_with_receipt(fact)
            .await
            .map_err(|why| Fault::Refused(format!("{why}. Nothing was changed; see `holdover status`.")))?;
        let receipt = self.while_progressing(receipt).await.ok().and_then(Result::ok);
        receipt.ok_or_else(Fault::pending)
    }

    /// Resolves once readers can see everything acknowledged so far.
    pub async fn catch_up(&self) -> Result<(), Fault> {
        let target = self.journal.acknowledged();
        let mut committed = self.committed.subscribe();
        if *committed.borrow() >= target {
            return Ok(());
        }
        self.wanted.fetch_max(target, Ordering::AcqRel);
        self.applier_wakeup.notify();
        self.while_progressing(async { _ = committed.wait_for(|committed| *committed >= target).await }).await
    }

    /// Waits on the applier for as long as it is getting somewhere.
    async fn while_progressing<T>(&self, wait: impl Future<Output = T>) -> Result<T, Fault> {
        let mut wait = std::pin::pin!(wait);
        let mut progress = (*self.committed.borrow(), Instant::now());
        loop {
            if let Ok(done) = tokio::time::timeout(Duration::from_secs(1), &mut wait).await {
                return Ok(done);
            }
            if progress.0 != *self.committed.borrow() {
                progress = (*self.committed.borrow(), Instant::now());
            }
            if let StoreStatus::Failed(why) = &*self.state.read() {
                return Err(unavailable(why));
            }
            if progress.1.elapsed() > PATIENCE || self.finished() {
                return Err(unavailable("it is not keeping up with the journal"));
            }
        }
    }

    /// Reads the state as last committed.
    pub fn read_stale<T>(&self, read: impl FnOnce(&Book) -> T) -> Result<T, Fault> {
        let status = self.state.read().clone();
        let state = match status {
            StoreStatus::Open(state) => state,
            StoreStatus::Opening => return Err(unavailable("it is still opening")),
            StoreStatus::Failed(why) => return Err(unavailable(&why)),
        };
        let result = read(&Book::new(state.clone()));
        state.check().map(|()| result).map_err(|error| {
            self.applier_wakeup.notify();
            unavailable(&error.to_string())
        })
    }

    /// Reads the state with everything acknowledged so far in it. For threads outside the runtime.
    pub fn read_current<T>(&self, read: impl FnOnce(&Book) -> T) -> Result<T, Fault> {
        self.runtime.block_on(self.catch_up())?;
        self.read_stale(read)
    }

    pub fn begin_stopping(&self) {
        self.stopping.send_replace(true);
        self.dispatcher_wakeup.notify();
    }

    pub fn is_stopping(&self) -> bool {
        *self.stopping.borrow()
    }

    pub async fn stopped(&self) {
        _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }

    /// Runs a background job until the service stops.
    pub async fn until_stopped(&self, job: impl Future<Output = ()>) {
        tokio::select! {
            () = job => {}
            () = self.stopped() => {}
        }
    }

    /// Tells the applier that nothing more will be written.
    pub fn finish(&self) {
        self.finished.store(true, Ordering::Release);
        self.applier_wakeup.notify();
    }

    pub fn finished(&self) -> bool {
        self.finished.load(Ordering::Acquire)
    }
}

pub fn entry(fact: &Fact) -> Entry {
    let body = serde_json::to_vec(fact).expect("facts are plain data");
    Entry { kind: Kind::Fact, at: now(), note: Bytes::new(), body: body.into() }
}

fn unavailable(why: &str) -> Fault {
    Fault::Refused(format!(
        "the state cannot be read: {why}. Webhooks are still stored; see `holdover status`."
    ))
}
