//! The limit on how fast one number sends.

use crate::domain::rules::clock_skew::Ticks;

/// The most that can be saved up and sent at once, in milliseconds' worth of the rate.
const BURST_MILLIS: f64 = 100.0;

/// A token bucket. Each message takes one token.
pub struct TokenBucket {
    tokens: f64,
    refilled_at: Ticks,
}

impl TokenBucket {
    pub fn new(ticks: Ticks) -> Self {
        Self { tokens: 1.0, refilled_at: ticks }
    }

    /// Adds the tokens earned since the last refill, and returns how many whole ones there are.
    pub fn refill(&mut self, per_second: f64, ticks: Ticks) -> u64 {
        let per_milli = per_second / 1000.0;
        let earned = per_milli * ticks.saturating_sub(self.refilled_at) as f64;
        let capacity = 1.0 + per_milli * BURST_MILLIS;
        self.tokens = (self.tokens + earned).min(capacity);
        self.refilled_at = ticks;
        self.tokens as u64
    }

    pub fn take_one(&mut self) {
        self.tokens -= 1.0;
    }
}
