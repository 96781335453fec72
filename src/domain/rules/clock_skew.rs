//! What time it is, when this machine's clock may be wrong. A clock that is ahead would release and expire
//! holds early, and one that is behind would backdate caps.
//!
//! The last trusted time is carried forward on the monotonic clock. That clock stands still while the machine
//! is suspended or the service is stopped, so the carried time may be behind, but is never ahead.

use super::outage::OUTAGE;
use crate::domain::{
    records::Fact,
    types::{MINUTE, Time},
};

/// Milliseconds on the monotonic clock, which never jumps.
pub type Ticks = u64;

/// Two clocks that differ by more than this disagree.
pub const TOLERANCE: i64 = 2 * MINUTE;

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
}

/// How far this machine's clock can be believed. Each skew is how many seconds it is ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClockTrust {
    Right,
    /// Meta has shown it to be wrong, and so has given the time.
    Wrong {
        skew: i64,
    },
    /// It has jumped, and nobody has said yet what the time is.
    InDoubt {
        skew: i64,
    },
}

/// The time to go by at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClockTime {
    /// While the clock is in doubt, it is at least this late.
    pub now: Time,
    /// The latest time that has surely come.
    pub surely: Time,
    pub trust: ClockTrust,
}

impl ClockTime {
    pub fn is_right(self) -> bool {
        self.trust == ClockTrust::Right
    }

    pub fn is_in_doubt(self) -> bool {
        matches!(self.trust, ClockTrust::InDoubt { .. })
    }
}

/// Where the trusted reading came from.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    /// It is the time at which the service last ran.
    LastRun,
    OwnClock,
    /// Our clock was this many seconds ahead of Meta's then.
    Meta {
        skew: i64,
    },
}

/// Judges each reading of this machine's clock, which is passed in as `wall`.
#[derive(Clone, Copy, Debug)]
pub struct TrustedClock {
    reading: ClockReading,
    source: Source,
    /// With no token there is nobody to ask, so a jump ahead is taken for time that has passed.
    can_ask_meta: bool,
    /// The reading from before such a jump. If the clock goes back to it, the jump was a mistake.
    before_jump: Option<ClockReading>,
}

impl TrustedClock {
    /// Starts from our own clock if that carries on from the last run. A longer stop cannot be told from a jump.
    pub fn start(wall: Time, ticks: Ticks, last_ran_at: Option<Time>, can_ask_meta: bool) -> Self {
        let (time, source) = match last_ran_at {
            Some(last) if !(-TOLERANCE..=OUTAGE).contains(&(wall - last)) => (last, Source::LastRun),
            _ => (wall, Source::OwnClock),
        };
        Self { reading: ClockReading::new(time, ticks), source, can_ask_meta, before_jump: None }
    }

    pub fn set_can_ask_meta(&mut self, can_ask_meta: bool) {
        self.can_ask_meta = can_ask_meta;
    }

    /// Takes the `Date` header of an answer from Meta. A relay that gives none will never end the doubt of
    /// a start, so our own clock is then all that there is.
    pub fn take_answer(&mut self, date: Option<Time>, wall: Time, ticks: Ticks) {
        match date {
            Some(date) => {
                self.reading = ClockReading::new(date, ticks);
                self.source = Source::Meta { skew: wall - date };
            }
            None if self.source == Source::LastRun => self.believe(wall, ticks),
            None => {}
        }
    }

    /// Takes an operator's word that our clock is right. Where Meta can be asked, only its word counts.
    pub fn take_operators_word(&mut self, wall: Time, ticks: Ticks) {
        if !self.can_ask_meta {
            self.believe(wall, ticks);
        }
    }

    fn believe(&mut self, wall: Time, ticks: Ticks) {
        self.reading = ClockReading::new(wall, ticks);
        self.source = Source::OwnClock;
    }

    /// Returns the latest reading of Meta's clock.
    pub fn metas_time(&self) -> Option<ClockReading> {
        matches!(self.source, Source::Meta { .. }).then_some(self.reading)
    }

    pub fn read(&mut self, wall: Time, ticks: Ticks) -> ClockTime {
        if !self.can_ask_meta {
            self.follow_own_clock(wall, ticks);
        }
        let carried = self.reading.time_at(ticks);
        let Some(skew) = self.reading.skew(wall, ticks) else {
            // Two seconds allow for both clocks' rounding.
            return ClockTime { now: wall, surely: wall.min(carried + 2), trust: ClockTrust::Right };
        };
        let trust = match self.source {
            Source::Meta { skew: shown } if (skew - shown).abs() <= TOLERANCE => ClockTrust::Wrong { skew },
            _ => ClockTrust::InDoubt { skew },
        };
        ClockTime { now: carried, surely: carried, trust }
    }

    /// Believes our own clock, unless it has gone back to a time that nothing explains.
    fn follow_own_clock(&mut self, wall: Time, ticks: Ticks) {
        let is_put_right = self.before_jump.is_some_and(|before| before.skew(wall, ticks).is_none());
        match self.reading.skew(wall, ticks) {
            Some(skew) if skew < 0 && !is_put_right => return,
            Some(_) => self.before_jump = Some(self.reading).filter(|_| !is_put_right),
            None => {}
        }
        self.believe(wall, ticks);
    }
}

/// Works out which facts the journal needs, so that its records say when their times were in doubt.
pub struct ClockLog {
    /// What the journal says, where that is known.
    says_in_doubt: Option<bool>,
    latest: Time,
}

impl ClockLog {
    pub fn new(last_ran_at: Option<Time>) -> Self {
        // A new journal has no doubt to end.
        Self {
            says_in_doubt: last_ran_at.is_none().then_some(false),
            latest: last_ran_at.unwrap_or_default(),
        }
    }

    /// Returns the fact, if any, that must come before a record of this time.
    pub fn fact_before(&mut self, time: ClockTime) -> Option<Fact> {
        let went_back = time.now < self.latest - TOLERANCE;
        self.latest = time.now;
        let is_news = self.says_in_doubt.replace(time.is_in_doubt()) != Some(time.is_in_doubt());
        if time.is_in_doubt() {
            is_news.then_some(Fact::ClockDoubted)
        } else {
            (is_news || went_back).then_some(Fact::ClockConfirmed { went_back })
        }
    }

    /// Notes that the last such fact could not be written.
    pub fn forget(&mut self) {
        self.says_in_doubt = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::types::DAY;

    fn at(seconds: i64) -> Time {
        Time::from_seconds(1_800_000_000 + seconds)
    }

    fn read(clock: &mut TrustedClock, wall: i64) -> (Time, ClockTrust) {
        let time = clock.read(at(wall), 0);
        (time.now, time.trust)
    }

    #[test]
    fn a_jump_is_doubted_until_meta_says_what_the_time_is() {
        for skew in [40 * DAY, -40 * DAY] {
            let mut clock = TrustedClock::start(at(0), 0, None, true);
            assert_eq!(read(&mut clock, skew), (at(0), ClockTrust::InDoubt { skew }));
            clock.take_operators_word(at(skew), 0);
            clock.take_answer(None, at(skew), 0);
            assert_eq!(read(&mut clock, skew), (at(0), ClockTrust::InDoubt { skew }));
            clock.take_answer(Some(at(0)), at(skew), 0);
            assert_eq!(read(&mut clock, skew), (at(0), ClockTrust::Wrong { skew }));
            assert_eq!(read(&mut clock, 0), (at(0), ClockTrust::Right));
        }
    }

    #[test]
    fn a_start_after_a_long_stop_waits_for_an_answer() {
        assert_eq!(
            read(&mut TrustedClock::start(at(200), 0, Some(at(0)), true), 200),
            (at(200), ClockTrust::Right)
        );
        for date in [Some(at(DAY)), None] {
            let mut clock = TrustedClock::start(at(DAY), 0, Some(at(0)), true);
            assert_eq!(read(&mut clock, DAY), (at(0), ClockTrust::InDoubt { skew: DAY }));
            clock.take_answer(date, at(DAY), 0);
            assert_eq!(read(&mut clock, DAY), (at(DAY), ClockTrust::Right));
        }
    }

    #[test]
    fn with_no_token_only_a_jump_back_is_doubted() {
        let mut clock = TrustedClock::start(at(0), 0, None, false);
        assert_eq!(read(&mut clock, DAY), (at(DAY), ClockTrust::Right));
        assert_eq!(read(&mut clock, 0), (at(0), ClockTrust::Right));
        assert_eq!(read(&mut clock, -DAY), (at(0), ClockTrust::InDoubt { skew: -DAY }));
        clock.take_operators_word(at(-DAY), 0);
        assert_eq!(read(&mut clock, -DAY), (at(-DAY), ClockTrust::Right));
    }
}
