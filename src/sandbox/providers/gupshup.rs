//! Gupshup. Its webhooks present the sandbox's app secret as their token.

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
};

const APP: &str = "SandboxApp";

fn template_id(id: &str) -> String {
    format!("00000000-0000-4000-8000-{:0>12}", &id[id.len().saturating_sub(12)..])
}

pub async fn templates(State(meta): MetaState, headers: HeaderMap) -> Response {
    if let Err(error) = meta.accept_token(header(&headers, "apikey")) {
        return AsGupshup.refusal(error);
    }
    let listed = plain_templates(&meta).into_iter().map(|(template, body)| {
        json!({
            "id": template_id(&template.id),
            "elementName": template.name,
            "languageCode": template.language,
            "status": template.status,
            "category": template.category,
            "templateType": "TEXT",
            "data": body,
            "containerMeta": json!({"data": body, "correctCategory": template.correct_category}).to_string(),
        })
    });
    Json(json!({"status": "success", "templates": listed.collect::<Vec<_>>()})).into_response()
}

pub async fn send(State(meta): MetaState, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let form: Value = form_urlencoded::parse(&body).into_owned().collect();
    let asked: Value =
        serde_json::from_str(form["template"].as_str().unwrap_or_default()).unwrap_or_default();
    let templates = plain_templates(&meta);
    let template =
        templates.iter().map(|(template, _)| template).find(|it| asked["id"] == template_id(&it.id));
    let values = asked["params"].as_array().map_or(&[][..], Vec::as_slice);
    let to = format!("+{}", form["destination"].as_str().unwrap_or_default());
    let request = graph_request(&to, template, values, form);
    messages::send_for_provider(&meta, uri.path(), header(&headers, "apikey"), &request, Arc::new(AsGupshup))
        .await
}

struct AsGupshup;

impl Dialect for AsGupshup {
    fn receipt(&self, message: &SentMessage, _: Value) -> Response {
        (StatusCode::ACCEPTED, Json(json!({"status": "submitted", "messageId": message.id}))).into_response()
    }

    fn refusal(&self, error: ApiError) -> Response {
        let status = match error.code {
            190 => StatusCode::UNAUTHORIZED,
            130429 => StatusCode::TOO_MANY_REQUESTS,
            _ => StatusCode::OK,
        };
        (status, Json(json!({"status": "error", "message": "The sandbox refused this"}))).into_response()
    }

    fn status(
        &self,
        meta: &FakeMeta,
        message: &SentMessage,
        step: DeliveryStatus,
        at: Time,
    ) -> Option<QueuedWebhook> {
        let details = match step {
            DeliveryStatus::Failed(code) => json!({"code": code}),
            _ => json!({}),
        };
        let payload = json!({
            "id": format!("meta-{}", message.id),
            "gsId": message.id,
            "type": step.word(),
            "destination": wire_id(&message.to),
            "payload": details,
        });
        Some(QueuedWebhook::Provider(event(meta, "message-event", &payload, at)))
    }
}

pub fn reply(meta: &FakeMeta, id: &str, from: &Address, text: &str) -> ProviderPost {
    let payload = json!({"id": id, "source": wire_id(from), "type": "text", "payload": {"text": text}});
    event(meta, "message", &payload, meta.now())
}

fn event(meta: &FakeMeta, kind: &str, payload: &Value, at: Time) -> ProviderPost {
    let body =
        json!({"app": APP, "timestamp": at.seconds() * 1000, "version": 2, "type": kind, "payload": payload});
    let headers = vec![("x-holdover-token", meta.webhook_sender.app_secret.clone())];
    ProviderPost { route: "/gupshup".into(), headers, body: body.to_string() }
}
