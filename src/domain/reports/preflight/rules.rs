//! The reasons to leave someone out.

use strum::VariantArray;

use crate::domain::{
    records::{AudienceRow, Engagement, Hold, HoldState, Person},
    reports::audience::{PreflightRules, SkipReason},
    types::{DAY, HOUR, Time},
};

/// A possible stop that nobody settled keeps its person out of new campaigns for this long.
const POSSIBLE_STOP_DAYS: u32 = 30;

/// Someone whose retry was capped too is rested for this long, unless marketing has reached them since.
const REST_DAYS: u32 = 7;

/// A row, with what is known of its person.
pub struct Candidate<'a> {
    pub row: &'a AudienceRow,
    pub person: &'a Person,
    pub history: &'a Engagement,
    /// This is the row's own consent, or else what an earlier file said.
    pub consent: Option<bool>,
    pub is_duplicate: bool,
}

impl Candidate<'_> {
    /// Returns the first rule in force that leaves this row out.
    pub fn skip_reason(&self, rules: &PreflightRules, now: Time) -> Option<SkipReason> {
        // A row with no number can never be sent to, so that rule cannot be switched off.
        let is_on = |rule: &SkipReason| *rule == SkipReason::Invalid || !rules.off.contains(rule);
        SkipReason::VARIANTS.iter().copied().filter(is_on).find(|rule| self.breaks(*rule, rules, now))
    }

    fn breaks(&self, rule: SkipReason, rules: &PreflightRules, now: Time) -> bool {
        let Self { row, person, history, .. } = self;
        let within = |at: Option<Time>, units: u32, unit: i64| {
            units > 0 && at.is_some_and(|at| now - at < i64::from(units) * unit)
        };
        match rule {
            SkipReason::Invalid => row.recipient.is_none(),
            SkipReason::Duplicate => self.is_duplicate,
            SkipReason::OptedOut => person.consent.opted_out(),
            SkipReason::Suppressed => person.consent.suppressed.is_some(),
            SkipReason::NoConsent => self.consent == Some(false),
            SkipReason::PossibleStop => within(person.consent.stops().possible, POSSIBLE_STOP_DAYS, DAY),
            SkipReason::Undeliverable => person.consent.undeliverable.is_on(),
            SkipReason::UsNumber => row.recipient.as_ref().is_some_and(|to| to.country().is_us()),
            SkipReason::CappedRecently => within(person.last_cap, rules.capped_within_hours, HOUR),
            SkipReason::CappedRepeatedly => history.caps_since_delivery >= rules.capped_times.max(1),
            SkipReason::CappedAgain => {
                let has_lost_a_retry = |hold: &Hold| {
                    hold.state == HoldState::CappedAgain && within(Some(hold.retry_at), REST_DAYS, DAY)
                };
                history.caps_since_delivery >= 2 && person.holds.iter().any(has_lost_a_retry)
            }
            SkipReason::MarketedRecently => within(history.last_marketed, rules.marketed_within_days, DAY),
            SkipReason::Inactive => {
                history.deliveries_since_response >= rules.inactive_deliveries.max(1)
                    && !within(history.last_response, rules.inactive_days, DAY)
            }
            SkipReason::NotABuyer => {
                rules.bought_within_days.is_some_and(|days| !within(row.last_purchase, days, DAY))
            }
        }
    }
}
