//! Stand-ins for the providers. Each puts a call into Graph's shape, so that the script, the people and the
//! templates are the same for all. They have only the templates that are a body alone.

mod gupshup;
mod interakt;
mod twilio;

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    http::HeaderMap,
    routing::{get, post},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    catalogue::StoredTemplate,
    fake_meta::FakeMeta,
    webhook_sender::{QueuedWebhook, WebhookSender},
};
use crate::domain::types::Address;

/// The number that every provider's account sends from.
const PHONE: &str = "919000000001";

pub fn routes() -> Router<Arc<FakeMeta>> {
    Router::new()
        .route("/2010-04-01/Accounts/{sid}/Messages.json", post(twilio::send))
        .route("/v1/ContentAndApprovals", get(twilio::templates))
        .route("/wa/api/v1/template/msg", post(gupshup::send))
        .route("/wa/app/{app}/template", get(gupshup::templates))
        .route("/v1/public/message/", post(interakt::send))
        .route("/v1/public/track/organization/templates", get(interakt::templates))
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Name {
    Twilio,
    Gupshup,
    Interakt,
}

impl Name {
    pub fn post_reply(self, meta: &Arc<FakeMeta>, from: &Address, text: &str) {
        let id = format!("in-{:016x}", fastrand::u64(..));
        let post = match self {
            Self::Twilio => twilio::reply(meta, &id, from, text),
            Self::Gupshup => Some(gupshup::reply(meta, &id, from, text)),
            Self::Interakt => Some(interakt::reply(meta, &id, from, text)),
        };
        WebhookSender::post_after(meta, Duration::ZERO, Vec::from_iter(post.map(QueuedWebhook::Provider)));
    }
}

/// Returns each template that is a body alone, with that body.
fn plain_templates(meta: &FakeMeta) -> Vec<(StoredTemplate, String)> {
    let with_body = |template: &StoredTemplate| match &template.components[..] {
        [only] => Some((template.clone(), only["text"].as_str()?.to_owned())),
        _ => None,
    };
    meta.catalogue.lock().all().iter().filter_map(with_body).collect()
}

/// Builds Graph's request. `as_sent` is kept in it, so that `/sandbox/sends` shows what the provider was given.
fn graph_request(to: &str, template: Option<&StoredTemplate>, values: &[Value], as_sent: Value) -> Value {
    let parameters: Vec<Value> = values.iter().map(|text| json!({"type": "text", "text": text})).collect();
    json!({
        "messaging_product": "whatsapp",
        "to": to,
        "type": "template",
        "template": {
            "name": template.map(|template| &template.name),
            "language": {"code": template.map(|template| &template.language)},
            "components": [{"type": "body", "parameters": parameters}],
        },
        "as_sent": as_sent,
    })
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
