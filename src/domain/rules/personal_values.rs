//! Whether a batch tells each person about something of their own. An order update with one order
//! number for everybody is a promotion in disguise, however it greets them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::domain::types::Key;

/// A count of the different values that a batch's people are given.
#[derive(Default)]
pub struct PersonalValues {
    people: FxHashSet<Key>,
    /// The different values that each field has given.
    distinct: FxHashMap<String, FxHashSet<Key>>,
}

impl PersonalValues {
    /// Adds one row's values. `person` is the same for all of one person's rows.
    pub fn add<'a>(&mut self, person: Key, fields: impl Iterator<Item = (&'a str, &'a str)>) {
        if !self.people.insert(person) {
            return;
        }
        for (field, value) in fields.filter(|(field, value)| is_a_detail(field, value)) {
            self.distinct.entry(field.to_owned()).or_default().insert(Key::of(value));
        }
    }

    /// Returns whether some field differs for most people. A few may share a value, as a household shares an order.
    pub fn suffice(&self) -> bool {
        self.people.len() <= 1 || self.distinct.values().any(|values| values.len() * 2 > self.people.len())
    }
}

/// Returns whether this is a reference, an amount or a date, and not the person's name or address.
fn is_a_detail(field: &str, value: &str) -> bool {
    let field = field.to_lowercase();
    let is_one_of =
        |words: &[&str]| field.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word));
    let identifies =
        is_one_of(&["id", "ref", "reference", "order", "code", "link", "url", "tracking", "booking", "pnr"]);
    (identifies || value.chars().any(char::is_numeric))
        && !is_one_of(&["name", "firstname", "username", "phone", "mobile", "email"])
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::domain::{
        records::Content,
        rules::template_fill::{ValueSources, Variables},
    };

    fn suffice(order: &str, people: &[(&str, &str)]) -> bool {
        let content = Content { body: "Hi {{1}}, order {{2}} has shipped.".into(), ..Content::default() };
        let variables =
            Variables::bind(&content, &[("1".into(), "{name}".into()), ("2".into(), order.into())]).unwrap();
        let mut own = PersonalValues::default();
        for (name, order_id) in people {
            let data = [("name", name), ("order_id", order_id)]
                .map(|(key, value)| (key.to_owned(), value.to_string()))
                .into();
            own.add(
                Key::of(name),
                variables.fields(&ValueSources { row: None, data: &data, original: &BTreeMap::new() }),
            );
        }
        own.suffice()
    }

    #[test]
    fn a_name_is_not_enough_and_nor_is_a_field_that_never_varies() {
        let people = [("Asha", "HT-1"), ("Ravi", "HT-2"), ("Zoya", "HT-2")];
        assert!(suffice("{order_id}", &people));
        assert!(!suffice("HT-1000", &people) && !suffice("HT-1000 for {name}", &people));
        assert!(!suffice("{order_id}", &people[1..]));
        assert!(suffice("HT-1000", &people[..1]));
    }
}
