//! The switches that stop or slow sending. They are stored, so they survive a restart.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::domain::types::{BatchId, BrandId, MINUTE, NumberId, Time, WabaId, error_codes};

const LONGEST_BACK_OFF: i64 = 15 * MINUTE;
const MOST_DOUBLINGS: u8 = 10;

/// Which sends a halt or a back-off applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Everything,
    Account(WabaId),
    Number(NumberId),
    /// One number's marketing stops, and its utility messages go on.
    NumberMarketing(NumberId),
    Brand(BrandId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HaltCause {
    /// Meta answered with this error code.
    Code(u32),
    /// Stored data is damaged, as described here.
    Damage(String),
    /// No webhook was taken from this time, and the provider does not send them again.
    MissedWebhooks(Time),
}

impl fmt::Display for HaltCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => f.write_str(&error_codes::describe(*code)),
            Self::Damage(what) => f.write_str(what),
            Self::MissedWebhooks(since) => write!(f, "its provider's webhooks from {since} on may be lost"),
        }
    }
}

/// A stop that Holdover made by itself, and that only a person lifts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Halt {
    pub scope: Scope,
    pub cause: HaltCause,
    pub at: Time,
}

/// An exponential back-off after Meta throttled us or could not be reached.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BackOff {
    pub scope: Scope,
    pub until: Time,
    repeats: u8,
}

/// What a narrow pause or resume applies to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PauseTarget {
    Batch(BatchId),
    Campaign(String),
}

impl fmt::Display for PauseTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Batch(id) => write!(f, "batch {id}"),
            Self::Campaign(name) => write!(f, "campaign {name}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PauseRecord {
    /// Who paused sending, or why Holdover did.
    pub why: String,
    pub since: Time,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SendControls {
    pub paused: Option<PauseRecord>,
    pub halts: Vec<Halt>,
    pub resumed_at: Time,
    pub back_offs: Vec<BackOff>,
    /// After an outage, sending waits until then for opt-outs that are still queued at Meta.
    pub redeliveries_until: Time,
    /// After a restore, the caps since the backup are unknown, so no retry is sent before this time.
    pub no_retry_before: Time,
    /// This is set while the time is in doubt.
    pub clock_doubt: Option<ClockDoubt>,
    /// Every webhook has been refused since this time.
    pub feed_down_since: Option<Time>,
}

/// The waits that began while the time was in doubt. Each begins again once it is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ClockDoubt {
    pub had_outage: bool,
    pub lost_records: bool,
}

impl SendControls {
    /// Returns whether the halt is new. An error from before the last `resume` has been dealt with.
    pub fn halt(&mut self, halt: Halt) -> bool {
        let is_known = self.halts.iter().any(|known| known.scope == halt.scope && known.cause == halt.cause);
        if is_known || halt.at < self.resumed_at {
            return false;
        }
        self.halts.push(halt);
        true
    }

    /// Waits `seconds`, doubled for each repeat.
    pub fn back_off(&mut self, scope: Scope, seconds: i64, called_at: Time, now: Time) {
        self.back_offs.retain(|old| now < old.until + MINUTE);
        let Some(known) = self.back_offs.iter_mut().find(|known| known.scope == scope) else {
            self.back_offs.push(BackOff { scope, until: now + seconds, repeats: 0 });
            return;
        };
        // A call that began before the last wait ended was refused for the same excess, and is no repeat.
        if called_at >= known.until {
            known.repeats = (known.repeats + 1).min(MOST_DOUBLINGS);
        }
        let wait = (seconds << known.repeats).min(LONGEST_BACK_OFF);
        known.until = known.until.max(now + wait);
    }

    /// A message went through, so the next wait starts short again. Returns whether that changed anything.
    pub fn note_success(&mut self, called_at: Time) -> bool {
        let mut changed = false;
        for back_off in &mut self.back_offs {
            if back_off.repeats > 0 && called_at >= back_off.until {
                back_off.repeats = 0;
                changed = true;
            }
        }
        changed
    }
}
