//! The one interface through which every provider is called, and the one call that sends a message.

use axum::http::request::Parts;
use futures_util::future::BoxFuture;
use reqwest::{RequestBuilder, StatusCode};
use serde_json::Value;

use crate::{
    domain::{
        apply::Outgoing,
        records::{CallAnswer, CallEvidence, CallResult, Template},
        types::error_codes,
    },
    whatsapp::graph::{self, Dated, Graph, GraphError, GraphErrorKind, Host},
};

/// No account has more pages of templates than this.
const MOST_PAGES: usize = 400;

/// One account's way to a provider, with its credentials.
pub trait Api: Send + Sync {
    fn host(&self) -> &Host;

    /// Builds the call that sends a message, or says why this provider cannot be given it.
    fn send_request(&self, outgoing: &Outgoing) -> Result<RequestBuilder, CannotSend>;

    /// Reads the answer to a send. Only one that clearly says no is a refusal, in Meta's code for it.
    fn read_answer(&self, status: StatusCode, body: &str) -> CallResult;

    /// Picks out what the provider's support would ask for, from an answer that was not a yes.
    fn evidence(&self, status: StatusCode, body: &str) -> CallEvidence;

    /// Lists the account's templates, with their categories.
    fn templates<'a>(&'a self, query: TemplateQuery<'a>) -> BoxFuture<'a, Listing>;

    /// Returns whether a call of the business's own, seen at the gateway, is for this account.
    fn is_called_by(&self, head: &Parts) -> bool;

    /// Words the gateway's own refusal as this provider would, so that the caller's library understands it.
    fn error_body(&self, code: u32, message: &str) -> Value;

    /// Returns the Graph API behind it, which can also list numbers and take new templates.
    fn graph(&self) -> Option<&Graph> {
        None
    }
}

pub type Listing = Result<Dated<Vec<Template>>, GraphError>;

/// Which templates to list. A provider may answer with more than were asked for.
#[derive(Clone, Copy)]
pub struct TemplateQuery<'a> {
    pub waba: &'a str,
    pub name: Option<&'a str>,
    /// This is asked before each page.
    pub may_call: &'a (dyn Fn() -> bool + Sync),
}

/// Why no call was made.
#[derive(Debug, PartialEq)]
pub struct CannotSend {
    pub code: u32,
    pub why: String,
}

impl CannotSend {
    pub fn because(code: u32, why: impl Into<String>) -> Self {
        Self { code, why: why.into() }
    }
}

/// Sends one message, once. Every failure is an answer, since it says whether the attempt was spent.
pub async fn send(api: &dyn Api, outgoing: &Outgoing) -> CallAnswer {
    let answer = |result, evidence| CallAnswer { attempt: outgoing.attempt, result, evidence };
    let lost = |http_status, why: String| {
        let evidence = CallEvidence { http_status, words: why.clone(), ..CallEvidence::default() };
        answer(CallResult::Lost { why }, Some(evidence))
    };
    let request = match api.send_request(outgoing) {
        Ok(request) => request,
        Err(CannotSend { code, why }) => {
            let evidence = CallEvidence { words: format!("not sent: {why}"), ..CallEvidence::default() };
            return answer(CallResult::Refused { code }, Some(evidence));
        }
    };
    let response = match request.send().await {
        Err(error) if graph::never_left(&error) => return answer(CallResult::Unreachable, None),
        Err(error) => return lost(None, graph::describe(error)),
        Ok(response) => response,
    };
    let status = response.status();
    match graph::read_body(response).await.map(|body| (api.read_answer(status, &body), body)) {
        Ok((accepted @ CallResult::Accepted { .. }, _)) => answer(accepted, None),
        Ok((result, body)) => answer(result, Some(api.evidence(status, &body))),
        Err(why) => lost(Some(status.as_u16()), why),
    }
}

/// One page of a provider's templates.
pub struct Page {
    pub templates: Vec<Template>,
    /// What asks for the next page, if there is one.
    pub next: Option<String>,
}

/// Returns every template of every page, or an error. `request` is given the last page's `next`, which
/// `read` is given too.
pub async fn list_pages(
    provider: &str,
    query: TemplateQuery<'_>,
    request: impl Fn(Option<&str>) -> RequestBuilder,
    read: impl Fn(&str, Option<&str>) -> Option<Page>,
) -> Listing {
    let mut templates = Vec::new();
    let mut cursor: Option<String> = None;
    let failed = |what: String, kind, date| GraphError { what, code: None, kind, date };
    for _ in 0..MOST_PAGES {
        if !(query.may_call)() {
            let what = format!("this hour's calls to {provider} are used up; try again later");
            return Err(failed(what, GraphErrorKind::Passing, None));
        }
        let response = request(cursor.as_deref()).send().await.map_err(|error| {
            failed(
                format!("cannot reach {provider}: {}", graph::describe(error)),
                GraphErrorKind::Silent,
                None,
            )
        })?;
        let status = response.status();
        let date = graph::date_of(&response);
        if !status.is_success() {
            return Err(failed(
                format!("{provider} answered HTTP {status}"),
                GraphErrorKind::of(status),
                date,
            ));
        }
        let body = graph::read_body(response).await.unwrap_or_default();
        let not_a_list =
            || failed(format!("{provider}'s answer is not a list"), GraphErrorKind::Passing, date);
        let page = read(&body, cursor.as_deref()).ok_or_else(not_a_list)?;
        templates.extend(page.templates);
        if page.next.is_none() {
            templates.retain(|template| query.name.is_none_or(|name| template.name.contains(name)));
            return Ok(Dated { value: templates, date });
        }
        cursor = page.next;
    }
    Err(failed(format!("{provider}'s list does not end"), GraphErrorKind::Passing, None))
}

/// Returns the template that a send needs its provider's id for.
pub fn listed_template(outgoing: &Outgoing) -> Result<&Template, CannotSend> {
    let missing =
        || CannotSend::because(error_codes::NO_SUCH_TEMPLATE, "the provider does not list its template");
    outgoing.template.as_deref().filter(|template| !template.id.is_empty()).ok_or_else(missing)
}
