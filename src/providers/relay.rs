//! What the providers with formats of their own have in common.

use axum::http::request::Parts;
use reqwest::StatusCode;
use secrecy::{ExposeSecret, SecretString};

use crate::{
    domain::{
        records::{
            CallEvidence, CallResult, Content, DeliveryStep, EventBody, Inbound, InboundKind, Notification,
            StatusUpdate, Template, normalise_language,
        },
        types::Category,
    },
    text::clip,
    whatsapp::{graph, lenient_json::Object, messages::inbound_key, signature},
};

pub fn status(message_id: String, step: DeliveryStep) -> EventBody {
    EventBody::Status(StatusUpdate::bare(message_id, step))
}

/// Makes a customer's message. One without text is taken to be media.
pub fn reply(message_id: &str, text: Option<String>, payload: Option<String>) -> EventBody {
    let key = inbound_key(message_id, text.as_deref().unwrap_or_default());
    let kind = if text.is_some() { InboundKind::Words } else { InboundKind::Media };
    let text = text.unwrap_or("(media)".into());
    EventBody::Notification(key, Notification::Reply(Inbound { kind, text, payload, answers: None }))
}

/// Reads an answer that has no id for the message and no code of Meta's, by its HTTP status alone.
pub fn unexplained(status: StatusCode) -> CallResult {
    graph::read_answer(status, "")
}

/// Makes the evidence of an answer. A provider may quote a malformed key back.
pub fn evidence(status: StatusCode, code: Option<u32>, words: &str, key: &SecretString) -> CallEvidence {
    let words = clip(&words.replace(key.expose_secret(), "(the key)"), 300).to_owned();
    CallEvidence { http_status: Some(status.as_u16()), code, words, fbtrace_id: None }
}

/// Makes a listed template. What a provider leaves out counts against sending.
pub fn template(
    id: String,
    name: String,
    language: &str,
    status: &str,
    category: &str,
    content: Content,
) -> Template {
    Template {
        id,
        name,
        language: normalise_language(language),
        status: if status.is_empty() { "UNKNOWN".into() } else { status.to_uppercase().into() },
        category: Category::parse(category),
        pending_category: None,
        quality: None,
        rejected_reason: None,
        content,
    }
}

/// Returns a field's JSON, whether it is there as such or inside a string.
pub fn embedded(object: &Object<'_>, name: &str) -> String {
    object.string(name).or_else(|| object.raw(name).map(str::to_owned)).unwrap_or_default()
}

/// Returns whether a call has this secret in this header, after any word such as `Basic`.
pub fn has_key(head: &Parts, header: &str, key: &SecretString) -> bool {
    let offered = head.headers.get(header).and_then(|value| value.to_str().ok()?.rsplit(' ').next());
    offered.is_some_and(|offered| signature::same_secret(key.expose_secret(), offered))
}
