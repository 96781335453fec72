//! The Graph API client. It never follows a redirect and never repeats a request by itself.

mod listings;
mod send_to_meta;

use std::{error::Error as _, time::Duration};

use reqwest::{Client, Method, RequestBuilder, header, redirect};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::{Host, Url};

pub use self::send_to_meta::{never_left, read_answer};
use super::{lenient_json::Object, message_request, templates};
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

const LONGEST_ANSWER: usize = 16 << 20;

/// What authorises our calls.
#[derive(Clone, Debug)]
pub enum Credential {
    Bearer(SecretString),
    /// 360dialog's key stands for one number, so its paths name no version, number or account.
    Dialog360(SecretString),
}

/// A client for one Graph API host, which may be Meta's or a relay's.
#[derive(Clone)]
pub struct Graph {
    http: Client,
    base: String,
    version: String,
    credential: Option<Credential>,
    timeout: Duration,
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

/// An answer, with Meta's clock as of then.
pub struct Dated<T> {
    pub value: T,
    pub date: Option<Time>,
}

/// Builds an HTTP client for calls that must happen at most once.
pub fn http_client(target: &Url) -> Result<Client, String> {
    let local = match target.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        None => false,
    };
    let mut builder = Client::builder()
        .user_agent(concat!("holdover/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(Duration::from_secs(10))
        // A send on a connection that the other side has just closed would end as unknown.
        .pool_idle_timeout(Duration::from_secs(4))
        .tls_built_in_root_certs(target.scheme() == "https");
    if local {
        builder = builder.no_proxy();
    }
    builder.build().map_err(|error| format!("cannot set up HTTPS: {}", describe(error)))
}

/// Returns the cause of a failed call without its URL, which may hold a secret.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let root = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    root.map_or_else(|| error.to_string(), ToString::to_string)
}

impl Graph {
    pub fn new(
        base_url: &Url,
        version: &str,
        credential: Option<Credential>,
        timeout: Duration,
    ) -> Result<Self, String> {
        let base = base_url.as_str().trim_end_matches('/').to_owned();
        Ok(Self { http: http_client(base_url)?, base, version: version.to_owned(), credential, timeout })
    }

    pub fn has_credential(&self) -> bool {
        self.credential.is_some()
    }

    /// Starts a caller's own request, to the configured host and no other, without our credential.
    pub fn pass_through(&self, method: Method, path_and_query: &str) -> RequestBuilder {
        self.http.request(method, format!("{}/{}", self.base, path_and_query.trim_start_matches('/')))
    }

    /// Starts a request with our credential. `edge` is empty for the node itself.
    fn request(&self, method: Method, node: &str, edge: &str) -> Result<RequestBuilder, GraphError> {
        let refuse =
            |what: String| Err(GraphError { what, code: None, kind: GraphErrorKind::Silent, date: None });
        let request = match &self.credential {
            None => return refuse("no meta.access_token is set".into()),
            Some(Credential::Dialog360(key)) => {
                self.pass_through(method, edge).header("D360-API-KEY", key.expose_secret())
            }
            Some(Credential::Bearer(_)) if !message_request::is_path_segment(node) => {
                return refuse(format!("{node:?} is not one of Meta's ids"));
            }
            Some(Credential::Bearer(token)) => {
                let path = format!("{}/{node}/{edge}", self.version);
                self.pass_through(method, path.trim_end_matches('/')).bearer_auth(token.expose_secret())
            }
        };
        Ok(request.timeout(self.timeout))
    }

    async fn call(&self, request: RequestBuilder) -> Result<Dated<String>, GraphError> {
        let silent = |error| GraphError {
            what: format!("cannot reach Meta: {}", describe(error)),
            code: None,
            kind: GraphErrorKind::Silent,
            date: None,
        };
        let response = request.send().await.map_err(silent)?;
        let status = response.status();
        let date = response
            .headers()
            .get(header::DATE)
            .and_then(|date| jiff::fmt::rfc2822::parse(date.to_str().ok()?).ok());
        let date = date.map(|date| date.timestamp().into());
        let failed = |what, code: Option<u32>| {
            let may_pass = code.is_some_and(|code| {
                matches!(error_codes::meaning(code).reaction, Reaction::SlowDown(..) | Reaction::Uncertain)
            });
            let lasting = status.is_client_error() && !may_pass && !matches!(status.as_u16(), 408 | 429);
            GraphError {
                what,
                code,
                kind: if lasting { GraphErrorKind::Lasting } else { GraphErrorKind::Passing },
                date,
            }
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
    fn words_of(&self, error: &Object<'_>) -> String {
        let words = error
            .text("error_user_msg")
            .or(error.object("error_data").text("details"))
            .or(error.text("message"));
        clip(&self.without_secret(&words.unwrap_or_default()), 300).to_owned()
    }

    /// Meta quotes a malformed token back in its error.
    fn without_secret(&self, text: &str) -> String {
        match &self.credential {
            Some(Credential::Bearer(secret) | Credential::Dialog360(secret)) => {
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

async fn read_body(mut response: reqwest::Response) -> Result<String, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        body.extend_from_slice(&chunk);
        if body.len() > LONGEST_ANSWER {
            return Err("Meta's answer is over 16 MB".into());
        }
    }
    Ok(String::from_utf8_lossy(&body).into_owned())
}
