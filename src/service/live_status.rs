//! What the running service knows that the state does not. All of it starts afresh with the process,
//! and it is only ever shown: nothing here decides whether a message is sent.

use std::{
    collections::{BTreeMap, VecDeque},
    net::SocketAddr,
    sync::Arc,
};

use parking_lot::Mutex;

use super::{clock::now, traffic::Traffic};
use crate::{
    domain::{
        records::{Lane, Wait},
        rules::sender_health::SenderHealth,
        types::{Time, keep_earliest},
    },
    protocol::status::Forwarding,
};

const RATE_SECONDS: i64 = 60;

/// Where the HTTP listeners are. `None` is a listener that is switched off.
#[derive(Clone, Copy)]
pub struct ListenAddresses {
    pub webhook: Option<SocketAddr>,
    pub gateway: Option<SocketAddr>,
}

/// Counts since the service started.
#[derive(Clone, Copy, Default)]
pub struct LiveCounts {
    pub bad_signatures: u64,
    pub last_bad_signature_at: Option<Time>,
    /// Those of them that bore a signature, as a provider's own do and a stranger's seldom.
    pub wrong_signatures: u64,
    pub last_wrong_signature_at: Option<Time>,
    /// Sends that passed the gateway and could not be recorded.
    pub unrecorded: u64,
    /// Sends that the gateway's guard refused.
    pub guarded: u64,
    /// Template sends that the guard passed without knowing all that it needed to.
    pub unchecked: u64,
    pub alert_failures: u64,
}

/// How webhooks have been arriving.
#[derive(Clone, Default)]
pub struct FeedActivity {
    pub last_event_at: Option<Time>,
    pub lag_seconds: i64,
    /// The time of the first send since the last event.
    pub unanswered_since: Option<Time>,
    per_second: VecDeque<(Time, u32)>,
}

impl FeedActivity {
    /// Returns the new events in each of the last whole seconds, oldest first.
    pub fn rate(&self, now: Time) -> Vec<u32> {
        let in_second = |second: Time| {
            self.per_second.iter().filter(|(at, _)| *at == second).map(|(_, count)| count).sum()
        };
        (1..=RATE_SECONDS).rev().map(|ago| in_second(now - ago)).collect()
    }
}

/// The figures that the workers report, for `holdover status`, the metrics and the alerts.
#[derive(Clone)]
pub struct LiveStatus {
    started_at: Time,
    addresses: ListenAddresses,
    figures: Arc<Mutex<LiveFigures>>,
    pub traffic: Traffic,
}

#[derive(Default)]
struct LiveFigures {
    counts: LiveCounts,
    feed: FeedActivity,
    /// The key is the name of the target's cursor file.
    forwarding: BTreeMap<String, Forwarding>,
    waits: Vec<(Lane, Wait)>,
    /// Why each failing maintenance job last failed.
    failing_jobs: BTreeMap<&'static str, String>,
    /// Why the latest reload failed.
    reload_failure: Option<String>,
    /// Why Meta refuses to list each of these accounts.
    unreadable_accounts: BTreeMap<String, String>,
    sender: SenderHealth,
}

impl LiveStatus {
    pub fn new(addresses: ListenAddresses) -> Self {
        Self { started_at: now(), addresses, figures: Arc::default(), traffic: Traffic::default() }
    }

    pub fn started_at(&self) -> Time {
        self.started_at
    }

    pub fn addresses(&self) -> ListenAddresses {
        self.addresses
    }

    pub fn counts(&self) -> LiveCounts {
        self.figures.lock().counts
    }

    /// Returns the counts as they were before this one.
    pub fn count_bad_signature(&self, at: Time, was_signed: bool) -> LiveCounts {
        let counts = &mut self.figures.lock().counts;
        let before = *counts;
        counts.bad_signatures += 1;
        counts.last_bad_signature_at = Some(at);
        if was_signed {
            counts.wrong_signatures += 1;
            counts.last_wrong_signature_at = Some(at);
        }
        before
    }

    pub fn count_unrecorded(&self) {
        self.figures.lock().counts.unrecorded += 1;
    }

    pub fn count_guarded(&self) {
        self.figures.lock().counts.guarded += 1;
    }

    pub fn count_unchecked(&self) {
        self.figures.lock().counts.unchecked += 1;
    }

    pub fn count_alert_failure(&self) {
        self.figures.lock().counts.alert_failures += 1;
    }

    pub fn failing_jobs(&self) -> BTreeMap<&'static str, String> {
        self.figures.lock().failing_jobs.clone()
    }

    /// Notes how a maintenance job last ended.
    pub fn note_job(&self, job: &'static str, failure: Option<String>) {
        let failing = &mut self.figures.lock().failing_jobs;
        match failure {
            Some(why) => failing.insert(job, why),
            None => failing.remove(job),
        };
    }

    pub fn reload_failure(&self) -> Option<String> {
        self.figures.lock().reload_failure.clone()
    }

    pub fn note_reload(&self, failure: Option<String>) {
        self.traffic.count_reload(failure.is_none());
        self.figures.lock().reload_failure = failure;
    }

    pub fn unreadable_accounts(&self) -> BTreeMap<String, String> {
        self.figures.lock().unreadable_accounts.clone()
    }

    pub fn set_unreadable_accounts(&self, accounts: BTreeMap<String, String>) {
        self.figures.lock().unreadable_accounts = accounts;
    }

    /// Reads or changes what is known of the business's own sender.
    pub fn sender<T>(&self, with: impl FnOnce(&mut SenderHealth) -> T) -> T {
        with(&mut self.figures.lock().sender)
    }

    pub fn feed(&self) -> FeedActivity {
        self.figures.lock().feed.clone()
    }

    /// Notes that a message has left, so that a webhook about it is now expected.
    pub fn note_send(&self, at: Time) {
        keep_earliest(&mut self.figures.lock().feed.unanswered_since, at);
    }

    /// Notes a webhook, of whose items `new` were not repeats.
    pub fn note_events(&self, received_at: Time, happened_at: Option<Time>, new: u64) {
        let feed = &mut self.figures.lock().feed;
        feed.last_event_at = Some(received_at);
        feed.unanswered_since = None;
        if new == 0 {
            return;
        }
        feed.lag_seconds = happened_at.map_or(0, |at| (received_at - at).max(0));
        match feed.per_second.back_mut() {
            Some((second, count)) if *second == received_at => *count += new as u32,
            _ => feed.per_second.push_back((received_at, new as u32)),
        }
        if feed.per_second.len() > RATE_SECONDS as usize + 1 {
            feed.per_second.pop_front();
        }
    }

    pub fn forwarding(&self) -> Vec<Forwarding> {
        self.figures.lock().forwarding.values().cloned().collect()
    }

    pub fn set_forwarding(&self, cursor_file: &str, progress: Forwarding) {
        self.figures.lock().forwarding.insert(cursor_file.to_owned(), progress);
    }

    /// Returns what each lane waits for, according to the dispatcher's last plan.
    pub fn waits(&self) -> Vec<(Lane, Wait)> {
        self.figures.lock().waits.clone()
    }

    pub fn set_waits(&self, waits: Vec<(Lane, Wait)>) {
        self.figures.lock().waits = waits;
    }
}
