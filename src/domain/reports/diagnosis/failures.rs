//! Checks for failures that are not the cap, though they are often taken for it.

use super::{
    evidence::{Diagnosis, ENOUGH_OUTCOMES},
    finding::{FailureCount, Finding, Proportion, StoppedTemplate},
};
use crate::domain::{
    records::{Outcome, Restriction},
    reports::{breakdown::by_first_message, summary::share},
    types::DAY,
};

const ACCOUNT_RESTRICTED: [u32; 2] = [368, 131031];
const QUALITY_LIMIT: u32 = 131048;
const TEMPLATE_STOPPED: [u32; 2] = [132015, 132016];
const DROPPED_BY_PACING: u32 = 135000;
/// Meta also uses the code of pacing for one-off faults.
const FEWEST_DROPS: u64 = 5;
/// From this percentage of a send, one kind of failure is worth a finding.
const NOTABLE_PERCENT: f64 = 5.0;

impl Diagnosis<'_> {
    pub(super) fn account_restriction(&self) -> Option<Finding> {
        let failures = self.failures_with(&ACCOUNT_RESTRICTED);
        let in_force = self.restriction_in_force();
        if failures.is_empty() && in_force.is_none() {
            return None;
        }
        Some(Finding::AccountRestricted { failures, in_force })
    }

    fn restriction_in_force(&self) -> Option<Restriction> {
        if !self.is_current() {
            return None;
        }
        for number in by_first_message(self.figures, |first| first.number).into_keys().flatten() {
            for (_, account) in self.db.accounts_behind(Some(number)) {
                for (restriction, _) in account.restrictions(self.now) {
                    if restriction.stops_everything() {
                        return Some(restriction);
                    }
                }
            }
        }
        None
    }

    pub(super) fn quality_limit(&self) -> Option<Finding> {
        self.failure_with(QUALITY_LIMIT).map(Finding::QualityLimit)
    }

    pub(super) fn stopped_template(&self) -> Option<Finding> {
        let failures = self.failures_with(&TEMPLATE_STOPPED);
        let mut template = None;
        if self.is_current()
            && let Some(stopped) = self.templates_used().find(|template| !template.status.is_sendable())
        {
            template = Some(StoppedTemplate { name: stopped.name, status: stopped.status });
        }
        if failures.is_empty() && template.is_none() {
            return None;
        }
        Some(Finding::TemplateStopped { failures, template })
    }

    pub(super) fn pacing(&self) -> Option<Finding> {
        let waiting = self.totals.people_with(Outcome::Paced);
        let dropped = self.failure_with(DROPPED_BY_PACING).filter(|dropped| dropped.people >= FEWEST_DROPS);
        if waiting == 0 && dropped.is_none() {
            return None;
        }
        Some(Finding::Pacing { waiting, dropped })
    }

    pub(super) fn dead_numbers(&self) -> Option<Finding> {
        let counts = self.totals.counts;
        let undeliverable = Proportion { part: counts.undeliverable, whole: self.totals.sent_to()? };
        if !is_notable(undeliverable) {
            return None;
        }
        Some(Finding::DeadNumbers { undeliverable, outnumber_caps: counts.undeliverable > counts.capped })
    }

    pub(super) fn other_failure(&self) -> Option<Finding> {
        let failures = self.totals.outcomes.iter().filter_map(|(outcome, &people)| match *outcome {
            Outcome::Failed(code) if !has_its_own_finding(code) => Some(FailureCount { code, people }),
            _ => None,
        });
        let commonest = failures.max_by_key(|failure| (failure.people, failure.code))?;
        if !is_notable(Proportion { part: commonest.people, whole: self.totals.sent_to()? }) {
            return None;
        }
        Some(Finding::OtherFailure(commonest))
    }

    fn failure_with(&self, code: u32) -> Option<FailureCount> {
        match self.totals.people_with(Outcome::Failed(code)) {
            0 => None,
            people => Some(FailureCount { code, people }),
        }
    }

    fn failures_with(&self, codes: &[u32]) -> Vec<FailureCount> {
        codes.iter().filter_map(|code| self.failure_with(*code)).collect()
    }

    /// What is wrong today explains nothing about a campaign that is long over.
    fn is_current(&self) -> bool {
        self.totals.counts.held > 0 || self.now - self.last_active < 3 * DAY
    }
}

fn has_its_own_finding(code: u32) -> bool {
    ACCOUNT_RESTRICTED.contains(&code)
        || TEMPLATE_STOPPED.contains(&code)
        || matches!(code, QUALITY_LIMIT | DROPPED_BY_PACING)
}

fn is_notable(failed: Proportion) -> bool {
    failed.whole >= ENOUGH_OUTCOMES
        && share(failed.part, failed.whole).is_some_and(|percent| percent >= NOTABLE_PERCENT)
}
