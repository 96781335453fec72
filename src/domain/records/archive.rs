//! A person's settled history, which is stored apart so that a new event need not read or rewrite it.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{
        Attempt, Engagement, FirstMessage, Hold, Message, Outcome, PersonResponse, PersonResult, Traits,
    },
    types::{CampaignId, Time},
};

/// A few of a person's old messages, with the attempts and holds that belong to them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ArchivePage {
    pub messages: Vec<Message>,
    pub attempts: Vec<Attempt>,
    #[serde(with = "super::derived")]
    pub holds: Vec<Hold>,
}

/// What a person's own row says of the pages that it leaves out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Archive {
    pub pages: u32,
    #[serde(with = "super::derived")]
    pub summary: ArchiveSummary,
}

/// All that the rules need of the pages in order to carry on from where they end.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ArchiveSummary {
    /// When the first message was sent.
    pub first_at: Time,
    /// Nothing that happens from this time on can change the pages, or depend on them.
    pub settled_at: Time,
    pub tally: Tally,
    /// Their engagement by the pages' messages and by all their replies.
    pub engagement: Engagement,
    pub expired_until: Option<Time>,
    /// Every name that a message of the pages goes by, sorted.
    pub campaigns: Vec<CampaignId>,
    /// Those of the names that later messages go by too.
    pub continued: Vec<ContinuedCampaign>,
}

/// Where a pass over a person's messages, from the oldest on, has got to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// When the last of them was sent. The replies from before this are in `history`.
    pub until: Time,
    pub history: Engagement,
    pub last_cap: Option<Time>,
}

/// A campaign with messages both in the pages and after them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContinuedCampaign {
    pub campaign: CampaignId,
    pub has_marketing: bool,
    pub so_far: Option<Participation>,
}

/// What one campaign came to for one person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Participation {
    pub campaign: CampaignId,
    pub first: FirstMessage,
    pub began_at: Time,
    pub result: PersonResult,
    pub response: PersonResponse,
    pub traits: Traits,
    /// The best outcome among its holds.
    pub of_holds: Option<Outcome>,
    /// When the latest day-long burst of the business's sends began.
    pub burst_began_at: Time,
    pub burst_sends: u32,
}
