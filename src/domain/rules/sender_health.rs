//! Telling from the gateway's traffic that the business's own sender is in trouble.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::domain::types::{
    Address, MINUTE, Time,
    error_codes::{self, Reaction},
};

/// Trouble is forgotten once it has not been seen for this long.
const RECENT: i64 = 10 * MINUTE;
/// The sender is failing if this many of its last [`SENDS_KEPT`] sends did.
const FAILURES: usize = 20;
const SENDS_KEPT: usize = 40;
/// This many refusals of people who had been refused already are a loop.
const REPEATS: u64 = 20;
const MOST_PEOPLE: usize = 10_000;

/// How one of the sender's calls failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SendFailure {
    Code(u32),
    NoAnswer,
}

#[derive(Default)]
pub struct SenderHealth {
    /// The latest sends, oldest first. One that went through has no failure.
    sends: VecDeque<Option<SendFailure>>,
    last_send_at: Time,
    refused: FxHashMap<Address, Time>,
    repeats: u64,
    last_repeat_at: Time,
}

/// A run of failures among the sender's latest sends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FailingSends {
    pub failed: usize,
    pub of: usize,
    pub latest: SendFailure,
}

impl SenderHealth {
    /// Notes a send that was passed to Meta. A failure that is about its one recipient is the sender's normal lot.
    pub fn note_send(&mut self, failure: Option<SendFailure>, now: Time) {
        let is_about_the_person = |code| {
            matches!(
                error_codes::meaning(code).reaction,
                Reaction::Hold | Reaction::OptOut | Reaction::MarkUndeliverable
            )
        };
        if self.sends.len() == SENDS_KEPT {
            self.sends.pop_front();
        }
        self.sends.push_back(
            failure.filter(|it| !matches!(it, SendFailure::Code(code) if is_about_the_person(*code))),
        );
        self.last_send_at = now;
    }

    pub fn failing(&self, now: Time) -> Option<FailingSends> {
        let failures = || self.sends.iter().flatten();
        let found = FailingSends {
            failed: failures().count(),
            of: self.sends.len(),
            latest: *failures().next_back()?,
        };
        (found.failed >= FAILURES && now - self.last_send_at < RECENT).then_some(found)
    }

    /// Notes that the guard refused a send to this person.
    pub fn note_refusal(&mut self, who: &Address, now: Time) {
        if self.refused.len() >= MOST_PEOPLE {
            self.refused.clear();
        }
        if self.refused.insert(who.canonical(), now).is_some_and(|before| now - before < 6 * RECENT) {
            self.repeats = if now - self.last_repeat_at < RECENT { self.repeats + 1 } else { 1 };
            self.last_repeat_at = now;
        }
    }

    /// Returns how often the guard has refused someone again, while that looks like a loop.
    pub fn looping(&self, now: Time) -> Option<u64> {
        (self.repeats >= REPEATS && now - self.last_repeat_at < RECENT).then_some(self.repeats)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Time = Time::EPOCH;

    #[test]
    fn failures_count_until_sends_go_through_again_and_caps_never_do() {
        let mut health = SenderHealth::default();
        let mut send = |failure, times| {
            for _ in 0..times {
                health.note_send(failure, NOW);
            }
            health.failing(NOW).map(|found| found.failed)
        };
        assert_eq!(send(Some(SendFailure::Code(error_codes::CAPPED)), 100), None);
        assert_eq!(send(Some(SendFailure::Code(190)), 25), Some(25));
        assert_eq!(send(None, 21), None);
    }

    #[test]
    fn a_large_audience_of_capped_people_is_no_loop_until_they_are_tried_again() {
        let mut health = SenderHealth::default();
        let people: Vec<Address> =
            (100..200).filter_map(|n| Address::parse(&format!("919000000{n}"))).collect();
        for expected in [None, Some(100)] {
            for who in &people {
                health.note_refusal(who, NOW);
            }
            assert_eq!(health.looping(NOW), expected);
        }
        assert_eq!(health.looping(NOW + RECENT), None);
    }
}
