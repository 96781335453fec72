//! Whom to leave out of the next send, and what to expect of the rest.

mod forecast;
mod rules;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{BuildHasher, RandomState},
};

pub use forecast::ExpectedCost;
use rustc_hash::FxHashSet;

use self::{forecast::Forecast, rules::Candidate};
use super::audience::{PreflightRules, RowAdvice, SkipReason};
use crate::domain::{
    db::Db,
    records::{AudienceRow, Person, StatedConsent},
    rules::identity,
    types::{PersonKey, Rates, Time},
};

/// The preflight of one audience, which is judged in parts. It keeps eight bytes for each person,
/// to know duplicates.
pub struct PreflightRun {
    seen: FxHashSet<u64>,
    hasher: RandomState,
    totals: PreflightTotals,
    forecast: Forecast,
}

/// What one part of an audience came to.
#[derive(Debug, Default)]
pub struct JudgedRows {
    /// Each row has one, in order.
    pub advice: Vec<RowAdvice>,
    /// The consent in the rows that differs from what is stored.
    pub consent: Vec<StatedConsent>,
}

/// What a whole audience came to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PreflightTotals {
    pub rows: u64,
    pub send: u64,
    pub skipped: BTreeMap<SkipReason, u64>,
    pub history_known: u64,
    pub consent_known: u64,
    /// This comes from the account's own delivery rates, and is `None` without enough history.
    pub expected_reach: Option<u64>,
    pub expected_cost: ExpectedCost,
}

impl PreflightRun {
    pub fn new(db: &Db, rates: &Rates) -> Self {
        Self {
            seen: FxHashSet::default(),
            hasher: RandomState::new(),
            totals: PreflightTotals::default(),
            forecast: Forecast::from_history(db, rates),
        }
    }

    /// Judges the audience's next rows.
    pub fn judge(&mut self, db: &Db, rules: &PreflightRules, rows: &[AudienceRow], now: Time) -> JudgedRows {
        let mut advice = Vec::with_capacity(rows.len());
        let mut changed_consent = BTreeMap::new();
        let refusing: BTreeSet<PersonKey> = rows
            .iter()
            .filter(|row| row.consent == Some(false))
            .filter_map(|row| person_of(db, row).0)
            .collect();
        for row in rows {
            let (key, person) = person_of(db, row);
            let mut is_duplicate = false;
            if let Some(key) = &key {
                is_duplicate = !self.seen.insert(self.hasher.hash_one(key));
            }
            let stored = person.consent.listed.map(|listed| listed.consents);
            // Where a file contradicts itself, its "no" is what counts.
            let has_refused = key.as_ref().is_some_and(|key| refusing.contains(key));
            let stated = if has_refused { Some(false) } else { row.consent };
            if let (Some(key), Some(who), Some(consents)) = (key, &row.recipient, stated)
                && !(is_duplicate && consents)
            {
                if stored == Some(consents) {
                    changed_consent.remove(&key);
                } else {
                    changed_consent.insert(key, StatedConsent { who: who.clone(), consents });
                }
            }
            let history = person.engagement();
            let consent = stated.or(stored);
            let candidate = Candidate { row, person: &person, history: &history, consent, is_duplicate };
            let skip = candidate.skip_reason(rules, now);
            self.count(&candidate, skip, now);
            advice.push(RowAdvice { skip, score: history.score(now) });
        }
        JudgedRows { advice, consent: changed_consent.into_values().collect() }
    }

    fn count(&mut self, candidate: &Candidate, skip: Option<SkipReason>, now: Time) {
        let person = candidate.person;
        self.totals.rows += 1;
        if !person.messages.is_empty() || !person.replies.is_empty() || person.past.is_some() {
            self.totals.history_known += 1;
        }
        if candidate.consent.is_some() || person.consent.opted_out() {
            self.totals.consent_known += 1;
        }
        match skip {
            Some(reason) => *self.totals.skipped.entry(reason).or_default() += 1,
            None => {
                self.totals.send += 1;
                self.forecast.add(candidate, now);
            }
        }
    }

    /// Returns the totals of every row so far.
    pub fn totals(&self, rates: &Rates, now: Time) -> PreflightTotals {
        PreflightTotals {
            expected_reach: self.forecast.reach(),
            expected_cost: self.forecast.cost(rates, now),
            ..self.totals.clone()
        }
    }
}

/// Returns a row's person, who is blank if unknown. A row with no usable number has no key.
fn person_of(db: &Db, row: &AudienceRow) -> (Option<PersonKey>, Person) {
    let Some(recipient) = &row.recipient else { return (None, Person::default()) };
    match identity::owners(db, recipient).pop() {
        Some((stored_under, person)) => (Some(stored_under), person),
        None => (Some(recipient.into()), Person::default()),
    }
}
