//! An amount of money in a stated currency. Amounts in different currencies are never added.

use std::fmt;

use rust_decimal::{Decimal, prelude::ToPrimitive};
use serde::{Deserialize, Serialize};

/// Amounts are kept to this many decimals.
const DECIMALS: u32 = 6;

/// A three-letter currency code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Currency([u8; 3]);

impl Currency {
    pub fn parse(text: &str) -> Option<Self> {
        let letters: [u8; 3] = text.trim().to_ascii_uppercase().as_bytes().try_into().ok()?;
        letters.iter().all(u8::is_ascii_uppercase).then_some(Self(letters))
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl TryFrom<String> for Currency {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| format!("{text:?} is not a currency; write three letters, like INR"))
    }
}

impl From<Currency> for String {
    fn from(currency: Currency) -> Self {
        currency.to_string()
    }
}

/// An amount that is never negative, in millionths of a currency's unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Micros(pub u64);

impl Micros {
    /// Returns `None` for an amount that is negative, or so large that a total could overflow.
    pub fn of(amount: Decimal) -> Option<Self> {
        let is_sane = (Decimal::ZERO..=Decimal::from(10_000_000_000_u64)).contains(&amount);
        let micros = is_sane.then(|| amount * Decimal::from(10_u64.pow(DECIMALS)))?;
        micros.round().to_u64().map(Self)
    }

    pub fn as_f64(self) -> f64 {
        self.amount().to_f64().unwrap_or_default()
    }

    pub fn amount(self) -> Decimal {
        Decimal::from_i128_with_scale(self.0.into(), DECIMALS).normalize()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Money {
    pub currency: Currency,
    pub micros: Micros,
}

impl Money {
    pub fn parse(amount: &str, currency: &str) -> Option<Self> {
        Some(Self { currency: Currency::parse(currency)?, micros: Micros::of(amount.trim().parse().ok()?)? })
    }

    /// Returns the amount, if it is in this currency.
    pub fn amount_in(self, currency: &str) -> Option<Decimal> {
        (Some(self.currency) == Currency::parse(currency)).then(|| self.micros.amount())
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::rates::money(&self.currency.to_string(), self.micros.amount()))
    }
}
