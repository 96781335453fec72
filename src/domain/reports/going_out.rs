//! How a campaign is faring while it is still going out.

use super::counters::{self, QUARTER};
use crate::domain::{
    db::Db,
    records::{Figure, FigureSection},
    types::{CampaignId, DAY, Time},
};

/// With fewer caps than this, a share says little.
const FEWEST_CAPS: u64 = 50;
/// About three times the usual share.
const HEAVY_PERCENT: u64 = 30;

/// The people to whom a campaign went in the last quarter of an hour or two.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LatestPeople {
    pub sent: u64,
    pub capped: u64,
}

/// Returns those people, if a heavy share of them met the cap. An imported report tells of a send that is over.
pub fn heavily_capped(db: &Db, campaign: CampaignId, now: Time) -> Option<LatestPeople> {
    if db.campaign(campaign).failures_only.is_some() {
        return None;
    }
    let since = now.floor(QUARTER) - QUARTER;
    let mut days = vec![since.floor(DAY), now.floor(DAY)];
    days.dedup();
    let mut latest = LatestPeople::default();
    for (figure, people) in
        days.into_iter().flat_map(|day| counters::read(db, campaign, FigureSection::Day(day)))
    {
        if let Figure::BeganIn(at, result) = figure
            && at >= since
        {
            latest.sent += people;
            latest.capped += if result.capped { people } else { 0 };
        }
    }
    (latest.capped >= FEWEST_CAPS && latest.capped * 100 >= latest.sent * HEAVY_PERCENT).then_some(latest)
}
