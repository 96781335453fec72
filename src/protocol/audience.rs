//! Whom a campaign reached, and whom to leave out of the next.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::AudienceRow,
    reports::audience::{Cohort, PreflightRules, RowAdvice},
};
pub use crate::{
    domain::reports::audience::{CohortPage, CohortRow},
    wording::audience::PreflightSummary,
};

/// Asks for a page of the people in one of a campaign's cohorts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReadCohort {
    pub campaign: String,
    pub cohort: Cohort,
    /// From [`CohortPage::next`].
    pub after: Option<String>,
    /// The people are being written to a file, which the audit trail records.
    #[serde(default)]
    pub is_export: bool,
}

/// One part of an audience file. The parts of a run go over one connection, which remembers
/// who has come up already. An operator's run also stores the rows' consent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preflight {
    /// Begins a new run.
    pub first: bool,
    pub rules: PreflightRules,
    pub rows: Vec<AudienceRow>,
}

/// The answer to one part of a preflight.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PreflightPage {
    /// One for each row, in order.
    pub advice: Vec<RowAdvice>,
    /// For the whole run so far.
    pub summary: PreflightSummary,
}
