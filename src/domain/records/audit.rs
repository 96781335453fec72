//! The audit trail: who did what, when, and to how many.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::VoidReason,
    types::{BatchId, CampaignId, Time},
};

/// Who decided.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Actor {
    /// The Unix user, as the kernel reported it.
    pub user: String,
    /// The name that they stated.
    pub name: Option<String>,
    /// The reason that they gave for this one decision.
    #[serde(default)]
    pub note: Option<String>,
}

impl Actor {
    /// Stands for Holdover itself, where no person decided.
    pub fn service() -> Self {
        Self { user: "holdover".into(), name: None, note: None }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{} ({name})", self.user),
            None => f.write_str(&self.user),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AuditAction {
    Approve,
    Resend,
    Cancel,
    Dismiss,
    Suppress,
    Unsuppress,
    Consent,
    Pause,
    Resume,
    Submit,
    Import,
    Campaign,
    Forget,
    Restore,
    Void,
    Brake,
    Halt,
    Outage,
    Template,
    Account,
    Export,
    Replay,
    Reload,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditEntry {
    pub at: Time,
    pub by: Actor,
    pub action: AuditAction,
    /// What was done, as a sentence that is stored and shown as it is.
    pub detail: String,
    pub batch: Option<BatchId>,
    /// How many people it concerned.
    pub count: u64,
    /// Why approvals were voided. Whoever shows the entry puts this into words after `detail`.
    pub voided_because: Option<VoidReason>,
    /// The campaigns that it concerned, where neither `detail` nor `batch` tells.
    #[serde(default)]
    pub campaigns: Vec<CampaignId>,
}
