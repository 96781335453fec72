//! Interakt. Its statuses say what was sent, so a business needs no developer to have its retries made.

mod api;
mod webhook;

pub use self::{
    api::{Interakt, InteraktAccess},
    webhook::WEBHOOK,
};
use super::relay;
use crate::{
    domain::records::{Content, Template},
    whatsapp::{
        lenient_json::{self, Object},
        templates,
    },
};

/// Reads a template, as both its listing and its statuses give it.
fn read_template(json: &str) -> Option<Template> {
    let item = Object::of(json);
    let text = |name| item.string(name).unwrap_or_default();
    let buttons = relay::embedded(&item, "buttons");
    let buttons = if buttons.starts_with('[') { lenient_json::items(&buttons) } else { Vec::new() };
    let mut content = Content {
        header: text("header"),
        media: Some(text("header_format").to_lowercase())
            .filter(|kind| !matches!(kind.as_str(), "" | "text")),
        body: text("body"),
        footer: text("footer"),
        buttons: buttons.into_iter().map(|json| templates::button(json, "")).collect(),
        ..Content::default()
    };
    if content.body.is_empty() {
        content.extras.push("(Interakt did not give the text)".into());
    }
    let name = item.string("name")?;
    Some(relay::template(
        text("id"),
        name,
        &text("language"),
        &text("approval_status"),
        &text("category"),
        content,
    ))
}
