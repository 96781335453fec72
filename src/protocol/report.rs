//! What campaigns came to.

use serde::{Deserialize, Serialize};

use crate::domain::reports::recovery::RecoveryBy;
pub use crate::{
    domain::reports::DistinctPeople,
    wording::{
        recovery::Recovery,
        reports::{Overview, Report},
    },
};

/// Asks for every campaign's headline figures, and the trend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListCampaigns;

/// Asks for one campaign's full report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetReport {
    pub campaign: String,
}

/// Asks how many different people these campaigns went to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountPeople {
    pub campaigns: Vec<String>,
}

/// Asks how the account's retries have fared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GetRecovery {
    pub by: Vec<RecoveryBy>,
}
