//! Staying within Meta's limit on calls.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// Meta allows 5,000 an hour to an account with a number, shared with the business's other tools.
const CALLS_AN_HOUR: usize = 2000;

/// A sliding-window rate limiter, with an hour's window for each account.
#[derive(Clone, Default)]
pub struct CallQuota {
    calls: Arc<Mutex<FxHashMap<String, VecDeque<Instant>>>>,
}

impl CallQuota {
    /// Returns whether more than half of the hour's calls are used.
    pub fn is_running_short(&self, waba: &str) -> bool {
        self.calls.lock().get(waba).is_some_and(|calls| calls.len() > CALLS_AN_HOUR / 2)
    }

    /// Counts a call, unless none is left. Returns whether it may be made.
    pub fn try_call(&self, waba: &str) -> bool {
        let mut calls = self.calls.lock();
        let calls = calls.entry(waba.to_owned()).or_default();
        calls.retain(|at| at.elapsed() < Duration::from_secs(3600));
        if calls.len() >= CALLS_AN_HOUR {
            return false;
        }
        calls.push_back(Instant::now());
        true
    }
}
