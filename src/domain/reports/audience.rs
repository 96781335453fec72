//! The vocabulary for choosing whom to message next: cohorts, and the rules of a preflight.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::domain::types::{Address, Time};

/// A set of a campaign's people that can be listed or exported.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Cohort {
    Capped,
    Unreached,
    Recovered,
    Undeliverable,
    OptedOut,
    Engaged,
    ReadNoReply,
    Replied,
    WindowOpen,
    NeverReads,
    /// Their retry met the cap too.
    CappedAgain,
}

impl Cohort {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// One page of a cohort. It may be empty and still have a `next`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CohortPage {
    pub rows: Vec<CohortRow>,
    pub next: Option<String>,
}

/// One person of a cohort.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CohortRow {
    pub recipient: Address,
    /// This comes from the send's data, where that has a `name`.
    pub name: Option<String>,
    /// Their group in the campaign's report, such as `recovered`.
    pub outcome: String,
    pub code: Option<u32>,
    pub last_event_at: Time,
}

/// Why a preflight leaves someone out. The first that applies is given.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SkipReason {
    Invalid,
    Duplicate,
    OptedOut,
    Suppressed,
    NoConsent,
    PossibleStop,
    Undeliverable,
    UsNumber,
    CappedRecently,
    CappedRepeatedly,
    CappedAgain,
    MarketedRecently,
    Inactive,
    NotABuyer,
}

impl SkipReason {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The settings of a preflight's rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PreflightRules {
    /// Rules switched off for this run.
    pub off: Vec<SkipReason>,
    pub capped_within_hours: u32,
    /// This many caps since the last delivery count as repeated.
    pub capped_times: u32,
    pub marketed_within_days: u32,
    pub inactive_days: u32,
    /// Someone is inactive only after this many deliveries without a read or a reply.
    pub inactive_deliveries: u32,
    /// This keeps only people whose last purchase is this recent.
    pub bought_within_days: Option<u32>,
}

impl Default for PreflightRules {
    fn default() -> Self {
        Self {
            off: Vec::new(),
            capped_within_hours: 24,
            capped_times: 3,
            marketed_within_days: 7,
            inactive_days: 90,
            inactive_deliveries: 3,
            bought_within_days: None,
        }
    }
}

/// What a preflight says of one row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowAdvice {
    /// `None` means send.
    pub skip: Option<SkipReason>,
    /// Their engagement, from 0 to 100. Someone with no history has none.
    pub score: Option<u8>,
}
