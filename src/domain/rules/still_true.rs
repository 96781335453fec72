//! Whether a utility re-send may have been overtaken. "It arrives tomorrow" must not follow "it was cancelled".

use rust_decimal::Decimal;
use serde_json::Value;

use super::template_fill::{ValueSources, look_up};
use crate::domain::{
    records::{BusinessSend, Hold, Message, Person},
    types::{DAY, Key},
};

/// A message that is older than this gets a warning. Its age alone is no proof of anything.
pub const OLD: i64 = 2 * DAY;
/// A message keeps no more references than this.
const MOST_REFERENCES: usize = 4;
/// A field with one of these words in its name says which order a message is about.
const REFERENCE_FIELDS: [&str; 9] =
    ["order", "booking", "invoice", "ticket", "tracking", "awb", "pnr", "ref", "reference"];

/// Returns a hash of a word that looks like an order's number, such as `HT-2291` or `#10452`. A date, a time
/// and an amount do not.
fn reference(word: &str) -> Option<Key> {
    let is_numbered = word.starts_with('#');
    let word = word.trim_start_matches('#').trim_end_matches(['.', ',']).to_ascii_uppercase();
    let is_code = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_/".contains(&byte));
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let has_letter = word.bytes().any(|byte| byte.is_ascii_alphabetic());
    let is_date = !has_letter && digits <= 8 && word.split(['-', '/']).count() == 3;
    let fewest_digits = if has_letter || is_numbered { 3 } else { 5 };
    (is_code && digits >= fewest_digits && !is_date).then(|| Key::of(&word.replace(['-', '_', '/'], "")))
}

/// Returns the references in a variable's value. A short number counts when it is the whole of that.
fn references_in_value(value: &str) -> Vec<Key> {
    match value.trim().parse::<u32>() {
        Ok(_) => Vec::from_iter(reference(&format!("#{}", value.trim()))),
        Err(_) => value.split_whitespace().filter_map(reference).collect(),
    }
}

/// Returns the references in a chat message. A bare number there could be a passcode, whose hash is not kept.
pub fn references_in_chat(text: &str) -> Vec<Key> {
    let words =
        text.split_whitespace().filter(|word| word.contains(|c: char| c == '#' || c.is_ascii_alphabetic()));
    words.filter_map(reference).take(MOST_REFERENCES).collect()
}

fn names_an_order(field: &str) -> bool {
    let field = field.to_lowercase();
    let mut words = field.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let is_first = words.next().is_some_and(|word| REFERENCE_FIELDS.contains(&word));
    is_first && words.all(|word| ["id", "no", "number", "ref", "code"].contains(&word))
}

/// Returns the references among the texts that these `template.components` show.
pub fn references_in(components: &[Value]) -> Vec<Key> {
    let shown = components.iter().filter(|component| component["type"] != "button");
    let parameters = shown.filter_map(|component| component["parameters"].as_array()).flatten();
    let values = parameters.filter_map(|parameter| parameter["text"].as_str());
    values.flat_map(references_in_value).take(MOST_REFERENCES).collect()
}

/// Returns the orders that a send is about. A promotion's data often names the person's latest order, and
/// says nothing of it, so only its text counts.
pub fn references_of(send: &BusinessSend, may_be_marketing: bool) -> Vec<Key> {
    let mut references = send.references.clone();
    if !may_be_marketing {
        let named = send.data.iter().filter(|(field, _)| names_an_order(field));
        references.extend(named.flat_map(|(_, value)| references_in_value(value)));
    }
    references.sort_unstable();
    references.dedup();
    references.truncate(MOST_REFERENCES);
    references
}

/// Returns a message that went after the capped one, and is about an order that these `components` name.
/// It counts even if it failed, since something happened to the order either way.
pub fn later_message<'a>(person: &'a Person, hold: &Hold, components: &str) -> Option<&'a Message> {
    let capped = person.message(hold.source)?;
    let references = references_in(&serde_json::from_str::<Vec<Value>>(components).ok()?);
    person.messages.iter().find(|message| {
        let is_other = message.template != capped.template && message.attempt.is_none();
        is_other && message.at() > capped.at() && message.references.iter().any(|it| references.contains(it))
    })
}

/// How a person's row of a values file stands to the data of their capped message.
#[derive(Clone, Debug, PartialEq)]
pub enum RowAgreement {
    Agrees,
    /// The row names another order, so its details are rightly different.
    OtherOrder,
    /// They give this field different values, and nothing says which is right.
    Disagrees(String),
}

/// Compares the two on `used`, the fields that the re-send reads. A name may be spelt in several ways.
pub fn agreement<'a>(sources: &ValueSources<'_>, mut used: impl Iterator<Item = &'a str>) -> RowAgreement {
    let Some(row) = sources.row else { return RowAgreement::Agrees };
    let differs = |field: &str| {
        let both =
            look_up(row, field).map(|it| plain(it)).zip(look_up(sources.data, field).map(|it| plain(it)));
        both.is_some_and(|(filed, sent)| !filed.is_empty() && !sent.is_empty() && filed != sent)
    };
    let mut orders =
        row.keys().filter(|field| names_an_order(field) && look_up(sources.data, field).is_some()).peekable();
    let is_other_order = orders.peek().is_some() && orders.all(|field| differs(field));
    // A detail that the row lacks would be taken from the capped message, and so from the wrong order.
    let is_borrowed = |field: &str| look_up(row, field).is_none_or(|value| value.trim().is_empty());
    let is_wrong = |field: &str| if is_other_order { is_borrowed(field) } else { differs(field) };
    match used.find(|field| !field.to_lowercase().ends_with("name") && is_wrong(field)) {
        Some(field) => RowAgreement::Disagrees(field.to_owned()),
        None if is_other_order => RowAgreement::OtherOrder,
        None => RowAgreement::Agrees,
    }
}

/// Spells a value so that `#HT-1` equals `ht-1`, and `1,499.00` equals `1499`.
fn plain(value: &str) -> String {
    let value = value.trim().trim_start_matches('#');
    value
        .replace(',', "")
        .parse::<Decimal>()
        .map_or_else(|_| value.to_lowercase(), |number| number.normalize().to_string())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn order_numbers_are_references_and_dates_times_and_amounts_are_not() {
        for word in ["HT-2291", "#1045", "402-1234567-7654321", "884213"] {
            assert!(reference(word).is_some(), "{word}");
        }
        for word in ["Meera", "2026-11-09", "9/11/2026", "18:30", "₹1,200", "1200", "6pm"] {
            assert_eq!(reference(word), None, "{word}");
        }
        assert_eq!(reference("#ht-2291."), reference("HT2291"));
        assert_eq!(references_in_value("987"), references_in_chat("Order #987 was cancelled. Code 482913."));
    }

    #[test]
    fn a_values_file_may_name_another_order_but_not_contradict_the_same_one() {
        let fields = |order: &str, day: &str| -> BTreeMap<String, String> {
            [("order_id", order), ("day", day), ("name", day)]
                .map(|(key, value)| (key.into(), value.into()))
                .into()
        };
        let data = fields("HT-1", "Monday");
        let compare = |row: &BTreeMap<_, _>| {
            agreement(
                &ValueSources { row: Some(row), data: &data, original: &data },
                ["name", "day"].into_iter(),
            )
        };
        assert_eq!(compare(&fields("#ht-1", "monday")), RowAgreement::Agrees);
        assert_eq!(compare(&fields("HT-1", "Friday")), RowAgreement::Disagrees("day".into()));
        assert_eq!(compare(&fields("HT-2", "Friday")), RowAgreement::OtherOrder);
        assert_eq!(compare(&fields("HT-2", "")), RowAgreement::Disagrees("day".into()));
        assert_eq!(plain("1,499.00"), plain("1499"));
    }
}
