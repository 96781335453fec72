//! The filter language of the console's `/` and of `--where`.
//!
//! Terms are separated by spaces, and all must match. A term is a word, `field:value`, or either
//! after `!` to invert it. `a,b` matches either value, and double quotes keep spaces.

use std::str::FromStr;

use crate::domain::records::HoldState;

/// What a term looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// A bare word: part of any field.
    Any,
    Campaign,
    Template,
    Person,
    Country,
    /// A state's name, or `open`, `closed`, `any` or `due`.
    State,
    Reason,
    Batch,
    Account,
    /// The sending number, by its id or its digits.
    Number,
    Kind,
    Code,
}

pub const HOLD_FIELDS: &[(&str, Field)] = &[
    ("campaign", Field::Campaign),
    ("template", Field::Template),
    ("person", Field::Person),
    ("country", Field::Country),
    ("state", Field::State),
    ("reason", Field::Reason),
    ("batch", Field::Batch),
    ("account", Field::Account),
    ("number", Field::Number),
];

pub const FEED_FIELDS: &[(&str, Field)] =
    &[("kind", Field::Kind), ("code", Field::Code), ("campaign", Field::Campaign), ("person", Field::Person)];

/// One word of a filter, such as `!country:IN,BR`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    pub field: Field,
    /// The alternatives, in lower case.
    pub values: Vec<String>,
    pub inverted: bool,
}

/// A parsed filter. A row matches when it meets every term.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    pub terms: Vec<Term>,
}

/// The words that `state:` takes besides the name of a state.
pub const STATE_GROUPS: [&str; 4] = ["open", "closed", "any", "due"];
const MAX_TERMS: usize = 32;

impl Filter {
    /// Reads a filter that may name only these fields.
    pub fn parse(text: &str, fields: &[(&str, Field)]) -> Result<Self, String> {
        let terms =
            words(text).iter().map(|word| Term::parse(word, fields)).collect::<Result<Vec<_>, _>>()?;
        if terms.iter().map(|term| term.values.len().max(1)).sum::<usize>() > MAX_TERMS {
            return Err(format!("a filter takes at most {MAX_TERMS} values; shorten it"));
        }
        Ok(Self { terms })
    }

    /// Returns whether a row matches. `test` says whether the row has this value in this field.
    pub fn matches(&self, mut test: impl FnMut(Field, &str) -> bool) -> bool {
        self.terms.iter().all(|term| term.values.iter().any(|value| test(term.field, value)) != term.inverted)
    }

    /// Returns the values that the filter asks this field to have.
    pub fn wanted(&self, field: Field) -> impl Iterator<Item = &str> {
        let terms = self.terms.iter().filter(move |term| term.field == field && !term.inverted);
        terms.flat_map(|term| &term.values).map(String::as_str)
    }

    pub fn mentions(&self, field: Field) -> bool {
        self.terms.iter().any(|term| term.field == field)
    }
}

impl Term {
    fn parse(word: &str, fields: &[(&str, Field)]) -> Result<Self, String> {
        let lower = word.to_lowercase();
        let inverted = lower.starts_with('!');
        let rest = lower.strip_prefix('!').unwrap_or(&lower);
        let (field, values) = match rest.split_once([':', '=']) {
            Some((name, values)) if name.bytes().all(|b| b.is_ascii_alphabetic()) => {
                (find_field(name, fields)?, values)
            }
            _ => (Field::Any, rest),
        };
        let values: Vec<String> =
            values.split(',').filter(|value| !value.is_empty()).map(str::to_owned).collect();
        // An unfinished term must not silently select everything for an approval.
        if values.is_empty() {
            return Err(format!("{word:?} needs a value after it"));
        }
        if field == Field::State {
            for value in &values {
                if !STATE_GROUPS.contains(&value.as_str()) {
                    HoldState::from_str(value)?;
                }
            }
        }
        Ok(Self { field, values, inverted })
    }
}

fn find_field(name: &str, fields: &[(&str, Field)]) -> Result<Field, String> {
    if let Some((_, field)) = fields.iter().find(|(known, _)| *known == name) {
        return Ok(*field);
    }
    let known: Vec<_> = fields.iter().map(|(name, _)| *name).collect();
    Err(format!("no field is called {name:?}; use {}", known.join(", ")))
}

/// Returns the digits of a value that is written like part of a phone number.
pub fn phone_digits(value: &str) -> Option<String> {
    let digits: String = value.chars().filter(char::is_ascii_digit).collect();
    let phone_like = value.chars().all(|c| c.is_ascii_digit() || "+- ()".contains(c));
    (phone_like && !digits.is_empty()).then_some(digits)
}

/// Splits at white space that is outside double quotes.
fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut quoted = false;
    for c in text.chars() {
        match c {
            '"' => quoted = !quoted,
            c if c.is_whitespace() && !quoted => words.push(std::mem::take(&mut word)),
            c => word.push(c),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn terms_all_hold_and_values_are_alternatives() {
        let filter = Filter::parse(r#"Campaign:"Big Sale",diwali !state:blocked"#, HOLD_FIELDS).unwrap();
        let row = |campaign: &'static str, state: &'static str| {
            filter.matches(|field, value| value == if field == Field::Campaign { campaign } else { state })
        };
        assert!(row("big sale", "held") && row("diwali", "held"));
        assert!(!row("diwali", "blocked") && !row("cart", "held"));
    }

    #[test]
    fn a_mistake_is_named_instead_of_matching_everything() {
        let error = |text| Filter::parse(text, HOLD_FIELDS).unwrap_err();
        assert!(error("campain:diwali").contains("campaign"));
        assert!(error("!state:hled").contains("held"));
        assert!(error("campaign:").contains("needs a value"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_parses_or_is_refused(text in "(state:|person:|!|\"|,| |\\PC){0,20}") {
            if let Ok(filter) = Filter::parse(&text, HOLD_FIELDS) {
                prop_assert!(filter.terms.iter().all(|term| !term.values.is_empty()));
            }
        }
    }
}
