//! The Graph API client. It never follows a redirect and never repeats a request by itself.

use std::{error::Error as _, time::Duration};

use reqwest::{Client, Method, RequestBuilder, StatusCode, header, redirect};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::{Host, Url};

use super::{account, lenient_json::Object, send, templates};
use crate::{
    domain::{
        apply::Outgoing,
        records::{CallResult, ListedNumber, Quality, Template},
        types::{
            Time,
            error_codes::{self, Reaction},
        },
    },
    text::clip,
};

const MOST_PAGES: usize = 400;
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
            Some(Credential::Bearer(_)) if !send::is_path_segment(node) => {
                return refuse(format!("{node:?} is not one of Meta's ids"));
            }
            Some(Credential::Bearer(token)) => {
                let path = format!("{}/{node}/{edge}", self.version);
                self.pass_through(method, path.trim_end_matches('/')).bearer_auth(token.expose_secret())
            }
        };
        Ok(request.timeout(self.timeout))
    }

    /// Sends one message, once. Every failure is an answer, since it says whether the attempt was spent.
    pub async fn send(&self, outgoing: &Outgoing) -> CallResult {
        let Ok(request) = self.request(Method::POST, &outgoing.number, outgoing.endpoint.path()) else {
            return CallResult::Refused { code: error_codes::UNSPECIFIED };
        };
        match request.json(&send::body(outgoing)).send().await {
            Err(error) if error.is_connect() || error.is_builder() => CallResult::Unreachable,
            Err(error) => CallResult::Lost { why: describe(error) },
            Ok(response) => {
                let status = response.status();
                read_body(response)
                    .await
                    .map_or_else(|why| CallResult::Lost { why }, |body| read_answer(status, &body))
            }
        }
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
                let words = error
                    .text("error_user_msg")
                    .or(error.object("error_data").text("details"))
                    .or(error.text("message"));
                let words = self.without_secret(&words.unwrap_or_default());
                Err(failed(format!("Meta answered error {code}: {}", clip(&words, 300)), Some(code)))
            }
        }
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

    /// Returns every item of every page, or an error. Pages follow the cursor, never Meta's `next` URL, so
    /// the token goes to the configured host alone. `may_call` is asked before each page.
    async fn pages<T>(
        &self,
        node: &str,
        edge: &str,
        query: &[(&str, &str)],
        may_call: impl Fn() -> bool,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Dated<Vec<T>>, GraphError> {
        let mut items = Vec::new();
        let mut after: Option<String> = None;
        let mut date = None;
        let mut why = "Meta's list does not end";
        for _ in 0..MOST_PAGES {
            if !may_call() {
                why = "this hour's calls to Meta are used up; try again later";
                break;
            }
            let cursor = after.as_deref().map(|after| ("after", after));
            let answer = self
                .call(self.request(Method::GET, node, edge)?.query(query).query(cursor.as_slice()))
                .await?;
            let page = Object::of(&answer.value);
            date = answer.date;
            if page.raw("data").is_none() {
                why = "Meta's answer is not a list";
                break;
            }
            items.extend(page.list("data").into_iter().filter_map(&read));
            let paging = page.object("paging");
            if paging.text("next").is_none() {
                return Ok(Dated { value: items, date });
            }
            let next = paging.object("cursors").string("after");
            if next.is_none() || next == after {
                break;
            }
            after = next;
        }
        Err(GraphError { what: why.into(), code: None, kind: GraphErrorKind::Passing, date })
    }

    /// Lists all of an account's templates, or those whose names contain `name`.
    pub async fn templates(
        &self,
        waba: &str,
        name: Option<&str>,
        may_call: impl Fn() -> bool,
    ) -> Result<Dated<Vec<Template>>, GraphError> {
        let mut query = vec![("fields", templates::FIELDS), ("limit", "250")];
        if let Some(name) = name {
            query.push(("name", name));
        }
        self.pages(waba, "message_templates", &query, may_call, templates::read).await
    }

    /// Lists an account's sending numbers.
    pub async fn numbers(
        &self,
        waba: &str,
        may_call: impl Fn() -> bool,
    ) -> Result<Dated<Vec<ListedNumber>>, GraphError> {
        let query =
            [("fields", "id,display_phone_number,quality_rating,whatsapp_business_manager_messaging_limit")];
        self.pages(waba, "phone_numbers", &query, may_call, |json| {
            let number = Object::of(json);
            Some(ListedNumber {
                id: number.string("id")?,
                display: number.string("display_phone_number"),
                quality: number.string("quality_rating").map(Quality::from),
                limit: number
                    .text("whatsapp_business_manager_messaging_limit")
                    .and_then(|tier| account::limit(&tier)),
            })
        })
        .await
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

/// Reads Meta's answer to a send. Only one that clearly says no gives the attempt back.
pub fn read_answer(status: StatusCode, body: &str) -> CallResult {
    let answer = Object::of(body);
    let message = answer.list("messages").first().map(|message| Object::of(message)).unwrap_or_default();
    if status.is_success()
        && let Some(message_id) = message.string("id")
    {
        return CallResult::Accepted {
            message_id,
            paced: message.text("message_status").is_some_and(|status| status != "accepted"),
        };
    }
    let code = answer.object("error").code("code");
    let explained = code.and_then(error_codes::known).map(|meaning| meaning.reaction != Reaction::Uncertain);
    match (code, explained) {
        (Some(code), Some(true)) => CallResult::Refused { code },
        (Some(code @ (1 | 2)), _) => CallResult::Lost { why: error_codes::describe(code) },
        (Some(code), _) if status.is_client_error() => CallResult::Refused { code },
        // A proxy's answer, or a relay's, with no code of Meta's in it.
        (None, _) if status == StatusCode::TOO_MANY_REQUESTS => CallResult::Refused { code: 130429 },
        (None, _) if matches!(status.as_u16(), 401 | 403) => CallResult::Refused { code: 190 },
        (None, _) if matches!(status.as_u16(), 400 | 404 | 405 | 413 | 422) => {
            CallResult::Refused { code: error_codes::UNSPECIFIED }
        }
        _ => CallResult::Lost {
            why: format!("HTTP {status}{}", code.map(|code| format!(", error {code}")).unwrap_or_default()),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_refusal_is_one() {
        let refused = |status, body: &str| {
            matches!(read_answer(StatusCode::from_u16(status).unwrap(), body), CallResult::Refused { .. })
        };
        let error = |code: u32| format!(r#"{{"error":{{"code":{code}}}}}"#);
        for (status, body) in [
            (400, error(130429)),
            (401, error(190)),
            (500, error(131057)),
            (400, error(999_999)),
            (429, String::new()),
        ] {
            assert!(refused(status, &body), "{status} {body}");
        }
        for (status, body) in [
            (500, error(131000)),
            (400, error(1)),
            (503, error(2)),
            (500, error(999_999)),
            (502, "<html>".into()),
            (307, String::new()),
            (200, "{}".into()),
            (408, String::new()),
        ] {
            assert!(!refused(status, &body), "{status} {body}");
        }
    }
}
