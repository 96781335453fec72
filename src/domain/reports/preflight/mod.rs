//! Whom to leave out of the next send, and what to expect of the rest.

mod forecast;
mod rules;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, RandomState},
};

use rustc_hash::FxHashSet;

use crate::domain::{
    db::Db,
    records::{AudienceRow, Person, StatedConsent},
    reports::audience::{Advice, PreflightRules, PreflightSummary, Skip},
    rules::identity,
    types::{PersonKey, Rates, Time},
};
use forecast::Forecast;
use rules::Candidate;

/// One audience, judged in parts. It keeps eight bytes for each person, to know duplicates.
pub struct Run {
    seen: FxHashSet<u64>,
    hasher: RandomState,
    summary: PreflightSummary,
    forecast: Forecast,
}

#[derive(Debug, Default)]
pub struct Judged {
    /// One for each row.
    pub advice: Vec<Advice>,
    /// Consent that differs from what is stored.
    pub consent: Vec<StatedConsent>,
}

impl Run {
    pub fn new(db: &Db, rates: &Rates) -> Self {
        Self {
            seen: FxHashSet::default(),
            hasher: RandomState::new(),
            summary: PreflightSummary::default(),
            forecast: Forecast::from_history(db, rates),
        }
    }

    pub fn judge(&mut self, db: &Db, rules: &PreflightRules, rows: &[AudienceRow], now: Time) -> Judged {
        let mut advice = Vec::with_capacity(rows.len());
        let mut stated = BTreeMap::new();
        for row in rows {
            let key = row.recipient.as_ref().map(PersonKey::from);
            let found = key.as_ref().and_then(|key| identity::find(db, key));
            let (key, person) = found.map_or((key, Person::default()), |(key, person)| (Some(key), person));
            let is_duplicate = key.as_ref().is_some_and(|key| !self.seen.insert(self.hasher.hash_one(key)));
            let stored = person.consent.listed.map(|listed| listed.consents);
            // Where a file contradicts itself, its "no" is what is kept.
            if let (Some(key), Some(to), Some(consents)) = (key, &row.recipient, row.consent)
                && !(is_duplicate && consents)
            {
                stated.insert(
                    key,
                    (stored != Some(consents)).then(|| StatedConsent { who: to.clone(), consents }),
                );
            }
            let history = person.engagement(Time::MAX);
            let consent = row.consent.or(stored);
            let candidate = Candidate { row, person: &person, history: &history, consent, is_duplicate };
            let skip = candidate.skip(rules, now);
            self.count(&candidate, skip, now);
            advice.push(Advice { skip, score: history.score(now) });
        }
        Judged { advice, consent: stated.into_values().flatten().collect() }
    }

    fn count(&mut self, candidate: &Candidate, skip: Option<Skip>, now: Time) {
        let (summary, person) = (&mut self.summary, candidate.person);
        let has_history = !person.messages.is_empty() || !person.replies.is_empty() || person.past.is_some();
        summary.rows += 1;
        summary.history_known += u64::from(has_history);
        summary.consent_known += u64::from(candidate.consent.is_some() || person.consent.opted_out());
        match skip {
            Some(skip) => *summary.skipped.entry(skip.name().into()).or_default() += 1,
            None => {
                summary.send += 1;
                self.forecast.add(candidate, now);
            }
        }
    }

    /// For every row so far.
    pub fn summary(&self, rates: &Rates, now: Time) -> PreflightSummary {
        PreflightSummary {
            expected_reach: self.forecast.reach(),
            expected_cost: self.forecast.cost(rates, now),
            ..self.summary.clone()
        }
    }
}
