//! The Resumable Upload API, which takes the samples of templates' headers. No file is kept.

use axum::{
    Json,
    body::Bytes,
    extract::{Path, Query, State},
    http::{HeaderMap, header::AUTHORIZATION},
};
use serde::Deserialize;
use serde_json::json;

use super::{
    account::{GraphResult, NodePath},
    api_error::ApiError,
    fake_meta::MetaState,
};

pub const HANDLE: &str = "4::sandbox-sample";

#[derive(Deserialize)]
pub struct Announced {
    file_length: usize,
}

/// The session's id carries the file's length, so that the stand-in has nothing to remember.
pub async fn open(State(meta): MetaState, Query(file): Query<Announced>, headers: HeaderMap) -> GraphResult {
    meta.authorise(&headers)?;
    Ok(Json(json!({"id": format!("upload:{}?sig=sandbox", file.file_length)})))
}

pub async fn take(
    State(meta): MetaState,
    Path((_, session)): NodePath,
    headers: HeaderMap,
    body: Bytes,
) -> GraphResult {
    let token = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("OAuth "));
    meta.accept_token(token)?;
    if session != format!("upload:{}", body.len())
        || headers.get("file_offset").is_none_or(|offset| offset != "0")
    {
        return Err(ApiError::invalid("The upload is not the file that its session announced"));
    }
    Ok(Json(json!({"h": HANDLE})))
}
