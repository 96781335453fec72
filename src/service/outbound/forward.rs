//! Byte-exact copies of webhooks, read from the journal.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use serde::{Deserialize, Serialize};
use tokio::{
    task::block_in_place,
    time::{Instant, sleep_until},
};
use tracing::error;

use super::target::{PostTarget, back_off};
use crate::{
    providers::{Provider, WebhookNote},
    service::{clock::now, journal_writer::JournalWriter},
    store::journal::{Found, JournalEntry, JournalReader, Record},
};

const AT_ONCE: usize = 32;
/// A body that the target keeps refusing is set aside for later tries, so that it holds up no
/// others. With this many bytes set aside the target is taken to be down, and nothing new is tried.
const ASIDE_BYTES: usize = 8 << 20;
/// A small body counts as this large, which bounds how many are set aside.
const LEAST_ASIDE_BYTES: usize = 8 << 10;
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// Every record up to `read` has been delivered, except those `owed`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ForwardCursor {
    read: u64,
    owed: Vec<u64>,
}

impl ForwardCursor {
    pub fn after(record: u64) -> Self {
        Self { read: record, owed: Vec::new() }
    }

    fn has_delivered(&self, record: u64) -> bool {
        record <= self.read && self.owed.binary_search(&record).is_err()
    }

    pub fn first_owed(&self) -> u64 {
        self.owed.first().copied().unwrap_or(self.read + 1)
    }
}

/// A webhook from the journal.
#[derive(Clone)]
struct StoredPost {
    number: u64,
    provider: Provider,
    entry: JournalEntry,
}

/// A webhook that has been tried, and that the target has not taken yet.
struct OwedPost {
    post: StoredPost,
    failures: u32,
    /// This is `None` while it is being posted.
    next_try: Option<Instant>,
}

/// The webhooks that one target has yet to take.
struct ForwardQueue {
    reader: JournalReader,
    /// Where the last run stopped.
    resumed: ForwardCursor,
    /// The last record that has been read from the journal.
    read: u64,
    fresh: VecDeque<StoredPost>,
    owed: BTreeMap<u64, OwedPost>,
}

impl ForwardQueue {
    fn resume(journal: &JournalWriter, saved: &ForwardCursor) -> Self {
        let read = saved.owed.first().map_or(saved.read, |first| first.saturating_sub(1));
        Self {
            reader: JournalReader::after(journal.dir(), read),
            resumed: saved.clone(),
            read,
            fresh: VecDeque::new(),
            owed: BTreeMap::new(),
        }
    }

    /// Reads the journal until there is something fresh to post, or nothing more to read.
    fn refill(&mut self, target: &PostTarget) {
        let journal = &target.context.journal;
        while self.fresh.is_empty() && self.read < journal.tip().record {
            let Ok(found) = block_in_place(|| self.reader.read(journal.tip())) else { return };
            for found in found {
                match found {
                    Found::Gap(missing) => {
                        error!(
                            target = target.shown,
                            "journal records {missing:?} are gone, and cannot be forwarded"
                        );
                        self.read = missing.end - 1;
                    }
                    Found::Record(Record { number, entry }) => {
                        self.read = number;
                        if let Some(provider) = Provider::of_record(entry.kind)
                            && !self.resumed.has_delivered(number)
                        {
                            self.fresh.push_back(StoredPost { number, provider, entry });
                        }
                    }
                }
            }
        }
    }

    /// Returns the next webhook to post: one that is due again, or a new one if there is room to set it aside.
    fn take(&mut self, target: &PostTarget) -> Option<StoredPost> {
        let failed = self.owed.values().filter(|owed| owed.failures > 0);
        let aside: usize = failed.map(|owed| owed.post.entry.body.len().max(LEAST_ASIDE_BYTES)).sum();
        let is_full = aside >= ASIDE_BYTES;
        let due = self.owed.values_mut().find(|owed| owed.next_try.is_some_and(|at| at <= Instant::now()));
        if let Some(owed) = due
            && (is_full || self.fresh.is_empty() || fastrand::bool())
        {
            owed.next_try = None;
            return Some(owed.post.clone());
        }
        self.refill(target);
        if is_full {
            return None;
        }
        let post = self.fresh.pop_front()?;
        self.owed.insert(post.number, OwedPost { post: post.clone(), failures: 0, next_try: None });
        Some(post)
    }

    /// Sets a webhook aside for a later try.
    fn postpone(&mut self, number: u64) {
        if let Some(owed) = self.owed.get_mut(&number) {
            owed.failures += 1;
            owed.next_try = Some(Instant::now() + back_off(owed.failures));
        }
    }

    fn cursor(&self) -> ForwardCursor {
        let read = self.fresh.front().map_or(self.read, |post| post.number - 1);
        let unread = self.resumed.owed.iter().filter(|number| **number > read);
        ForwardCursor {
            read: read.max(self.resumed.read),
            owed: self.owed.keys().chain(unread).copied().collect(),
        }
    }

    fn report(&self, target: &PostTarget, last_error: Option<&String>) {
        let oldest = self.owed.values().next().map(|owed| &owed.post).or(self.fresh.front());
        let lag_seconds = oldest.map_or(0, |post| now() - post.entry.at);
        let unread = target.context.journal.tip().record.saturating_sub(self.read);
        let behind = (self.owed.len() + self.fresh.len()) as u64 + unread;
        let error = if self.owed.is_empty() { None } else { last_error.cloned() };
        target.report(behind, lag_seconds, error);
    }
}

/// Forwards to one target until the service stops.
pub async fn run(target: PostTarget, mut saved: ForwardCursor) {
    let journal = &target.context.journal;
    // After a restore the journal is shorter than the cursor remembers.
    saved.read = saved.read.min(journal.acknowledged());
    saved.owed.retain(|number| *number <= saved.read);
    let mut queue = ForwardQueue::resume(journal, &saved);
    let mut posting = FuturesUnordered::new();
    let mut tip = journal.watch_tip();
    let mut failures = 0;
    let mut last_error = None;
    let mut rest_until = Instant::now();
    let mut save_at = Instant::now();
    loop {
        tip.mark_unchanged();
        // While the target fails, one post at a time finds out when it is back.
        let at_once = if failures == 0 { AT_ONCE } else { 1 };
        while posting.len() < at_once
            && Instant::now() >= rest_until
            && let Some(post) = queue.take(&target)
        {
            let target = &target;
            posting.push(async move { (post.number, forward(target, post.provider, &post.entry).await) });
        }
        queue.report(&target, last_error.as_ref());
        let next_try = if Instant::now() < rest_until {
            Some(rest_until)
        } else if posting.is_empty() {
            queue.owed.values().filter_map(|owed| owed.next_try).min()
        } else {
            None
        };
        tokio::select! {
            Some((number, result)) = posting.next() => match result {
                Ok(()) => {
                    queue.owed.remove(&number);
                    failures = 0;
                }
                Err(why) => {
                    queue.postpone(number);
                    if Instant::now() >= rest_until {
                        // The rest stays short, since one bad body looks the same as a dead target.
                        rest_until = Instant::now() + back_off(failures.min(4));
                        failures += 1;
                    }
                    last_error = Some(why);
                }
            },
            _ = tip.changed(), if queue.fresh.is_empty() => {}
            () = sleep_until(next_try.map_or(save_at, |at| at.min(save_at))) => {}
            () = target.context.shutdown.begun() => break,
        }
        if Instant::now() >= save_at {
            save_at = Instant::now() + SAVE_EVERY;
            let cursor = queue.cursor();
            if cursor != saved {
                target.save(&cursor);
                saved = cursor;
            }
        }
    }
    target.save(&queue.cursor());
}

/// Posts the body as it came, with the signature that it came with.
pub async fn forward(target: &PostTarget, provider: Provider, entry: &JournalEntry) -> Result<(), String> {
    let spec = provider.webhook();
    let header = spec.auth.signature_header().filter(|_| !entry.note.is_empty());
    let note = WebhookNote::decode(&entry.note);
    let signature = header.map(|name| (name, note.signature.as_bytes()));
    target.post(spec.content_type, signature, entry.body.clone()).await
}
