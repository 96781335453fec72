//! How far an approved batch has got.

use std::fmt;

use crate::{
    domain::types::{BatchId, Time},
    protocol::holds::{BatchKind, BatchRow},
    text::{count, span},
};

/// A batch's progress in a word or two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BatchStatus {
    /// Every row was dropped before it left.
    NoneSent,
    /// Nothing more will leave, and this many rows never did.
    PartlySent {
        dropped: u64,
    },
    /// Every row has its outcome.
    Done,
    /// The rows are in a retry file, and the provider's report on it has not been imported.
    NeedsReport,
    /// Every row has left, and some have no outcome yet.
    AllSent,
    Sending {
        seconds_left: i64,
    },
    /// Rows are still to leave, at no known time.
    Waiting,
}

impl BatchStatus {
    pub fn of(batch: &BatchRow, now: Time) -> Self {
        if batch.dropped == batch.rows {
            return Self::NoneSent;
        }
        if batch.waiting == 0 && batch.dropped > 0 {
            return Self::PartlySent { dropped: batch.dropped };
        }
        if batch.waiting == 0 && batch.in_flight == 0 {
            return Self::Done;
        }
        if is_file(batch) {
            return Self::NeedsReport;
        }
        if batch.waiting == 0 {
            return Self::AllSent;
        }
        match batch.finishes_at {
            Some(finishes_at) if finishes_at > now => Self::Sending { seconds_left: finishes_at - now },
            _ => Self::Waiting,
        }
    }
}

impl fmt::Display for BatchStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NoneSent => f.write_str("none sent"),
            Self::PartlySent { dropped } => write!(f, "{} not sent", count(dropped)),
            Self::Done => f.write_str("done"),
            Self::NeedsReport => f.write_str("needs report"),
            Self::AllSent => f.write_str("all sent"),
            Self::Sending { seconds_left } => write!(f, "{} left", span(seconds_left)),
            Self::Waiting => f.write_str("waiting"),
        }
    }
}

/// Returns whether the batch went into a retry file, and not through Meta.
pub fn is_file(batch: &BatchRow) -> bool {
    batch.kind == BatchKind::File
}

/// Returns the filter that selects a batch's holds.
pub fn filter(batch: BatchId) -> String {
    format!("batch:{batch}")
}
