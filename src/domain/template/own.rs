//! Whether a batch tells each person about something of their own. An order update with one order
//! number for everybody is a promotion in disguise, however it greets them.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Variables;
use crate::domain::ids::Key;

#[derive(Default)]
pub struct OwnValues {
    people: FxHashSet<Key>,
    /// The different values that each variable has taken.
    distinct: FxHashMap<String, FxHashSet<Key>>,
}

impl OwnValues {
    /// `person` is the same for all of one person's rows.
    pub fn add(&mut self, person: Key, variables: &Variables, values: &BTreeMap<String, String>) {
        if !self.people.insert(person) {
            return;
        }
        for (key, fields) in variables.fields() {
            // The capped message's own values have no field names to go by, so they need a number in them.
            let is_a_name =
                |field: &&str| field.to_lowercase().contains("name") || field.starts_with("original.");
            let value = values
                .get(&key)
                .filter(|value| value.chars().any(char::is_numeric) || !fields.iter().all(is_a_name));
            self.distinct.entry(key).or_default().extend(value.map(|value| Key::of(value)));
        }
    }

    /// A few people may share a value, as a household shares an order.
    pub fn suffice(&self) -> bool {
        self.people.len() <= 1 || self.distinct.values().any(|values| values.len() * 2 > self.people.len())
    }
}

#[cfg(test)]
mod tests {
    use super::{
        super::{Content, Sources},
        *,
    };

    fn suffice(order: &str, people: &[(&str, &str)]) -> bool {
        let content = Content { body: "Hi {{1}}, order {{2}} has shipped.".into(), ..Content::default() };
        let variables =
            Variables::bind(&content, &[("1".into(), "{name}".into()), ("2".into(), order.into())]).unwrap();
        let mut own = OwnValues::default();
        for (name, order_id) in people {
            let data = [("name", name), ("order_id", order_id)]
                .map(|(key, value)| (key.to_owned(), value.to_string()))
                .into();
            let filled =
                variables.fill(Sources { row: None, data: &data, original: &BTreeMap::new() }).unwrap();
            own.add(Key::of(name), &variables, &filled.values);
        }
        own.suffice()
    }

    #[test]
    fn a_name_is_not_enough_and_nor_is_a_field_that_never_varies() {
        let people = [("Asha", "HT-1"), ("Ravi", "HT-2"), ("Zoya", "HT-2")];
        assert!(suffice("{order_id}", &people));
        assert!(!suffice("HT-1000", &people));
        assert!(!suffice("{order_id}", &people[1..]));
        assert!(suffice("HT-1000", &people[..1]));
    }
}
