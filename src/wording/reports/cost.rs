//! A campaign's cost, written as money, with notes on what the estimate rests on.

use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Serialize};

use crate::{
    domain::{
        reports::{CostEstimate, MarketCost, Price},
        types::{Category, rates::money},
    },
    text::counted,
};

/// The cost fields of a report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CostSummary {
    /// The cost of the messages that have a rate. It is summed in decimals, and is a float only to
    /// be a JSON number.
    pub cost: f64,
    pub currency: String,
    /// This reads `₹9,321.48`, with a `+` when some messages have no rate, or `unpriced` when none has.
    pub cost_text: String,
    /// Delivered messages with no rate, which `cost` leaves out.
    pub unpriced: u64,
    pub cost_lines: Vec<CostLine>,
    /// What the estimate rests on or leaves out.
    pub cost_notes: Vec<String>,
}

/// One row of the table of costs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CostLine {
    pub market: String,
    pub category: String,
    pub messages: u64,
    /// A decimal, `free` or `unpriced`.
    pub rate: String,
    pub amount: String,
}

/// JSON has this word in place of an amount or a rate that is not known.
const UNPRICED: &str = "unpriced";

/// Returns a `cost_text` or a `rate` as people read it.
pub fn price_in_words(price: &str) -> String {
    if price == UNPRICED { "price unknown" } else { price }.to_owned()
}

impl CostSummary {
    pub(super) fn of(estimate: &CostEstimate) -> Self {
        let currency = &estimate.currency;
        let total = money(currency, estimate.total);
        let cost_text = if estimate.unpriced == 0 {
            total
        } else if estimate.total.is_zero() {
            UNPRICED.into()
        } else {
            format!("{total}+")
        };
        Self {
            cost: estimate.total.to_f64().unwrap_or_default(),
            currency: currency.clone(),
            cost_text,
            unpriced: estimate.unpriced,
            cost_lines: estimate.markets.iter().map(|market| line(market, currency)).collect(),
            cost_notes: notes(estimate),
        }
    }
}

fn line(market: &MarketCost, currency: &str) -> CostLine {
    CostLine {
        market: market.country.to_string(),
        category: match market.category {
            Category::Other => "service".into(),
            category => category.to_string().to_lowercase(),
        },
        messages: market.messages,
        rate: match market.price {
            Price::Each(each) => each.to_string(),
            Price::Free => "free".into(),
            Price::Unknown => UNPRICED.into(),
        },
        amount: market.amount().map_or_else(|| "-".into(), |amount| money(currency, amount)),
    }
}

fn notes(estimate: &CostEstimate) -> Vec<String> {
    let messages = |number| counted(number, "message", "messages");
    let mut notes =
        vec!["An estimate: delivered messages at list rates, before tax and volume discounts.".to_owned()];
    if estimate.unpriced > 0 {
        notes.push(format!(
            "Left out: {} with no rate in {}. Add rates in pricing.rates_file.",
            messages(estimate.unpriced),
            estimate.currency
        ));
    }
    if estimate.assumed_marketing > 0 {
        let assumed = messages(estimate.assumed_marketing);
        notes.push(format!("Meta gave no category for {assumed}; marketing is assumed."));
    }
    if estimate.at_fallback_rate > 0 {
        notes.push(format!(
            "The rate for other markets stands in for {}.",
            messages(estimate.at_fallback_rate)
        ));
    }
    notes
}
