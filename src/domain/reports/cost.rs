//! What a campaign's delivered messages are estimated to have cost.

use std::collections::BTreeMap;

use rust_decimal::{Decimal, prelude::ToPrimitive};
use serde::{Deserialize, Serialize};

use crate::{
    domain::{
        records::{Charge, ChargeBasis},
        types::{Category, Rates},
    },
    text::counted,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// Of the messages that have a rate. Summed in decimals; a float only to be a JSON number.
    pub cost: f64,
    pub currency: String,
    /// `₹9,321.48`, with a `+` when some messages have no rate; `unpriced` when none has.
    pub cost_text: String,
    /// Delivered messages with no rate, which `cost` leaves out.
    pub unpriced: u64,
    pub cost_lines: Vec<CostLine>,
    /// What the estimate rests on or leaves out.
    pub cost_notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CostLine {
    pub market: String,
    pub category: String,
    pub messages: u64,
    /// A decimal, `free` or `unpriced`.
    pub rate: String,
    pub amount: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Price {
    Each(Decimal),
    Free,
    Unknown,
}

impl Cost {
    pub(super) fn of(charges: &[(Charge, u64)], rates: &Rates) -> Self {
        let mut lines = BTreeMap::new();
        let (mut unstated, mut catch_all) = (0, 0);
        for &(Charge { month, country, category, basis }, messages) in charges {
            let price = match rates.price(country, category, month) {
                _ if basis == ChargeBasis::Free => Price::Free,
                Some(each) => Price::Each(each),
                None => Price::Unknown,
            };
            if matches!(price, Price::Each(_)) {
                unstated +=
                    u64::from(basis == ChargeBasis::Unstated && category == Category::Marketing) * messages;
                catch_all += u64::from(rates.listed(Some(country), category, month).is_none()) * messages;
            }
            *lines.entry((country, category, price)).or_insert(0) += messages;
        }
        let mut lines: Vec<_> = lines.into_iter().collect();
        lines.sort_by_key(|(_, messages)| std::cmp::Reverse(*messages));

        let (mut total, mut unpriced, mut cost_lines) = (Decimal::ZERO, 0, Vec::new());
        for ((country, category, price), messages) in lines {
            let (rate, amount) = match price {
                Price::Each(each) => {
                    total += each * Decimal::from(messages);
                    (each.to_string(), rates.format(each * Decimal::from(messages)))
                }
                Price::Free => ("free".into(), rates.format(Decimal::ZERO)),
                Price::Unknown => {
                    unpriced += messages;
                    ("unpriced".into(), "-".into())
                }
            };
            let category = match category {
                Category::Other => "service".into(),
                category => category.to_string().to_lowercase(),
            };
            cost_lines.push(CostLine { market: country.to_string(), category, messages, rate, amount });
        }
        let cost_text = match (unpriced, total.is_zero()) {
            (0, _) => rates.format(total),
            (_, true) => "unpriced".into(),
            (_, false) => format!("{}+", rates.format(total)),
        };
        Self {
            cost: total.to_f64().unwrap_or_default(),
            currency: rates.currency().into(),
            cost_text,
            unpriced,
            cost_lines,
            cost_notes: notes(rates.currency(), unpriced, unstated, catch_all),
        }
    }
}

fn notes(currency: &str, unpriced: u64, unstated: u64, catch_all: u64) -> Vec<String> {
    let messages = |number| counted(number, "message", "messages");
    let method = "An estimate: delivered messages at list rates, before tax and volume discounts.";
    let caveats = [
        (
            unpriced,
            format!(
                "Left out: {} with no rate in {currency}. Add rates in pricing.rates_file.",
                messages(unpriced)
            ),
        ),
        (unstated, format!("Meta gave no category for {}; marketing is assumed.", messages(unstated))),
        (catch_all, format!("The rate for other markets stands in for {}.", messages(catch_all))),
    ];
    let caveats = caveats.into_iter().filter(|(number, _)| *number > 0).map(|(_, note)| note);
    std::iter::once(method.to_owned()).chain(caveats).collect()
}
