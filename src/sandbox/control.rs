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

use super::{
    NUMBERS, events,
    fate::Fate,
    meta::{Meta, Shared},
    scenario::{self, PlayError},
    script::Script,
    sink,
};
use crate::domain::address::Address;

pub struct Problem(StatusCode, String);
pub type Reply = Result<Json<Value>, Problem>;

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

impl From<serde_json::Error> for Problem {
    fn from(why: serde_json::Error) -> Self {
        Self(StatusCode::BAD_REQUEST, why.to_string())
    }
}

/// Reads JSON whatever the content type says, so that a bare `curl -d` works.
pub fn read<T: DeserializeOwned>(body: &[u8]) -> Result<T, Problem> {
    Ok(serde_json::from_slice(body)?)
}

pub fn routes() -> Router<Arc<Meta>> {
    Router::new()
        .route("/sandbox/status", get(status))
        .route("/sandbox/sends", get(sends))
        .route("/sandbox/refused", get(refused))
        .route("/sandbox/settings", get(settings).post(change_settings))
        .route("/sandbox/script", post(add_to_script).delete(clear_script))
        .route("/sandbox/people", post(set_fate))
        .route("/sandbox/templates", get(templates).post(edit_template))
        .route("/sandbox/reply", post(reply))
        .route("/sandbox/webhook", post(webhook))
        .route("/sandbox/sinks/{name}", get(sink::show).post(sink::take).patch(sink::switch))
        .route("/sandbox/scenarios", get(scenarios))
        .route("/sandbox/scenarios/{name}", post(play))
}

fn done() -> Reply {
    Ok(Json(json!({"ok": true})))
}

async fn status(State(meta): Shared) -> Json<Value> {
    let calls = meta.calls.lock();
    Json(
        json!({"sends": calls.taken.total, "refused": calls.refused.total, "webhooks_pending": meta.courier.pending()}),
    )
}

async fn sends(State(meta): Shared) -> Response {
    Json(&meta.calls.lock().taken.latest).into_response()
}

async fn refused(State(meta): Shared) -> Response {
    Json(&meta.calls.lock().refused.latest).into_response()
}

async fn settings(State(meta): Shared) -> Response {
    Json(&*meta.knobs.lock()).into_response()
}

async fn change_settings(State(meta): Shared, body: Bytes) -> Reply {
    meta.knobs.lock().turn(read(&body)?)?;
    done()
}

async fn add_to_script(State(meta): Shared, body: Bytes) -> Reply {
    meta.script.lock().push(read(&body)?);
    done()
}

async fn clear_script(State(meta): Shared) -> Reply {
    *meta.script.lock() = Script::default();
    done()
}

async fn set_fate(State(meta): Shared, body: Bytes) -> Reply {
    #[derive(Deserialize)]
    struct Person {
        to: Address,
        fate: Fate,
    }
    let Person { to, fate } = read(&body)?;
    meta.people.lock().set(&to, fate);
    done()
}

async fn templates(State(meta): Shared) -> Response {
    Json(meta.catalogue.lock().all()).into_response()
}

#[derive(Deserialize)]
struct Manner {
    /// Posts no webhook, as when one is lost or its field is not subscribed.
    #[serde(default)]
    quietly: bool,
}

async fn edit_template(State(meta): Shared, Query(manner): Query<Manner>, body: Bytes) -> Reply {
    let change = meta.catalogue.lock().edit(read(&body)?);
    if !manner.quietly {
        change.webhooks(meta.now()).into_iter().for_each(|body| meta.courier.post(body));
    }
    Ok(Json(json!(change.after)))
}

async fn reply(State(meta): Shared, body: Bytes) -> Reply {
    #[derive(Deserialize)]
    struct Text {
        from: Address,
        text: String,
    }
    let Text { from, text } = read(&body)?;
    meta.courier.post(events::reply(NUMBERS[0], &from, &text, meta.now()));
    done()
}

async fn webhook(State(meta): Shared, body: Bytes) -> Reply {
    meta.courier.post(read(&body)?);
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

async fn play(State(meta): Shared, Path(name): Path<String>) -> Reply {
    let sends = scenario::play(&meta, &name).await.map_err(|why| {
        let status = match why {
            PlayError::Unknown(_) => StatusCode::NOT_FOUND,
            PlayError::NotAimed => StatusCode::CONFLICT,
            PlayError::Unreachable(_) | PlayError::Refused { .. } => StatusCode::BAD_GATEWAY,
        };
        Problem(status, why.to_string())
    })?;
    Ok(Json(json!({"campaign": name, "sends": sends})))
}
