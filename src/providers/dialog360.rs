//! 360dialog, which passes Meta's bodies on unchanged and unsigned. Each of its keys stands for one number.

use std::time::Duration;

use axum::http::request::Parts;
use futures_util::future::BoxFuture;
use reqwest::{RequestBuilder, StatusCode};
use secrecy::SecretString;
use serde_json::Value;
use url::Url;

use super::{
    api::{Api, CannotSend, Listing, TemplateQuery},
    auth::AuthScheme,
    meta, relay,
    spec::WebhookSpec,
};
use crate::{
    domain::{
        apply::Outgoing,
        records::{CallEvidence, CallResult},
        types::error_codes,
    },
    whatsapp::{
        graph::{Credential, DIALOG360_HEADER, Graph, Host},
        lenient_json::Object,
    },
};

pub const WEBHOOK: WebhookSpec = WebhookSpec {
    path: "/webhook/360dialog",
    auth: AuthScheme::Token { key: "dialog360_token" },
    content_type: meta::WEBHOOK.content_type,
    answer: None,
    read: meta::WEBHOOK.read,
    recognise: None,
    message_id_fields: meta::WEBHOOK.message_id_fields,
};

#[derive(Clone, Debug)]
pub struct Dialog360Access {
    pub base_url: Url,
    pub api_keys: Vec<SecretString>,
    /// The number of each key, in the same order. It may be empty where there is one key.
    pub phone_number_ids: Vec<String>,
}

/// The client for one number.
pub struct Dialog360 {
    graph: Graph,
    key: SecretString,
}

impl Dialog360 {
    pub fn new(base_url: &Url, key: &SecretString, timeout: Duration) -> Result<Self, String> {
        let graph = Graph::new(Host::new(base_url, timeout)?, "", Some(Credential::Dialog360(key.clone())));
        Ok(Self { graph, key: key.clone() })
    }
}

/// Returns 360dialog's own words for a refusal, which has no code of Meta's.
fn own_words(body: &str) -> Option<String> {
    let answer = Object::of(body);
    let meta = answer.object("meta");
    let words = meta.string("developer_message").or(meta.string("developerMessage"));
    words.or(answer.string("developerMessage")).or(answer.string("error"))
}

impl Api for Dialog360 {
    fn host(&self) -> &Host {
        self.graph.host()
    }

    fn send_request(&self, outgoing: &Outgoing) -> Result<RequestBuilder, CannotSend> {
        self.graph.send_request(outgoing)
    }

    /// Its rate limit and an unpaid invoice are both a bare 400, and neither is the message's fault.
    fn read_answer(&self, status: StatusCode, body: &str) -> CallResult {
        let words = own_words(body).filter(|_| status.is_client_error()).unwrap_or_default().to_lowercase();
        let mentions = |hints: &[&str]| hints.iter().any(|hint| words.contains(hint));
        if mentions(&["too many", "rate limit", "rate-limit", "ratelimit", "requests per"]) {
            CallResult::Refused { code: error_codes::TOO_FAST }
        } else if mentions(&["invoice", "payment", "unpaid", "balance", "funds"]) {
            CallResult::Refused { code: error_codes::BILLING_PROBLEM }
        } else {
            self.graph.read_answer(status, body)
        }
    }

    fn evidence(&self, status: StatusCode, body: &str) -> CallEvidence {
        match own_words(body) {
            Some(words) => relay::evidence(status, None, &words, &self.key),
            None => self.graph.evidence(status, body),
        }
    }

    fn templates<'a>(&'a self, query: TemplateQuery<'a>) -> BoxFuture<'a, Listing> {
        self.graph.templates(query)
    }

    fn is_called_by(&self, head: &Parts) -> bool {
        relay::has_key(head, DIALOG360_HEADER, &self.key)
    }

    fn error_body(&self, code: u32, message: &str) -> Value {
        self.graph.error_body(code, message)
    }

    fn graph(&self) -> Option<&Graph> {
        Some(&self.graph)
    }
}
