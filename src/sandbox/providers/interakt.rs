//! Interakt. Its webhooks are signed with the sandbox's app secret.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde_json::{Value, json};

use super::{graph_request, header, plain_templates};
use crate::{
    domain::types::{Address, Time},
    sandbox::{
        api_error::ApiError,
        events::{DeliveryStatus, SentMessage, wire_id},
        fake_meta::{FakeMeta, MetaState},
        messages::{self, Dialect},
        webhook_sender::{ProviderPost, QueuedWebhook},
    },
    whatsapp::signature,
};

fn key(headers: &HeaderMap) -> Option<&str> {
    header(headers, "authorization")?.strip_prefix("Basic ")
}

fn listed(meta: &FakeMeta) -> Vec<Value> {
    let each = plain_templates(meta).into_iter().map(|(template, body)| {
        json!({
            "id": template.id,
            "name": template.name,
            "language": template.language,
            "category": template.category,
            "approval_status": template.status,
            "body": body,
        })
    });
    each.collect()
}

pub async fn templates(State(meta): MetaState, headers: HeaderMap) -> Response {
    match meta.accept_token(key(&headers)) {
        Ok(()) => Json(json!({"has_next": false, "results": {"templates": listed(&meta)}})).into_response(),
        Err(error) => AsInterakt::default().refusal(error),
    }
}

pub async fn send(State(meta): MetaState, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let call: Value = serde_json::from_slice(&body).unwrap_or_default();
    let asked = &call["template"];
    let templates = plain_templates(&meta);
    let template =
        templates.iter().map(|(template, _)| template).find(|template| asked["name"] == template.name);
    let digits =
        ["fullPhoneNumber", "countryCode", "phoneNumber"].map(|name| call[name].as_str().unwrap_or_default());
    let values = asked["bodyValues"].as_array().map_or(&[][..], Vec::as_slice);
    let request = graph_request(&digits.concat(), template, values, call.clone());
    let dialect = AsInterakt {
        template: listed(&meta).into_iter().find(|it| it["name"] == asked["name"]).unwrap_or_default(),
        components: request["template"]["components"].clone(),
        callback_data: call["callbackData"].clone(),
    };
    messages::send_for_provider(&meta, uri.path(), key(&headers), &request, Arc::new(dialect)).await
}

/// Each status repeats what was sent.
#[derive(Default)]
struct AsInterakt {
    template: Value,
    components: Value,
    callback_data: Value,
}

impl Dialect for AsInterakt {
    fn receipt(&self, message: &SentMessage, _: Value) -> Response {
        (StatusCode::CREATED, Json(json!({"result": true, "message": "Message created", "id": message.id})))
            .into_response()
    }

    fn refusal(&self, error: ApiError) -> Response {
        let refusal = json!({"result": false, "message": "The sandbox refused this"});
        let (status, body) = match error.code {
            190 => (StatusCode::UNAUTHORIZED, refusal),
            130429 => (StatusCode::TOO_MANY_REQUESTS, refusal),
            131042 => (StatusCode::BAD_REQUEST, json!(["Your wallet is empty"])),
            _ => (StatusCode::BAD_REQUEST, refusal),
        };
        (status, Json(body)).into_response()
    }

    fn status(
        &self,
        meta: &FakeMeta,
        sent: &SentMessage,
        step: DeliveryStatus,
        at: Time,
    ) -> Option<QueuedWebhook> {
        let mut message = json!({
            "id": sent.id,
            "received_at_utc": without_zone(at),
            "raw_template": self.template.to_string(),
            "message": self.components.to_string(),
            "meta_data": {"source_data": {"callback_data": self.callback_data}},
        });
        if let DeliveryStatus::Failed(code) = step {
            message["channel_error_code"] = code.to_string().into();
        }
        Some(QueuedWebhook::Provider(event(
            meta,
            &format!("message_api_{}", step.word()),
            &sent.to,
            &message,
            at,
        )))
    }
}

pub fn reply(meta: &FakeMeta, id: &str, from: &Address, text: &str) -> ProviderPost {
    event(meta, "message_received", from, &json!({"id": id, "message": text}), meta.now())
}

fn without_zone(at: Time) -> String {
    at.timestamp().strftime("%Y-%m-%dT%H:%M:%S.000000").to_string()
}

fn event(meta: &FakeMeta, kind: &str, who: &Address, message: &Value, at: Time) -> ProviderPost {
    let data = json!({"customer": {"channel_phone_number": wire_id(who)}, "message": message});
    let body =
        json!({"version": "1.0", "timestamp": without_zone(at), "type": kind, "data": data}).to_string();
    let headers =
        vec![(signature::INTERAKT_HEADER, signature::sign(&meta.webhook_sender.app_secret, body.as_bytes()))];
    ProviderPost { route: "/interakt".into(), headers, body }
}
