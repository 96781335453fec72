//! A campaign's headline figures, and the labels of its groups.

use serde::{Deserialize, Serialize};

use super::{cost::CostSummary, earnings::EarningsSummary};
use crate::domain::{
    records::{Outcome, UNREGISTERED},
    reports::{self, CampaignTotals, OutcomeClass, PeopleCounts, Shares, share},
    types::{Time, Zone, error_codes},
};

/// Enough of a campaign to list it, and to compare it with others. [`CampaignTotals`] explains the figures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CampaignSummary {
    pub campaign: String,
    #[serde(flatten)]
    pub counts: PeopleCounts,
    pub resent: u64,
    pub replied: u64,
    pub opted_out_after: u64,
    #[serde(default)]
    pub replies_unknown: bool,
    pub orders: u64,
    #[serde(flatten)]
    pub cost: CostSummary,
    #[serde(flatten)]
    pub earnings: EarningsSummary,
    /// The groups add up to this.
    pub audience: u64,
    pub groups: Vec<OutcomeGroup>,
    pub percent: Shares,
    pub failures_only: bool,
    pub began_at: Option<Time>,
    pub ends_at: Option<Time>,
    pub timezone: Option<Zone>,
    pub note: String,
    pub audience_size: Option<u64>,
}

/// The people of a campaign who had one outcome.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutcomeGroup {
    /// A stable word for scripts.
    pub group: String,
    pub label: String,
    pub code: Option<u32>,
    #[serde(rename = "standing")]
    pub class: OutcomeClass,
    pub people: u64,
    /// Their share of the audience.
    pub percent: Option<f64>,
}

impl CampaignSummary {
    /// Returns how many people it went to, where that is known.
    pub fn sent_to(&self) -> Option<u64> {
        reports::sent_to(self.counts, self.failures_only, self.audience_size)
    }

    /// Returns how many people are in the group of this outcome.
    pub fn people_with(&self, outcome: Outcome) -> u64 {
        self.groups.iter().filter(|group| group.group == outcome.name()).map(|group| group.people).sum()
    }

    pub fn is_unregistered(&self) -> bool {
        self.campaign == UNREGISTERED
    }
}

impl From<CampaignTotals> for CampaignSummary {
    fn from(totals: CampaignTotals) -> Self {
        Self {
            cost: CostSummary::of(&totals.cost),
            earnings: EarningsSummary::of(&totals.earnings, &totals.cost.currency),
            audience: totals.audience(),
            groups: groups(&totals),
            percent: totals.shares(),
            campaign: totals.name,
            counts: totals.counts,
            resent: totals.resent,
            replied: totals.replied,
            opted_out_after: totals.opted_out_after,
            replies_unknown: totals.replies_unknown,
            orders: totals.orders,
            failures_only: totals.failures_only,
            began_at: totals.began_at,
            ends_at: totals.ends_at,
            timezone: totals.timezone,
            note: totals.note,
            audience_size: totals.audience_size,
        }
    }
}

fn groups(totals: &CampaignTotals) -> Vec<OutcomeGroup> {
    let percent = |people| if totals.sent_to().is_some() { share(people, totals.audience()) } else { None };
    let mut groups = Vec::new();
    for (&outcome, &people) in &totals.outcomes {
        groups.push(OutcomeGroup {
            group: outcome.name().into(),
            label: label(outcome),
            code: if let Outcome::Failed(code) = outcome { Some(code) } else { None },
            class: outcome.class(),
            people,
            percent: percent(people),
        });
    }
    let unseen = totals.audience() - totals.counts.sent;
    if unseen > 0 {
        groups.push(OutcomeGroup {
            group: "not_seen".into(),
            label: if totals.failures_only { "Not in the list of failures" } else { "No send seen" }.into(),
            code: None,
            class: OutcomeClass::Other,
            people: unseen,
            percent: percent(unseen),
        });
    }
    groups
}

fn label(outcome: Outcome) -> String {
    match outcome {
        Outcome::Delivered => "Delivered first time".into(),
        Outcome::Recovered => "Recovered by the retry".into(),
        Outcome::ReachedByUtility => "Reached by utility only".into(),
        Outcome::Held => "Capped, still held".into(),
        Outcome::CappedAgain => "Capped again".into(),
        Outcome::Closed => "Expired or dismissed".into(),
        Outcome::Undeliverable => "Undeliverable".into(),
        Outcome::OptedOut => "Opted out or suppressed".into(),
        Outcome::Us => "US number".into(),
        Outcome::Failed(code) => format!("Failed, {}", error_codes::describe(code)),
        Outcome::Paced => "Waiting on Meta's pacing".into(),
        Outcome::NoStatus => "No delivery status yet".into(),
    }
}
