//! Meta itself. Its formats are large, and other providers reuse them, so they are in `whatsapp`.

use std::time::Duration;

use axum::http::request::Parts;
use futures_util::future::BoxFuture;
use reqwest::{Method, RequestBuilder, StatusCode};
use secrecy::SecretString;
use serde_json::{Value, json};
use url::Url;

use super::{
    api::{Api, CannotSend, Listing, TemplateQuery},
    auth::AuthScheme,
    spec::WebhookSpec,
};
use crate::{
    domain::{
        apply::Outgoing,
        records::{CallEvidence, CallResult},
        types::error_codes,
    },
    text::clip,
    whatsapp::{
        graph::{self, Credential, Graph, Host},
        lenient_json::Object,
        message_request, webhook,
    },
};

pub const WEBHOOK: WebhookSpec = WebhookSpec {
    path: "/webhook",
    auth: AuthScheme::MetaSignature,
    content_type: "application/json",
    answer: None,
    read: webhook::read,
    recognise: None,
    message_id_fields: &["id", "message_id"],
};

/// How to call the Graph API.
#[derive(Clone, Debug)]
pub struct MetaAccess {
    pub base_url: Url,
    pub api_version: String,
    pub access_token: Option<SecretString>,
    /// With it, each call proves that it comes from the app, as "Require App Secret" demands.
    pub app_secret: Option<SecretString>,
}

impl MetaAccess {
    pub(super) fn graph(&self, timeout: Duration) -> Result<Graph, String> {
        let credential =
            self.access_token.as_ref().map(|token| Credential::bearer(token, self.app_secret.as_ref()));
        Ok(Graph::new(Host::new(&self.base_url, timeout)?, &self.api_version, credential))
    }
}

impl Api for Graph {
    fn host(&self) -> &Host {
        &self.host
    }

    fn send_request(&self, outgoing: &Outgoing) -> Result<RequestBuilder, CannotSend> {
        let request = self.request(Method::POST, &outgoing.number, outgoing.endpoint.path());
        let request = request.map_err(|error| CannotSend::because(error_codes::UNSPECIFIED, error.what))?;
        Ok(request.json(&message_request::body(outgoing)))
    }

    fn read_answer(&self, status: StatusCode, body: &str) -> CallResult {
        graph::read_answer(status, body)
    }

    fn evidence(&self, status: StatusCode, body: &str) -> CallEvidence {
        let error = Object::of(body).object("error");
        CallEvidence {
            http_status: Some(status.as_u16()),
            code: error.code("code"),
            words: self.words_of(&error),
            fbtrace_id: error.text("fbtrace_id").map(|id| clip(&id, 80).to_owned()),
        }
    }

    fn templates<'a>(&'a self, query: TemplateQuery<'a>) -> BoxFuture<'a, Listing> {
        Box::pin(self.list_templates(query.waba, query.name, query.may_call))
    }

    /// Every call to Meta is passed to the same host, with the caller's own token.
    fn is_called_by(&self, _: &Parts) -> bool {
        true
    }

    fn error_body(&self, code: u32, message: &str) -> Value {
        let error = json!({
            "message": format!("(#{code}) {message}"),
            "type": "OAuthException",
            "code": code,
            "error_data": { "messaging_product": "whatsapp", "details": message },
            "fbtrace_id": "holdover",
        });
        json!({ "error": error })
    }

    fn graph(&self) -> Option<&Graph> {
        Some(self)
    }
}
