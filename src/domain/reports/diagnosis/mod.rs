//! What a campaign's figures point to, each with its evidence and a next step.

mod caps;
mod habits;
mod trouble;

use serde::{Deserialize, Serialize};

use super::{CampaignSummary, Counts, Series, breakdown::sum_by, percent, share};
use crate::{
    domain::{
        db::Db,
        records::{Content, Figure, FirstMessage, Traits},
        types::Time,
    },
    text::{count, counted},
};

/// With fewer outcomes than this, a share says little.
pub const ENOUGH: u64 = 100;
/// The least that each side of a comparison needs.
const COMPARABLE: u64 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Danger,
    Warning,
    Good,
    Note,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Danger => "Act",
            Self::Warning => "Check",
            Self::Good => "Good",
            Self::Note => "Note",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// A stable word for scripts.
    pub kind: String,
    pub tone: Severity,
    pub title: String,
    pub evidence: String,
    pub next: String,
}

fn finding(kind: &str, tone: Severity, title: &str, evidence: String, next: &str) -> Finding {
    Finding { kind: kind.into(), tone, title: title.into(), evidence, next: next.into() }
}

pub(super) struct Case<'a> {
    pub db: &'a Db,
    pub summary: &'a CampaignSummary,
    pub figures: &'a [(Figure, u64)],
    pub retries_due: &'a Series,
    /// The last day on which anything was sent, delivered or capped.
    pub last_active: Time,
    pub now: Time,
    pub is_transactional: &'a dyn Fn(&Content) -> bool,
}

impl Case<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        if self.summary.counts.sent == 0 {
            return Vec::new();
        }
        let checks = [
            Self::account_restriction,
            Self::quality_limit,
            Self::paused_template,
            Self::pacing,
            Self::cap_share,
            Self::retries_waiting,
            Self::non_readers,
            Self::over_marketed,
            Self::blind_retries,
            Self::us_numbers,
            Self::dead_numbers,
            Self::other_failure,
            Self::transactional_text,
            Self::test_sends,
            Self::exempt_caps,
            Self::routes,
        ];
        let mut findings: Vec<_> = checks.into_iter().filter_map(|check| check(self)).collect();
        findings.sort_by_key(|finding| finding.tone);
        findings
    }

    fn with(&self, has: impl Fn(Traits) -> bool) -> Counts {
        let picked = sum_by(self.figures, |figure| match figure {
            Figure::Traits(traits, result) if has(traits) => Some(((), result)),
            _ => None,
        });
        picked.into_values().next().unwrap_or_default()
    }

    fn by_source<K: Ord>(
        &self,
        key: impl Fn(FirstMessage) -> Option<K>,
    ) -> std::collections::BTreeMap<K, Counts> {
        sum_by(self.figures, |figure| match figure {
            Figure::FirstMessage(source, result) => Some((key(source)?, result)),
            _ => None,
        })
    }

    /// The percentage of everyone sent to, where enough were for it to mean something.
    fn share_of_all(&self, people: u64) -> Option<f64> {
        share(people, self.summary.base().filter(|base| *base >= ENOUGH)?)
    }
}

fn people(number: u64) -> String {
    counted(number, "person", "people")
}

/// `60 of 134 (44.8%)`
fn fraction(part: u64, whole: u64) -> String {
    format!("{} of {} ({})", count(part), count(whole), percent(share(part, whole)))
}

/// Whether `a` is capped more often than `b` by more than chance: a two-proportion z of 2 or more.
fn is_capped_more(a: Counts, b: Counts) -> bool {
    let rate = |capped: u64, sent: u64| capped as f64 / sent as f64;
    let pooled = rate(a.capped + b.capped, a.sent + b.sent);
    let spread = (pooled * (1.0 - pooled) * (rate(1, a.sent) + rate(1, b.sent))).sqrt();
    a.sent.min(b.sent) >= COMPARABLE && rate(a.capped, a.sent) - rate(b.capped, b.sent) > 2.0 * spread
}
