//! Whether this machine's clock can be believed. A clock that jumps ahead would release holds early.

use crate::domain::types::{MINUTE, Time};

/// Milliseconds on the monotonic clock, which never jumps.
pub type Ticks = u64;

/// Past this difference from Meta's clock, nothing is sent.
const TOLERANCE: i64 = 2 * MINUTE;

/// A trusted reading of the time, carried forward on the monotonic clock.
#[derive(Clone, Copy, Debug)]
pub struct ClockReading {
    time: Time,
    at: Ticks,
}

impl ClockReading {
    /// Takes Meta's time from a `Date` header, or our own at start-up.
    pub fn new(time: Time, at: Ticks) -> Self {
        Self { time, at }
    }

    fn time_at(self, ticks: Ticks) -> Time {
        self.time + (ticks.saturating_sub(self.at) / 1000) as i64
    }

    /// Returns how many seconds ahead our clock is, when that is too many either way.
    pub fn skew(self, now: Time, ticks: Ticks) -> Option<i64> {
        let skew = now - self.time_at(ticks);
        if skew.abs() > TOLERANCE { Some(skew) } else { None }
    }

    /// Returns the latest time that has surely come. Two seconds allow for both clocks' rounding.
    pub fn surely(self, now: Time, ticks: Ticks) -> Time {
        now.min(self.time_at(ticks) + 2)
    }
}
