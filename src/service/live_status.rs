//! What the running service knows that the state does not. All of it starts afresh with the process.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::atomic::AtomicU64,
};

use parking_lot::Mutex;

use crate::{
    domain::{clock::Reference, hold::Lane, outage::Refusals, state::Reason, time::Time},
    protocol::status::Forwarding,
};

const RATE_SECONDS: i64 = 60;

#[derive(Default)]
pub struct LiveStatus {
    pub feed: Mutex<Feed>,
    /// How many, and the time of the latest.
    pub bad_signatures: Mutex<(u64, Option<Time>)>,
    pub refusals: Mutex<Refusals>,
    pub unrecorded: AtomicU64,
    /// Sends that the gateway's guard refused.
    pub guarded: AtomicU64,
    pub alert_failures: AtomicU64,
    /// By the name of the target's cursor file.
    pub forwarding: Mutex<BTreeMap<String, Forwarding>>,
    pub metas_time: Mutex<Option<Reference>>,
    /// The same reading, which the dispatcher does not take away.
    pub metas_last_time: Mutex<Option<Reference>>,
    /// How many seconds ahead this machine's clock is, when that is too many either way.
    pub skew: Mutex<Option<i64>>,
    /// What the dispatcher's last plan said that each lane waits for.
    pub waits: Mutex<Vec<(Lane, Reason)>>,
    /// Why the state is being rebuilt, and the record at which that is done.
    pub rebuilding: Mutex<Option<(String, u64)>>,
}

#[derive(Default)]
pub struct Feed {
    pub last_event_at: Option<Time>,
    pub lag_seconds: i64,
    /// The first send since the last event.
    pub unanswered_since: Option<Time>,
    per_second: VecDeque<(Time, u32)>,
}

impl Feed {
    pub fn note_events(&mut self, received_at: Time, happened_at: Option<Time>, new: u64) {
        (self.last_event_at, self.unanswered_since) = (Some(received_at), None);
        if new == 0 {
            return;
        }
        self.lag_seconds = happened_at.map_or(0, |at| (received_at - at).max(0));
        match self.per_second.back_mut() {
            Some((second, count)) if *second == received_at => *count += new as u32,
            _ => self.per_second.push_back((received_at, new as u32)),
        }
        if self.per_second.len() > RATE_SECONDS as usize + 1 {
            self.per_second.pop_front();
        }
    }

    /// New events in each of the last whole seconds, oldest first.
    pub fn rate(&self, now: Time) -> Vec<u32> {
        let in_second = |second: Time| {
            self.per_second.iter().filter(|(at, _)| *at == second).map(|(_, count)| count).sum()
        };
        (1..=RATE_SECONDS).rev().map(|ago| in_second(now - ago)).collect()
    }
}
