//! Filling a template for one person, as Meta requires.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::domain::records::{Content, Slot};

pub const MAX_BODY: usize = 1024;
pub const MAX_HEADER: usize = 60;
const MAX_COUPON: usize = 20;

/// What `{field}` may read for one person.
#[derive(Clone, Copy, Debug)]
pub struct ValueSources<'a> {
    /// Their row of a values file, by column.
    pub row: Option<&'a BTreeMap<String, String>>,
    /// The `data` registered with the send.
    pub data: &'a BTreeMap<String, String>,
    /// The capped message's own values, read as `{original.1}`.
    pub original: &'a BTreeMap<String, String>,
}

impl ValueSources<'_> {
    fn get(&self, field: &str) -> Option<&str> {
        let loose = |text: &str| text.to_lowercase().replace([' ', '-'], "_");
        let tables = || self.row.into_iter().chain([self.data]);
        let found = match field.strip_prefix("original.") {
            Some(key) => self.original.get(key),
            None => tables().find_map(|table| {
                table.get(field).or_else(|| {
                    table.iter().find(|(key, _)| loose(key) == loose(field)).map(|(_, value)| value)
                })
            }),
        };
        found.map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// `pattern` with each `{field}` replaced.
    fn expand(&self, pattern: &str) -> Result<String, FillError> {
        let (mut value, mut rest) = (String::new(), pattern);
        while let Some((before, (field, after))) =
            rest.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?)))
        {
            value.push_str(before);
            value.push_str(
                self.get(field.trim())
                    .ok_or_else(|| FillError::Missing(format!("no value for {{{field}}}")))?,
            );
            rest = after;
        }
        Ok(value + rest)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FillError {
    #[error("{0}")]
    Missing(String),
    #[error("{0}")]
    Invalid(String),
}

/// A pattern, such as `{order_id}`, for every slot of one template.
#[derive(Clone, Debug)]
pub struct Variables {
    content: Content,
    patterns: Vec<(Slot, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Filled {
    /// By [`Slot::key`].
    pub values: BTreeMap<String, String>,
    pub shown: Content,
    /// For the request's `template.components`.
    pub components: Value,
}

impl Variables {
    /// Matches `KEY=VALUE` pairs to the template's slots, and refuses any left over on either side.
    pub fn bind(content: &Content, pairs: &[(String, String)]) -> Result<Self, String> {
        let slots = content.slots();
        let keys = || slots.iter().map(Slot::key).collect::<Vec<_>>().join(", ");
        if let Some((key, _)) = pairs.iter().find(|(key, _)| !slots.iter().any(|slot| answers_to(slot, key)))
        {
            let has = if slots.is_empty() { "none".to_owned() } else { keys() };
            return Err(format!("the template has no variable {key:?}; its variables: {has}"));
        }
        let pattern = |slot: &Slot| {
            if *slot == Slot::Media("location".into()) {
                return Err("a location header cannot be filled in here; pick another template".to_owned());
            }
            let key = slot.key();
            let exact = pairs.iter().rfind(|(given, _)| *given == key);
            let pair = exact.or_else(|| pairs.iter().rfind(|(given, _)| answers_to(slot, given)));
            pair.map(|(_, pattern)| (slot.clone(), pattern.clone())).ok_or_else(|| {
                format!("variable {key} has no value; add --var {key}=VALUE (its variables: {})", keys())
            })
        };
        Ok(Self { content: content.clone(), patterns: slots.iter().map(pattern).collect::<Result<_, _>>()? })
    }

    /// The fields that the patterns read, with this person's values.
    pub fn fields<'a>(&'a self, sources: &'a ValueSources<'_>) -> impl Iterator<Item = (&'a str, &'a str)> {
        let read = self.patterns.iter().flat_map(|(_, pattern)| pattern.split('{').skip(1));
        read.filter_map(|rest| {
            let field = rest.split_once('}')?.0.trim();
            Some((field, sources.get(field)?))
        })
    }

    pub fn fill(&self, sources: ValueSources<'_>) -> Result<Filled, FillError> {
        let mut values = BTreeMap::new();
        let (mut header, mut body, mut buttons) = (Vec::new(), Vec::new(), Vec::new());
        for (slot, pattern) in &self.patterns {
            let value = sources.expand(pattern)?;
            check_value(slot, &value)?;
            match slot {
                Slot::Header(name) => header.push(text_parameter(name, &value)),
                Slot::Body(name) => body.push(text_parameter(name, &value)),
                Slot::Media(kind) => {
                    let by = if is_link(&value) { "link" } else { "id" };
                    header.push(json!({ "type": kind, kind: { by: value } }));
                }
                Slot::Link(index) => buttons
                    .push(json!({ "type": "button", "sub_type": "url", "index": index,
                    "parameters": [{ "type": "text", "text": percent_encode(&value) }] })),
                Slot::Coupon(index) => buttons
                    .push(json!({ "type": "button", "sub_type": "copy_code", "index": index,
                    "parameters": [{ "type": "coupon_code", "coupon_code": value }] })),
            }
            values.insert(slot.key(), value);
        }
        let shown = self.content.with_values(&values);
        for (part, text, limit) in [("body", &shown.body, MAX_BODY), ("header", &shown.header, MAX_HEADER)] {
            if text.chars().count() > limit {
                return Err(FillError::Invalid(format!("filled in, the {part} is over {limit} characters")));
            }
        }
        let parts =
            [("header", header), ("body", body)].into_iter().filter(|(_, parameters)| !parameters.is_empty());
        let parts = parts.map(|(part, parameters)| json!({ "type": part, "parameters": parameters }));
        Ok(Filled { values, shown, components: parts.chain(buttons).collect() })
    }
}

/// A header's named variable also answers to its bare name.
fn answers_to(slot: &Slot, key: &str) -> bool {
    slot.key() == key
        || match slot {
            Slot::Header(name) => key == "header" || (key == name && name.parse::<u32>().is_err()),
            Slot::Media(_) => key == "header",
            _ => false,
        }
}

fn is_link(value: &str) -> bool {
    value.starts_with("https://") || value.starts_with("http://")
}

fn check_value(slot: &Slot, value: &str) -> Result<(), FillError> {
    let fault = match slot {
        _ if value.trim().is_empty() => {
            return Err(FillError::Missing(format!("variable {} is empty", slot.key())));
        }
        _ if value.chars().any(char::is_control) => "has a line break, a tab or a control character",
        _ if value.contains("     ") => "has more than four spaces in a row",
        Slot::Coupon(_) if value.chars().count() > MAX_COUPON => "is over 20 characters",
        Slot::Media(_) if !is_link(value) && !value.bytes().all(|b| b.is_ascii_digit()) => {
            "is not a link or a media id"
        }
        _ => return Ok(()),
    };
    Err(FillError::Invalid(format!("variable {} {fault}", slot.key())))
}

fn text_parameter(name: &str, value: &str) -> Value {
    match name.parse::<u32>() {
        Ok(_) => json!({ "type": "text", "text": value }),
        Err(_) => json!({ "type": "text", "parameter_name": name, "text": value }),
    }
}

/// Encodes what a URL cannot carry, and keeps a path or query that the value spells out.
fn percent_encode(value: &str) -> String {
    let keep = |b: u8| b.is_ascii_alphanumeric() || b"-._~/?&=".contains(&b);
    value.bytes().map(|b| if keep(b) { char::from(b).to_string() } else { format!("%{b:02X}") }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::records::Button;

    fn pairs<T: FromIterator<(String, String)>>(list: &[(&str, &str)]) -> T {
        list.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
    }

    fn fill(content: &Content, vars: &[(&str, &str)], data: &[(&str, &str)]) -> Result<Filled, FillError> {
        let (data, original) = (pairs(data), pairs(&[("1", "Meera")]));
        Variables::bind(content, &pairs::<Vec<_>>(vars)).unwrap().fill(ValueSources {
            row: None,
            data: &data,
            original: &original,
        })
    }

    #[test]
    fn named_variables_carry_their_names_in_header_and_body() {
        let content =
            Content { header: "From {{store}}".into(), body: "Hi {{name}}.".into(), ..Content::default() };
        let filled = fill(&content, &[("store", "Pune"), ("name", "{original.1}")], &[]).unwrap();
        assert_eq!(
            filled.components,
            json!([
                { "type": "header", "parameters": [{ "type": "text", "parameter_name": "store", "text": "Pune" }] },
                { "type": "body", "parameters": [{ "type": "text", "parameter_name": "name", "text": "Meera" }] },
            ])
        );
        assert_eq!(filled.shown.lines(), ["From Pune", "Hi Meera."]);
    }

    #[test]
    fn positional_values_go_in_number_order_with_media_and_buttons() {
        let track = Button {
            kind: "URL".into(),
            label: "Track".into(),
            url: Some("https://example.com/{{1}}".into()),
        };
        let content = Content {
            media: Some("image".into()),
            body: "{{2}} for {{1}}".into(),
            buttons: vec![track],
            ..Content::default()
        };
        let vars = [
            ("2", "{Order ID}"),
            ("1", "Asha"),
            ("header", "https://example.com/a.png"),
            ("button.0", "a b"),
        ];
        let components = fill(&content, &vars, &[("order_id", "HT-1")]).unwrap().components;
        assert_eq!(components[0]["parameters"][0]["image"]["link"], "https://example.com/a.png");
        assert_eq!(
            components[1]["parameters"],
            json!([{ "type": "text", "text": "Asha" }, { "type": "text", "text": "HT-1" }])
        );
        assert_eq!(components[2]["parameters"][0]["text"], "a%20b");
    }

    #[test]
    fn blank_and_malformed_values_are_told_apart() {
        let content = Content { body: "Order {{1}}.".into(), ..Content::default() };
        let with = |value| fill(&content, &[("1", "#{id}")], &[("id", value)]);
        assert!(matches!(with("  "), Err(FillError::Missing(_))));
        for bad in ["a\nb", "a\tb", "a     b", &"x".repeat(1024)] {
            assert!(matches!(with(bad), Err(FillError::Invalid(_))), "{bad:?}");
        }
    }

    #[test]
    fn every_slot_needs_a_pattern_and_every_pattern_a_slot() {
        let content = Content { body: "Hi {{1}}, order {{2}}.".into(), ..Content::default() };
        let error = |vars| Variables::bind(&content, &pairs::<Vec<_>>(vars)).unwrap_err();
        assert!(error(&[("1", "a")]).contains("--var 2="));
        assert!(error(&[("1", "a"), ("2", "b"), ("3", "c")]).contains("no variable \"3\""));
    }
}
