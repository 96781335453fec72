//! Telling whether a text names one person, in any spelling or inside a message id.

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use rustc_hash::FxHashSet;

use crate::domain::types::{Address, Phone, calling_codes};

/// A shorter number without its country code could be anything.
const SMALLEST_NATIONAL: u64 = 10_000_000;

/// A matcher for some people's addresses, which erasure uses.
#[derive(Default)]
pub struct Mentions {
    /// These are in their canonical spelling.
    phones: FxHashSet<Phone>,
    /// The phones without their country codes.
    nationals: FxHashSet<u64>,
    bsuids: Vec<Box<str>>,
}

impl Mentions {
    pub fn of(addresses: &[Address]) -> Self {
        let mut mentions = Self::default();
        for address in addresses {
            match address {
                Address::Phone(phone) => {
                    mentions.phones.insert(phone.canonical());
                    mentions.nationals.extend([*phone, phone.canonical()].into_iter().filter_map(national));
                }
                Address::Bsuid(id) => mentions.bsuids.push(id.clone()),
            }
        }
        mentions
    }

    /// Returns whether the text names the person, openly or inside a message id.
    pub fn are_in(&self, text: &str) -> bool {
        if self.are_plainly_in(text) {
            return true;
        }
        let mut message_ids = text.split("wamid.").skip(1);
        message_ids.any(|id| self.are_plainly_in(&String::from_utf8_lossy(&decode_message_id(id))))
    }

    fn are_plainly_in(&self, text: &str) -> bool {
        let ends_here = |rest: &str| !rest.starts_with(|c: char| c.is_ascii_alphanumeric());
        let has = |id: &str| text.match_indices(id).any(|(at, _)| ends_here(&text[at + id.len()..]));
        self.bsuids.iter().any(|id| has(id)) || self.has_number(text.as_bytes())
    }

    /// Tries every run of whole groups of digits. Leading zeros, as in `0091` or `098`, add nothing.
    fn has_number(&self, text: &[u8]) -> bool {
        let is_digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
        // `%2B` is a plus sign, and `%20` a space.
        let starts =
            |at: &usize| is_digit(*at) && (*at == 0 || !is_digit(at - 1) || text[..*at].ends_with(b"%20"));
        for start in (0..text.len()).filter(starts) {
            let mut number = 0u64;
            for (at, byte) in text.iter().enumerate().skip(start).take(40) {
                match byte {
                    b'0'..=b'9' => number = number.saturating_mul(10).saturating_add((byte - b'0').into()),
                    b' ' | b'-' | b'(' | b')' | b'.' => continue,
                    _ => break,
                }
                if !is_digit(at + 1) && self.is_theirs(number) {
                    return true;
                }
            }
        }
        false
    }

    fn is_theirs(&self, number: u64) -> bool {
        self.nationals.contains(&number)
            || Phone::from_digits(number).is_some_and(|phone| self.phones.contains(&phone.canonical()))
    }
}

/// Returns whether a text could name anyone at all: it has enough digits for a number, or the start of an id.
pub fn may_name_someone(text: &str) -> bool {
    let starts_an_id =
        |it: &[u8]| matches!(it, [b'A'..=b'Z', b'A'..=b'Z', b'.', next] if next.is_ascii_alphanumeric());
    text.bytes().filter(u8::is_ascii_digit).count() >= 7
        || text.contains("wamid.")
        || text.as_bytes().windows(4).any(starts_an_id)
}

/// Returns the number without its country code, if that is still long enough to name someone.
fn national(phone: Phone) -> Option<u64> {
    let code_length = (1..=3).find(|length| calling_codes().any(|code| code == phone.prefix(*length)))?;
    Some(phone.digits() % 10u64.pow(phone.length() - code_length)).filter(|rest| *rest >= SMALLEST_NATIONAL)
}

/// Meta's message ids are base64, with the person's number inside.
fn decode_message_id(id: &str) -> Vec<u8> {
    let length = id.bytes().take_while(|b| b.is_ascii_alphanumeric() || b"+/".contains(b)).count();
    STANDARD_NO_PAD.decode(&id[..length - length % 4]).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_found_and_no_neighbour() {
        let names = ["+919800000001", "+554187650001", "IN.7001"].map(|name| name.parse().unwrap());
        let mentions = Mentions::of(&names);
        for text in [
            "919800000001",
            "call +91 (98000) 00-001.",
            "order 55 0091 9800000001",
            "09800000001",
            "To=whatsapp%3A%2B919800000001&x=1",
            "call%20919800000001",
            "5541987650001",
            "wamid.HBgMOTE5ODAwMDAwMDAxFQIAERgSQUJDAA==",
            "\"IN.7001\"",
        ] {
            assert!(mentions.are_in(text), "{text}");
        }
        for text in
            ["919800000002", "9198000000012", "1919800000001", "IN.70012", "wamid.HBgMOTE5ODAwMDAwMDAyFQIA"]
        {
            assert!(!mentions.are_in(text), "{text}");
        }
    }
}
