//! The routes under `/sandbox/`, by which tests and rehearsals steer the stand-in and see what it saw.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use bytes::Bytes;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use strum::VariantArray;

use super::{
    NUMBERS, events,
    fake_meta::{FakeMeta, MetaState},
    outcomes::Behaviour,
    providers,
    scenario::{
        self, PlayError,
        incidents::{self, Incident},
    },
    script::AnswerScript,
    sink,
};
use crate::domain::types::Address;

/// A control route's refusal.
pub struct ControlError {
    status: StatusCode,
    message: String,
}

pub type ControlResult = Result<Json<Value>, ControlError>;

impl IntoResponse for ControlError {
    fn into_response(self) -> Response {
        (self.status, Json(json!({"error": self.message}))).into_response()
    }
}

impl From<serde_json::Error> for ControlError {
    fn from(why: serde_json::Error) -> Self {
        Self { status: StatusCode::BAD_REQUEST, message: why.to_string() }
    }
}

/// Reads JSON whatever the content type says, so that a bare `curl -d` works.
pub fn read<T: DeserializeOwned>(body: &[u8]) -> Result<T, ControlError> {
    Ok(serde_json::from_slice(body)?)
}

pub fn routes() -> Router<Arc<FakeMeta>> {
    Router::new()
        .route("/sandbox/status", get(status))
        .route("/sandbox/sends", get(sends))
        .route("/sandbox/refused", get(refused))
        .route("/sandbox/settings", get(show_settings).post(change_settings))
        .route("/sandbox/script", post(add_to_script).delete(clear_script))
        .route("/sandbox/people", post(set_behaviour))
        .route("/sandbox/templates", get(templates).post(edit_template))
        .route("/sandbox/reply", post(reply))
        .route("/sandbox/webhook", post(webhook))
        .route("/sandbox/sinks/{name}", get(sink::show).post(sink::take).patch(sink::switch))
        .route("/sandbox/scenarios", get(scenarios))
        .route("/sandbox/scenarios/{name}", post(play))
        .route("/sandbox/incidents", get(list_incidents).delete(end_incidents))
        .route("/sandbox/incidents/{name}", post(begin_incident))
}

fn done() -> ControlResult {
    Ok(Json(json!({"ok": true})))
}

async fn status(State(meta): MetaState) -> Json<Value> {
    let calls = meta.calls.lock();
    Json(json!({
        "sends": calls.taken.total,
        "refused": calls.refused.total,
        "webhooks_pending": meta.webhook_sender.pending(),
    }))
}

async fn sends(State(meta): MetaState) -> Response {
    Json(&meta.calls.lock().taken.latest).into_response()
}

async fn refused(State(meta): MetaState) -> Response {
    Json(&meta.calls.lock().refused.latest).into_response()
}

async fn show_settings(State(meta): MetaState) -> Response {
    Json(&*meta.settings.lock()).into_response()
}

async fn change_settings(State(meta): MetaState, body: Bytes) -> ControlResult {
    meta.settings.lock().update(read(&body)?)?;
    done()
}

async fn add_to_script(State(meta): MetaState, body: Bytes) -> ControlResult {
    meta.script.lock().push(read(&body)?);
    done()
}

async fn clear_script(State(meta): MetaState) -> ControlResult {
    *meta.script.lock() = AnswerScript::default();
    done()
}

async fn set_behaviour(State(meta): MetaState, body: Bytes) -> ControlResult {
    #[derive(Deserialize)]
    struct BehaviourChange {
        to: Address,
        #[serde(rename = "fate")]
        behaviour: Behaviour,
    }
    let BehaviourChange { to, behaviour } = read(&body)?;
    meta.people.lock().set(&to, behaviour);
    done()
}

async fn templates(State(meta): MetaState) -> Response {
    Json(meta.catalogue.lock().all()).into_response()
}

#[derive(Deserialize)]
struct EditOptions {
    /// Posts no webhook, as when one is lost or its field is not subscribed.
    #[serde(default)]
    quietly: bool,
}

async fn edit_template(
    State(meta): MetaState,
    Query(options): Query<EditOptions>,
    body: Bytes,
) -> ControlResult {
    let change = meta.catalogue.lock().edit(read(&body)?);
    if !options.quietly {
        meta.announce(&change);
    }
    Ok(Json(json!(change.after)))
}

async fn reply(State(meta): MetaState, body: Bytes) -> ControlResult {
    #[derive(Deserialize)]
    struct InboundText {
        from: Address,
        text: String,
        provider: Option<providers::Name>,
    }
    let InboundText { from, text, provider } = read(&body)?;
    match provider {
        Some(provider) => provider.post_reply(&meta, &from, &text),
        None => meta.webhook_sender.post(events::reply(NUMBERS[0], &from, &text, meta.now())),
    }
    done()
}

async fn webhook(State(meta): MetaState, body: Bytes) -> ControlResult {
    meta.webhook_sender.post(read(&body)?);
    done()
}

async fn scenarios() -> Json<Value> {
    Json(
        scenario::ALL
            .iter()
            .map(|scenario| json!({"name": scenario.name, "about": scenario.about}))
            .collect(),
    )
}

async fn play(State(meta): MetaState, Path(name): Path<String>) -> ControlResult {
    let sends = scenario::play(&meta, &name).await?;
    Ok(Json(json!({"campaign": name, "sends": sends})))
}

async fn list_incidents() -> Json<Value> {
    Json(Incident::VARIANTS.iter().map(|incident| json!({"name": <&str>::from(incident)})).collect())
}

async fn begin_incident(State(meta): MetaState, Path(name): Path<String>) -> ControlResult {
    let incident: Incident = name.parse().map_err(|_| ControlError {
        status: StatusCode::NOT_FOUND,
        message: format!("there is no incident named {name:?}; GET /sandbox/incidents lists them"),
    })?;
    Ok(Json(json!({"campaign": name, "sends": incident.begin(&meta).await?})))
}

async fn end_incidents(State(meta): MetaState) -> ControlResult {
    incidents::end_all(&meta);
    done()
}

impl From<PlayError> for ControlError {
    fn from(why: PlayError) -> Self {
        let status = match why {
            PlayError::Unknown(_) => StatusCode::NOT_FOUND,
            PlayError::NoServiceUrls => StatusCode::CONFLICT,
            PlayError::Unreachable(_) | PlayError::Refused { .. } => StatusCode::BAD_GATEWAY,
        };
        Self { status, message: why.to_string() }
    }
}
