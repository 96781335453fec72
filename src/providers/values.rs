//! A template's values by where they go, which is how providers take them. This translates to and from
//! Meta's `components`.

use serde_json::{Value, json};

use super::api::CannotSend;
use crate::{
    domain::types::error_codes,
    whatsapp::message_request::{parameters, scalar},
};

#[derive(Debug, Default, PartialEq)]
pub struct Values {
    pub header_text: Option<String>,
    pub media: Option<Media>,
    pub body: Vec<BodyValue>,
    /// The end of a link, or a coupon, by its button's index.
    pub buttons: Vec<(usize, String)>,
}

/// A header's picture, video or document.
#[derive(Debug, PartialEq)]
pub struct Media {
    pub kind: String,
    pub link: String,
    pub filename: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct BodyValue {
    /// It is `None` where only its place says which variable it fills.
    pub name: Option<String>,
    pub text: String,
}

impl Values {
    /// Reads the values of a request in Meta's shape, unless it has a part that a provider has no place for.
    pub fn of_request(request: &Value) -> Result<Self, CannotSend> {
        let mut values = Self::default();
        for component in request["template"]["components"].as_array().into_iter().flatten() {
            let part = component["type"].as_str().unwrap_or_default().to_lowercase();
            let no_place = |what: &str| {
                CannotSend::because(error_codes::UNSPECIFIED, format!("this provider cannot be given {what}"))
            };
            if parameters(component).is_empty() && part != "body" && part != "header" {
                return Err(no_place(&format!("this kind of {part}")));
            }
            for parameter in parameters(component) {
                let kind = parameter["type"].as_str().unwrap_or("text").to_lowercase();
                let inner = &parameter[&kind];
                let text = scalar(inner).or_else(|| scalar(&inner["fallback_value"]));
                match (part.as_str(), text) {
                    ("body", Some(text)) => {
                        values.body.push(BodyValue { name: scalar(&parameter["parameter_name"]), text });
                    }
                    ("header", Some(text)) => values.header_text = Some(text),
                    ("header", None) => {
                        let link =
                            scalar(&inner["link"]).ok_or_else(|| no_place("a header without a link"))?;
                        values.media = Some(Media { kind, link, filename: scalar(&inner["filename"]) });
                    }
                    ("button", Some(text)) => {
                        let index = scalar(&component["index"]).and_then(|index| index.parse().ok());
                        values.buttons.push((index.unwrap_or(0), text));
                    }
                    _ => return Err(no_place(&format!("a {kind} in its {part}"))),
                }
            }
        }
        Ok(values)
    }

    /// Returns them as Meta's `template.components`.
    pub fn components(&self) -> Vec<Value> {
        let text = |text: &str| json!({ "type": "text", "text": text });
        let mut components = Vec::new();
        if let Some(header) = &self.header_text {
            components.push(json!({ "type": "header", "parameters": [text(header)] }));
        }
        if let Some(Media { kind, link, .. }) = &self.media {
            components
                .push(json!({ "type": "header", "parameters": [{ "type": kind, kind: { "link": link } }] }));
        }
        let in_body = |value: &BodyValue| match &value.name {
            Some(name) => json!({ "type": "text", "parameter_name": name, "text": value.text }),
            None => text(&value.text),
        };
        if !self.body.is_empty() {
            components.push(
                json!({ "type": "body", "parameters": self.body.iter().map(in_body).collect::<Vec<_>>() }),
            );
        }
        for (index, value) in &self.buttons {
            components.push(
                json!({ "type": "button", "sub_type": "url", "index": index, "parameters": [text(value)] }),
            );
        }
        components
    }
}
