//! Appending to the journal. Everything that changes the state goes through here.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use bytes::Bytes;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::sync::{oneshot, watch};

use super::{
    blocking::Blocking,
    clock::{ClockCheck, now},
    state_access::StateReader,
};
use crate::{
    domain::{
        apply::Receipt,
        records::Fact,
        rules::{clock_skew::ClockLog, outage::FreezeWatch},
        types::Time,
    },
    protocol::Fault,
    store::{
        disk::Dir,
        journal::{Journal, JournalEntry, RecordKind, Tip},
    },
};

/// Why a record is not in the journal.
#[derive(Debug, thiserror::Error)]
pub enum AppendError {
    #[error("the service is stopping")]
    Stopping,
    /// The journal refused the record, for this reason.
    #[error("{0}")]
    NotWritten(Arc<str>),
}

impl From<AppendError> for Fault {
    fn from(error: AppendError) -> Self {
        Self::Refused(error.to_string())
    }
}

/// Appends records, and hands each waiting caller the receipt that the applier made for its record.
#[derive(Clone)]
pub struct JournalWriter {
    journal: Arc<Journal>,
    /// The callers that wait for a receipt, by their record's number.
    waiters: Arc<Mutex<FxHashMap<u64, oneshot::Sender<Receipt>>>>,
    state: StateReader,
    inherited: u64,
    clock: ClockCheck,
    /// It is locked from reading the clock until the record is queued, so that times follow the records' order.
    clock_log: Arc<Mutex<ClockLog>>,
    /// A fact about the clock could not be written, and must be written again.
    lost_clock_fact: Arc<AtomicBool>,
    /// It is `None` where no webhooks are taken, since none can then be missed.
    freeze: Option<Arc<Mutex<FreezeWatch>>>,
}

impl JournalWriter {
    /// Takes a journal that this run has not written to yet.
    pub fn new(
        journal: Arc<Journal>,
        state: StateReader,
        clock: ClockCheck,
        last_ran_at: Option<Time>,
        takes_webhooks: bool,
    ) -> Self {
        Self {
            inherited: journal.acknowledged(),
            journal,
            waiters: Arc::default(),
            state,
            clock,
            clock_log: Arc::new(Mutex::new(ClockLog::new(last_ran_at))),
            lost_clock_fact: Arc::default(),
            freeze: takes_webhooks.then(Arc::default),
        }
    }

    /// Returns the clock that dates the records.
    pub fn clock(&self) -> &ClockCheck {
        &self.clock
    }

    /// Records a freeze, or that the time has fallen into doubt or is known again, if the journal does not say so yet.
    pub fn note_clock(&self) {
        self.date_next_record(&mut self.clock_log.lock());
    }

    fn date_next_record(&self, log: &mut ClockLog) -> Time {
        if self.lost_clock_fact.swap(false, Ordering::AcqRel) {
            log.forget();
        }
        let time = self.clock.read();
        if let Some(fact) = log.fact_before(time) {
            let lost = self.lost_clock_fact.clone();
            let entry = JournalEntry { at: time.now, ..fact_entry(&fact) };
            self.journal.append(entry, move |stored| _ = lost.fetch_or(stored.is_err(), Ordering::AcqRel));
        }
        // This is recorded first, so that a send which was planned before a freeze fails its last check.
        if let Some(since) = self.freeze.as_ref().and_then(|it| it.lock().tick(self.clock.ticks(), time.now))
        {
            self.journal.append(JournalEntry { at: time.now, ..fact_entry(&Fact::Outage { since }) }, |_| {});
        }
        time.now
    }

    /// Queues an entry, dated by the trusted clock.
    fn queue(&self, entry: JournalEntry, done: impl FnOnce(Result<u64, Arc<str>>) + Send + 'static) {
        let mut log = self.clock_log.lock();
        let at = self.date_next_record(&mut log);
        self.journal.append(JournalEntry { at, ..entry }, done);
    }

    /// Resolves to the record's number once the webhook's body is on disk.
    pub async fn append_webhook(
        &self,
        kind: RecordKind,
        note: Bytes,
        body: Bytes,
    ) -> Result<u64, AppendError> {
        self.append_entry(JournalEntry { kind, at: now(), note, body }, None).await
    }

    /// Resolves to the record's number once the fact is on disk.
    pub async fn append(&self, fact: &Fact) -> Result<u64, AppendError> {
        self.append_entry(fact_entry(fact), None).await
    }

    /// Queues a fact whose loss would do no harm.
    pub fn append_no_wait(&self, fact: &Fact) {
        self.queue(fact_entry(fact), |_| {});
    }

    /// Resolves once the fact is on disk. The receipt follows once the fact is applied.
    pub async fn append_with_receipt(&self, fact: &Fact) -> Result<oneshot::Receiver<Receipt>, AppendError> {
        let (waiter, receipt) = oneshot::channel();
        self.append_entry(fact_entry(fact), Some(waiter)).await?;
        Ok(receipt)
    }

    /// Resolves once the fact is on disk and applied.
    pub async fn append_and_apply(&self, fact: &Fact) -> Result<Receipt, Fault> {
        let receipt = self
            .append_with_receipt(fact)
            .await
            .map_err(|why| Fault::Refused(format!("{why}. Nothing was changed; see `holdover status`.")))?;
        match self.state.while_progressing(receipt).await {
            Ok(Ok(receipt)) => Ok(receipt),
            _ => Err(Fault::pending()),
        }
    }

    async fn append_entry(
        &self,
        entry: JournalEntry,
        waiter: Option<oneshot::Sender<Receipt>>,
    ) -> Result<u64, AppendError> {
        let (done, stored) = oneshot::channel();
        let waiters = self.waiters.clone();
        // This runs before the applier can see the record, so the receipt always finds its waiter.
        self.queue(entry, move |stored| {
            if let (Ok(number), Some(waiter)) = (&stored, waiter) {
                waiters.lock().insert(*number, waiter);
            }
            _ = done.send(stored);
        });
        let stored = stored.await.map_err(|_| AppendError::Stopping)?;
        stored.map_err(AppendError::NotWritten)
    }

    /// Hands a record's receipt to the caller that waits for it, if there is one.
    pub fn deliver_receipt(&self, record: u64, receipt: Receipt) {
        if let Some(waiter) = self.waiters.lock().remove(&record) {
            _ = waiter.send(receipt);
        }
    }

    /// Returns the last record that an earlier run of the service wrote.
    pub fn inherited(&self) -> u64 {
        self.inherited
    }

    /// Returns the last record that anyone may have been told is stored.
    pub fn acknowledged(&self) -> u64 {
        self.journal.acknowledged()
    }

    /// Returns why the latest write failed.
    pub fn failure(&self) -> Option<Arc<str>> {
        self.journal.failure()
    }

    pub fn dir(&self) -> &Dir {
        self.journal.dir()
    }

    pub fn tip(&self) -> Tip {
        self.journal.tip()
    }

    pub fn watch_tip(&self) -> watch::Receiver<Tip> {
        self.journal.watch()
    }

    /// Closes the segment that is being written, at the next append.
    pub fn rotate(&self) {
        self.journal.rotate();
    }

    /// Writes what is queued, and takes no more.
    pub fn close(&self) {
        self.journal.close();
    }
}

impl Blocking<JournalWriter> {
    /// See [`JournalWriter::append`].
    pub fn append(&self, fact: &Fact) -> Result<u64, AppendError> {
        self.wait(async |journal| journal.append(fact).await)
    }

    /// See [`JournalWriter::append_and_apply`].
    pub fn append_and_apply(&self, fact: &Fact) -> Result<Receipt, Fault> {
        self.wait(async |journal| journal.append_and_apply(fact).await)
    }
}

/// Encodes a fact as a journal entry made now.
pub fn fact_entry(fact: &Fact) -> JournalEntry {
    let body = serde_json::to_vec(fact).expect("facts are plain data");
    JournalEntry { kind: RecordKind::Fact, at: now(), note: Bytes::new(), body: body.into() }
}
