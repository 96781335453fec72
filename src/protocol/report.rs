//! What campaigns came to.

use serde::{Deserialize, Serialize};

pub use crate::domain::reports::{Overview, Report};

/// Every campaign's headline figures, and the trend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListCampaigns;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetReport {
    pub campaign: String,
}
