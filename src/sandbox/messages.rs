//! Graph's two send routes.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    extract::{Path, State},
    http::{HeaderMap, StatusCode, Uri},
    response::{Html, IntoResponse, Redirect, Response},
};
use bytes::Bytes;
use serde_json::{Value, json};

use super::{
    NUMBERS,
    account::NodePath,
    api_error::ApiError,
    call_log::RecordedCall,
    catalogue::TemplateEdit,
    events::{self, DeliveryStatus, SentMessage},
    fake_meta::{self, FakeMeta, MetaState},
    outcomes::StatusPlan,
    script::ScriptedAnswer,
    server, validate,
    webhook_sender::{QueuedWebhook, WebhookSender},
};
use crate::domain::types::{Address, Phone, Time};

#[derive(Clone, Copy, PartialEq)]
enum SendRoute {
    Cloud,
    Marketing,
}

/// A request that Graph would accept.
struct ValidSend {
    number_id: &'static str,
    to: Address,
    /// The recipient as the caller wrote it.
    input: String,
    template: String,
    billed_as: &'static str,
    callback_data: Option<String>,
}

pub async fn cloud(
    State(meta): MetaState,
    Path((_, id)): NodePath,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    send(&meta, SendRoute::Cloud, &id, &uri, &headers, &body).await
}

pub async fn marketing(
    State(meta): MetaState,
    Path((_, id)): NodePath,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    send(&meta, SendRoute::Marketing, &id, &uri, &headers, &body).await
}

/// 360dialog's route names no number, as its key stands for one.
pub async fn dialog360(State(meta): MetaState, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    send(&meta, SendRoute::Cloud, NUMBERS[0], &uri, &headers, &body).await
}

pub async fn dialog360_marketing(
    State(meta): MetaState,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    send(&meta, SendRoute::Marketing, NUMBERS[0], &uri, &headers, &body).await
}

async fn send(
    meta: &Arc<FakeMeta>,
    route: SendRoute,
    number_id: &str,
    uri: &Uri,
    headers: &HeaderMap,
    body: &[u8],
) -> Response {
    let call = RecordedCall::new(uri.path(), fake_meta::token(headers), body);
    let valid = meta.authorise(headers).and_then(|()| read_request(meta, route, number_id, body));
    answer(meta, call, valid, Arc::new(AsMeta)).await
}

/// Takes a send that a provider's stand-in has put into Graph's shape.
pub async fn send_for_provider(
    meta: &Arc<FakeMeta>,
    path: &str,
    key: Option<&str>,
    request: &Value,
    dialect: Arc<dyn Dialect>,
) -> Response {
    let body = request.to_string().into_bytes();
    let valid = meta.accept_token(key).and_then(|()| read_request(meta, SendRoute::Cloud, NUMBERS[0], &body));
    answer(meta, RecordedCall::new(path, key, &body), valid, dialect).await
}

/// How Meta, or a provider in front of it, words its answers and its statuses.
pub trait Dialect: Send + Sync {
    fn receipt(&self, message: &SentMessage, graphs: Value) -> Response;
    fn refusal(&self, error: ApiError) -> Response;
    fn status(
        &self,
        meta: &FakeMeta,
        message: &SentMessage,
        step: DeliveryStatus,
        at: Time,
    ) -> Option<QueuedWebhook>;
}

struct AsMeta;

impl Dialect for AsMeta {
    fn receipt(&self, _: &SentMessage, graphs: Value) -> Response {
        Json(graphs).into_response()
    }

    fn refusal(&self, error: ApiError) -> Response {
        error.into_response()
    }

    fn status(
        &self,
        _: &FakeMeta,
        message: &SentMessage,
        step: DeliveryStatus,
        at: Time,
    ) -> Option<QueuedWebhook> {
        Some(QueuedWebhook::Status { number_id: message.number_id, status: message.status(step, at) })
    }
}

/// Answers a send as the script says.
async fn answer(
    meta: &Arc<FakeMeta>,
    call: RecordedCall,
    valid: Result<ValidSend, ApiError>,
    dialect: Arc<dyn Dialect>,
) -> Response {
    let refuse = |call, refusal: ApiError| {
        meta.calls.lock().refused.push(RecordedCall { code: Some(refusal.code), ..call });
        dialect.refusal(refusal)
    };
    let valid = match valid {
        Ok(valid) => valid,
        Err(refusal) => return refuse(call, refusal),
    };
    let answer = meta.script.lock().answer_for(&valid.to);
    let accept = |call, valid| accept(meta, call, valid, answer, &*dialect);
    match answer {
        ScriptedAnswer::Refuse { code, status: None } => refuse(call, ApiError::new(code)),
        ScriptedAnswer::Refuse { code, status: Some(status) } => {
            refuse(call, ApiError::new(code).status(http(status)))
        }
        ScriptedAnswer::PauseTemplate => {
            let change = meta.catalogue.lock().edit(TemplateEdit {
                name: valid.template,
                status: Some("PAUSED".into()),
                ..TemplateEdit::default()
            });
            meta.announce(&change);
            refuse(call, ApiError::new(132015))
        }
        ScriptedAnswer::Redirect => {
            meta.calls.lock().refused.push(call);
            Redirect::temporary(&format!("{}/sandbox/sinks/redirected", meta.url)).into_response()
        }
        ScriptedAnswer::HangUp => {
            accept(call, valid);
            server::hang_up()
        }
        ScriptedAnswer::Bare { status } => {
            accept(call, valid);
            (http(status), Html("<h1>Something went wrong</h1>")).into_response()
        }
        ScriptedAnswer::Delay { ms } => {
            let receipt = accept(call, valid);
            tokio::time::sleep(Duration::from_millis(ms)).await;
            receipt
        }
        ScriptedAnswer::Accept | ScriptedAnswer::Fail { .. } | ScriptedAnswer::Pace => accept(call, valid),
    }
}

fn http(status: u16) -> StatusCode {
    StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

/// Reads a send, and refuses it as Graph would.
fn read_request(
    meta: &FakeMeta,
    route: SendRoute,
    number_id: &str,
    body: &[u8],
) -> Result<ValidSend, ApiError> {
    let number_id =
        NUMBERS.into_iter().find(|ours| *ours == number_id).ok_or_else(|| ApiError::no_such(number_id))?;
    let body: Value = serde_json::from_slice(body).map_err(|why| ApiError::invalid(why.to_string()))?;
    if body["messaging_product"] != "whatsapp" {
        return Err(ApiError::invalid("messaging_product must be whatsapp"));
    }
    let (input, to) = match (body["to"].as_str(), body["recipient"].as_str()) {
        (Some(phone), _) => (phone, Phone::parse(phone).map(Address::from)),
        (None, Some(bsuid)) => (bsuid, Address::bsuid(bsuid)),
        (None, None) => return Err(ApiError::invalid("Either to or recipient is required")),
    };
    let to =
        to.ok_or_else(|| ApiError::new(131009).because("to takes a phone number, and recipient a BSUID"))?;
    let callback_data = body["biz_opaque_callback_data"].as_str().map(String::from);
    if callback_data.as_ref().is_some_and(|data| data.chars().count() > 512) {
        return Err(ApiError::invalid("biz_opaque_callback_data takes 512 characters at most"));
    }
    let category = if body["type"] == "template" { category_of(meta, &body["template"])? } else { "service" };
    let billed_as = match (route, category) {
        (SendRoute::Cloud, category) => category,
        (SendRoute::Marketing, "marketing") => "marketing_lite",
        (SendRoute::Marketing, _) => return Err(ApiError::new(134100)),
    };
    let template = body["template"]["name"].as_str().unwrap_or_default().into();
    Ok(ValidSend { number_id, to, input: input.into(), template, billed_as, callback_data })
}

/// Returns the pricing category of a template, if it can be sent with these values.
fn category_of(meta: &FakeMeta, asked: &Value) -> Result<&'static str, ApiError> {
    let catalogue = meta.catalogue.lock();
    let names = asked["name"].as_str().zip(asked["language"]["code"].as_str());
    let template =
        names.and_then(|(name, language)| catalogue.find(name, language)).ok_or(ApiError::new(132001))?;
    match template.status.as_str() {
        "APPROVED" => validate::check(template, &asked["components"])?,
        "PAUSED" => return Err(ApiError::new(132015)),
        "DISABLED" => return Err(ApiError::new(132016)),
        _ => return Err(ApiError::new(132001)),
    }
    Ok(match template.category.as_str() {
        "UTILITY" => "utility",
        "AUTHENTICATION" => "authentication",
        _ => "marketing",
    })
}

/// Records the message, sets its statuses on their way, and returns the answer that says so.
fn accept(
    meta: &Arc<FakeMeta>,
    call: RecordedCall,
    valid: ValidSend,
    answer: ScriptedAnswer,
    dialect: &dyn Dialect,
) -> Response {
    let ValidSend { number_id, to, input, billed_as, callback_data, .. } = valid;
    let message = SentMessage { id: meta.calls.lock().accept(call), number_id, to, billed_as, callback_data };
    let settings = meta.settings.lock();
    let posts_statuses = settings.statuses;
    let delay = Duration::from_millis(settings.status_delay_ms);
    drop(settings);
    let outcome = match answer {
        ScriptedAnswer::Fail { code } => {
            Some(StatusPlan { steps: vec![DeliveryStatus::Failed(code)], seconds_ago: 0 })
        }
        ScriptedAnswer::Pace => None,
        _ if posts_statuses => {
            Some(meta.people.lock().receive(&message.to, billed_as.starts_with("marketing")))
        }
        _ => None,
    };
    if let Some(StatusPlan { steps, seconds_ago }) = outcome {
        let at = meta.now() - seconds_ago;
        let webhooks = steps.into_iter().filter_map(|step| dialect.status(meta, &message, step, at));
        WebhookSender::post_after(meta, delay, webhooks.collect());
    }
    let id_key = if message.to.phone().is_some() { "wa_id" } else { "user_id" };
    let status = if answer == ScriptedAnswer::Pace { "held_for_quality_assessment" } else { "accepted" };
    let graphs = json!({
        "messaging_product": "whatsapp",
        "contacts": [{"input": input, id_key: events::wire_id(&message.to)}],
        "messages": [{"id": message.id, "message_status": status}],
    });
    dialect.receipt(&message, graphs)
}
