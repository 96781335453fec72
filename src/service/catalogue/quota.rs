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

/// The last of those calls are kept for the checks that sending depends on.
const KEPT_FOR_SENDING: usize = 500;

/// What a call to Meta is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Sending,
    Other,
}

/// A sliding-window rate limiter, with an hour's window for each account.
#[derive(Clone, Default)]
pub struct CallQuota {
    calls: Arc<Mutex<FxHashMap<String, VecDeque<Instant>>>>,
}

impl CallQuota {
    /// Returns whether more than a quarter of the hour's calls are used.
    pub fn is_running_short(&self, waba: &str) -> bool {
        self.calls.lock().get(waba).is_some_and(|calls| calls.len() > CALLS_AN_HOUR / 4)
    }

    /// Counts a call, unless none is left. Returns whether it may be made.
    pub fn try_call(&self, waba: &str, purpose: Purpose) -> bool {
        let mut calls = self.calls.lock();
        let calls = calls.entry(waba.to_owned()).or_default();
        calls.retain(|at| at.elapsed() < Duration::from_secs(3600));
        let kept = if purpose == Purpose::Sending { 0 } else { KEPT_FOR_SENDING };
        if calls.len() + kept >= CALLS_AN_HOUR {
            return false;
        }
        calls.push_back(Instant::now());
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_calls_cannot_use_up_those_that_sending_needs() {
        let quota = CallQuota::default();
        let allowed = |purpose| (0..CALLS_AN_HOUR).filter(|_| quota.try_call("1", purpose)).count();
        assert_eq!([allowed(Purpose::Other), allowed(Purpose::Sending)], [1500, 500]);
    }
}
