//! URLs that record whatever is posted to them, standing in for a backend or a chat channel.

use std::collections::{BTreeMap, VecDeque};

use axum::{
    Json,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::fake_meta::MetaState;

const KEPT: usize = 10_000;

pub type Sinks = BTreeMap<String, HttpSink>;

/// One URL's latest posts. While it is down, it refuses them.
#[derive(Default, Serialize)]
pub struct HttpSink {
    down: bool,
    /// Posts answered with 503.
    refused: u64,
    posts: VecDeque<RecordedPost>,
}

#[derive(Serialize)]
struct RecordedPost {
    headers: BTreeMap<String, String>,
    body: String,
}

/// The body of a request to take a sink down or bring it back.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SinkSwitch {
    down: bool,
}

/// Records a post.
pub async fn take(
    State(meta): MetaState,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> StatusCode {
    let mut sinks = meta.sinks.lock();
    let sink = sinks.entry(name).or_default();
    if sink.down {
        sink.refused += 1;
        return StatusCode::SERVICE_UNAVAILABLE;
    }
    if sink.posts.len() == KEPT {
        sink.posts.pop_front();
    }
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let headers = headers.iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect();
    sink.posts.push_back(RecordedPost { headers, body: text(&body) });
    StatusCode::OK
}

pub async fn show(State(meta): MetaState, Path(name): Path<String>) -> Json<Value> {
    Json(json!(meta.sinks.lock().get(&name).unwrap_or(&HttpSink::default())))
}

/// Takes a sink down, or brings it back.
pub async fn switch(
    State(meta): MetaState,
    Path(name): Path<String>,
    body: Bytes,
) -> super::control::ControlResult {
    let SinkSwitch { down } = super::control::read(&body)?;
    meta.sinks.lock().entry(name).or_default().down = down;
    Ok(Json(json!({"down": down})))
}
