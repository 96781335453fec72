//! Passing the business's own calls through to Meta or its provider, once each, with its own credentials.

mod batch;
mod passage;
mod recording;
mod send_call;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json,
    body::Body,
    extract::{Request, State},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde_json::json;

use self::{
    passage::{Passage, end_to_end, error, no_answer, upstream},
    recording::Outcome,
    send_call::SendCall,
};
use super::{body, context::GatewayContext};
use crate::{
    providers::{Api, Provider},
    whatsapp::graph,
};

const SEND_LIMIT_MB: usize = 1;
/// Graph takes up to 50 calls in a batch, and may take files with them.
const BATCH_LIMIT_MB: usize = 16;
/// Media uploads can be 100 MB.
const OTHER_CALLS_WITHIN: Duration = Duration::from_secs(600);

/// Passes any call on, and records it if it sends a message.
pub async fn pass(State(context): State<Arc<GatewayContext>>, request: Request) -> Response {
    let began = Instant::now();
    let traffic = context.live.traffic.clone();
    let response = pass_on(context, request).await;
    traffic.count_gateway_request(response.status().as_u16(), began.elapsed());
    response
}

async fn pass_on(context: Arc<GatewayContext>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let provider = Provider::of_call(&head);
    let Some(api) = context.settings.get().connections.for_call(provider, &head) else {
        let message =
            format!("Holdover has no account at {provider}. Add one under [[accounts]], and reload.");
        return (StatusCode::NOT_FOUND, Json(json!({ "message": message }))).into_response();
    };
    let Some(call) = SendCall::of(provider, &head) else { return pass_unrecorded(&*api, head, body).await };
    let limit = if matches!(call, SendCall::Batch) { BATCH_LIMIT_MB } else { SEND_LIMIT_MB };
    let body = match body::read(body, limit).await {
        Ok(body) => body.bytes,
        Err(refusal) => return error(&*api, refusal.status, 100, &refusal.message),
    };
    let passage = Passage { context, api: api.clone(), head };
    // On a task of its own, so that a caller who hangs up cannot stop the recording.
    let passing = tokio::spawn(async move {
        match call {
            SendCall::Batch => passage.pass_batch(body).await,
            call => passage.pass_send(&call, body).await,
        }
    });
    passing.await.unwrap_or_else(|_| no_answer(&*api, "the gateway failed"))
}

async fn pass_unrecorded(api: &dyn Api, head: Parts, body: Body) -> Response {
    let has_body = !hyper::body::Body::is_end_stream(&body);
    let mut request = upstream(api, &head).timeout(OTHER_CALLS_WITHIN);
    if has_body {
        request = request.body(reqwest::Body::wrap_stream(body.into_data_stream()));
    }
    match request.send().await {
        Ok(answer) => {
            let status = answer.status();
            let headers = end_to_end(answer.headers().clone());
            (status, headers, Body::from_stream(answer.bytes_stream())).into_response()
        }
        Err(error) => no_answer(api, &graph::describe(error)),
    }
}

impl Passage {
    async fn pass_send(&self, call: &SendCall, body: Bytes) -> Response {
        let send = self.read_send(call, &body).await;
        if let Some(send) = &send
            && let Some(refusal) = self.withhold(send).await
        {
            return (StatusCode::BAD_REQUEST, Json(refusal)).into_response();
        }
        let answer = self.fetch(body).await;
        self.record_outcome(send, Outcome::of(&answer, |answer| Some((answer.status, answer.text())))).await;
        self.respond(answer)
    }
}
