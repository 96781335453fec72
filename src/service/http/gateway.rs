//! Passing the business's own Graph calls through to Meta, once each, with its own token.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json,
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, Method, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{body, context::GatewayContext, guard};
use crate::{
    domain::rules::sender_health::SendFailure,
    domain::{
        records::{BusinessSend, CallResult, Endpoint, Fact, check_campaign_name},
        rules::gateway_guard::GuardRefusal,
        types::Address,
    },
    service::business_sends,
    service::traffic::ErrorSource,
    whatsapp::{graph, message_request},
};

const SEND_LIMIT_MB: usize = 1;
const CAMPAIGN_HEADER: &str = "x-holdover-campaign";
/// The most that a send waits on our storage after the call.
const STORE_WITHIN: Duration = Duration::from_millis(500);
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

/// Passes any call on to Meta, and records it if it sends a message.
pub async fn pass(State(context): State<Arc<GatewayContext>>, request: Request) -> Response {
    let began = Instant::now();
    let traffic = context.live.traffic.clone();
    let response = pass_on(context, request).await;
    traffic.count_gateway_request(response.status().as_u16(), began.elapsed());
    response
}

async fn pass_on(context: Arc<GatewayContext>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let Some((number, endpoint)) = send_route(&head) else {
        return pass_unrecorded(&context, head, body).await;
    };
    match body::read(body, SEND_LIMIT_MB).await {
        // On a task of its own, so that a caller who hangs up cannot stop the recording.
        Ok(body) => tokio::spawn(pass_send(context, head, body.bytes, number, endpoint))
            .await
            .unwrap_or_else(|_| no_answer("the gateway failed")),
        Err(refusal) => graph_error(refusal.status, 100, &refusal.message),
    }
}

/// Returns the sending number and the endpoint, if the call sends a message.
fn send_route(head: &Parts) -> Option<(String, Endpoint)> {
    let mut segments = head.uri.path().rsplit('/').filter(|segment| !segment.is_empty());
    let endpoint = Endpoint::parse(segments.next()?)?;
    let number = segments.next()?;
    (head.method == Method::POST && message_request::is_path_segment(number))
        .then(|| (number.to_owned(), endpoint))
}

fn upstream(context: &GatewayContext, head: Parts) -> reqwest::RequestBuilder {
    let mut headers = end_to_end(head.headers);
    headers.remove(header::HOST);
    headers.remove(CAMPAIGN_HEADER);
    context
        .settings
        .get()
        .graph
        .pass_through(head.method, head.uri.path_and_query().map_or("", |path| path.as_str()))
        .headers(headers)
}

fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    for name in HOP_BY_HOP {
        headers.remove(name);
    }
    headers
}

async fn pass_unrecorded(context: &GatewayContext, head: Parts, body: Body) -> Response {
    let has_body = !hyper::body::Body::is_end_stream(&body);
    let mut request = upstream(context, head).timeout(OTHER_CALLS_WITHIN);
    if has_body {
        request = request.body(reqwest::Body::wrap_stream(body.into_data_stream()));
    }
    match request.send().await {
        Ok(answer) => {
            let status = answer.status();
            let headers = end_to_end(answer.headers().clone());
            (status, headers, Body::from_stream(answer.bytes_stream())).into_response()
        }
        Err(error) => no_answer(&graph::describe(error)),
    }
}

async fn pass_send(
    context: Arc<GatewayContext>,
    mut head: Parts,
    body: Bytes,
    number: String,
    endpoint: Endpoint,
) -> Response {
    let named = head.headers.get(CAMPAIGN_HEADER).map(|name| String::from_utf8_lossy(name.as_bytes()));
    let campaign = named.and_then(|name| check_campaign_name(&name).ok().map(str::to_owned));
    // What names no recipient, such as marking a message read, is no send.
    let request = serde_json::from_slice::<Value>(&body)
        .ok()
        .and_then(|request| message_request::read_request(&request).ok());
    let sent_at = Some(context.journal.clock().read().now);
    let send = request.map(|send| BusinessSend {
        number,
        endpoint,
        campaign,
        sent_at,
        through_gateway: true,
        ..send
    });
    if let Some(send) = &send
        && let Some(refusal) = guard::refusal(&context, send).await
    {
        return withhold(&context, send.clone(), refusal).await;
    }

    // The answer must be readable here.
    head.headers.remove(header::ACCEPT_ENCODING);
    let within = Duration::from_secs(context.settings.get().config.meta.timeout_seconds);
    let answer = MetaResponse::fetch(upstream(&context, head).timeout(within).body(body)).await;
    if send.is_some() {
        note_outcome(&context, answer.as_ref().ok().map(MetaResponse::result));
    }
    let is_unrecorded = match (send, &answer) {
        (Some(send), Ok(answer)) => !record(&context, answer.complete(send)).await,
        (Some(_), Err(error)) if graph::never_left(error) => false,
        (Some(send), Err(_)) => !record(&context, unanswered(send)).await,
        // Meta took as a message what could not be read as one here.
        (None, Ok(answer)) => matches!(answer.result(), CallResult::Accepted { .. }),
        (None, Err(_)) => false,
    };
    if is_unrecorded {
        context.live.count_unrecorded();
    }
    match answer {
        Ok(answer) => (answer.status, answer.headers, Body::from(answer.body)).into_response(),
        Err(error) => no_answer(&graph::describe(error)),
    }
}

fn note_outcome(context: &GatewayContext, result: Option<CallResult>) {
    let failure = match result {
        Some(CallResult::Accepted { .. }) => None,
        Some(CallResult::Refused { code }) => {
            context.live.traffic.count_error(code, ErrorSource::Gateway);
            Some(SendFailure::Code(code))
        }
        _ => Some(SendFailure::NoAnswer),
    };
    let now = context.journal.clock().read().now;
    context.live.sender(|sender| sender.note_send(failure, now));
}

/// Meta's answer to a send, read whole.
struct MetaResponse {
    status: StatusCode,
    headers: HeaderMap,
    body: Bytes,
}

impl MetaResponse {
    async fn fetch(request: reqwest::RequestBuilder) -> reqwest::Result<Self> {
        let answer = request.send().await?;
        Ok(Self {
            status: answer.status(),
            headers: end_to_end(answer.headers().clone()),
            body: answer.bytes().await?,
        })
    }

    fn result(&self) -> CallResult {
        graph::read_answer(self.status, &String::from_utf8_lossy(&self.body))
    }

    /// Adds to a send what this answer says of it.
    fn complete(&self, mut send: BusinessSend) -> BusinessSend {
        match self.result() {
            CallResult::Accepted { message_id, paced } => {
                send.message_id = message_id;
                send.paced = paced;
                if !send.who.is_empty() {
                    let mut others = self.addresses();
                    others.retain(|address| !send.who.contains(address));
                    send.who.extend(others);
                }
                send
            }
            CallResult::Refused { code } => {
                BusinessSend { message_id: made_up_id("refused"), refused: Some(code), ..send }
            }
            CallResult::Lost { .. } | CallResult::Unreachable | CallResult::Withdrawn => unanswered(send),
        }
    }

    /// Returns the addresses by which Meta knows the recipient.
    fn addresses(&self) -> Vec<Address> {
        let json: Value = serde_json::from_str(&String::from_utf8_lossy(&self.body)).unwrap_or_default();
        let contact = &json["contacts"][0];
        ["wa_id", "user_id"].into_iter().filter_map(|name| Address::parse(contact[name].as_str()?)).collect()
    }
}

/// Marks a send that may have gone through, so that no retry brings the person the same message.
fn unanswered(send: BusinessSend) -> BusinessSend {
    BusinessSend { message_id: made_up_id("unanswered"), unanswered: true, ..send }
}

/// Returns an id for a send that Meta gave none.
fn made_up_id(kind: &str) -> String {
    format!("{kind}.{:032x}", fastrand::u128(..))
}

/// Answers for Meta, and records the send, so that a refusal for the cap becomes a hold.
async fn withhold(
    context: &GatewayContext,
    send: BusinessSend,
    GuardRefusal { code, why }: GuardRefusal,
) -> Response {
    let withheld =
        BusinessSend { message_id: made_up_id("withheld"), refused: Some(code), withheld: true, ..send };
    if !record(context, withheld).await {
        context.live.count_unrecorded();
    }
    graph_error(StatusCode::BAD_REQUEST, code, &format!("Holdover's guard did not send this: {why}"))
}

/// Records a send. Returns whether it is in the journal.
async fn record(context: &GatewayContext, mut send: BusinessSend) -> bool {
    if business_sends::prepare_passed(&context.state, &mut send) {
        context.catalogue.mark_stale();
    }
    let stored =
        timeout(STORE_WITHIN, context.journal.append(&Fact::Sends { sends: vec![send], file: None })).await;
    matches!(stored, Ok(Ok(_)))
}

fn no_answer(why: &str) -> Response {
    graph_error(
        StatusCode::BAD_GATEWAY,
        2,
        &format!("Holdover got no answer from Meta ({why}). The call may have gone through."),
    )
}

/// Makes an error in Graph's shape, which the caller's library already handles.
fn graph_error(status: StatusCode, code: u32, message: &str) -> Response {
    let details = json!({ "messaging_product": "whatsapp", "details": message });
    let error = json!({
        "message": format!("(#{code}) {message}"),
        "type": "OAuthException",
        "code": code,
        "error_data": details,
        "fbtrace_id": "holdover",
    });
    (status, Json(json!({ "error": error }))).into_response()
}
