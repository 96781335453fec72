//! What a campaign's delivered messages are estimated to have cost.

use std::{cmp::Reverse, collections::BTreeMap};

use rust_decimal::Decimal;

use crate::domain::{
    records::{Charge, ChargeBasis},
    types::{Category, Country, Rates},
};

/// The cost of a campaign's delivered messages, at list rates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CostEstimate {
    /// The sum for the messages that have a rate.
    pub total: Decimal,
    pub currency: String,
    /// The line with the most messages comes first.
    pub markets: Vec<MarketCost>,
    /// Messages with no rate, which `total` leaves out.
    pub unpriced: u64,
    /// Messages priced as marketing because Meta gave no category.
    pub assumed_marketing: u64,
    /// Messages priced at the rate for every other country.
    pub at_fallback_rate: u64,
}

/// The messages of one country and category that had one price.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MarketCost {
    pub country: Country,
    pub category: Category,
    pub price: Price,
    pub messages: u64,
}

/// What one message costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Price {
    Each(Decimal),
    Free,
    Unknown,
}

impl MarketCost {
    /// Returns what the messages cost together, or `None` if they have no rate.
    pub fn amount(&self) -> Option<Decimal> {
        match self.price {
            Price::Each(each) => Some(each * Decimal::from(self.messages)),
            Price::Free => Some(Decimal::ZERO),
            Price::Unknown => None,
        }
    }
}

impl CostEstimate {
    pub(super) fn of(charges: &[(Charge, u64)], rates: &Rates) -> Self {
        let mut estimate = Self { currency: rates.currency().into(), ..Self::default() };
        let mut messages_by_market = BTreeMap::new();
        for &(Charge { month, country, category, basis, cost }, messages) in charges {
            let stated = cost.and_then(|cost| cost.amount_in(rates.currency()));
            let price = match stated.or_else(|| rates.price(country, category, month)) {
                _ if basis == ChargeBasis::Free => Price::Free,
                Some(each) => Price::Each(each),
                None => Price::Unknown,
            };
            if matches!(price, Price::Each(_)) && stated.is_none() {
                if basis == ChargeBasis::Unstated && category == Category::Marketing {
                    estimate.assumed_marketing += messages;
                }
                if rates.listed(Some(country), category, month).is_none() {
                    estimate.at_fallback_rate += messages;
                }
            }
            *messages_by_market.entry((country, category, price)).or_insert(0) += messages;
        }
        for ((country, category, price), messages) in messages_by_market {
            let market = MarketCost { country, category, price, messages };
            match market.amount() {
                Some(amount) => estimate.total += amount,
                None => estimate.unpriced += messages,
            }
            estimate.markets.push(market);
        }
        estimate.markets.sort_by_key(|market| Reverse(market.messages));
        estimate
    }
}
