//! What campaigns came to.

use serde::{Deserialize, Serialize};

pub use crate::wording::reports::{Overview, Report};

/// Asks for every campaign's headline figures, and the trend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListCampaigns;

/// Asks for one campaign's full report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetReport {
    pub campaign: String,
}
