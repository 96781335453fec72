//! One call on its way through the gateway: passing it on, and answering its caller.

use std::sync::Arc;

use axum::{
    Json,
    body::Body,
    http::{HeaderMap, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use bytes::Bytes;

use crate::service::http::context::GatewayContext;
use crate::{
    domain::records::{BusinessSend, check_campaign_name},
    providers::Api,
    whatsapp::graph,
};

const CAMPAIGN_HEADER: &str = "x-holdover-campaign";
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

pub fn upstream(api: &dyn Api, head: &Parts) -> reqwest::RequestBuilder {
    let mut headers = end_to_end(head.headers.clone());
    headers.remove(header::HOST);
    headers.remove(CAMPAIGN_HEADER);
    let path = head.uri.path_and_query().map_or("", |path| path.as_str());
    api.host().request(head.method.clone(), path).headers(headers)
}

pub fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    for name in HOP_BY_HOP {
        headers.remove(name);
    }
    headers
}

/// One call that may send messages, on its way through.
pub struct Passage {
    pub context: Arc<GatewayContext>,
    pub api: Arc<dyn Api>,
    pub head: Parts,
}

impl Passage {
    /// Makes the call, and reads its answer whole.
    pub async fn fetch(&self, body: Bytes) -> reqwest::Result<WholeAnswer> {
        let mut head = self.head.clone();
        // The answer must be readable here, and a batch may have been made shorter.
        head.headers.remove(header::ACCEPT_ENCODING);
        head.headers.remove(header::CONTENT_LENGTH);
        let answer = upstream(&*self.api, &head).body(body).send().await?;
        let mut headers = end_to_end(answer.headers().clone());
        headers.remove(header::CONTENT_LENGTH);
        Ok(WholeAnswer { status: answer.status(), headers, body: answer.bytes().await? })
    }

    pub fn respond(&self, answer: reqwest::Result<WholeAnswer>) -> Response {
        match answer {
            Ok(answer) => (answer.status, answer.headers, Body::from(answer.body)).into_response(),
            Err(error) => no_answer(&*self.api, &graph::describe(error)),
        }
    }

    /// Adds to a send what the call says beside its body.
    pub fn stamped(&self, send: BusinessSend) -> BusinessSend {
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

pub struct WholeAnswer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl WholeAnswer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

pub fn no_answer(api: &dyn Api, why: &str) -> Response {
    let message = format!("Holdover got no answer ({why}). The call may have gone through.");
    error(api, StatusCode::BAD_GATEWAY, 2, &message)
}

pub fn error(api: &dyn Api, status: StatusCode, code: u32, message: &str) -> Response {
    (status, Json(api.error_body(code, message))).into_response()
}
