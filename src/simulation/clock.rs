//! The machine's clock, which jumps, and the crashes after which it must be trusted afresh.

use super::{dispatcher::SteppedDispatcher, machine::START, world::World};
use crate::domain::{
    rules::clock_skew::{ClockLog, ClockTime, Ticks, TrustedClock},
    types::{DAY, HOUR, MINUTE, Time},
};

/// No sum of downtimes is near any of the errors. A clock that is behind by just the time that the
/// service was down cannot be told from a right one.
const ERRORS: [i64; 7] = [-60 * DAY, -20 * DAY, -10 * MINUTE, 10 * MINUTE, 5 * HOUR, 2 * DAY, 60 * DAY];
const DOWNTIMES: [i64; 4] = [0, 0, HOUR, 9 * HOUR];

/// The machine's own clock, and the service's judgement of it.
pub struct MachineClock {
    /// How many seconds it is ahead of the true time.
    pub error: i64,
    trusted: TrustedClock,
    log: ClockLog,
}

impl MachineClock {
    pub fn new(now: Time) -> Self {
        Self { error: 0, trusted: TrustedClock::start(now, 0, None, true), log: ClockLog::new(None) }
    }
}

impl World {
    pub fn ticks(&self) -> Ticks {
        (self.now.seconds() - START) as Ticks * 1000
    }

    fn wall_clock(&self) -> Time {
        self.now + self.clock.error
    }

    pub fn clock_jumps(&mut self) {
        self.clock.error = self.pick(&ERRORS);
    }

    /// Sets the time of the next records, as the journal's writer does.
    pub fn read_clock(&mut self) -> ClockTime {
        let time = self.clock.trusted.read(self.wall_clock(), self.ticks());
        self.machine.now = time.now;
        if let Some(fact) = self.clock.log.fact_before(time) {
            self.machine.fact(fact);
        }
        time
    }

    pub fn hear_metas_time(&mut self) {
        self.clock.trusted.take_answer(Some(self.now), self.wall_clock(), self.ticks());
        self.read_clock();
    }

    /// Kills the service, and starts it again at once or hours later.
    pub fn crash(&mut self) {
        self.crashes += 1;
        self.previews.clear();
        self.dispatcher = SteppedDispatcher::new();
        let last_ran_at = Some(self.machine.now);
        self.now = self.now + self.pick(&DOWNTIMES);
        self.clock.trusted = TrustedClock::start(self.wall_clock(), self.ticks(), last_ran_at, true);
        self.clock.log = ClockLog::new(last_ran_at);
        self.read_clock();
        self.machine.restart();
    }
}
