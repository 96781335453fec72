//! Byte-exact copies of webhooks, read from the journal.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep_until};
use tracing::error;

use super::target::{Target, back_off};
use crate::{
    service::clock::now,
    store::journal::{Entry, Found, Kind, Reader},
    whatsapp::signature::{META_HEADER, TWILIO_HEADER},
};

const AT_ONCE: usize = 32;
/// A body that the target keeps refusing is set aside for later tries, so that it holds up no
/// others. With this many bytes set aside the target is taken to be down, and nothing new is tried.
const ASIDE_BYTES: usize = 8 << 20;
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// Every record up to `read` has been delivered, except those `owed`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    read: u64,
    owed: Vec<u64>,
}

impl Cursor {
    pub fn after(record: u64) -> Self {
        Self { read: record, owed: Vec::new() }
    }

    pub fn first_owed(&self) -> u64 {
        self.owed.first().copied().unwrap_or(self.read + 1)
    }
}

struct Owed {
    entry: Entry,
    failures: u32,
    /// `None` while it is being posted.
    next_try: Option<Instant>,
}

struct Queue {
    reader: Reader,
    /// Where the last run stopped.
    resumed: Cursor,
    read: u64,
    fresh: VecDeque<(u64, Entry)>,
    owed: BTreeMap<u64, Owed>,
}

impl Queue {
    fn refill(&mut self, target: &Target) {
        while self.fresh.is_empty() && self.read < target.context.journal.tip().record {
            let Ok(found) = tokio::task::block_in_place(|| self.reader.read(target.context.journal.tip()))
            else {
                return;
            };
            for found in found {
                match found {
                    Found::Gap(missing) => {
                        error!(
                            target = target.shown,
                            "journal records {missing:?} are gone, and cannot be forwarded"
                        );
                        self.read = missing.end - 1;
                    }
                    Found::Record(record) => {
                        self.read = record.number;
                        let delivered = record.number <= self.resumed.read
                            && self.resumed.owed.binary_search(&record.number).is_err();
                        if !delivered && !matches!(record.entry.kind, Kind::Fact | Kind::Captured) {
                            self.fresh.push_back((record.number, record.entry));
                        }
                    }
                }
            }
        }
    }

    /// The next body to post: a new one where there is room to set it aside, else one due again.
    fn take(&mut self, target: &Target) -> Option<(u64, Entry)> {
        let aside: usize = self
            .owed
            .values()
            .filter(|owed| owed.failures > 0)
            .map(|owed| owed.entry.body.len().max(8 << 10))
            .sum();
        let due = self.owed.iter_mut().find(|(_, owed)| owed.next_try.is_some_and(|at| at <= Instant::now()));
        if let Some((number, owed)) =
            due.filter(|_| aside >= ASIDE_BYTES || self.fresh.is_empty() || fastrand::bool())
        {
            owed.next_try = None;
            return Some((*number, owed.entry.clone()));
        }
        self.refill(target);
        let (number, entry) = (aside < ASIDE_BYTES).then(|| self.fresh.pop_front())??;
        self.owed.insert(number, Owed { entry: entry.clone(), failures: 0, next_try: None });
        Some((number, entry))
    }

    fn cursor(&self) -> Cursor {
        let read = self.fresh.front().map_or(self.read, |(number, _)| number - 1);
        let unread = self.resumed.owed.iter().filter(|number| **number > read);
        Cursor { read: read.max(self.resumed.read), owed: self.owed.keys().chain(unread).copied().collect() }
    }

    fn report(&self, target: &Target, last_error: Option<&String>) {
        let oldest = self
            .owed
            .values()
            .map(|owed| &owed.entry)
            .chain(self.fresh.iter().map(|(_, entry)| entry))
            .next();
        let behind = (self.owed.len() + self.fresh.len()) as u64
            + target.context.journal.tip().record.saturating_sub(self.read);
        target.report(
            behind,
            oldest.map_or(0, |entry| now() - entry.at),
            last_error.filter(|_| !self.owed.is_empty()).cloned(),
        );
    }
}

pub(super) async fn run(target: Target, mut saved: Cursor) {
    let context = &target.context;
    // After a restore the journal is shorter than the cursor remembers.
    saved.read = saved.read.min(context.journal.acknowledged());
    saved.owed.retain(|number| *number <= saved.read);
    let read = saved.owed.first().map_or(saved.read, |first| first.saturating_sub(1));
    let mut queue = Queue {
        reader: Reader::after(context.journal.dir(), read),
        resumed: saved.clone(),
        read,
        fresh: VecDeque::new(),
        owed: BTreeMap::new(),
    };
    let (mut posting, mut tip) = (FuturesUnordered::new(), context.journal.watch_tip());
    let (mut failures, mut last_error, mut rest_until, mut save_at) =
        (0, None, Instant::now(), Instant::now());
    loop {
        tip.mark_unchanged();
        // While the target fails, one post at a time finds out when it is back.
        while posting.len() < if failures == 0 { AT_ONCE } else { 1 }
            && Instant::now() >= rest_until
            && let Some((number, entry)) = queue.take(&target)
        {
            let target = &target;
            posting.push(async move { (number, post(target, entry).await) });
        }
        queue.report(&target, last_error.as_ref());
        let next_try =
            queue.owed.values().filter_map(|owed| owed.next_try).min().filter(|_| posting.is_empty());
        let next_try = if Instant::now() < rest_until { Some(rest_until) } else { next_try };
        tokio::select! {
            Some((number, result)) = posting.next() => match result {
                Ok(()) => (failures, _) = (0, queue.owed.remove(&number)),
                Err(why) => {
                    if let Some(owed) = queue.owed.get_mut(&number) {
                        owed.failures += 1;
                        owed.next_try = Some(Instant::now() + back_off(owed.failures));
                    }
                    if Instant::now() >= rest_until {
                        // Only the first few doublings, since one bad body looks the same as a dead target.
                        (failures, rest_until) = (failures + 1, Instant::now() + back_off(failures.min(4)));
                    }
                    last_error = Some(why);
                }
            },
            _ = tip.changed(), if queue.fresh.is_empty() => {}
            () = sleep_until(next_try.map_or(save_at, |at| at.min(save_at))) => {}
            () = context.shutdown.begun() => return target.save(&queue.cursor()),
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
}

async fn post(target: &Target, entry: Entry) -> Result<(), String> {
    let (content_type, header) = match entry.kind {
        Kind::Twilio => ("application/x-www-form-urlencoded", TWILIO_HEADER),
        _ => ("application/json", META_HEADER),
    };
    target
        .post(content_type, (!entry.note.is_empty()).then_some((header, &entry.note)), entry.body.clone())
        .await
}
