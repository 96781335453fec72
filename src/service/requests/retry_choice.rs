//! Choosing whom an approval retries: its lists, its order, its budget and its random draws.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use rustc_hash::{FxHashMap, FxHashSet};

use super::holds;
use crate::{
    domain::{
        db::Db,
        records::{ApprovedRow, Arm, Hold, Person, Profile, Refusal, RetryTerms},
        reports::recovery::{ChanceModel, RetryHistory},
        rules::{
            draw::Draw,
            eligibility::{self, Verb},
            standing::{self, Allowance},
            trials, wait_24h,
        },
        types::{Address, Key, Micros, Rates, Time},
    },
    protocol::decide::{PlanFacts, RetryOptions},
    wording::recovery,
};

/// What one row was drawn for.
#[derive(Clone, Copy, Default)]
pub struct Lot {
    pub arm: Option<Arm>,
    pub wait_hours: Option<u16>,
}

pub struct RetryChoice {
    pub terms: RetryTerms,
    allowance: Allowance,
    /// The keys are canonical addresses.
    only: Option<FxHashMap<Address, Option<f64>>>,
    except: FxHashSet<Address>,
    is_ranked: bool,
    history: RetryHistory,
    model: ChanceModel,
    holdout: Option<Draw>,
    longer_wait: Draw,
    /// The rows that are to be retried.
    cohort: BTreeMap<Profile, u64>,
    likely_cost: f64,
    held_out: u64,
}

impl RetryChoice {
    pub fn new(db: &Db, terms: RetryTerms, allowance: Allowance, options: RetryOptions) -> Self {
        let history = RetryHistory::read(db);
        let has_ranks = options.only.iter().flatten().any(|(_, rank)| rank.is_some());
        Self {
            allowance,
            only: options
                .only
                .map(|only| only.into_iter().map(|(who, rank)| (who.canonical(), rank)).collect()),
            except: options.except.iter().map(Address::canonical).collect(),
            is_ranked: options.best_first || has_ranks || terms.budget.is_some() || terms.standing.is_some(),
            model: ChanceModel::learn(&history),
            history,
            holdout: terms.holdout_percent.map(|percent| Draw::new(percent, fastrand::u64(..))),
            longer_wait: Draw::new(50, fastrand::u64(..)),
            cohort: BTreeMap::new(),
            likely_cost: 0.0,
            held_out: 0,
            terms,
        }
    }

    /// Returns the holds best first, if they are to be ranked: by their number in the list, then by their chance
    /// of delivery, and then by when they are due.
    pub fn rank(&self, db: &Db, keys: &[Key], now: Time) -> Option<Vec<Key>> {
        let score = |(person, hold): (Person, Hold)| {
            let chance = self.model.chance(trials::profile(&person, &hold, now.max(hold.retry_at)));
            (self.listed_rank(&person).unwrap_or(f64::NEG_INFINITY), chance, hold.retry_at, hold.key)
        };
        let mut scores: Vec<_> =
            self.is_ranked.then(|| holds::listed_in_any_order(db, keys))?.map(score).collect();
        scores
            .sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)).then((a.2, a.3).cmp(&(b.2, b.3))));
        Some(scores.into_iter().map(|(.., key)| key).collect())
    }

    fn listed_rank(&self, person: &Person) -> Option<f64> {
        let only = self.only.as_ref()?;
        person.aliases.iter().filter_map(|alias| *only.get(&alias.canonical())?).reduce(f64::max)
    }

    /// Checks what does not depend on the rows before this one.
    pub fn check(&self, db: &Db, person: &Person, hold: &Hold, verb: Verb) -> Result<(), Refusal> {
        let is_any = |is_listed: &dyn Fn(&Address) -> bool| {
            person.aliases.iter().any(|alias| is_listed(&alias.canonical()))
        };
        if self.only.as_ref().is_some_and(|only| !is_any(&|alias| only.contains_key(alias))) {
            return Err(Refusal::NotListed);
        }
        if !self.except.is_empty() && is_any(&|alias| self.except.contains(alias)) {
            return Err(Refusal::Excepted);
        }
        if self.terms.standing.as_ref().is_some_and(|it| !standing::covers(it, person, hold)) {
            return Err(Refusal::NotListed);
        }
        // A hold that could take only the shorter wait would tilt the comparison.
        if self
            .terms
            .compare_waits
            .is_some_and(|[_, longer]| wait_24h::after_hours(person, longer) >= hold.ends_at)
        {
            return Err(Refusal::OfferEnds);
        }
        eligibility::buyer_allows(hold, verb, self.terms.include_buyers)?;
        eligibility::route_allows(db, hold, self.terms.route)
    }

    /// Returns the most that a retry can cost, with the bid.
    pub fn price(&self, list_price: Option<Decimal>) -> Option<Micros> {
        Micros::of(
            list_price? * self.terms.bid_multiplier.map_or(Decimal::ONE, Micros::amount).max(Decimal::ONE),
        )
    }

    /// Takes a row if the budget has room for it, and draws its lot.
    pub fn take(
        &mut self,
        person: &Person,
        hold: &Hold,
        price: Option<Micros>,
        leaves_at: Time,
    ) -> Result<Lot, Refusal> {
        self.allowance.check(price)?;
        let arm =
            self.holdout.as_mut().map(|draw| if draw.takes_next() { Arm::HeldOut } else { Arm::Retried });
        if arm == Some(Arm::HeldOut) {
            self.held_out += 1;
            return Ok(Lot { arm, wait_hours: None });
        }
        self.allowance.take(price);
        let profile = trials::profile(person, hold, leaves_at);
        *self.cohort.entry(profile).or_default() += 1;
        self.likely_cost += self.model.chance(profile) * price.unwrap_or_default().as_f64();
        let wait_hours =
            self.terms.compare_waits.map(|waits| waits[usize::from(self.longer_wait.takes_next())]);
        Ok(Lot { arm, wait_hours })
    }

    /// Writes a row's lot and its price into it. Only a budget needs the price kept.
    pub fn mark(&self, row: ApprovedRow, lot: Lot, price: Option<Micros>) -> ApprovedRow {
        let is_counted = self.terms.budget.is_some() || self.terms.standing.is_some();
        ApprovedRow { arm: lot.arm, wait_hours: lot.wait_hours, price: price.filter(|_| is_counted), ..row }
    }

    /// Says why a hold ranks where it does.
    pub fn why(&self, person: &Person, hold: &Hold, at: Time) -> Option<String> {
        let chance = recovery::chance(&self.model, trials::profile(person, hold, at));
        self.is_ranked.then(|| match self.listed_rank(person) {
            Some(rank) => format!("Their number in the list is {rank}. {chance}"),
            None => chance,
        })
    }

    pub fn facts(&self, rates: &Rates) -> PlanFacts {
        let expected_recovered = self.model.forecast(&self.cohort).filter(|_| !self.cohort.is_empty());
        let has_ranks = self.only.iter().flatten().any(|(_, rank)| rank.is_some());
        PlanFacts {
            budget: self.terms.budget.map(|budget| budget.to_string()),
            order: self.is_ranked.then(|| recovery::order(has_ranks, self.model.outcomes())),
            held_out: self.held_out,
            compare_waits: self.terms.compare_waits,
            likely_cost: expected_recovered
                .and_then(|_| Some(rates.format(Decimal::from_f64_retain(self.likely_cost)?))),
            expected_recovered,
            advice: self.history.advice().iter().map(recovery::advice).collect(),
            ..PlanFacts::default()
        }
    }
}
