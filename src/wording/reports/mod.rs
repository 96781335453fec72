//! A campaign's figures, with their labels and sentences.
//!
//! The service sends these types to its clients, and `--json` prints them. Scripts read them, so
//! every field keeps its name.

mod breakdown;
mod chart;
mod cost;
mod earnings;
mod findings;
mod overview;
mod summary;

pub use breakdown::{BreakdownRow, BreakdownTables};
pub use chart::ChartSeries;
#[cfg(test)]
pub use cost::CostLine;
pub use cost::price_in_words;
pub use findings::WordedFinding;
pub use overview::Overview;
use serde::{Deserialize, Serialize};
pub use summary::CampaignSummary;

use crate::domain::{reports::CampaignAnalysis, types::Time};

/// One campaign's full report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    #[serde(flatten)]
    pub summary: CampaignSummary,
    /// The most severe finding comes first.
    pub diagnosis: Vec<WordedFinding>,
    pub by: BreakdownTables,
    pub over_time: ChartSeries,
    pub retries_due: ChartSeries,
    pub as_of: Time,
}

impl From<CampaignAnalysis> for Report {
    fn from(analysis: CampaignAnalysis) -> Self {
        let zone = &analysis.zone;
        Self {
            diagnosis: analysis.findings.iter().map(|finding| WordedFinding::of(finding, zone)).collect(),
            by: BreakdownTables::of(&analysis.breakdowns, analysis.totals.failures_only, zone),
            over_time: ChartSeries::of(["delivered", "capped"], analysis.deliveries),
            retries_due: ChartSeries::of(["approved", "to decide"], analysis.retries_due),
            as_of: analysis.as_of,
            summary: analysis.totals.into(),
        }
    }
}
