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
    account::Node,
    courier::{Courier, Parcel},
    events::{self, Message, Step},
    fate::Outcome,
    fit,
    meta::{self, Meta, Shared},
    refusal::Refusal,
    script::Answer,
    server,
};
use crate::domain::address::{Address, Phone};

const KEPT: usize = 200_000;

/// One call to a send route.
#[derive(Serialize)]
pub struct Call {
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
pub struct Log {
    pub latest: VecDeque<Call>,
    pub total: u64,
}

impl Log {
    fn push(&mut self, call: Call) {
        if self.latest.len() == KEPT {
            self.latest.pop_front();
        }
        self.latest.push_back(call);
        self.total += 1;
    }
}

pub struct Calls {
    pub taken: Log,
    pub refused: Log,
    /// Keeps ids apart from those of an earlier sandbox, which the service may remember.
    run: u32,
}

impl Calls {
    pub fn new() -> Self {
        Self { taken: Log::default(), refused: Log::default(), run: fastrand::u32(..) }
    }

    fn take(&mut self, call: Call) -> String {
        let id = format!("wamid.{:08X}{:08}", self.run, self.taken.total);
        self.taken.push(Call { id: Some(id.clone()), ..call });
        id
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Cloud,
    Marketing,
}

/// A request that Graph would accept.
struct Valid {
    number_id: &'static str,
    to: Address,
    /// The recipient as the caller wrote it.
    input: String,
    billed_as: &'static str,
    callback_data: Option<String>,
}

pub async fn cloud(
    State(meta): Shared,
    Path((_, id)): Node,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    send(&meta, Route::Cloud, &id, &uri, &headers, &body).await
}

pub async fn marketing(
    State(meta): Shared,
    Path((_, id)): Node,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    send(&meta, Route::Marketing, &id, &uri, &headers, &body).await
}

/// 360dialog's route names no number, as its key stands for one.
pub async fn dialog360(State(meta): Shared, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    send(&meta, Route::Cloud, NUMBERS[0], &uri, &headers, &body).await
}

async fn send(
    meta: &Arc<Meta>,
    route: Route,
    number_id: &str,
    uri: &Uri,
    headers: &HeaderMap,
    body: &[u8],
) -> Response {
    let call = Call {
        id: None,
        code: None,
        path: uri.path().into(),
        token: meta::token(headers).map(String::from),
        at_ms: jiff::Timestamp::now().as_millisecond(),
        body: serde_json::from_slice(body).ok(),
    };
    let refuse = |call, refusal: Refusal| {
        meta.calls.lock().refused.push(Call { code: Some(refusal.code), ..call });
        refusal.into_response()
    };
    let valid = match meta.authorise(headers).and_then(|()| validate(meta, route, number_id, body)) {
        Ok(valid) => valid,
        Err(refusal) => return refuse(call, refusal),
    };
    let answer = meta.script.lock().answer_for(&valid.to);
    match answer {
        Answer::Refuse { code, status: None } => refuse(call, Refusal::new(code)),
        Answer::Refuse { code, status: Some(status) } => {
            refuse(call, Refusal::new(code).status(http(status)))
        }
        Answer::Redirect => {
            meta.calls.lock().refused.push(call);
            Redirect::temporary(&format!("{}/sandbox/sinks/redirected", meta.url)).into_response()
        }
        _ => {
            let receipt = take(meta, call, valid, answer);
            match answer {
                Answer::HangUp => return server::hang_up(),
                Answer::Bare { status } => {
                    return (http(status), Html("<h1>Something went wrong</h1>")).into_response();
                }
                Answer::Delay { ms } => tokio::time::sleep(Duration::from_millis(ms)).await,
                _ => {}
            }
            Json(receipt).into_response()
        }
    }
}

fn http(status: u16) -> StatusCode {
    StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

fn validate(meta: &Meta, route: Route, number_id: &str, body: &[u8]) -> Result<Valid, Refusal> {
    let number_id =
        NUMBERS.into_iter().find(|ours| *ours == number_id).ok_or_else(|| Refusal::no_such(number_id))?;
    let body: Value = serde_json::from_slice(body).map_err(|why| Refusal::invalid(why.to_string()))?;
    if body["messaging_product"] != "whatsapp" {
        return Err(Refusal::invalid("messaging_product must be whatsapp"));
    }
    let (input, to) = match (body["to"].as_str(), body["recipient"].as_str()) {
        (Some(phone), _) => (phone, Phone::parse(phone).map(Address::from)),
        (None, Some(bsuid)) => (bsuid, Address::bsuid(bsuid)),
        (None, None) => return Err(Refusal::invalid("Either to or recipient is required")),
    };
    let to =
        to.ok_or_else(|| Refusal::new(131009).because("to takes a phone number, and recipient a BSUID"))?;
    let callback_data = body["biz_opaque_callback_data"].as_str().map(String::from);
    if callback_data.as_ref().is_some_and(|data| data.chars().count() > 512) {
        return Err(Refusal::invalid("biz_opaque_callback_data takes 512 characters at most"));
    }
    let category = if body["type"] == "template" { category_of(meta, &body["template"])? } else { "service" };
    let billed_as = match (route, category) {
        (Route::Cloud, category) => category,
        (Route::Marketing, "marketing") => "marketing_lite",
        (Route::Marketing, _) => return Err(Refusal::new(134100)),
    };
    Ok(Valid { number_id, to, input: input.into(), billed_as, callback_data })
}

/// The pricing category of a template that can be sent with these values.
fn category_of(meta: &Meta, asked: &Value) -> Result<&'static str, Refusal> {
    let catalogue = meta.catalogue.lock();
    let names = asked["name"].as_str().zip(asked["language"]["code"].as_str());
    let template =
        names.and_then(|(name, language)| catalogue.find(name, language)).ok_or(Refusal::new(132001))?;
    match template.status.as_str() {
        "APPROVED" => fit::check(template, &asked["components"])?,
        "PAUSED" => return Err(Refusal::new(132015)),
        "DISABLED" => return Err(Refusal::new(132016)),
        _ => return Err(Refusal::new(132001)),
    }
    Ok(match template.category.as_str() {
        "UTILITY" => "utility",
        "AUTHENTICATION" => "authentication",
        _ => "marketing",
    })
}

/// Records the message, sets its statuses on their way, and returns the body of the 200.
fn take(meta: &Arc<Meta>, call: Call, valid: Valid, answer: Answer) -> Value {
    let Valid { number_id, to, input, billed_as, callback_data } = valid;
    let message = Message { id: meta.calls.lock().take(call), to, billed_as, callback_data };
    let (automatic, delay) = {
        let knobs = meta.knobs.lock();
        (knobs.statuses, Duration::from_millis(knobs.status_delay_ms))
    };
    let outcome = match answer {
        Answer::Fail { code } => Some(Outcome { steps: vec![Step::Failed(code)], seconds_ago: 0 }),
        Answer::Pace => None,
        _ => automatic.then(|| meta.people.lock().receive(&message.to, billed_as.starts_with("marketing"))),
    };
    if let Some(Outcome { steps, seconds_ago }) = outcome {
        let at = meta.now() - seconds_ago;
        let parcels =
            steps.into_iter().map(|step| Parcel::Status { number_id, status: message.status(step, at) });
        Courier::post_after(meta, delay, parcels.collect());
    }
    let id_key = if message.to.phone().is_some() { "wa_id" } else { "user_id" };
    let status = if answer == Answer::Pace { "held_for_quality_assessment" } else { "accepted" };
    json!({
        "messaging_product": "whatsapp",
        "contacts": [{"input": input, id_key: events::wire_id(&message.to)}],
        "messages": [{"id": message.id, "message_status": status}],
    })
}
