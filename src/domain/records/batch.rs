//! A batch: the holds that one approval covered.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Actor, AttemptStatus, PauseRecord, RetryTerms},
    types::{CampaignId, Micros, Position, Time, error_codes},
};

/// What an approval allows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalKind {
    Retry,
    /// A retry that a provider sends, from a file that we write.
    File,
    Resend {
        template: String,
        language: String,
        /// The operator's reason for accepting an `unclear` verdict of the category check.
        accepted_unclear: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub kind: ApprovalKind,
    pub by: Actor,
    pub at: Time,
    pub rows: u64,
    /// Its first few campaigns. Every send rewrites this row, so any others are stored apart.
    pub campaigns: Vec<CampaignId>,
    /// Where its entry in the audit trail is.
    #[serde(default)]
    pub audited_at: Option<Position>,
    /// When its retry file goes stale, if it is one.
    pub upload_by: Option<Time>,
    pub last_sent_at: Time,
    /// Refusals and lost answers since the last success.
    pub errors: u32,
    /// What Meta answered to its latest failed call, as in `HTTP 500, code 2`.
    #[serde(default)]
    pub last_error: Option<String>,
    /// Why it stopped itself.
    pub braked: Option<String>,
    /// Its counts when a person last released the brake. The brake judges only what came after.
    pub at_release: BrakeCounts,
    #[serde(default)]
    pub paused: Option<PauseRecord>,
    #[serde(default)]
    pub probe: Option<Probe>,
    /// When Meta last took one of its messages.
    #[serde(default)]
    pub last_taken_at: Time,
    #[serde(default)]
    pub terms: RetryTerms,
    /// Each price that its rows have had, which is where its spending is counted.
    #[serde(default)]
    pub prices: Vec<Micros>,
    /// How many of its holds were drawn for the holdout. They are not among its `rows`.
    #[serde(default)]
    pub held_out: u64,
}

/// The single message with which a batch starts again after its brake is released.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Probe {
    ToSend,
    Sent,
}

/// What the brake on delivery judges a batch by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BrakeCounts {
    pub settled: u64,
    pub delivered: u64,
}

impl Batch {
    pub fn new(kind: ApprovalKind, by: Actor, at: Time) -> Self {
        Self {
            kind,
            by: Actor { note: None, ..by },
            at,
            rows: 0,
            campaigns: Vec::new(),
            audited_at: None,
            upload_by: None,
            last_sent_at: at,
            errors: 0,
            last_error: None,
            braked: None,
            at_release: BrakeCounts::default(),
            paused: None,
            probe: None,
            last_taken_at: at,
            terms: RetryTerms::default(),
            prices: Vec::new(),
            held_out: 0,
        }
    }
}

/// How far one of a batch's holds has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BatchStage {
    Waiting,
    InFlight,
    Delivered,
    Capped,
    Failed,
}

impl BatchStage {
    /// A refused attempt has no stage, since it spent nothing.
    pub fn of(status: AttemptStatus) -> Option<Self> {
        match status {
            AttemptStatus::Calling
            | AttemptStatus::Sent { .. }
            | AttemptStatus::Exported
            | AttemptStatus::Unknown => Some(Self::InFlight),
            AttemptStatus::Delivered => Some(Self::Delivered),
            AttemptStatus::Failed(error_codes::CAPPED) => Some(Self::Capped),
            AttemptStatus::Failed(_) => Some(Self::Failed),
            AttemptStatus::Refused(_) => None,
        }
    }
}

/// How many of a batch's holds are at each stage.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BatchProgress {
    pub waiting: u64,
    pub in_flight: u64,
    pub delivered: u64,
    pub capped: u64,
    pub failed: u64,
}

impl BatchProgress {
    /// Returns how many have an outcome.
    pub fn settled(self) -> u64 {
        self.delivered + self.capped + self.failed
    }

    pub fn sent(self) -> u64 {
        self.in_flight + self.settled()
    }
}
