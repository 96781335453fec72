//! A change of a campaign that has not reached all of its people yet.

use serde::{Deserialize, Serialize};

use crate::domain::types::{CampaignId, PersonKey};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    /// The campaigns whose people are still to be visited. The last is under way.
    pub campaigns: Vec<CampaignId>,
    /// The person of that campaign who was visited last.
    pub after: Option<PersonKey>,
    pub renamed: Option<Renamed>,
}

/// A campaign that has given its orders and its finished people to another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Renamed {
    pub from: CampaignId,
    pub to: CampaignId,
}
