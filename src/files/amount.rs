//! Amounts of money as shops and spreadsheets write them.

use rust_decimal::Decimal;

use crate::domain::types::Currency;

/// A dollar sign alone names no one currency.
const SYMBOLS: [(&str, &str); 7] =
    [("₹", "INR"), ("rs", "INR"), ("€", "EUR"), ("£", "GBP"), ("r$", "BRL"), ("rp", "IDR"), ("us$", "USD")];

/// A number, and what was written around it.
#[derive(Debug, PartialEq)]
pub struct WrittenAmount {
    pub number: Decimal,
    pub currency: Option<Currency>,
    /// It has a sign, such as `$`, that does not say which currency it is.
    pub has_vague_sign: bool,
}

impl WrittenAmount {
    /// Reads `1200.50`, `₹1,20,000`, `1.200,50 €` and the like.
    pub fn read(cell: &str) -> Option<Self> {
        let start = cell.find(|c: char| c.is_ascii_digit())?;
        let end = cell.rfind(|c: char| c.is_ascii_digit())? + 1;
        let around = format!("{}{}", &cell[..start], &cell[end..]).to_lowercase();
        let sign: String = around.chars().filter(|c| !c.is_whitespace() && !"-./'".contains(*c)).collect();
        let currency = Currency::parse(
            SYMBOLS.iter().find(|(symbol, _)| *symbol == sign).map_or(sign.as_str(), |(_, code)| code),
        );
        if currency.is_none() && sign.chars().count() > 3 {
            return None;
        }
        let digits =
            if matches!(&cell[..start], "." | "-.") { &cell[start - 1..end] } else { &cell[start..end] };
        let number = plain_number(digits, sign == "rp")?;
        Some(Self {
            number: if cell[..start].contains('-') { -number } else { number },
            has_vague_sign: currency.is_none() && !sign.is_empty(),
            currency,
        })
    }
}

/// The last mark is the decimal one, unless it is repeated, or is a lone comma before three digits.
fn plain_number(text: &str, dots_group: bool) -> Option<Decimal> {
    let text: String = text.chars().filter(|c| !c.is_whitespace() && *c != '\'').collect();
    let Some(last) = text.rfind(['.', ',']) else { return text.parse().ok() };
    let (whole, rest) = text.split_at(last);
    let (mark, fraction) = rest.split_at(1);
    let is_only_mark = !whole.contains(['.', ',']);
    let looks_grouped = fraction.len() == 3 && whole != "0" && (mark == "," || dots_group);
    let is_grouping = whole.contains(mark) || (is_only_mark && looks_grouped);
    if is_grouping && fraction.len() != 3 {
        return None;
    }
    let point = if is_grouping { "" } else { "." };
    format!("0{}{point}{fraction}", whole.replace(['.', ','], "")).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_read_as_their_writers_meant() {
        for (cell, number, currency) in [
            ("1200.50", "1200.50", None),
            ("₹1,20,000", "120000", Some("INR")),
            ("Rs. 1,200.50", "1200.50", Some("INR")),
            ("1.200,50 €", "1200.50", Some("EUR")),
            ("Rp 150.000", "150000", Some("IDR")),
            ("1 200,5", "1200.5", None),
            ("AED 99", "99", Some("AED")),
            ("-20", "-20", None),
        ] {
            let read = WrittenAmount::read(cell).unwrap();
            assert_eq!(
                (read.number, read.currency),
                (number.parse().unwrap(), currency.and_then(Currency::parse)),
                "{cell}"
            );
        }
        for cell in ["", "n/a", "31.12.26", "about 12 or so"] {
            assert_eq!(WrittenAmount::read(cell), None, "{cell}");
        }
    }
}
