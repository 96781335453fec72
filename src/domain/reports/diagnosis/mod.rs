//! Works out what a campaign's figures point to. Each check gives at most one [`Finding`].

mod caps;
mod evidence;
mod failures;
mod finding;
mod habits;

pub use caps::{HIGH_CAP_PERCENT, NORMAL_CAP_PERCENT};
pub(super) use evidence::Diagnosis;
pub use evidence::ENOUGH_OUTCOMES;
pub use finding::{
    CapConcentration, CapLevel, FailureCount, Finding, Proportion, RouteComparison, RouteInUse, Severity,
};

impl Diagnosis<'_> {
    /// Runs every check. The most severe finding comes first.
    pub fn findings(&self) -> Vec<Finding> {
        if self.totals.counts.sent == 0 {
            return Vec::new();
        }
        let results = [
            self.account_restriction(),
            self.quality_limit(),
            self.stopped_template(),
            self.pacing(),
            self.cap_rate(),
            self.retries_waiting(),
            self.cap_concentration(|past| past.non_reader).map(Finding::NonReaders),
            self.cap_concentration(|past| past.marketed_this_week).map(Finding::OverMarketed),
            self.blind_retries(),
            self.us_numbers(),
            self.dead_numbers(),
            self.other_failure(),
            self.transactional_text(),
            self.test_sends(),
            self.exempt_caps(),
            self.routes(),
        ];
        let mut findings: Vec<_> = results.into_iter().flatten().collect();
        findings.sort_by_key(Finding::severity);
        findings
    }
}
