//! What an approval of retries says beyond its rows: its budget, its route, and whether it stands.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::Endpoint,
    types::{CampaignId, Key, Micros, Money, Time},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RetryTerms {
    /// An order does not cancel the retry.
    pub include_buyers: bool,
    /// Without one, each retry goes the way that its message went.
    pub route: Option<Endpoint>,
    /// This scales the template's bid on the Marketing Messages API.
    pub bid_multiplier: Option<Micros>,
    pub budget: Option<Money>,
    /// This share of the rows is drawn at random, and gets nothing.
    pub holdout_percent: Option<u8>,
    /// The rows are split at random between these two waits, in hours.
    pub compare_waits: Option<[u16; 2]>,
    pub standing: Option<StandingApproval>,
}

/// An approval of one campaign's holds of one template, present and future, as they fall due.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StandingApproval {
    /// The campaign's sends when it was approved. No later rename, merge or split changes these.
    pub sends: Vec<CampaignSends>,
    pub template: String,
    /// The most retries.
    pub limit: Option<u64>,
    pub not_before: Option<Time>,
    pub until: Time,
    pub ended: Option<StandingEnd>,
}

/// What was sent under one name, in one stretch of time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CampaignSends {
    pub name: CampaignId,
    pub since: Time,
    pub until: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StandingEnd {
    OfferEnded,
    Cancelled,
    TemplateChanged,
    /// Records went missing, so what it has spent is unknown.
    Restored,
}

impl StandingApproval {
    /// Returns why it covers no more holds, once that is so.
    pub fn end(&self, now: Time) -> Option<StandingEnd> {
        self.ended.or((now >= self.until).then_some(StandingEnd::OfferEnded))
    }
}

/// Which side of a holdout a hold was drawn for. Both sides' orders are counted over the same window.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub message: Key,
    pub arm: Arm,
    pub from: Time,
    pub until: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arm {
    Retried,
    HeldOut,
}
