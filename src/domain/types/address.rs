//! The two ways to name a person: a phone number, or a business-scoped user id (BSUID).

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{country::Country, former_numbers};

/// An international number: 7 to 15 digits, country code first. It is shown with `+`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Phone(u64);

impl Phone {
    /// Reads a number that already has its country code, with or without `+` and punctuation.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let text = text.strip_prefix("whatsapp:").unwrap_or(text);
        let mut number = 0u64;
        for c in text.strip_prefix('+').unwrap_or(text).chars() {
            match c {
                '0' if number == 0 => return None,
                '0'..='9' => number = number.checked_mul(10)?.checked_add(u64::from(c as u8 - b'0'))?,
                ' ' | '-' | '(' | ')' => {}
                _ => return None,
            }
        }
        Self::from_digits(number)
    }

    pub fn from_digits(number: u64) -> Option<Self> {
        (1_000_000..1_000_000_000_000_000).contains(&number).then_some(Self(number))
    }

    pub fn digits(self) -> u64 {
        self.0
    }

    /// Returns how many digits it has.
    pub fn length(self) -> u32 {
        self.0.ilog10() + 1
    }

    /// Returns the first `count` digits, for `count` up to 7.
    pub fn prefix(self, count: u32) -> u64 {
        self.0 / 10u64.pow(self.length() - count)
    }

    /// Returns the country of its longest known dialling prefix.
    pub fn country(self) -> Country {
        let known = (1..=4).rev().find_map(|digits| Country::of_prefix(self.prefix(digits)));
        known.unwrap_or(Country::UNKNOWN)
    }

    /// Returns one form for the spellings that WhatsApp treats as one account. It is only for matching:
    /// a message goes to the spelling that the business used.
    pub fn canonical(self) -> Self {
        former_numbers::shorter(self.0).map_or(self, Self)
    }

    /// Returns its spelling in its country's other numbering plan, where there are two.
    pub fn other_spelling(self) -> Option<Self> {
        former_numbers::shorter(self.0).or_else(|| former_numbers::longer(self.0)).map(Self)
    }

    /// Returns whether the two could be ways to write one number, as when Meta adds a country code or a
    /// mobile prefix, or drops a trunk zero. Two numbers that fail this belong to two phones.
    pub fn may_spell(self, other: Self) -> bool {
        let shorter = self.0.min(other.0).to_string();
        let longer = self.0.max(other.0).to_string();
        let mut rest = longer.chars();
        let only_adds_digits = shorter.chars().all(|digit| rest.any(|next| next == digit));
        // Argentina's mobiles are dialled with 15 after the area code, and Meta puts 9 before it.
        let is_argentine = |phone: Self| phone.prefix(2) == 54;
        let moves_prefix = shorter.len() < longer.len() && self.0 % 1_000_000 == other.0 % 1_000_000;
        only_adds_digits || (is_argentine(self) && is_argentine(other) && moves_prefix)
    }
}

impl fmt::Display for Phone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "+{}", self.0)
    }
}

/// Where a message can go. It is a string in JSON: `+919000000101` or `IN.7000…`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Address {
    Phone(Phone),
    Bsuid(Box<str>),
}

impl Address {
    pub fn parse(text: &str) -> Option<Self> {
        Phone::parse(text).map(Self::Phone).or_else(|| Self::bsuid(text))
    }

    /// Reads a BSUID: a country code, a dot, an optional `ENT.`, then up to 128 letters and digits.
    pub fn bsuid(text: &str) -> Option<Self> {
        let text = text.trim();
        let (country, rest) = text.split_once('.')?;
        let id = rest.strip_prefix("ENT.").unwrap_or(rest);
        let valid = country.len() == 2
            && country.bytes().all(|b| b.is_ascii_uppercase())
            && (1..=128).contains(&id.len())
            && id.bytes().all(|b| b.is_ascii_alphanumeric());
        if valid { Some(Self::Bsuid(text.into())) } else { None }
    }

    pub fn phone(&self) -> Option<Phone> {
        match self {
            Self::Phone(phone) => Some(*phone),
            Self::Bsuid(_) => None,
        }
    }

    /// Returns the spelling that is used for matching. See [`Phone::canonical`].
    pub fn canonical(&self) -> Self {
        match self {
            Self::Phone(phone) => Self::Phone(phone.canonical()),
            Self::Bsuid(_) => self.clone(),
        }
    }

    /// Returns whether the two are spellings of one address.
    pub fn same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Phone(a), Self::Phone(b)) => a.canonical() == b.canonical(),
            _ => self == other,
        }
    }

    pub fn country(&self) -> Country {
        match self {
            Self::Phone(phone) => phone.country(),
            Self::Bsuid(id) => id.get(..2).and_then(Country::parse).unwrap_or(Country::UNKNOWN),
        }
    }

    /// Hides all but the first three and last two characters, for logs and shared screens.
    pub fn masked(&self) -> String {
        let whole = self.to_string();
        let hidden = 3..whole.len().saturating_sub(2);
        whole.char_indices().map(|(i, c)| if hidden.contains(&i) { '*' } else { c }).collect()
    }
}

impl From<Phone> for Address {
    fn from(phone: Phone) -> Self {
        Self::Phone(phone)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Phone(phone) => f.pad(&phone.to_string()),
            Self::Bsuid(id) => f.pad(id),
        }
    }
}

impl FromStr for Address {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text).ok_or_else(|| {
            format!("{text:?} is not a phone number with its country code (+919000000101) or a BSUID")
        })
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            _ if out.is_human_readable() => out.collect_str(self),
            Self::Phone(phone) => (phone.0, "").serialize(out),
            Self::Bsuid(id) => (0u64, id).serialize(out),
        }
    }
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if input.is_human_readable() {
            return String::deserialize(input)?.parse().map_err(serde::de::Error::custom);
        }
        let (digits, id) = <(u64, Box<str>)>::deserialize(input)?;
        Ok(Phone::from_digits(digits).map_or(Self::Bsuid(id), Self::Phone))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        text.parse().unwrap()
    }

    #[test]
    fn latin_american_spellings_are_one_person() {
        for (dialled, returned) in [
            ("+55 41 98765-0001", "554187650001"),
            ("+52 55 1234 5678", "5215512345678"),
            ("+54 11 2345 6789", "5491123456789"),
        ] {
            assert!(address(dialled).same_as(&address(returned)), "{dialled}");
        }
        assert!(!address("+919800000001").same_as(&address("+919800000002")));
    }

    #[test]
    fn what_is_not_an_international_number_is_refused() {
        for text in
            ["", "+", "09800000001", "9.19877E+11", "12345", "1234567890123456", "Y2FwaV9ncm91cA", "in.1"]
        {
            assert_eq!(Address::parse(text), None, "{text}");
        }
    }

    #[test]
    fn masking_keeps_the_width() {
        assert_eq!(address("919800000001").masked(), "+91********01");
        assert_eq!(address("IN.ENT.123456").masked(), "IN.********56");
    }
}
