//! Filling a template for one person, as Meta requires.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::domain::records::{Button, Content, Slot, placeholders};

pub const MAX_BODY: usize = 1024;
pub const MAX_HEADER: usize = 60;
const MAX_COUPON: usize = 20;
/// The kinds of media that one link or id fills in.
pub const MEDIA_KINDS: [&str; 3] = ["image", "video", "document"];
const BUTTON_KINDS: [&str; 6] = ["URL", "QUICK_REPLY", "PHONE_NUMBER", "VOICE_CALL", "COPY_CODE", "FLOW"];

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
    /// Returns a field's value, unless it is blank. The person's row wins over the send's data.
    fn get(&self, field: &str) -> Option<&str> {
        let value = match field.strip_prefix("original.") {
            Some(key) => self.original.get(key),
            None => self.row.and_then(|row| look_up(row, field)).or_else(|| look_up(self.data, field)),
        };
        value.map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// Returns a slot's value, exactly as it is both shown and sent.
    pub fn value_for(&self, content: &Content, slot: &Slot, pattern: &str) -> Result<String, FillError> {
        let value = self.expand(pattern)?;
        check_value(slot, &value)?;
        // The end of the capped message's own link has been encoded by its sender.
        let is_sent_link =
            pattern.starts_with("{original.button.") && pattern.find('}') == Some(pattern.len() - 1);
        match slot {
            Slot::Link(index) if !is_sent_link => link_ending(&content.buttons[*index], &value),
            _ => Ok(value),
        }
    }

    /// Returns `pattern` with each `{field}` replaced by its value.
    fn expand(&self, pattern: &str) -> Result<String, FillError> {
        let mut expanded = String::new();
        let mut rest = pattern;
        while let Some((before, opened)) = rest.split_once('{')
            && let Some((field, after)) = opened.split_once('}')
        {
            let Some(value) = self.get(field.trim()) else {
                return Err(FillError::Missing(format!("no value for {{{field}}}")));
            };
            expanded.push_str(before);
            expanded.push_str(value);
            rest = after;
        }
        Ok(expanded + rest)
    }
}

/// Finds a field by its exact name, or else as `order_id` finds `Order ID`.
pub(super) fn look_up<'a>(values: &'a BTreeMap<String, String>, field: &str) -> Option<&'a String> {
    if let Some(value) = values.get(field) {
        return Some(value);
    }
    let normalise = |name: &str| name.to_lowercase().replace([' ', '-'], "_");
    let wanted = normalise(field);
    values.iter().find(|(name, _)| normalise(name) == wanted).map(|(_, value)| value)
}

/// Why the given patterns do not fit a template. `variables` lists the keys that the template has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BindError {
    UnknownVariable {
        key: String,
        variables: Vec<String>,
    },
    NoPattern {
        key: String,
        variables: Vec<String>,
    },
    /// The template has a part that patterns cannot fill, such as a carousel or a location.
    CannotBuild(String),
}

/// Why a template cannot be filled in for one person.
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

/// A template, filled in for one person.
#[derive(Clone, Debug, PartialEq)]
pub struct Filled {
    /// The keys are those of [`Slot::key`].
    pub values: BTreeMap<String, String>,
    /// What the person would see.
    pub shown: Content,
    /// This goes in the request as `template.components`.
    pub components: Value,
}

impl Variables {
    /// Matches pairs of a key and a pattern to the template's slots, and refuses any left over on either side.
    pub fn bind(content: &Content, pairs: &[(String, String)]) -> Result<Self, BindError> {
        if let Some(part) = unbuildable_part(content) {
            return Err(BindError::CannotBuild(part));
        }
        let slots = content.slots();
        let variables = || slots.iter().map(Slot::key).collect();
        for (key, _) in pairs {
            if !slots.iter().any(|slot| answers_to(slot, key)) {
                return Err(BindError::UnknownVariable { key: key.clone(), variables: variables() });
            }
        }
        let mut patterns = Vec::new();
        for slot in &slots {
            let key = slot.key();
            let exact = pairs.iter().rfind(|(given, _)| *given == key);
            let Some((_, pattern)) =
                exact.or_else(|| pairs.iter().rfind(|(given, _)| answers_to(slot, given)))
            else {
                return Err(BindError::NoPattern { key, variables: variables() });
            };
            patterns.push((slot.clone(), pattern.clone()));
        }
        Ok(Self { content: content.clone(), patterns })
    }

    /// Returns the fields that the patterns read, with this person's values.
    pub fn fields<'a>(&'a self, sources: &'a ValueSources<'_>) -> impl Iterator<Item = (&'a str, &'a str)> {
        let after_braces = self.patterns.iter().flat_map(|(_, pattern)| pattern.split('{').skip(1));
        after_braces.filter_map(|rest| {
            let field = rest.split_once('}')?.0.trim();
            Some((field, sources.get(field)?))
        })
    }

    /// Fills every slot for one person, and checks the result against Meta's limits.
    pub fn fill(&self, sources: ValueSources<'_>) -> Result<Filled, FillError> {
        let mut values = BTreeMap::new();
        let mut header = Vec::new();
        let mut body = Vec::new();
        let mut buttons = Vec::new();
        for (slot, pattern) in &self.patterns {
            let value = sources.value_for(&self.content, slot, pattern)?;
            match slot {
                Slot::Header(name) => header.push(text_parameter(name, &value)),
                Slot::Body(name) => body.push(text_parameter(name, &value)),
                Slot::Media(kind) => {
                    let by = if is_link(&value) { "link" } else { "id" };
                    header.push(json!({ "type": kind, kind: { by: value } }));
                }
                Slot::Link(index) => {
                    let url = self.content.buttons[*index].url.as_deref().unwrap_or_default();
                    let name = placeholders(url).next().map_or("1", |(_, name)| name);
                    let parameter = text_parameter(name, &value);
                    buttons.push(button_component("url", *index, &parameter));
                }
                Slot::Coupon(index) => {
                    let parameter = json!({ "type": "coupon_code", "coupon_code": value });
                    buttons.push(button_component("copy_code", *index, &parameter));
                }
            }
            values.insert(slot.key(), value);
        }
        let shown = self.content.with_values(&values);
        for (part, text, limit) in [("body", &shown.body, MAX_BODY), ("header", &shown.header, MAX_HEADER)] {
            if text.chars().count() > limit {
                return Err(FillError::Invalid(format!("filled in, the {part} is over {limit} characters")));
            }
        }
        let mut components = Vec::new();
        for (part, parameters) in [("header", header), ("body", body)] {
            if !parameters.is_empty() {
                components.push(json!({ "type": part, "parameters": parameters }));
            }
        }
        // Meta refuses a send that leaves a flow button out, although the button takes no value.
        for (index, _) in self.content.buttons.iter().enumerate().filter(|(_, button)| button.kind == "FLOW")
        {
            let parameter = json!({ "type": "action", "action": { "flow_token": "unused" } });
            buttons.push(button_component("flow", index, &parameter));
        }
        components.extend(buttons);
        Ok(Filled { values, shown, components: components.into() })
    }
}

/// Names the first part of a template that a re-send could not fill in.
fn unbuildable_part(content: &Content) -> Option<String> {
    if !content.extras.is_empty() {
        return Some("a carousel, a timed offer or another special part".into());
    }
    if let Some(kind) = content.media.as_deref().filter(|kind| !MEDIA_KINDS.contains(kind)) {
        return Some(format!("a {kind} header"));
    }
    let button = content.buttons.iter().find(|button| !BUTTON_KINDS.contains(&button.kind.as_str()))?;
    Some(format!("its {} button", button.kind.to_lowercase().replace('_', " ")))
}

/// Returns whether `key` names this slot. A header's slot also answers to `header`, and to its bare name.
fn answers_to(slot: &Slot, key: &str) -> bool {
    if slot.key() == key {
        return true;
    }
    match slot {
        Slot::Header(name) => key == "header" || (key == name && name.parse::<u32>().is_err()),
        Slot::Media(_) => key == "header",
        Slot::Body(_) | Slot::Link(_) | Slot::Coupon(_) => false,
    }
}

pub(super) fn is_link(value: &str) -> bool {
    value.starts_with("https://") || value.starts_with("http://")
}

/// Checks that Meta would take this value in this slot.
fn check_value(slot: &Slot, value: &str) -> Result<(), FillError> {
    if value.trim().is_empty() {
        return Err(FillError::Missing(format!("variable {} is empty", slot.key())));
    }
    let invalid = |fault: &str| Err(FillError::Invalid(format!("variable {} {fault}", slot.key())));
    if value.chars().any(char::is_control) {
        return invalid("has a line break, a tab or a control character");
    }
    if value.contains("     ") {
        return invalid("has more than four spaces in a row");
    }
    match slot {
        Slot::Coupon(_) if value.chars().count() > MAX_COUPON => invalid("is over 20 characters"),
        Slot::Media(_) if !is_link(value) && !value.bytes().all(|byte| byte.is_ascii_digit()) => {
            invalid("is not a link or a media id")
        }
        _ => Ok(()),
    }
}

fn button_component(sub_type: &str, index: usize, parameter: &Value) -> Value {
    json!({ "type": "button", "sub_type": sub_type, "index": index, "parameters": [parameter] })
}

fn text_parameter(name: &str, value: &str) -> Value {
    match name.parse::<u32>() {
        Ok(_) => json!({ "type": "text", "text": value }),
        Err(_) => json!({ "type": "text", "parameter_name": name, "text": value }),
    }
}

/// Returns what completes a button's link. A whole link is often given for that, and then its start must be the button's.
fn link_ending(button: &Button, value: &str) -> Result<String, FillError> {
    let start = button.url.as_deref().and_then(|url| url.split("{{").next()).unwrap_or_default();
    match value.strip_prefix(start) {
        Some(ending) if !ending.is_empty() => Ok(percent_encode(ending)),
        // A link that is itself the value of a query is passed on by the site.
        _ if is_link(value) && !start.ends_with('=') => {
            Err(FillError::Invalid(format!("the link of [{}] must continue {start}", button.label)))
        }
        _ => Ok(percent_encode(value)),
    }
}

/// Encodes what a URL cannot carry. It keeps a path or a query that the value spells out, and whatever is
/// encoded already.
fn percent_encode(value: &str) -> String {
    let bytes = value.as_bytes();
    let is_escape =
        |at: usize| bytes.get(at + 1..at + 3).is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit));
    let mut encoded = String::new();
    for (at, &byte) in bytes.iter().enumerate() {
        if byte.is_ascii_alphanumeric() || b"-._~/?&=".contains(&byte) || (byte == b'%' && is_escape(at)) {
            encoded.push(char::from(byte));
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs<T: FromIterator<(String, String)>>(list: &[(&str, &str)]) -> T {
        list.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
    }

    fn fill(content: &Content, vars: &[(&str, &str)], data: &[(&str, &str)]) -> Result<Filled, FillError> {
        let data = pairs(data);
        let original = pairs(&[("1", "Meera")]);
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
            phone: None,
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

    fn with_button(kind: &str, url: Option<&str>) -> Content {
        let button =
            Button { kind: kind.into(), label: "Open".into(), url: url.map(String::from), phone: None };
        Content { body: "It has shipped.".into(), buttons: vec![button], ..Content::default() }
    }

    #[test]
    fn a_link_is_encoded_once_and_shown_as_it_is_sent() {
        let content = with_button("URL", Some("https://example.com/?o={{order}}"));
        for (given, sent) in
            [("Gonçalves", "Gon%C3%A7alves"), ("Gon%C3%A7alves", "Gon%C3%A7alves"), ("5% x", "5%25%20x")]
        {
            let filled = fill(&content, &[("button.0", "{who}")], &[("who", given)]).unwrap();
            let parameter = json!({ "type": "text", "parameter_name": "order", "text": sent });
            assert_eq!(filled.components[0]["parameters"][0], parameter);
            assert_eq!(filled.shown.lines()[1], format!("[Open] https://example.com/?o={sent}"));
        }
        let original = pairs(&[("button.0", "a+b#top")]);
        let sources = ValueSources { row: None, data: &original, original: &original };
        assert_eq!(sources.value_for(&content, &Slot::Link(0), "{original.button.0}").unwrap(), "a+b#top");
    }

    #[test]
    fn a_whole_link_is_cut_to_its_ending_or_refused() {
        let content = with_button("URL", Some("https://example.com/{{1}}"));
        let with = |link| fill(&content, &[("button.0", link)], &[]);
        assert_eq!(with("https://example.com/track/1").unwrap().values["button.0"], "track/1");
        assert!(matches!(with("https://other.example/track/1"), Err(FillError::Invalid(_))));
    }

    #[test]
    fn a_flow_button_is_sent_and_what_cannot_be_built_is_refused() {
        assert_eq!(fill(&with_button("FLOW", None), &[], &[]).unwrap().components[0]["sub_type"], "flow");
        let carousel = Content { extras: vec!["A card".into()], ..Content::default() };
        let location = Content { media: Some("location".into()), ..Content::default() };
        for content in [with_button("ORDER_DETAILS", None), carousel, location] {
            assert!(matches!(Variables::bind(&content, &[]), Err(BindError::CannotBuild(_))), "{content:?}");
        }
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
}
