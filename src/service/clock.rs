//! This machine's clock, and its check against Meta's.

use std::{sync::Arc, time::Instant};

use parking_lot::Mutex;

use crate::domain::{
    rules::clock_skew::{ClockReading, Ticks},
    types::Time,
};

pub fn now() -> Time {
    jiff::Timestamp::now().into()
}

/// Clock skew detection. While the clock is wrong nothing is sent, no retry file is made, and
/// retention does not run.
#[derive(Clone)]
pub struct ClockCheck {
    started: Instant,
    readings: Arc<Mutex<ClockReadings>>,
}

#[derive(Default)]
struct ClockReadings {
    metas_time: Option<ClockReading>,
    /// The dispatcher has not taken `metas_time` yet.
    is_new: bool,
    skew: Option<i64>,
}

impl ClockCheck {
    pub fn start() -> Self {
        Self { started: Instant::now(), readings: Arc::default() }
    }

    /// Returns the milliseconds since the start, on a clock that never jumps.
    pub fn ticks(&self) -> Ticks {
        self.started.elapsed().as_millis() as Ticks
    }

    /// Takes the `Date` header of an answer from Meta.
    pub fn set_metas_time(&self, date: Time) {
        let mut readings = self.readings.lock();
        readings.metas_time = Some(ClockReading::new(date, self.ticks()));
        readings.is_new = true;
    }

    /// Returns the latest reading of Meta's clock.
    pub fn metas_time(&self) -> Option<ClockReading> {
        self.readings.lock().metas_time
    }

    /// Returns the latest reading of Meta's clock, unless an earlier call has returned it.
    pub fn take_new_metas_time(&self) -> Option<ClockReading> {
        let mut readings = self.readings.lock();
        let is_new = std::mem::take(&mut readings.is_new);
        if is_new { readings.metas_time } else { None }
    }

    /// Returns how many seconds ahead this machine's clock is, when that is too many either way.
    pub fn skew(&self) -> Option<i64> {
        self.readings.lock().skew
    }

    pub fn set_skew(&self, skew: Option<i64>) {
        self.readings.lock().skew = skew;
    }
}
