//! A campaign's headline figures: enough to list it, and to compare it with others.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{cost::CostEstimate, counters};
use crate::domain::{
    db::{Db, tables::Campaigns},
    records::{ChargeBasis, Figure, FigureSection, Outcome, PersonResult},
    reports::earnings::Earnings,
    types::{CampaignId, Rates, Time, Zone},
};

/// People, counted by what became of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PeopleCounts {
    pub sent: u64,
    /// The business's own message reached them.
    pub delivered: u64,
    pub read: u64,
    /// This stays the same when a retry recovers some of them.
    pub capped: u64,
    pub undeliverable: u64,
    pub recovered: u64,
    pub reached: u64,
    pub held: u64,
    /// They have no outcome yet.
    pub awaited: u64,
}

impl PeopleCounts {
    /// Counts `people` who all had this result.
    pub(super) fn add(&mut self, result: PersonResult, people: u64) {
        let when = |applies: bool| if applies { people } else { 0 };
        self.sent += people;
        self.delivered += when(result.outcome == Outcome::Delivered);
        self.read += when(result.read);
        self.capped += when(result.capped);
        self.undeliverable += when(result.outcome == Outcome::Undeliverable);
        self.recovered += when(result.outcome == Outcome::Recovered);
        self.reached += when(result.outcome.is_reach());
        self.held += when(result.outcome == Outcome::Held);
        self.awaited += when(result.outcome.is_awaited());
    }

    /// Returns these counts without `part`.
    pub(super) fn without(self, part: Self) -> Self {
        Self {
            sent: self.sent.saturating_sub(part.sent),
            delivered: self.delivered.saturating_sub(part.delivered),
            read: self.read.saturating_sub(part.read),
            capped: self.capped.saturating_sub(part.capped),
            undeliverable: self.undeliverable.saturating_sub(part.undeliverable),
            recovered: self.recovered.saturating_sub(part.recovered),
            reached: self.reached.saturating_sub(part.reached),
            held: self.held.saturating_sub(part.held),
            awaited: self.awaited.saturating_sub(part.awaited),
        }
    }

    /// Returns how many people's first try failed, for any reason.
    pub fn failed(&self) -> u64 {
        self.sent - self.delivered - self.awaited
    }
}

/// A campaign's percentages. Each is absent where the figures cannot give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shares {
    pub reached_of_sent: Option<f64>,
    pub delivered_of_sent: Option<f64>,
    pub capped_of_sent: Option<f64>,
    pub capped_of_failures: Option<f64>,
    pub recovered_of_capped: Option<f64>,
    pub read_of_reached: Option<f64>,
    #[serde(default)]
    pub recovered_of_retried: Option<f64>,
}

/// Returns a percentage, to one decimal. Only none is 0, and only all is 100.
pub fn share(part: u64, whole: u64) -> Option<f64> {
    let mut tenths = (part * 1000 + whole / 2).checked_div(whole)?;
    if 0 < part && part < whole {
        tenths = tenths.clamp(1, 999);
    }
    Some(tenths as f64 / 10.0)
}

/// Returns how many people a campaign went to. A list of failures cannot tell that by itself.
pub fn sent_to(counts: PeopleCounts, failures_only: bool, audience_size: Option<u64>) -> Option<u64> {
    if failures_only { audience_size.map(|size| size.max(counts.sent)) } else { Some(counts.sent) }
}

/// One campaign's totals, and its settings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CampaignTotals {
    pub name: String,
    pub counts: PeopleCounts,
    /// Each person is counted under exactly one outcome.
    pub outcomes: BTreeMap<Outcome, u64>,
    pub resent: u64,
    pub replied: u64,
    pub opted_out_after: u64,
    /// It is known only from reports that cannot tell who replied or opted out.
    pub replies_unknown: bool,
    pub orders: u64,
    pub cost: CostEstimate,
    pub earnings: Earnings,
    /// Only its failures were imported, so its deliveries are unknown.
    pub failures_only: bool,
    /// This is exact to a quarter of an hour, or to the day once retention has dropped the messages.
    pub began_at: Option<Time>,
    pub ends_at: Option<Time>,
    pub timezone: Option<Zone>,
    pub note: String,
    /// The size that an operator stated.
    pub audience_size: Option<u64>,
}

impl CampaignTotals {
    pub fn read(db: &Db, rates: &Rates, campaign: CampaignId) -> Self {
        let settings = db.campaign(campaign);
        let mut totals = Self {
            name: db.text(campaign),
            ends_at: settings.ends_at,
            timezone: settings.zone,
            note: settings.note,
            audience_size: settings.audience_size,
            ..Self::default()
        };
        let mut charges = Vec::new();
        let mut days = Vec::new();
        let summary = counters::read(db, campaign, FigureSection::Summary);
        totals.earnings = Earnings::read(db, rates, campaign, &summary);
        for (figure, count) in summary {
            match figure {
                Figure::People(result, response) => {
                    totals.counts.add(result, count);
                    totals.resent += u64::from(response.resent) * count;
                    totals.replied += u64::from(response.replied) * count;
                    totals.opted_out_after += u64::from(response.opted_out) * count;
                    *totals.outcomes.entry(result.outcome).or_default() += count;
                }
                Figure::BeganOn(day) => days.push(day),
                Figure::Charged(charge) => charges.push((charge, count)),
                Figure::Orders => totals.orders += count,
                _ => {}
            }
        }
        // Only webhooks say what a message cost, and they bring the replies too.
        let has_webhooks = charges.iter().any(|(charge, _)| charge.basis != ChargeBasis::Unstated);
        let is_from_reports = settings.failures_only.is_some() && !settings.imports_have_replies;
        totals.replies_unknown =
            is_from_reports && !has_webhooks && totals.replied + totals.opted_out_after == 0;
        totals.cost = CostEstimate::of(&charges, rates);
        totals.began_at = days.into_iter().min().map(|day| first_send_on(db, campaign, day));
        // A list of failures may also be imported into a campaign that webhooks told of in full.
        let mostly_failed = totals.counts.failed() * 2 > totals.counts.sent;
        totals.failures_only = settings.failures_only == Some(true) && mostly_failed;
        totals
    }

    /// Reads every campaign that has a figure or a setting.
    pub fn read_all(db: &Db, rates: &Rates) -> Vec<Self> {
        let mut campaigns = counters::campaigns(db);
        for (campaign, settings) in db.all::<Campaigns>(&()) {
            if !settings.is_moved_away(campaign) {
                campaigns.push(campaign);
            }
        }
        campaigns.sort();
        campaigns.dedup();
        campaigns.into_iter().map(|campaign| Self::read(db, rates, campaign)).collect()
    }

    /// Returns how many people it went to, where that is known.
    pub fn sent_to(&self) -> Option<u64> {
        sent_to(self.counts, self.failures_only, self.audience_size)
    }

    /// Returns the number of people counted, or the stated audience size where that is larger.
    pub fn audience(&self) -> u64 {
        self.counts.sent.max(self.audience_size.unwrap_or(0))
    }

    pub fn people_with(&self, outcome: Outcome) -> u64 {
        self.outcomes.get(&outcome).copied().unwrap_or(0)
    }

    pub fn shares(&self) -> Shares {
        let recovered_of_retried = share(self.earnings.retries.successes, self.earnings.retries.tries);
        let Some(sent_to) = self.sent_to() else {
            return Shares { recovered_of_retried, ..Shares::default() };
        };
        let counts = self.counts;
        let of_deliveries = |part, whole| if self.failures_only { None } else { share(part, whole) };
        Shares {
            reached_of_sent: of_deliveries(counts.reached, sent_to),
            delivered_of_sent: of_deliveries(counts.delivered, sent_to),
            capped_of_sent: share(counts.capped, sent_to),
            capped_of_failures: share(counts.capped, counts.failed()),
            recovered_of_capped: share(counts.recovered.min(counts.capped), counts.capped),
            recovered_of_retried,
            read_of_reached: of_deliveries(counts.read, counts.reached),
        }
    }
}

fn first_send_on(db: &Db, campaign: CampaignId, day: Time) -> Time {
    let figures = counters::read(db, campaign, FigureSection::Day(day));
    let starts = figures.into_iter().filter_map(|(figure, _)| match figure {
        Figure::BeganIn(at, _) => Some(at),
        _ => None,
    });
    starts.min().unwrap_or(day)
}
