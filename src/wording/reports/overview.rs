//! Campaigns side by side, with a sentence on where the share of caps is heading.

use serde::{Deserialize, Serialize};

use super::summary::CampaignSummary;
use crate::{
    domain::{
        reports::{CampaignTotals, CapTrend, TrendDirection, TrendInput, diagnosis::ENOUGH_OUTCOMES},
        types::Time,
    },
    text::percent,
};

/// A list of campaigns, and their trend.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// Those that have not begun come first, and then the newest.
    pub campaigns: Vec<CampaignSummary>,
    pub trend: String,
    /// The trend is that the share of caps is going up.
    #[serde(default)]
    pub rising: bool,
}

impl Overview {
    pub fn of(mut campaigns: Vec<CampaignSummary>) -> Self {
        let began = |summary: &CampaignSummary| summary.began_at.unwrap_or(Time::MAX);
        campaigns.sort_by(|a, b| began(b).cmp(&began(a)).then_with(|| a.campaign.cmp(&b.campaign)));
        let trend = CapTrend::of(campaigns.iter().filter_map(|summary| {
            Some(TrendInput { name: &summary.campaign, counts: summary.counts, sent_to: summary.sent_to()? })
        }));
        Self {
            rising: trend.as_ref().is_some_and(|trend| trend.direction() == TrendDirection::Rising),
            trend: sentence(trend),
            campaigns,
        }
    }
}

impl From<Vec<CampaignTotals>> for Overview {
    fn from(campaigns: Vec<CampaignTotals>) -> Self {
        Self::of(campaigns.into_iter().map(CampaignSummary::from).collect())
    }
}

fn sentence(trend: Option<CapTrend>) -> String {
    let Some(trend) = trend else {
        return format!("No trend yet: it takes two campaigns with {ENOUGH_OUTCOMES} or more outcomes each.");
    };
    let direction = match trend.direction() {
        TrendDirection::Rising => "rising",
        TrendDirection::Falling => "falling",
        TrendDirection::Steady => "steady",
    };
    let earlier = match trend.earlier[..] {
        [only] => only.to_owned(),
        _ => format!("the {} before it", trend.earlier.len()),
    };
    format!(
        "Caps are {direction}: {} in {}, against {} in {earlier}.",
        percent(Some(trend.latest_percent)),
        trend.latest,
        percent(Some(trend.earlier_percent)),
    )
}
