//! Who is in each cohort, and what a preflight came to.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Serialize};

use super::reasons::Explained;
use crate::{
    domain::{
        reports::{
            audience::Cohort,
            preflight::{ExpectedCost, PreflightTotals},
        },
        types::rates::money,
    },
    text::counted,
};

impl Explained for Cohort {
    fn meaning(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::Capped => "People who met the cap, and the business's own message never arrived",
            Self::Unreached => "People who got nothing and have not opted out: for SMS or email",
            Self::Recovered => "People who were reached by the retry",
            Self::Undeliverable => "People who cannot be reached on WhatsApp",
            Self::OptedOut => "People who have opted out",
            Self::Engaged => "People who read it or replied",
            Self::ReadNoReply => "People who read it and did not reply",
            Self::Replied => "People who replied",
            Self::WindowOpen => "People who wrote in the last 24 h",
            Self::CappedAgain => "People whose retry was capped too. Rest them, or use another channel",
            Self::NeverReads => "People who have had several messages and never read or answered one",
        })
    }
}

/// A preflight's totals, as `preflight --json` and `POST /preflight` give them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PreflightSummary {
    pub rows: u64,
    pub send: u64,
    /// The keys are the names of the rules.
    pub skipped: BTreeMap<String, u64>,
    pub history_known: u64,
    pub consent_known: u64,
    /// This comes from the account's own delivery rates, and is `None` without enough history.
    pub expected_reach: Option<u64>,
    /// An estimate, such as `₹8,544.69`.
    pub expected_cost: Option<String>,
}

impl From<PreflightTotals> for PreflightSummary {
    fn from(totals: PreflightTotals) -> Self {
        Self {
            rows: totals.rows,
            send: totals.send,
            skipped: totals.skipped.iter().map(|(reason, rows)| (reason.name().into(), *rows)).collect(),
            history_known: totals.history_known,
            consent_known: totals.consent_known,
            expected_reach: totals.expected_reach,
            expected_cost: cost_text(&totals.expected_cost),
        }
    }
}

fn cost_text(cost: &ExpectedCost) -> Option<String> {
    let mut parts = Vec::new();
    if let Some(total) = cost.total {
        let bound = if cost.is_upper_bound { "at most " } else { "" };
        parts.push(format!("{bound}{}", money(&cost.currency, total)));
    }
    if cost.unpriced > 0 {
        let people = counted(cost.unpriced, "person", "people");
        parts.push(format!("price unknown for {people} with no rate in {}", cost.currency));
    }
    if parts.is_empty() { None } else { Some(parts.join(", and ")) }
}
