//! The demo's guided tour, on the "Next:" line. It keeps no place of its own: the step follows from what is done.

use std::path::PathBuf;

use super::ui::{Text, accent, muted};
use crate::{
    domain::records::HoldState,
    protocol::holds::{BatchRow, HeldCampaign},
};

/// The campaign into which the tour imports its report.
pub const FILE_CAMPAIGN: &str = "loyalty_club";
const STEPS: u8 = 5;

/// What the demo gives the console.
#[derive(Clone, Debug)]
pub struct Tour {
    /// A provider's report, which the import form offers.
    pub report: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TourStep {
    Retry,
    WatchRetry,
    Utility,
    PossibleStop,
    Standing,
    Import,
    RetryFile,
}

impl TourStep {
    /// Returns the first step that is still to do.
    pub fn next(campaigns: &[HeldCampaign], batches: &[BatchRow], possible_stops: u64) -> Option<Self> {
        let steps = [
            Self::Retry,
            Self::WatchRetry,
            Self::Utility,
            Self::PossibleStop,
            Self::Standing,
            Self::Import,
            Self::RetryFile,
        ];
        steps.into_iter().find(|step| {
            let campaign = campaigns.iter().find(|held| Some(held.campaign.as_str()) == step.campaign());
            let has = |state| campaign.is_some_and(|campaign| campaign.holds.contains_key(&state));
            match step {
                Self::Retry | Self::Utility => has(HoldState::Held),
                Self::WatchRetry => has(HoldState::Approved) || has(HoldState::Sent),
                Self::PossibleStop => possible_stops > 0,
                Self::Standing => batches.iter().all(|batch| batch.standing.is_none()),
                Self::Import => campaigns.iter().all(|held| held.campaign != FILE_CAMPAIGN),
                Self::RetryFile => campaign.is_some_and(|campaign| campaign.due_by_file > 0),
            }
        })
    }

    /// Returns the campaign that the step's key must be pressed on.
    pub fn campaign(self) -> Option<&'static str> {
        match self {
            Self::Retry | Self::WatchRetry => Some("diwali"),
            Self::Utility => Some("order_updates"),
            Self::Standing => Some("winter_teas"),
            Self::RetryFile => Some(FILE_CAMPAIGN),
            Self::PossibleStop | Self::Import => None,
        }
    }

    /// Says what to press, while the cursor is on the campaign `chosen`.
    pub fn advice(self, chosen: Option<&str>) -> Text {
        let (number, key, purpose) = match self {
            Self::Retry => (1, "a", "to review and approve 1,400 retries for diwali"),
            Self::WatchRetry => (1, "r", "to watch diwali's reach grow, and Esc to come back"),
            Self::Utility => (2, "u", "to send capped shipping notices without their coupon"),
            Self::PossibleStop => (3, "e", "to read a reply that may be asking to stop"),
            Self::Standing => (4, "s", "to approve winter_teas' retries before they fall due"),
            Self::Import => (5, "I", "to import a provider's report, as without webhooks"),
            Self::RetryFile => (5, "F", "for a retry file, to upload to that provider"),
        };
        let start = muted(format!("Next ({number} of {STEPS}): "));
        match self.campaign().filter(|campaign| Some(*campaign) != chosen) {
            Some(campaign) => {
                start + format!("pick {campaign} with ") + accent("↑ ↓") + ", and press " + accent(key) + "."
            }
            None => start + "press " + accent(key) + format!(" {purpose}."),
        }
    }
}
