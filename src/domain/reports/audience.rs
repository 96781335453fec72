//! The vocabulary for choosing whom to message next: cohorts, and the rules of a preflight.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::domain::types::{Address, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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
}

impl Cohort {
    /// Each cohort with its name and who is in it.
    pub const ALL: [(Self, &str, &str); 10] = [
        (Self::Capped, "capped", "met the cap, and the business's own message never arrived"),
        (Self::Unreached, "unreached", "got nothing and have not opted out: for SMS or email"),
        (Self::Recovered, "recovered", "were reached by the retry"),
        (Self::Undeliverable, "undeliverable", "cannot be reached on WhatsApp"),
        (Self::OptedOut, "opted_out", "have opted out"),
        (Self::Engaged, "engaged", "read it or replied"),
        (Self::ReadNoReply, "read_no_reply", "read it and did not reply"),
        (Self::Replied, "replied", "replied"),
        (Self::WindowOpen, "window_open", "wrote in the last 24 h"),
        (Self::NeverReads, "never_reads", "have had several messages and never read or answered one"),
    ];
}

impl fmt::Display for Cohort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::ALL[*self as usize].1)
    }
}

impl FromStr for Cohort {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|(_, name, _)| name.eq_ignore_ascii_case(&text.replace('-', "_")));
        let names = || Self::ALL.map(|(_, name, _)| name).join(", ");
        found.map(|entry| entry.0).ok_or_else(|| format!("{text:?} is not a cohort; use one of {}", names()))
    }
}

/// A page may be empty and still have a `next`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CohortPage {
    pub rows: Vec<CohortRow>,
    pub next: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CohortRow {
    pub recipient: Address,
    /// From the send's data, where it has a `name`.
    pub name: Option<String>,
    /// Their group in the campaign's report, such as `recovered`.
    pub outcome: String,
    pub code: Option<u32>,
    pub last_event_at: Time,
}

/// Why a preflight leaves someone out. The first that applies is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    Invalid,
    Duplicate,
    OptedOut,
    Suppressed,
    NoConsent,
    Undeliverable,
    UsNumber,
    CappedRecently,
    CappedRepeatedly,
    MarketedRecently,
    Inactive,
    NotABuyer,
}

impl Skip {
    pub const ALL: [(Self, &str); 12] = [
        (Self::Invalid, "invalid"),
        (Self::Duplicate, "duplicate"),
        (Self::OptedOut, "opted_out"),
        (Self::Suppressed, "suppressed"),
        (Self::NoConsent, "no_consent"),
        (Self::Undeliverable, "undeliverable"),
        (Self::UsNumber, "us_number"),
        (Self::CappedRecently, "capped_recently"),
        (Self::CappedRepeatedly, "capped_repeatedly"),
        (Self::MarketedRecently, "marketed_recently"),
        (Self::Inactive, "inactive"),
        (Self::NotABuyer, "not_a_buyer"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

impl FromStr for Skip {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|(_, name)| name.eq_ignore_ascii_case(&text.replace('-', "_")));
        let names = || Self::ALL.map(|(_, name)| name).join(", ");
        found.map(|entry| entry.0).ok_or_else(|| format!("{text:?} is not a rule; use one of {}", names()))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PreflightRules {
    /// Rules switched off for this run.
    pub off: Vec<Skip>,
    pub capped_within_hours: u32,
    /// Caps since the last delivery that count as repeated.
    pub capped_times: u32,
    pub marketed_within_days: u32,
    pub inactive_days: u32,
    /// Deliveries without a read or a reply before someone counts as inactive.
    pub inactive_deliveries: u32,
    /// Keeps only people whose last purchase is this recent.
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    /// `None` means send.
    pub skip: Option<Skip>,
    /// Engagement from 0 to 100. `None` for someone with no history.
    pub score: Option<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PreflightSummary {
    pub rows: u64,
    pub send: u64,
    /// By reason.
    pub skipped: std::collections::BTreeMap<String, u64>,
    pub history_known: u64,
    pub consent_known: u64,
    /// From this account's own delivery rates; `None` without enough history.
    pub expected_reach: Option<u64>,
    /// An estimate, such as `₹8,544.69`.
    pub expected_cost: Option<String>,
}
