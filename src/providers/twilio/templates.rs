//! Twilio's templates, and their variables, which are numbered across the whole template.

use serde_json::Value;
use url::Url;

use crate::{
    domain::records::{Button, Content, Slot, Template, placeholders},
    providers::{
        api::Page,
        form_send::Form,
        relay,
        values::{BodyValue, Values},
    },
    whatsapp::message_request::scalar,
};

/// The line of a template's extras that holds its media's link.
const MEDIA: &str = "(media) ";
/// The kinds of content that WhatsApp shows, the one that Twilio prefers first.
const KINDS: [&str; 6] = [
    "whatsapp/card",
    "twilio/card",
    "twilio/call-to-action",
    "twilio/quick-reply",
    "twilio/media",
    "twilio/text",
];

pub fn read_page(body: &str) -> Option<Page> {
    let page: Value = serde_json::from_str(body).ok()?;
    let templates = page["contents"].as_array()?.iter().filter_map(read).collect();
    // Only the query is followed, so that the credentials go to the configured host alone.
    let next = page["meta"]["next_page_url"]
        .as_str()
        .and_then(|url| Some(Url::parse(url).ok()?.query()?.to_owned()));
    Some(Page { templates, next })
}

/// Reads one item. Content that was never submitted to WhatsApp is no template.
fn read(item: &Value) -> Option<Template> {
    let approval = &item["approval_requests"];
    let text = |value: &Value| scalar(value).unwrap_or_default();
    let name = scalar(&approval["name"]).filter(|name| !name.is_empty())?;
    let (status, category) = (text(&approval["status"]), text(&approval["category"]));
    Some(relay::template(
        scalar(&item["sid"])?,
        name,
        &text(&item["language"]),
        &status,
        &category,
        content(&item["types"]),
    ))
}

fn content(types: &Value) -> Content {
    let mut content = Content::default();
    // The check cannot read a kind that it does not know, such as a carousel.
    for (kind, parts) in
        types.as_object().into_iter().flatten().filter(|(kind, _)| !KINDS.contains(&kind.as_str()))
    {
        content.extras.push(format!("({kind}) {}", texts(parts).join(" ")));
    }
    let Some(parts) = KINDS.iter().find_map(|kind| types.get(kind)) else { return content };
    let text = |names: &[&str]| names.iter().find_map(|name| scalar(&parts[name])).unwrap_or_default();
    content.header = text(&["header_text"]);
    content.body = text(&["body", "title"]);
    content.footer = text(&["footer", "subtitle"]);
    for link in texts(&parts["media"]) {
        content.extras.push(format!("{MEDIA}{link}"));
    }
    for action in parts["actions"].as_array().into_iter().flatten() {
        let label = scalar(&action["title"]).unwrap_or_default();
        if let Some(code) = scalar(&action["code"]) {
            content.extras.push(format!("(coupon) {code}"));
        }
        // Twilio fills in every other kind of button by itself.
        let url = scalar(&action["url"]);
        content.buttons.push(Button {
            kind: if url.is_some() { "URL" } else { "QUICK_REPLY" }.into(),
            label,
            url,
            phone: None,
        });
    }
    content
}

/// Returns every string in some JSON.
fn texts(json: &Value) -> Vec<&str> {
    match json {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

/// Reads a form's `ContentVariables`.
pub fn variables_in(form: &Form) -> Form {
    let json: Value =
        form.get("ContentVariables").and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    json.as_object()
        .into_iter()
        .flatten()
        .filter_map(|(name, value)| Some((name.clone(), scalar(value)?)))
        .collect()
}

/// Returns a variable that has no value. Twilio would send the template's sample in its place.
pub fn missing_variable(content: &Content, variables: &Form) -> Option<String> {
    let lines = content.lines();
    let mut names = lines.iter().flat_map(|line| placeholders(line)).map(|(_, name)| name);
    names.find(|name| variables.get(*name).is_none_or(|value| value.trim().is_empty())).map(str::to_owned)
}

/// Sorts a form's variables by where they go. One that only completes the media's link is not shown as text.
pub fn values_of(form: &Form, template: &Template) -> Option<Values> {
    let content = &template.content;
    let variables = variables_in(form);
    if missing_variable(content, &variables).is_some() {
        return None;
    }
    let first_in = |text: &str| variables.get(placeholders(text).next()?.1).cloned();
    let mut values = Values { header_text: first_in(&content.header), ..Values::default() };
    let shown = content.extras.iter().filter(|line| !line.starts_with(MEDIA)).chain([&content.body]);
    let names: Vec<&str> = shown.flat_map(|text| placeholders(text)).map(|(_, name)| name).collect();
    for (name, text) in variables.iter().filter(|(name, _)| names.contains(&name.as_str())) {
        values.body.push(BodyValue { name: Some(name.clone()), text: text.clone() });
    }
    for (index, button) in content.buttons.iter().enumerate() {
        values.buttons.extend(button.url.as_deref().and_then(first_in).map(|value| (index, value)));
    }
    Some(values)
}

/// Names each value as the template does.
pub fn variables_of(values: Values, content: &Content) -> Form {
    let first_name = |text: &str| placeholders(text).next().map(|(_, name)| name.to_owned());
    let mut variables = Form::new();
    variables.extend(first_name(&content.header).zip(values.header_text));
    let body_names = content.slots().into_iter().filter_map(|slot| match slot {
        Slot::Body(name) => Some(name),
        _ => None,
    });
    for (value, by_place) in values.body.into_iter().zip(body_names) {
        variables.insert(value.name.unwrap_or(by_place), value.text);
    }
    for (index, value) in values.buttons {
        let url = content.buttons.get(index).and_then(|button| button.url.as_deref());
        variables.extend(url.and_then(first_name).map(|name| (name, value)));
    }
    variables
}
