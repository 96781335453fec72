//! A campaign's settings.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::domain::types::{CampaignId, Time, Zone};

/// The campaign of statuses whose send was never registered.
pub const UNREGISTERED: &str = "(unregistered)";

const LONGEST_NAME: usize = 200;

pub fn unregistered_campaign() -> CampaignId {
    static ID: LazyLock<CampaignId> = LazyLock::new(|| CampaignId::of(UNREGISTERED));
    *ID
}

/// Returns the name as it will be stored, or why it cannot be.
pub fn check_campaign_name(name: &str) -> Result<&str, String> {
    let name = name.trim();
    if name.is_empty() {
        return Err("a campaign's name cannot be empty".into());
    }
    if name.chars().count() > LONGEST_NAME {
        return Err(format!("a campaign's name takes {LONGEST_NAME} characters at most"));
    }
    Ok(name)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Campaign {
    pub ends_at: Option<Time>,
    /// The zone of its quiet hours, where that is not the policy's.
    pub zone: Option<Zone>,
    pub note: String,
    pub audience_size: Option<u64>,
    /// All that was imported for it is a list of failures, so its own counts give no shares.
    pub failures_only: Option<bool>,
    /// The earliest comes first.
    pub moves: Vec<CampaignMove>,
}

/// A rename, merge or split: messages sent from `since` on belong to the other campaign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CampaignMove {
    /// [`Time::EPOCH`] moves the whole campaign.
    pub since: Time,
    pub to: CampaignId,
}

/// What becomes of the messages that an earlier move had moved, when a new move replaces it. That
/// happens when an old name is used again, or a split is repeated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplacedMove {
    /// They go where their first name now leads. Format 1 recorded only such moves, and the approvals
    /// and dismissals that follow them in a journal were made for the holds that resulted.
    #[default]
    Undone,
    /// They stay where they are.
    Kept,
}

impl Campaign {
    /// Returns whether it was renamed, or merged into another.
    pub fn is_moved_away(&self) -> bool {
        self.moves.first().is_some_and(|first| first.since == Time::EPOCH)
    }
}
