//! Passing the business's own calls through to Meta or its provider, once each, with its own credentials.

mod batch;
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
    http::{HeaderMap, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde_json::json;

use self::{recording::Outcome, send_call::SendCall};
use super::{body, context::GatewayContext};
use crate::{
    domain::records::{BusinessSend, check_campaign_name},
    providers::{Api, Provider},
    whatsapp::graph,
};

const SEND_LIMIT_MB: usize = 1;
/// Graph takes up to 50 calls in a batch, and may take files with them.
const BATCH_LIMIT_MB: usize = 16;
const CAMPAIGN_HEADER: &str = "x-holdover-campaign";
/// Media uploads can be 100 MB.
const OTHER_CALLS_WITHIN: Duration = Duration::from_secs(600);
/// These describe one connection, not the request.
const HOP_BY_HOP: [&str; 9] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "expect",
];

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

fn upstream(api: &dyn Api, head: &Parts) -> reqwest::RequestBuilder {
    let mut headers = end_to_end(head.headers.clone());
    headers.remove(header::HOST);
    headers.remove(CAMPAIGN_HEADER);
    let path = head.uri.path_and_query().map_or("", |path| path.as_str());
    api.host().request(head.method.clone(), path).headers(headers)
}

fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    for name in HOP_BY_HOP {
        headers.remove(name);
    }
    headers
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

/// One call that may send messages, on its way through.
struct Passage {
    context: Arc<GatewayContext>,
    api: Arc<dyn Api>,
    head: Parts,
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

    /// Makes the call, and reads its answer whole.
    async fn fetch(&self, body: Bytes) -> reqwest::Result<WholeAnswer> {
        let mut head = self.head.clone();
        // The answer must be readable here, and a batch may have been made shorter.
        head.headers.remove(header::ACCEPT_ENCODING);
        head.headers.remove(header::CONTENT_LENGTH);
        let answer = upstream(&*self.api, &head).body(body).send().await?;
        let mut headers = end_to_end(answer.headers().clone());
        headers.remove(header::CONTENT_LENGTH);
        Ok(WholeAnswer { status: answer.status(), headers, body: answer.bytes().await? })
    }

    fn respond(&self, answer: reqwest::Result<WholeAnswer>) -> Response {
        match answer {
            Ok(answer) => (answer.status, answer.headers, Body::from(answer.body)).into_response(),
            Err(error) => no_answer(&*self.api, &graph::describe(error)),
        }
    }

    /// Adds to a send what the call says beside its body.
    fn stamped(&self, send: BusinessSend) -> BusinessSend {
        let named =
            self.head.headers.get(CAMPAIGN_HEADER).map(|name| String::from_utf8_lossy(name.as_bytes()));
        BusinessSend {
            campaign: named.and_then(|name| check_campaign_name(&name).ok().map(str::to_owned)),
            sent_at: Some(self.context.journal.clock().read().now),
            through_gateway: true,
            ..send
        }
    }
}

struct WholeAnswer {
    status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
}

impl WholeAnswer {
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

fn no_answer(api: &dyn Api, why: &str) -> Response {
    let message = format!("Holdover got no answer ({why}). The call may have gone through.");
    error(api, StatusCode::BAD_GATEWAY, 2, &message)
}

fn error(api: &dyn Api, status: StatusCode, code: u32, message: &str) -> Response {
    (status, Json(api.error_body(code, message))).into_response()
}
