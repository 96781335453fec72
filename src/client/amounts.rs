//! The amounts, shares and waits that people type for an approval.

use crate::{domain::types::Micros, files::WrittenAmount};

pub fn amount(text: &str) -> Result<Micros, &'static str> {
    let amount =
        WrittenAmount::read(text).filter(|it| !text.contains(char::is_alphabetic) || it.currency.is_some());
    let micros = amount.and_then(|amount| Micros::of(amount.number)).filter(|micros| micros.0 > 0);
    micros.ok_or("write a number above 0, such as 600 or 1.5")
}

pub fn percent(text: &str) -> Result<u8, &'static str> {
    text.trim().trim_end_matches('%').parse().map_err(|_| "write a whole percentage, such as 10")
}

pub fn two_waits(text: &str) -> Result<[u16; 2], &'static str> {
    let hours = |text: &str| text.trim().trim_end_matches('h').parse().ok();
    let waits = text.split_once(',').and_then(|(first, second)| Some([hours(first)?, hours(second)?]));
    waits.ok_or("write two numbers of hours, such as 24,48")
}
