//! What a campaign came to, counted in people: its reach, its cost, and what its failures point to.
//!
//! Everything here is figures. `wording::reports` puts them into words.

pub mod audience;
mod breakdown;
mod cohort;
mod cost;
pub mod counters;
pub mod diagnosis;
mod distinct;
pub mod earnings;
pub mod going_out;
mod outcome;
pub mod participation;
pub mod preflight;
pub mod recovery;
mod series;
mod summary;
#[cfg(test)]
mod tests;
mod trend;
mod undo;

use std::collections::BTreeSet;

pub use breakdown::{Breakdowns, MaskedNumber};
pub use cohort::InvalidCursor;
pub use cost::{CostEstimate, MarketCost, Price};
pub use distinct::DistinctPeople;
use jiff::tz::TimeZone;
pub use outcome::OutcomeClass;
pub use series::TimeSeries;
pub use summary::{CampaignTotals, PeopleCounts, Shares, sent_to, share};
pub use trend::{CapTrend, TrendDirection, TrendInput};
pub use undo::UndoEffects;

use self::diagnosis::{Diagnosis, Finding};
use crate::domain::{
    db::{Db, tables::Campaigns},
    records::{Content, Figure, FigureSection},
    types::{CampaignId, Rates, Time},
};

/// Hours and slots are read for this many of a campaign's latest active days.
const DAYS_IN_DETAIL: usize = 10;

/// Everything that a campaign's report is made from.
#[derive(Clone, Debug)]
pub struct CampaignAnalysis {
    pub totals: CampaignTotals,
    /// The most severe comes first.
    pub findings: Vec<Finding>,
    pub breakdowns: Breakdowns,
    /// Messages that were delivered, and messages that were capped.
    pub deliveries: TimeSeries,
    /// Holds that are approved, and holds that wait for a decision.
    pub retries_due: TimeSeries,
    /// The zone whose hours the breakdown follows.
    pub zone: TimeZone,
    pub as_of: Time,
}

impl CampaignAnalysis {
    /// Analyses one campaign. `is_transactional` says whether a template's text reads as utility.
    pub fn read(
        db: &Db,
        rates: &Rates,
        campaign: CampaignId,
        now: Time,
        is_transactional: &dyn Fn(&Content) -> bool,
    ) -> Self {
        let totals = CampaignTotals::read(db, rates, campaign);
        let mut figures = counters::read(db, campaign, FigureSection::Detail);
        figures.extend(counters::read(db, campaign, FigureSection::Traits));
        let summary_figures = counters::read(db, campaign, FigureSection::Summary);
        let mut active_days = BTreeSet::new();
        for (figure, _) in figures.iter().chain(&summary_figures) {
            if let Figure::OnDay(day, _) | Figure::BeganOn(day) = figure {
                active_days.insert(*day);
            }
        }
        for day in active_days.iter().rev().take(DAYS_IN_DETAIL) {
            figures.extend(counters::read(db, campaign, FigureSection::Day(*day)));
        }
        let retries_due = TimeSeries::retries_due(&figures, now);
        let diagnosis = Diagnosis {
            db,
            totals: &totals,
            figures: &figures,
            retries_due: &retries_due,
            last_active: active_days.last().copied().unwrap_or_default(),
            now,
            is_transactional,
        };
        let zone = db.policy().timezone.0.clone();
        Self {
            findings: diagnosis.findings(),
            breakdowns: Breakdowns::of(db, totals.counts, &figures, &zone),
            deliveries: TimeSeries::deliveries(&figures),
            retries_due,
            totals,
            zone,
            as_of: now,
        }
    }
}

/// Why a name finds no campaign.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoSuchCampaign {
    Unknown {
        name: String,
    },
    /// It was renamed, or merged into another.
    Moved {
        name: String,
        to: String,
    },
}

/// Returns the campaign that has this name now.
pub fn find(db: &Db, name: &str) -> Result<CampaignId, NoSuchCampaign> {
    let campaign = CampaignId::of(name.trim());
    let successor = db.part_named(campaign).reported_as;
    if successor != campaign {
        return Err(NoSuchCampaign::Moved { name: name.to_owned(), to: db.text(successor) });
    }
    let has_settings = db.get::<Campaigns>(&campaign).is_some();
    if !has_settings && counters::read(db, campaign, FigureSection::Summary).is_empty() {
        return Err(NoSuchCampaign::Unknown { name: name.to_owned() });
    }
    Ok(campaign)
}
