//! What a campaign came to, counted in people: its reach, its cost, and what its failures point to.

pub mod audience;
mod breakdown;
mod cohort;
mod cost;
pub mod counters;
mod diagnosis;
mod outcome;
mod participation;
pub mod preflight;
mod series;
mod summary;
#[cfg(test)]
mod tests;
mod trend;

pub use breakdown::{Breakdowns, Slice};
#[cfg(test)]
pub use cost::CostLine;
pub use diagnosis::{ENOUGH, Finding, Severity};
pub use outcome::OutcomeClass;
pub use series::Series;
pub use summary::{CampaignSummary, Counts, percent, share};
pub use trend::Overview;

use serde::{Deserialize, Serialize};

use crate::domain::{
    db::{Db, tables::Campaigns},
    records::{Content, Figure, FigureSection},
    types::{CampaignId, Rates, Time},
};

/// Hours and slots are read for this many of a campaign's latest active days.
const DAYS_IN_DETAIL: usize = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub summary: CampaignSummary,
    /// Worst first.
    pub diagnosis: Vec<Finding>,
    pub by: Breakdowns,
    pub over_time: Series,
    pub retries_due: Series,
    pub as_of: Time,
}

impl Report {
    /// `is_transactional` says whether a template's text reads as utility.
    pub fn read(
        db: &Db,
        rates: &Rates,
        name: CampaignId,
        now: Time,
        is_transactional: &dyn Fn(&Content) -> bool,
    ) -> Self {
        let summary = CampaignSummary::read(db, rates, name);
        let mut figures =
            [FigureSection::Detail, FigureSection::Traits].map(|it| counters::read(db, name, it)).concat();
        let began = counters::read(db, name, FigureSection::Summary);
        let days = figures.iter().chain(&began).filter_map(|(figure, _)| match figure {
            Figure::OnDay(day, _) | Figure::BeganOn(day) => Some(*day),
            _ => None,
        });
        let days: std::collections::BTreeSet<Time> = days.collect();
        for day in days.iter().rev().take(DAYS_IN_DETAIL) {
            figures.extend(counters::read(db, name, FigureSection::Day(*day)));
        }
        let retries_due = Series::due(&figures, now);
        let case = diagnosis::Case {
            db,
            summary: &summary,
            figures: &figures,
            retries_due: &retries_due,
            last_active: days.last().copied().unwrap_or_default(),
            now,
            is_transactional,
        };
        Self {
            diagnosis: case.findings(),
            by: Breakdowns::of(db, &summary, &figures, &db.policy().timezone.0),
            over_time: Series::deliveries(&figures),
            retries_due,
            summary,
            as_of: now,
        }
    }
}

/// The campaign of this name, or what to ask for instead.
pub fn find(db: &Db, text: &str) -> Result<CampaignId, String> {
    let name = CampaignId::of(text.trim());
    let now_called = db.resolve_campaign(name, Time::EPOCH);
    if now_called != name {
        let other = db.text(now_called);
        Err(format!("{text:?} was renamed or merged into {other:?}; ask for that."))
    } else if db.get::<Campaigns>(&name).is_some()
        || !counters::read(db, name, FigureSection::Summary).is_empty()
    {
        Ok(name)
    } else {
        Err(format!("there is no campaign named {text:?}; `holdover campaign list` shows them all."))
    }
}
