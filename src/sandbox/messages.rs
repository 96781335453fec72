//! Graph's two send routes.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use axum::{
    Json,
    extract::{Path, State},
    http::{HeaderMap, StatusCode, Uri},
    response::{Html, IntoResponse, Redirect, Response},
};
use bytes::Bytes;
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    NUMBERS,
    account::NodePath,
    api_error::ApiError,
    catalogue::TemplateEdit,
    events::{self, DeliveryStatus, SentMessage},
    fake_meta::{self, FakeMeta, MetaState},
    outcomes::StatusPlan,
    script::ScriptedAnswer,
    server, validate,
    webhook_sender::{QueuedWebhook, WebhookSender},
};
use crate::domain::types::{Address, Phone};

const KEPT: usize = 200_000;

/// One call to a send route.
#[derive(Serialize)]
pub struct RecordedCall {
    /// The message's id, if it was taken.
    id: Option<String>,
    /// The code that it was refused with, if any.
    code: Option<u32>,
    path: String,
    token: Option<String>,
    at_ms: i64,
    body: Option<Box<RawValue>>,
}

/// The latest calls of one kind, and how many there were in all.
#[derive(Default)]
pub struct CallLog {
    pub latest: VecDeque<RecordedCall>,
    pub total: u64,
}

impl CallLog {
    fn push(&mut self, call: RecordedCall) {
        if self.latest.len() == KEPT {
            self.latest.pop_front();
        }
        self.latest.push_back(call);
        self.total += 1;
    }
}

/// The calls that were accepted, and those that were refused.
pub struct SendLogs {
    pub taken: CallLog,
    pub refused: CallLog,
    /// Keeps ids apart from those of an earlier sandbox, which the service may remember.
    run: u32,
}

impl SendLogs {
    pub fn new() -> Self {
        Self { taken: CallLog::default(), refused: CallLog::default(), run: fastrand::u32(..) }
    }

    fn accept(&mut self, call: RecordedCall) -> String {
        let id = format!("wamid.{:08X}{:08}", self.run, self.taken.total);
        self.taken.push(RecordedCall { id: Some(id.clone()), ..call });
        id
    }
}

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

async fn send(
    meta: &Arc<FakeMeta>,
    route: SendRoute,
    number_id: &str,
    uri: &Uri,
    headers: &HeaderMap,
    body: &[u8],
) -> Response {
    let call = RecordedCall {
        id: None,
        code: None,
        path: uri.path().into(),
        token: fake_meta::token(headers).map(String::from),
        at_ms: jiff::Timestamp::now().as_millisecond(),
        body: serde_json::from_slice(body).ok(),
    };
    let refuse = |call, refusal: ApiError| {
        meta.calls.lock().refused.push(RecordedCall { code: Some(refusal.code), ..call });
        refusal.into_response()
    };
    let valid = match meta.authorise(headers).and_then(|()| read_request(meta, route, number_id, body)) {
        Ok(valid) => valid,
        Err(refusal) => return refuse(call, refusal),
    };
    let answer = meta.script.lock().answer_for(&valid.to);
    match answer {
        ScriptedAnswer::Refuse { code, status: None } => refuse(call, ApiError::new(code)),
        ScriptedAnswer::Refuse { code, status: Some(status) } => {
            refuse(call, ApiError::new(code).status(http(status)))
        }
        ScriptedAnswer::PauseTemplate => {
            let asked: Value = serde_json::from_slice(body).unwrap_or_default();
            let name = asked["template"]["name"].as_str().unwrap_or_default().into();
            let change = meta.catalogue.lock().edit(TemplateEdit {
                name,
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
            accept(meta, call, valid, answer);
            server::hang_up()
        }
        ScriptedAnswer::Bare { status } => {
            accept(meta, call, valid, answer);
            (http(status), Html("<h1>Something went wrong</h1>")).into_response()
        }
        ScriptedAnswer::Delay { ms } => {
            let receipt = accept(meta, call, valid, answer);
            tokio::time::sleep(Duration::from_millis(ms)).await;
            Json(receipt).into_response()
        }
        ScriptedAnswer::Accept | ScriptedAnswer::Fail { .. } | ScriptedAnswer::Pace => {
            Json(accept(meta, call, valid, answer)).into_response()
        }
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
    Ok(ValidSend { number_id, to, input: input.into(), billed_as, callback_data })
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

/// Records the message, sets its statuses on their way, and returns the body of the 200.
fn accept(meta: &Arc<FakeMeta>, call: RecordedCall, valid: ValidSend, answer: ScriptedAnswer) -> Value {
    let ValidSend { number_id, to, input, billed_as, callback_data } = valid;
    let message = SentMessage { id: meta.calls.lock().accept(call), to, billed_as, callback_data };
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
        let webhooks = steps
            .into_iter()
            .map(|step| QueuedWebhook::Status { number_id, status: message.status(step, at) });
        WebhookSender::post_after(meta, delay, webhooks.collect());
    }
    let id_key = if message.to.phone().is_some() { "wa_id" } else { "user_id" };
    let status = if answer == ScriptedAnswer::Pace { "held_for_quality_assessment" } else { "accepted" };
    json!({
        "messaging_product": "whatsapp",
        "contacts": [{"input": input, id_key: events::wire_id(&message.to)}],
        "messages": [{"id": message.id, "message_status": status}],
    })
}
