//! Checks of how many people were capped, and who they were.

use super::{
    evidence::{Diagnosis, ENOUGH_OUTCOMES, ENOUGH_TO_COMPARE, is_capped_more},
    finding::{CapConcentration, CapLevel, Finding, Proportion},
};
use crate::domain::{
    records::{Figure, Past},
    reports::{breakdown::sum_by, summary::share},
};

/// Vendors call a cap rate under this normal. Meta publishes no figure.
pub const NORMAL_CAP_PERCENT: f64 = 10.0;
/// Vendors take a cap rate over this for a stale list.
pub const HIGH_CAP_PERCENT: f64 = 20.0;
/// Fewer caps than this among one kind of person are no pattern.
const FEWEST_CAPS: u64 = 10;

impl Diagnosis<'_> {
    /// Leaves US numbers out: their 131049 is a block, and says nothing about the list's health.
    pub(super) fn cap_rate(&self) -> Option<Finding> {
        let counts = self.totals.counts;
        let us = self.people_with(|traits| traits.us);
        let sent_to = self.totals.sent_to()?.saturating_sub(us.sent);
        let known = sent_to.saturating_sub(counts.awaited);
        if known < ENOUGH_OUTCOMES {
            return Some(Finding::SmallSample { known });
        }
        if counts.awaited * 2 > sent_to {
            return Some(Finding::TooEarly { awaited: Proportion { part: counts.awaited, whole: sent_to } });
        }
        let capped = Proportion { part: counts.capped.saturating_sub(us.capped), whole: sent_to };
        let level = match share(capped.part, capped.whole)? {
            rate if rate < NORMAL_CAP_PERCENT => CapLevel::Normal,
            rate if rate <= HIGH_CAP_PERCENT => CapLevel::Raised,
            _ => CapLevel::High,
        };
        Some(Finding::CapRate { level, capped, excludes_us: us.sent > 0 })
    }

    pub(super) fn retries_waiting(&self) -> Option<Finding> {
        let points = &self.retries_due.points;
        let (&first_due, _) = points.iter().find(|(_, [_, undecided])| *undecided > 0)?;
        let holds = points.values().map(|[_, undecided]| undecided).sum();
        let due_now = points.range(..=self.now).map(|(_, [_, undecided])| undecided).sum();
        Some(Finding::RetriesWaiting { holds, due_now, first_due })
    }

    /// Finds that these people are capped at least twice as often as the others, or that they are
    /// nearly the whole of a heavily capped list.
    pub(super) fn cap_concentration(
        &self,
        is_one_of_them: impl Fn(Past) -> bool,
    ) -> Option<CapConcentration> {
        let them = self.people_with(|traits| !traits.us && is_one_of_them(traits.past));
        let others = self.people_with(|traits| !traits.us && !is_one_of_them(traits.past));
        if self.totals.failures_only || them.capped < FEWEST_CAPS {
            return None;
        }
        let among_them = Proportion { part: them.capped, whole: them.sent };
        if others.sent < ENOUGH_TO_COMPARE {
            if them.sent < ENOUGH_OUTCOMES || share(them.capped, them.sent)? < NORMAL_CAP_PERCENT {
                return None;
            }
            return Some(CapConcentration { among_them, among_others: None });
        }
        let is_double = them.capped * others.sent >= 2 * others.capped * them.sent;
        if !is_double || !is_capped_more(them, others) {
            return None;
        }
        let among_others = Some(Proportion { part: others.capped, whole: others.sent });
        Some(CapConcentration { among_them, among_others })
    }

    pub(super) fn us_numbers(&self) -> Option<Finding> {
        let us = self.people_with(|traits| traits.us).capped;
        if us == 0 {
            return None;
        }
        Some(Finding::UsNumbers(Proportion { part: us, whole: self.totals.counts.capped }))
    }

    pub(super) fn exempt_caps(&self) -> Option<Finding> {
        let countries = sum_by(self.figures, |figure| match figure {
            Figure::Country(country, result) if result.capped && country.is_exempt() => {
                Some((country, result))
            }
            _ => None,
        });
        if countries.is_empty() {
            return None;
        }
        let people = countries.into_iter().map(|(country, counts)| (country, counts.sent));
        Some(Finding::ExemptCaps(people.collect()))
    }
}
