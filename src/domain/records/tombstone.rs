//! What is kept of a forgotten person: enough to keep protecting them.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::Consent,
    types::{CampaignId, Key, Time},
};

/// A tombstone. It is filed under a keyed hash of each of the person's addresses, and names nobody.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tombstone {
    pub consent: Consent,
    /// Their latest cap or retry, from which the 24 h run.
    pub wait_from: Option<Time>,
    /// The keyed hash of each message's key, sorted. None of these gets a retry if it is heard of again.
    pub messages: Vec<Key>,
    pub offers: Vec<SettledOffer>,
}

/// A campaign in which their hold was spent or closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SettledOffer {
    pub campaign: CampaignId,
    /// A new cap before this time would have joined that hold.
    pub until: Time,
}
