//! Where the share of caps is heading, from one campaign to the next.

use super::{
    diagnosis::ENOUGH_OUTCOMES,
    summary::{PeopleCounts, share},
};
use crate::domain::records::UNREGISTERED;

/// The latest campaign is measured against this many before it.
const EARLIER_CAMPAIGNS: usize = 5;
/// A change of fewer percentage points is no trend.
const SMALLEST_CHANGE: f64 = 2.0;

/// What the trend needs to know of one campaign.
#[derive(Clone, Copy, Debug)]
pub struct TrendInput<'a> {
    pub name: &'a str,
    pub counts: PeopleCounts,
    pub sent_to: u64,
}

/// The latest large campaign's share of caps, against that of the large ones before it.
#[derive(Clone, Debug, PartialEq)]
pub struct CapTrend<'a> {
    pub latest: &'a str,
    pub latest_percent: f64,
    pub earlier: Vec<&'a str>,
    pub earlier_percent: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrendDirection {
    Rising,
    Falling,
    Steady,
}

impl<'a> CapTrend<'a> {
    /// Takes the newest campaign first. Returns `None` unless two have enough outcomes.
    pub fn of(campaigns: impl Iterator<Item = TrendInput<'a>>) -> Option<Self> {
        let mut large = campaigns.filter(|campaign| {
            campaign.name != UNREGISTERED && campaign.sent_to - campaign.counts.awaited >= ENOUGH_OUTCOMES
        });
        let latest = large.next()?;
        let earlier: Vec<_> = large.take(EARLIER_CAMPAIGNS).collect();
        let earlier_capped = earlier.iter().map(|campaign| campaign.counts.capped).sum();
        let earlier_sent = earlier.iter().map(|campaign| campaign.sent_to).sum();
        Some(Self {
            latest: latest.name,
            latest_percent: share(latest.counts.capped, latest.sent_to)?,
            earlier: earlier.iter().map(|campaign| campaign.name).collect(),
            earlier_percent: share(earlier_capped, earlier_sent)?,
        })
    }

    pub fn direction(&self) -> TrendDirection {
        let change = self.latest_percent - self.earlier_percent;
        if change >= SMALLEST_CHANGE {
            TrendDirection::Rising
        } else if change <= -SMALLEST_CHANGE {
            TrendDirection::Falling
        } else {
            TrendDirection::Steady
        }
    }
}
