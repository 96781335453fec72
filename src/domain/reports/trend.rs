//! Campaigns side by side, and where the share of caps is heading.

use serde::{Deserialize, Serialize};

use super::{CampaignSummary, diagnosis::ENOUGH, percent, share};
use crate::domain::{
    db::{Db, tables::Campaigns},
    reports::counters,
    types::{Rates, Time},
};

/// How many earlier campaigns the latest is measured against.
const EARLIER: usize = 5;
/// A change of fewer percentage points is no trend.
const STEADY: f64 = 2.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// Newest first, after those that have not begun.
    pub campaigns: Vec<CampaignSummary>,
    pub trend: String,
    /// The trend is that the share of caps is going up.
    #[serde(default)]
    pub rising: bool,
}

impl Overview {
    pub fn read(db: &Db, rates: &Rates) -> Self {
        let mut names = counters::campaigns(db);
        let set_up = db.all::<Campaigns>(&()).into_iter().filter(|(_, campaign)| !campaign.is_moved_away());
        names.extend(set_up.map(|(name, _)| name));
        names.sort();
        names.dedup();
        Self::of(names.into_iter().map(|name| CampaignSummary::read(db, rates, name)).collect())
    }

    pub fn of(mut campaigns: Vec<CampaignSummary>) -> Self {
        let began = |summary: &CampaignSummary| summary.began_at.unwrap_or(Time::MAX);
        campaigns.sort_by(|a, b| began(b).cmp(&began(a)).then_with(|| a.campaign.cmp(&b.campaign)));
        let (trend, rising) = trend(&campaigns);
        Self { trend, rising, campaigns }
    }
}

fn trend(campaigns: &[CampaignSummary]) -> (String, bool) {
    let mut large = campaigns.iter().filter(|summary| !summary.is_unregistered()).filter_map(|summary| {
        Some((summary, summary.base().filter(|base| base - summary.counts.awaited >= ENOUGH)?))
    });
    let (latest, earlier) = (large.next(), large.take(EARLIER).collect::<Vec<_>>());
    let before =
        share(earlier.iter().map(|it| it.0.counts.capped).sum(), earlier.iter().map(|it| it.1).sum());
    let latest = latest.and_then(|(summary, _)| Some((&summary.campaign, summary.percent.capped_of_sent?)));
    let Some(((name, now), before)) = latest.zip(before) else {
        return (format!("No trend yet: it takes two campaigns with {ENOUGH} or more outcomes each."), false);
    };
    let heading = match now - before {
        change if change >= STEADY => "rising",
        change if change <= -STEADY => "falling",
        _ => "steady",
    };
    let others = match &earlier[..] {
        [(only, _)] => only.campaign.clone(),
        several => format!("the {} before it", several.len()),
    };
    let words = format!(
        "Caps are {heading}: {} in {name}, against {} in {others}.",
        percent(Some(now)),
        percent(Some(before))
    );
    (words, heading == "rising")
}
