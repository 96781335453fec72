//! This machine's clock, and its check against Meta's.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::time::sleep;

use super::settings::CurrentSettings;
use crate::{
    domain::{
        rules::clock_skew::{ClockReading, ClockTime, Ticks, TrustedClock},
        types::Time,
    },
    whatsapp::graph::{Dated, GraphError, GraphErrorKind},
};

const WATCH_EVERY: Duration = Duration::from_millis(250);
/// While the time is in doubt, Meta is asked for it this often.
const ASK_EVERY: Duration = Duration::from_secs(5);

/// The seconds that are added to the machine's clock. Only the demo adds any.
static SHIFT: AtomicI64 = AtomicI64::new(0);

/// Moves the clock of every service in this process. Call it before one starts.
pub fn shift_clock(seconds: i64) {
    SHIFT.store(seconds, Relaxed);
}

/// Returns what this machine's clock says. What is recorded or sent goes by [`ClockCheck::read`] instead.
pub fn now() -> Time {
    Time::from(jiff::Timestamp::now()) + SHIFT.load(Relaxed)
}

/// The time to go by. While this machine's clock is wrong nothing is sent, no retry file is made, and
/// retention does not run.
#[derive(Clone)]
pub struct ClockCheck {
    started: Instant,
    clock: Arc<Mutex<TrustedClock>>,
}

impl ClockCheck {
    pub fn start(last_ran_at: Option<Time>, can_ask_meta: bool) -> Self {
        let clock = TrustedClock::start(now(), 0, last_ran_at, can_ask_meta);
        Self { started: Instant::now(), clock: Arc::new(Mutex::new(clock)) }
    }

    /// Returns the milliseconds since the start, on a clock that never jumps.
    pub fn ticks(&self) -> Ticks {
        self.started.elapsed().as_millis() as Ticks
    }

    pub fn read(&self) -> ClockTime {
        self.clock.lock().read(now(), self.ticks())
    }

    /// Takes Meta's time from any answer, and returns the rest of it.
    pub fn read_date<T>(&self, answer: Result<Dated<T>, GraphError>) -> Result<T, GraphError> {
        let date = answer.as_ref().map_or_else(|error| error.date, |answer| answer.date);
        let is_silence = answer.as_ref().is_err_and(|error| error.kind == GraphErrorKind::Silent);
        if date.is_some() || !is_silence {
            self.clock.lock().take_answer(date, now(), self.ticks());
        }
        answer.map(|answer| answer.value)
    }

    /// See [`TrustedClock::take_operators_word`].
    pub fn take_operators_word(&self) {
        self.clock.lock().take_operators_word(now(), self.ticks());
    }

    /// Returns the latest reading of Meta's clock.
    pub fn metas_time(&self) -> Option<ClockReading> {
        self.clock.lock().metas_time()
    }

    /// Asks Meta for the time, if that is in doubt. Even a refusal is dated.
    pub async fn settle_doubt(&self, settings: &CurrentSettings) {
        let settings = settings.get();
        self.clock.lock().set_can_ask_meta(settings.connections.has_credential());
        if self.read().is_in_doubt()
            && let Some(answer) = settings.connections.ask_the_time().await
        {
            _ = self.read_date(answer);
        }
    }

    /// Settles each doubt as it comes up. It never returns.
    pub async fn watch(&self, settings: &CurrentSettings) {
        loop {
            self.settle_doubt(settings).await;
            let is_unanswered = self.read().is_in_doubt();
            sleep(if is_unanswered { ASK_EVERY } else { WATCH_EVERY }).await;
        }
    }
}
