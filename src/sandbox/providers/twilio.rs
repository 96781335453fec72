//! Twilio. Its auth token is the sandbox's first access token.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use bytes::Bytes;
use serde_json::{Value, json};
use url::Url;

use super::{PHONE, graph_request, header, plain_templates};
use crate::{
    domain::types::{Address, Time},
    sandbox::{
        api_error::ApiError,
        events::{DeliveryStatus, SentMessage},
        fake_meta::{FakeMeta, MetaState},
        messages::{self, Dialect},
        webhook_sender::{ProviderPost, QueuedWebhook},
    },
    whatsapp::signature,
};

fn content_sid(id: &str) -> String {
    format!("HX{id:0>32}")
}

/// Returns the password of HTTP Basic.
fn auth_token(headers: &HeaderMap) -> Option<String> {
    let pair = STANDARD.decode(header(headers, "authorization")?.strip_prefix("Basic ")?).ok()?;
    Some(String::from_utf8(pair).ok()?.split_once(':')?.1.to_owned())
}

pub async fn templates(State(meta): MetaState, headers: HeaderMap) -> Response {
    if let Err(error) = meta.accept_token(auth_token(&headers).as_deref()) {
        return AsTwilio::default().refusal(error);
    }
    let listed = plain_templates(&meta).into_iter().map(|(template, body)| {
        json!({
            "sid": content_sid(&template.id),
            "friendly_name": template.name,
            "language": template.language,
            "types": {"twilio/text": {"body": body}},
            "approval_requests": {
                "name": template.name,
                "category": template.category,
                "status": template.status.to_lowercase(),
            },
        })
    });
    Json(json!({"contents": listed.collect::<Vec<_>>(), "meta": {"next_page_url": null}})).into_response()
}

pub async fn send(State(meta): MetaState, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let form: Value = form_urlencoded::parse(&body).into_owned().collect();
    let field = |name: &str| form[name].as_str().unwrap_or_default();
    let templates = plain_templates(&meta);
    let template = templates.iter().find(|(template, _)| content_sid(&template.id) == field("ContentSid"));
    let variables: Value = serde_json::from_str(field("ContentVariables")).unwrap_or_default();
    // Where a value is missing, Twilio sends the template's sample.
    let count = template.map_or(0, |(_, body)| body.matches("{{").count());
    let values: Vec<Value> =
        (1..=count).map(|n| variables.get(n.to_string()).cloned().unwrap_or("sample".into())).collect();
    let to = field("To").trim_start_matches("whatsapp:");
    let request = graph_request(to, template.map(|(template, _)| template), &values, form.clone());
    let query = Url::parse(field("StatusCallback")).ok().and_then(|url| url.query().map(str::to_owned));
    let dialect = Arc::new(AsTwilio { query });
    messages::send_for_provider(&meta, uri.path(), auth_token(&headers).as_deref(), &request, dialect).await
}

#[derive(Default)]
struct AsTwilio {
    /// Statuses go to the sandbox's own webhook URL, with the query of the send's `StatusCallback`.
    query: Option<String>,
}

fn own_code(metas: u32) -> u32 {
    match metas {
        131049 => 63049,
        131050 => 63050,
        131026 => 63024,
        130429 => 63018,
        132001 => 63027,
        190 => 20003,
        _ => 63013,
    }
}

impl Dialect for AsTwilio {
    fn receipt(&self, message: &SentMessage, _: Value) -> Response {
        let receipt = json!({"sid": message.id, "status": "queued", "to": format!("whatsapp:{}", message.to), "error_code": null});
        (StatusCode::CREATED, Json(receipt)).into_response()
    }

    fn refusal(&self, error: ApiError) -> Response {
        let status = if error.code == 190 { StatusCode::UNAUTHORIZED } else { StatusCode::BAD_REQUEST };
        (status, Json(json!({"code": own_code(error.code), "message": "The sandbox refused this"})))
            .into_response()
    }

    fn status(
        &self,
        meta: &FakeMeta,
        message: &SentMessage,
        step: DeliveryStatus,
        _: Time,
    ) -> Option<QueuedWebhook> {
        let (word, code) = match step {
            DeliveryStatus::Failed(code) => ("undelivered", own_code(code).to_string()),
            other => (other.word(), String::new()),
        };
        let (from, to) = (format!("whatsapp:+{PHONE}"), format!("whatsapp:{}", message.to));
        let fields = [
            ("MessageSid", &*message.id),
            ("MessageStatus", word),
            ("ErrorCode", &code),
            ("From", &from),
            ("To", &to),
        ];
        signed(meta, self.query.as_deref(), &fields).map(QueuedWebhook::Provider)
    }
}

pub fn reply(meta: &FakeMeta, id: &str, from: &Address, text: &str) -> Option<ProviderPost> {
    let (from, to) = (format!("whatsapp:{from}"), format!("whatsapp:+{PHONE}"));
    signed(
        meta,
        None,
        &[("MessageSid", id), ("SmsStatus", "received"), ("From", &from), ("To", &to), ("Body", text)],
    )
}

fn signed(meta: &FakeMeta, query: Option<&str>, fields: &[(&str, &str)]) -> Option<ProviderPost> {
    let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    let route = query.map_or("/twilio".into(), |query| format!("/twilio?{query}"));
    let settings = meta.settings.lock();
    let url = format!("{}{route}", settings.webhook_url.as_ref()?.as_str());
    let signature = signature::sign_twilio(settings.access_tokens.first()?, &url, body.as_bytes());
    let headers = vec![
        (signature::TWILIO_HEADER, signature),
        ("content-type", "application/x-www-form-urlencoded".into()),
    ];
    Some(ProviderPost { route, headers, body })
}
