//! How far an approved batch has got.

use std::fmt;

use crate::{
    domain::types::{BatchId, Time},
    protocol::{
        holds::{BatchKind, BatchRow, BatchState, StandingRow},
        status::Status,
    },
    text::{count, span},
    wording::Explained,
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
    /// Rows are leaving, and some others will leave at no known time.
    SendingSome,
    /// It goes on by itself, after this long if that is known.
    Waiting {
        seconds: Option<i64>,
    },
    Stopped,
    /// A standing approval has nothing to send for now.
    Standing {
        has_run_out: bool,
    },
}

impl BatchStatus {
    pub fn of(batch: &BatchRow, now: Time) -> Self {
        if let Some(standing) = batch.standing.as_ref().filter(|it| it.ended.is_none() && batch.waiting == 0)
        {
            return Self::Standing { has_run_out: standing.has_run_out };
        }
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
        match (batch.state, batch.finishes_at) {
            (BatchState::Sending, Some(at)) => Self::Sending { seconds_left: (at - now).max(1) },
            (BatchState::Sending, None) => Self::SendingSome,
            (BatchState::Waiting | BatchState::Done, _) => {
                Self::Waiting { seconds: batch.waits_until.map(|at| at - now).filter(|seconds| *seconds > 0) }
            }
            (BatchState::Stopped, _) => Self::Stopped,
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
            Self::SendingSome => f.write_str("sending"),
            Self::Waiting { seconds: Some(seconds) } => write!(f, "waits {}", span(seconds)),
            Self::Waiting { seconds: None } => f.write_str("waiting"),
            Self::Stopped => f.write_str("STOPPED"),
            Self::Standing { has_run_out: false } => f.write_str("standing"),
            Self::Standing { has_run_out: true } => f.write_str("run out"),
        }
    }
}

/// Counts the batches that have rows still to leave, as in `1 sending`.
pub fn by_state(status: &Status) -> impl Iterator<Item = (BatchState, String)> {
    status
        .batches
        .iter()
        .map(|(state, number)| (*state, format!("{} {}", count(*number), <&str>::from(state))))
}

/// Says what a batch has spent, as in `₹199.00 of ₹600.00`, if it counts that.
pub fn spending(batch: &BatchRow) -> Option<String> {
    let spent = batch.spent.as_ref()?;
    Some(batch.budget.as_ref().map_or_else(|| spent.clone(), |budget| format!("{spent} of {budget}")))
}

/// Says what a standing approval covers, or why it has ended. `show` words a time.
pub fn standing(batch: &BatchRow, show: impl Fn(Time) -> String) -> Option<String> {
    let StandingRow { template, limit, until, ended, .. } = batch.standing.as_ref()?;
    let limit = limit.map(|limit| format!(", {} at most", count(limit))).unwrap_or_default();
    Some(match ended {
        Some(why) => format!("for {template}; over, since {}", why.meaning()),
        None => format!("for {template}{limit}, until {}", show(*until)),
    })
}

/// Returns whether the batch went into a retry file, and not through Meta.
pub fn is_file(batch: &BatchRow) -> bool {
    batch.kind == BatchKind::File
}

/// Returns the filter that selects a batch's holds.
pub fn filter(batch: BatchId) -> String {
    format!("batch:{batch}")
}
