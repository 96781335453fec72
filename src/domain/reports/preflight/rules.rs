//! The reasons to leave someone out.

use crate::domain::{
    records::{AudienceRow, Engagement, Person},
    reports::audience::{PreflightRules, Skip},
    types::{DAY, HOUR, Time},
};

/// A row, with what is known of its person.
pub struct Candidate<'a> {
    pub row: &'a AudienceRow,
    pub person: &'a Person,
    pub history: &'a Engagement,
    /// The row's own, else what an earlier file said.
    pub consent: Option<bool>,
    pub is_duplicate: bool,
}

impl Candidate<'_> {
    pub fn skip(&self, rules: &PreflightRules, now: Time) -> Option<Skip> {
        let mut in_force = Skip::ALL
            .into_iter()
            .map(|(skip, _)| skip)
            .filter(|skip| *skip == Skip::Invalid || !rules.off.contains(skip));
        in_force.find(|skip| self.breaks(*skip, rules, now))
    }

    fn breaks(&self, rule: Skip, rules: &PreflightRules, now: Time) -> bool {
        let Self { row, person, history, .. } = self;
        let within = |at: Option<Time>, units: u32, unit: i64| {
            units > 0 && at.is_some_and(|at| now - at < i64::from(units) * unit)
        };
        match rule {
            Skip::Invalid => row.recipient.is_none(),
            Skip::Duplicate => self.is_duplicate,
            Skip::OptedOut => person.consent.opted_out(),
            Skip::Suppressed => person.consent.suppressed.is_some(),
            Skip::NoConsent => self.consent == Some(false),
            Skip::Undeliverable => person.consent.undeliverable.is_on(),
            Skip::UsNumber => row.recipient.as_ref().is_some_and(|to| to.country().is_us()),
            Skip::CappedRecently => within(person.last_cap, rules.capped_within_hours, HOUR),
            Skip::CappedRepeatedly => history.caps_since_delivery >= rules.capped_times.max(1),
            Skip::MarketedRecently => within(history.last_marketed, rules.marketed_within_days, DAY),
            Skip::Inactive => {
                history.deliveries_since_response >= rules.inactive_deliveries.max(1)
                    && !within(history.last_response, rules.inactive_days, DAY)
            }
            Skip::NotABuyer => {
                rules.bought_within_days.is_some_and(|days| !within(row.last_purchase, days, DAY))
            }
        }
    }
}
