//! Expected reach and cost, from how people with the same past fared in this account's campaigns.

use std::collections::BTreeMap;

use rust_decimal::{Decimal, prelude::ToPrimitive};

use super::rules::Candidate;
use crate::{
    domain::{
        db::Db,
        records::{Figure, FigureSection, Outcome, Past},
        reports::{CampaignSummary, ENOUGH, counters},
        types::{Category, Country, Rates, Time},
    },
    text::counted,
};

#[derive(Clone, Copy, Default)]
struct Record {
    sent: u64,
    delivered: u64,
}

impl Record {
    fn rate(&self) -> Option<Decimal> {
        (self.sent >= ENOUGH).then(|| Decimal::from(self.delivered) / Decimal::from(self.sent))
    }
}

#[derive(Default)]
pub struct Forecast {
    /// By their past; under `None`, everyone.
    history: BTreeMap<Option<Past>, Record>,
    to_send: BTreeMap<(Country, Past), u64>,
}

impl Forecast {
    pub fn from_history(db: &Db, rates: &Rates) -> Self {
        let mut forecast = Self::default();
        for name in counters::campaigns(db) {
            if CampaignSummary::read(db, rates, name).failures_only {
                continue;
            }
            for (figure, people) in counters::read(db, name, FigureSection::Traits) {
                // A preflight would have left out US numbers and opt-outs.
                let Figure::Traits(traits, result) = figure else { continue };
                if traits.us
                    || result.outcome.is_awaited()
                    || (result.outcome == Outcome::OptedOut && !result.capped)
                {
                    continue;
                }
                for key in [None, Some(traits.past)] {
                    let record = forecast.history.entry(key).or_default();
                    record.sent += people;
                    record.delivered += u64::from(result.outcome == Outcome::Delivered) * people;
                }
            }
        }
        forecast
    }

    /// Someone whom Meta will refuse adds nothing, even when the rule against them is off.
    pub fn add(&mut self, candidate: &Candidate, now: Time) {
        let consent = &candidate.person.consent;
        let refused = consent.stopped_at_meta.is_on() || consent.undeliverable.is_on();
        let country = candidate.row.recipient.as_ref().map(|to| to.country());
        if let Some(country) = country.filter(|country| !country.is_us() && !refused) {
            *self.to_send.entry((country, Past::of(candidate.history, now))).or_default() += 1;
        }
    }

    fn rate(&self, past: Option<Past>) -> Option<Decimal> {
        [past, None].iter().find_map(|key| self.history.get(key)?.rate())
    }

    /// First-try deliveries.
    pub fn reach(&self) -> Option<u64> {
        self.rate(None)?;
        let each = self
            .to_send
            .iter()
            .map(|((_, past), people)| Some(self.rate(Some(*past))? * Decimal::from(*people)));
        each.sum::<Option<Decimal>>()?.round().to_u64()
    }

    /// Without history, what it would cost if every message arrived.
    pub fn cost(&self, rates: &Rates, now: Time) -> Option<String> {
        let (mut total, mut unpriced) = (None, 0);
        for (&(country, past), &people) in &self.to_send {
            let arriving = self.rate(Some(past)).unwrap_or(Decimal::ONE) * Decimal::from(people);
            match rates.price(country, Category::Marketing, now) {
                Some(each) => *total.get_or_insert(Decimal::ZERO) += each * arriving,
                None => unpriced += people,
            }
        }
        let bound = if self.rate(None).is_some() { "" } else { "at most " };
        let priced = total.map(|total| format!("{bound}{}", rates.format(total)));
        let rest = format!(
            "unpriced for {} with no rate in {}",
            counted(unpriced, "person", "people"),
            rates.currency()
        );
        priced
            .into_iter()
            .chain((unpriced > 0).then_some(rest))
            .reduce(|priced, rest| format!("{priced}, and {rest}"))
    }
}
