//! Reading JSON in which any field may be missing or of another type. Each level is parsed only
//! when asked for, so one broken item cannot spoil its neighbours.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use crate::domain::types::{Address, Key, Time};

/// A list is read this far. That many real items would not fit in the largest post that is taken.
pub const MOST_ITEMS: usize = 60_000;
/// Longer JSON is hashed as it is written, since its parsed form can be 40 times its size.
const LONGEST_PARSED: usize = 256 << 10;

/// An object's fields, unparsed. Anything that is not an object has none.
#[derive(Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

#[derive(Deserialize)]
struct BorrowedString<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct ObjectVisitor;
        impl<'de> Visitor<'de> for ObjectVisitor {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
                let mut fields = Vec::with_capacity(8);
                while let Some((BorrowedString(name), value)) = map.next_entry()? {
                    fields.push((name, value));
                }
                Ok(Object(fields))
            }
        }
        input.deserialize_map(ObjectVisitor)
    }
}

impl<'a> Object<'a> {
    pub fn of(json: &'a str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }

    /// Returns the field's JSON, unless it is missing or null.
    pub fn raw(&self, name: &str) -> Option<&'a str> {
        self.0
            .iter()
            .find(|(field, _)| field == name)
            .map(|(_, value)| value.get())
            .filter(|json| *json != "null")
    }

    pub fn object(&self, name: &str) -> Self {
        self.raw(name).map(Self::of).unwrap_or_default()
    }

    /// Returns each item's JSON. Something that should be a list and is not counts as its one item.
    pub fn list(&self, name: &str) -> Vec<&'a str> {
        self.raw(name).map(items).unwrap_or_default()
    }

    /// Returns a string that is not empty, or a number as it was written.
    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        let json = self.raw(name)?;
        let text = match json.as_bytes().first()? {
            // Half of a surrogate pair is no reason to lose a customer's message.
            b'"' => serde_json::from_str(json)
                .map_or(Cow::Borrowed(&json[1..json.len() - 1]), |BorrowedString(text)| text),
            b'0'..=b'9' | b'-' => Cow::Borrowed(json),
            _ => return None,
        };
        (!text.is_empty()).then_some(text)
    }

    pub fn string(&self, name: &str) -> Option<String> {
        self.text(name).map(Cow::into_owned)
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        let text = self.text(name)?;
        text.trim()
            .parse()
            .ok()
            .or_else(|| text.trim().parse::<f64>().ok().filter(|n| n.is_finite()).map(|n| n as i64))
    }

    pub fn code(&self, name: &str) -> Option<u32> {
        self.number(name)?.try_into().ok()
    }

    /// Reads Unix time in any unit, or RFC 3339.
    pub fn time(&self, name: &str) -> Option<Time> {
        let unix = self.number(name).filter(|&number| number > 0).map(Time::from_unix);
        unix.or_else(|| self.text(name)?.parse().ok())
    }

    /// Returns the addresses in these fields, phones first and without repeats.
    pub fn addresses(&self, names: &[&str]) -> Vec<Address> {
        let mut found: Vec<Address> =
            names.iter().filter_map(|name| Address::parse(&self.text(name)?)).collect();
        found.sort_by_key(|address| address.phone().is_none());
        found.dedup();
        found
    }
}

pub fn items(json: &str) -> Vec<&str> {
    match serde_json::from_str::<Vec<&RawValue>>(json) {
        Ok(items) => items.iter().take(MOST_ITEMS).map(|item| item.get()).collect(),
        Err(_) => vec![json],
    }
}

/// Hashes JSON so that its spacing, escapes and order make no difference.
pub fn fingerprint(context: &str, json: &str) -> Key {
    let parsed = Some(json)
        .filter(|json| json.len() <= LONGEST_PARSED)
        .and_then(|json| serde_json::from_str(json).ok());
    match parsed {
        Some(value) => fingerprint_value(context, value),
        None => Key::of_parts(&[context.as_bytes(), json.as_bytes()]),
    }
}

pub fn fingerprint_value(context: &str, mut value: Value) -> Key {
    value.sort_all_objects();
    Key::of_parts(&[context.as_bytes(), value.to_string().as_bytes()])
}
