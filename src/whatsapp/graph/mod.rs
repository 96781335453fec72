//! The Graph API client.

mod host;
mod listings;
mod send_answer;
mod upload;

use reqwest::{Method, RequestBuilder, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

pub use self::{
    host::{Host, date_of, describe, http_client, read_body},
    send_answer::{never_left, read_answer},
};
use super::{lenient_json::Object, message_request, signature, templates};
use crate::{
    domain::{
        records::Template,
        types::{
            Time,
            error_codes::{self, Reaction},
        },
    },
    text::clip,
};

pub const DIALOG360_HEADER: &str = "d360-api-key";

/// What authorises our calls.
#[derive(Clone, Debug)]
pub enum Credential {
    Bearer {
        token: SecretString,
        /// The value of `appsecret_proof`, where the app's secret is known.
        proof: Option<SecretString>,
    },
    /// 360dialog's key stands for one number, so its paths name no version, number or account.
    Dialog360(SecretString),
}

impl Credential {
    pub fn bearer(token: &SecretString, app_secret: Option<&SecretString>) -> Self {
        let prove = |secret: &SecretString| {
            signature::hex_hmac(secret.expose_secret(), token.expose_secret().as_bytes())
        };
        Self::Bearer { token: token.clone(), proof: app_secret.map(|secret| prove(secret).into()) }
    }
}

/// A client for one Graph API host, which may be Meta's or a relay's.
#[derive(Clone)]
pub struct Graph {
    pub host: Host,
    version: String,
    credential: Option<Credential>,
}

/// Why a call other than a send failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{what}")]
pub struct GraphError {
    pub what: String,
    pub code: Option<u32>,
    pub kind: GraphErrorKind,
    /// This is Meta's clock, from the answer's `Date` header.
    pub date: Option<Time>,
}

impl GraphError {
    /// Reports a failure on our side, as though no answer had come.
    pub fn local(what: impl ToString) -> Self {
        Self { what: what.to_string(), code: None, kind: GraphErrorKind::Silent, date: None }
    }

    pub fn no_token() -> Self {
        Self::local("no access token is set for this account")
    }
}

/// Whether a failed call is worth repeating.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphErrorKind {
    /// No HTTP answer came.
    Silent,
    /// A fault or a throttle: asking again may work.
    Passing,
    /// Meta will not answer this, as when the token lacks a permission.
    Lasting,
}

impl GraphErrorKind {
    /// Judges a failure by its HTTP status alone.
    pub fn of(status: StatusCode) -> Self {
        if status.is_client_error() && !matches!(status.as_u16(), 408 | 429) {
            Self::Lasting
        } else {
            Self::Passing
        }
    }
}

/// An answer, with Meta's clock as of then.
pub struct Dated<T> {
    pub value: T,
    pub date: Option<Time>,
}

impl Graph {
    pub fn new(host: Host, version: &str, credential: Option<Credential>) -> Self {
        Self { host, version: version.to_owned(), credential }
    }

    /// Starts a request with our credential. `edge` is empty for the node itself.
    pub fn request(&self, method: Method, node: &str, edge: &str) -> Result<RequestBuilder, GraphError> {
        match self.credential.as_ref().ok_or_else(GraphError::no_token)? {
            Credential::Dialog360(key) => {
                Ok(self.host.request(method, edge).header(DIALOG360_HEADER, key.expose_secret()))
            }
            Credential::Bearer { .. } if !message_request::is_path_segment(node) => {
                Err(GraphError::local(format!("{node:?} is not one of Meta's ids")))
            }
            Credential::Bearer { token, proof } => {
                let path = format!("{}/{node}/{edge}", self.version);
                let proof = proof.as_ref().map(|proof| ("appsecret_proof", proof.expose_secret()));
                let request = self.host.request(method, path.trim_end_matches('/'));
                Ok(request.bearer_auth(token.expose_secret()).query(proof.as_slice()))
            }
        }
    }

    async fn call(&self, request: RequestBuilder) -> Result<Dated<String>, GraphError> {
        let silent = |error| GraphError::local(format!("cannot reach Meta: {}", describe(error)));
        let response = request.send().await.map_err(silent)?;
        let status = response.status();
        let date = date_of(&response);
        let failed = |what, code: Option<u32>| {
            let may_pass = code.is_some_and(|code| {
                matches!(error_codes::meaning(code).reaction, Reaction::SlowDown(..) | Reaction::Uncertain)
            });
            let kind = if may_pass { GraphErrorKind::Passing } else { GraphErrorKind::of(status) };
            GraphError { what, code, kind, date }
        };
        let body = read_body(response).await.map_err(|why| failed(why, None))?;
        let error = Object::of(&body).object("error");
        match error.code("code") {
            None if status.is_success() => Ok(Dated { value: body, date }),
            None => Err(failed(format!("Meta answered HTTP {status}"), None)),
            Some(code) => {
                Err(failed(format!("Meta answered error {code}: {}", self.words_of(&error)), Some(code)))
            }
        }
    }

    /// Returns the most telling of an error's texts.
    pub fn words_of(&self, error: &Object<'_>) -> String {
        let words = error
            .text("error_user_msg")
            .or(error.object("error_data").text("details"))
            .or(error.text("message"));
        clip(&self.without_secret(&words.unwrap_or_default()), 300).to_owned()
    }

    /// Meta quotes a malformed token back in its error.
    fn without_secret(&self, text: &str) -> String {
        match &self.credential {
            Some(Credential::Bearer { token: secret, .. } | Credential::Dialog360(secret)) => {
                text.replace(secret.expose_secret(), "(the token)")
            }
            None => text.to_owned(),
        }
    }

    /// Reads a node, or one page of one of its edges.
    pub async fn get(
        &self,
        node: &str,
        edge: &str,
        query: &[(&str, &str)],
    ) -> Result<Dated<Value>, GraphError> {
        let Dated { value, date } = self.call(self.request(Method::GET, node, edge)?.query(query)).await?;
        Ok(Dated { value: serde_json::from_str(&value).unwrap_or_default(), date })
    }

    /// Submits a template for review, and returns it with the id, status and category that Meta answered.
    pub async fn submit(&self, waba: &str, mut submission: Value) -> Result<Template, GraphError> {
        let answer =
            self.call(self.request(Method::POST, waba, "message_templates")?.json(&submission)).await?;
        for field in ["id", "status", "category"] {
            submission[field] = Object::of(&answer.value).string(field).into();
        }
        let unreadable = GraphError {
            what: "Meta's answer is unreadable".into(),
            code: None,
            kind: GraphErrorKind::Passing,
            date: answer.date,
        };
        templates::read(&submission.to_string()).ok_or(unreadable)
    }
}
