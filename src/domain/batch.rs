//! The rows of one approval, and the brakes on them.

use serde::{Deserialize, Serialize};

use super::{
    attempt::Fate,
    book::Book,
    codes,
    fact::{Actor, Sending},
    ids::{BatchId, Name},
    policy::Policy,
    tally::Counter,
    text::count,
    time::Time,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub what: Sending,
    pub by: Actor,
    pub at: Time,
    pub rows: u64,
    pub campaigns: Vec<Name>,
    /// For a retry file.
    pub upload_by: Option<Time>,
    pub last_left_at: Time,
    /// Refusals and lost answers since the last success.
    pub errors: u32,
    /// Why it stopped itself.
    pub braked: Option<String>,
    /// Its settled and delivered counts when a person last released the brake.
    pub excused: (u64, u64),
}

/// Where a batch's row stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Stage {
    Waiting,
    InFlight,
    Delivered,
    Capped,
    Failed,
}

impl Stage {
    pub fn of(fate: Fate) -> Option<Self> {
        match fate {
            Fate::Calling | Fate::Sent { .. } | Fate::Exported | Fate::Unknown => Some(Self::InFlight),
            Fate::Delivered => Some(Self::Delivered),
            Fate::Failed(codes::CAPPED) => Some(Self::Capped),
            Fate::Failed(_) => Some(Self::Failed),
            Fate::Refused(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Standing {
    pub waiting: u64,
    pub in_flight: u64,
    pub delivered: u64,
    pub capped: u64,
    pub failed: u64,
}

impl Standing {
    pub fn of(book: &Book, batch: BatchId) -> Self {
        let rows = |stage| book.count(Counter::Batch(batch, stage));
        Self {
            waiting: rows(Stage::Waiting),
            in_flight: rows(Stage::InFlight),
            delivered: rows(Stage::Delivered),
            capped: rows(Stage::Capped),
            failed: rows(Stage::Failed),
        }
    }

    pub fn settled(self) -> u64 {
        self.delivered + self.capped + self.failed
    }

    pub fn left(self) -> u64 {
        self.in_flight + self.settled()
    }
}

impl Batch {
    pub fn new(what: Sending, by: Actor, at: Time) -> Self {
        Self {
            what,
            by,
            at,
            rows: 0,
            campaigns: Vec::new(),
            upload_by: None,
            last_left_at: at,
            errors: 0,
            braked: None,
            excused: (0, 0),
        }
    }

    /// Why the batch should stop itself, if it should.
    pub fn needs_brake(&self, standing: Standing, policy: &Policy) -> Option<String> {
        let settled = standing.settled().saturating_sub(self.excused.0);
        let delivered = standing.delivered.saturating_sub(self.excused.1);
        let too_few = settled >= u64::from(policy.brake_sample)
            && delivered * 100 < settled * u64::from(policy.brake_delivered_percent);
        if self.errors >= policy.brake_errors {
            Some(format!("{} sends in a row were refused or got no clear answer", self.errors))
        } else if too_few {
            Some(format!(
                "only {} of {} were delivered, under {}%",
                count(delivered),
                count(settled),
                policy.brake_delivered_percent
            ))
        } else {
            None
        }
    }

    /// How many more may leave now. A large batch sends a first slice, then waits until that has
    /// cleared the brake, has settled, or has had its time.
    pub fn allowance(&self, standing: Standing, policy: &Policy, now: Time) -> u64 {
        let slice = u64::from(policy.first_slice);
        let cleared = standing.delivered * 100 >= slice * u64::from(policy.brake_delivered_percent);
        if self.rows <= u64::from(policy.large_batch) || standing.left() > slice || cleared {
            u64::MAX
        } else if standing.left() < slice {
            slice - standing.left()
        } else if standing.in_flight == 0
            || now >= self.last_left_at + i64::from(policy.first_slice_wait_seconds)
        {
            u64::MAX
        } else {
            0
        }
    }
}
