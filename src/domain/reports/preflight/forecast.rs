//! Expected reach and cost, from how people with the same past fared in this account's campaigns.

use std::collections::BTreeMap;

use rust_decimal::{Decimal, prelude::ToPrimitive};

use super::rules::Candidate;
use crate::domain::{
    db::Db,
    records::{Figure, FigureSection, Outcome, Past},
    reports::{counters, diagnosis::ENOUGH_OUTCOMES, summary::CampaignTotals},
    types::{Category, Country, Rates, Time},
};

/// What sending to an audience is expected to cost.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExpectedCost {
    /// This is `None` when nobody has a rate.
    pub total: Option<Decimal>,
    pub currency: String,
    /// There is too little history, so every message is taken to arrive.
    pub is_upper_bound: bool,
    /// People with no rate, whom `total` leaves out.
    pub unpriced: u64,
}

/// How some people's first tries have fared.
#[derive(Clone, Copy, Default)]
struct DeliveryHistory {
    sent: u64,
    delivered: u64,
}

impl DeliveryHistory {
    fn add(&mut self, outcome: Outcome, people: u64) {
        self.sent += people;
        if outcome == Outcome::Delivered {
            self.delivered += people;
        }
    }

    fn rate(&self) -> Option<Decimal> {
        if self.sent < ENOUGH_OUTCOMES {
            return None;
        }
        Some(Decimal::from(self.delivered) / Decimal::from(self.sent))
    }
}

/// The account's delivery rates, and the people to apply them to.
#[derive(Default)]
pub struct Forecast {
    everyone: DeliveryHistory,
    by_past: BTreeMap<Past, DeliveryHistory>,
    to_send: BTreeMap<(Country, Past), u64>,
}

impl Forecast {
    pub fn from_history(db: &Db, rates: &Rates) -> Self {
        let mut forecast = Self::default();
        for campaign in counters::campaigns(db) {
            if CampaignTotals::read(db, rates, campaign).failures_only {
                continue;
            }
            for (figure, people) in counters::read(db, campaign, FigureSection::Traits) {
                let Figure::Traits(traits, result) = figure else { continue };
                // A preflight would have left out US numbers and opt-outs.
                let had_opted_out = result.outcome == Outcome::OptedOut && !result.capped;
                if traits.us || had_opted_out || result.outcome.is_awaited() {
                    continue;
                }
                forecast.everyone.add(result.outcome, people);
                forecast.by_past.entry(traits.past).or_default().add(result.outcome, people);
            }
        }
        forecast
    }

    /// Adds someone to send to. Whoever Meta will refuse adds nothing, even when the rule against them is off.
    pub fn add(&mut self, candidate: &Candidate, now: Time) {
        let Some(recipient) = &candidate.row.recipient else { return };
        let country = recipient.country();
        let consent = &candidate.person.consent;
        if country.is_us() || consent.stops().at_meta.is_some() || consent.undeliverable.is_on() {
            return;
        }
        *self.to_send.entry((country, Past::of(candidate.history, now))).or_default() += 1;
    }

    /// Returns the delivery rate of people with this past, or everyone's where they are too few.
    fn rate(&self, past: Past) -> Option<Decimal> {
        self.by_past.get(&past).and_then(DeliveryHistory::rate).or_else(|| self.everyone.rate())
    }

    /// Returns how many first tries should be delivered, or `None` without enough history.
    pub fn reach(&self) -> Option<u64> {
        let overall_rate = self.everyone.rate()?;
        let mut reach = Decimal::ZERO;
        for (&(_, past), &people) in &self.to_send {
            reach += self.rate(past).unwrap_or(overall_rate) * Decimal::from(people);
        }
        reach.round().to_u64()
    }

    pub fn cost(&self, rates: &Rates, now: Time) -> ExpectedCost {
        let mut cost = ExpectedCost {
            currency: rates.currency().into(),
            is_upper_bound: self.everyone.rate().is_none(),
            ..ExpectedCost::default()
        };
        for (&(country, past), &people) in &self.to_send {
            let arriving = self.rate(past).unwrap_or(Decimal::ONE) * Decimal::from(people);
            match rates.price(country, Category::Marketing, now) {
                Some(each) => *cost.total.get_or_insert(Decimal::ZERO) += each * arriving,
                None => cost.unpriced += people,
            }
        }
        cost
    }
}
