//! What a person reads in a template message. Two sends are the same message when this is the same.
//!
//! Media, links and the suffixes of URL buttons are left out, since senders renew them for every send.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    lenient_json,
    message_request::{parameters, scalar},
};
use crate::domain::{
    records::{Content, placeholders},
    types::Key,
};

/// Returns a hash of the text that these `template.components` show.
pub fn key(components: &[Value]) -> Key {
    key_under(&Content::default(), components)
}

/// Does the same where the template is known, which tells which values only complete a link in its body.
pub fn key_under(template: &Content, components: &[Value]) -> Key {
    let mut texts = BTreeMap::new();
    collect("", components, &mut texts);
    for name in link_variables(&template.body) {
        let place =
            name.parse::<usize>().map_or(name.to_owned(), |number| number.saturating_sub(1).to_string());
        texts.remove(&format!(".body.{place}"));
    }
    lenient_json::fingerprint_value("", json!(texts))
}

/// Returns the variables that a text uses only inside links.
pub fn link_variables(text: &str) -> Vec<&str> {
    let (links, others): (Vec<&str>, Vec<&str>) = text.split_whitespace().partition(|word| is_link(word));
    let names = |word| placeholders(word).map(|(_, name)| name);
    let shown: Vec<&str> = others.into_iter().flat_map(names).collect();
    links.into_iter().flat_map(names).filter(|name| !shown.contains(name)).collect()
}

/// Files each text under its place in the message, so that the order of the components does not matter.
fn collect(card: &str, components: &[Value], texts: &mut BTreeMap<String, String>) {
    for component in components {
        let cards = component["cards"].as_array().into_iter().flatten();
        for (position, inner) in cards.enumerate() {
            let components = inner["components"].as_array().map_or(&[][..], Vec::as_slice);
            collect(&position.to_string(), components, texts);
        }
        let part = component["type"].as_str().unwrap_or_default().to_lowercase();
        for (position, parameter) in parameters(component).iter().enumerate() {
            let name = scalar(&parameter["parameter_name"]).unwrap_or_else(|| position.to_string());
            if let Some(text) = shown_by(parameter, part == "button") {
                texts.insert(format!("{card}.{part}.{name}"), without_links(&text));
            }
        }
    }
}

fn shown_by(parameter: &Value, is_on_button: bool) -> Option<String> {
    let kind = parameter["type"].as_str().unwrap_or("text").to_lowercase();
    let value = &parameter[&kind];
    match &*kind {
        "coupon_code" => scalar(value),
        _ if is_on_button => None,
        "text" => scalar(value),
        "currency" | "date_time" => scalar(&value["fallback_value"]),
        "location" => scalar(&value["name"]),
        "product" => scalar(&value["product_retailer_id"]),
        _ => None,
    }
}

fn without_links(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().filter(|word| !is_link(word)).collect();
    words.join(" ")
}

/// A short link is often written with no scheme, as in `bit.ly/3xYz`.
fn is_link(word: &str) -> bool {
    let Some((host, path)) = word.split_once(['/', '?']) else { return false };
    let ending = host.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_host = ending.len() >= 2 && ending.bytes().all(|byte| byte.is_ascii_lowercase());
    word.contains("://") || (is_host && (word.contains('/') || !path.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(text: &str, media: &str, suffix: &str, coupon: &str, card: &str) -> Key {
        let body = |text: &str| json!({ "type": "body", "parameters": [{ "type": "text", "text": text }] });
        let header =
            json!({ "type": "header", "parameters": [{ "type": "image", "image": { "id": media } }] });
        key(&[
            header.clone(),
            body(text),
            json!({ "type": "button", "sub_type": "url", "index": 0, "parameters": [{ "type": "text", "text": suffix }] }),
            json!({ "type": "button", "index": 1, "parameters": [{ "type": "coupon_code", "coupon_code": coupon }] }),
            json!({ "type": "carousel", "cards": [{ "card_index": 0, "components": [header, body(card)] }] }),
        ])
    }

    #[test]
    fn fresh_media_and_links_leave_it_the_same_message() {
        let first = message("See https://shop.example/?t=1 or bit.ly/a1", "11", "c/1", "SAVE", "Lamp");
        assert_eq!(first, message("See https://shop.example/?t=2 or bit.ly/b2", "22", "c/2", "SAVE", "Lamp"));
    }

    #[test]
    fn another_text_coupon_or_card_makes_it_another_message() {
        let first = message("Rs.499/kg", "11", "c/1", "SAVE", "Lamp");
        assert_ne!(first, message("Rs.399/kg", "11", "c/1", "SAVE", "Lamp"));
        assert_ne!(first, message("Rs.499/kg", "11", "c/1", "MORE", "Lamp"));
        assert_ne!(first, message("Rs.499/kg", "11", "c/1", "SAVE", "Rug"));
    }

    #[test]
    fn a_value_that_only_completes_a_link_in_the_body_does_not_count() {
        let template =
            Content { body: "Hi {{1}}, see https://shop.example/t/{{2}}".into(), ..Content::default() };
        let sent = |name: &str, token: &str| {
            key_under(
                &template,
                &[json!({ "type": "body", "parameters": [{ "text": name }, { "text": token }] })],
            )
        };
        assert_eq!(sent("Asha", "a1"), sent("Asha", "b2"));
        assert_ne!(sent("Asha", "a1"), sent("Ravi", "a1"));
        assert_eq!(without_links("See www.shop.example?t=1 now"), "See now");
    }
}
