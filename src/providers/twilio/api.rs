//! Sending through Twilio, and reading the business's own calls to it.

use std::time::Duration;

use axum::http::request::Parts;
use futures_util::future::BoxFuture;
use reqwest::{Method, RequestBuilder, StatusCode};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use url::Url;

use super::{TwilioSigning, address, alias, templates};
use crate::{
    domain::{
        apply::Outgoing,
        records::{CallEvidence, CallResult},
        types::error_codes,
    },
    providers::{
        api::{self, Api, CannotSend, Listing, TemplateQuery},
        form_send::{self, Form, FormSend},
        relay,
        values::Values,
    },
    whatsapp::{graph::Host, lenient_json::Object, message_request},
};

/// The longest that Twilio lets a message wait in its queue, in seconds.
const LONGEST_VALIDITY: i64 = 36_000;
/// The fields that say what a message is. A schedule, a callback or a validity was the first send's own.
const CONTENT: [&str; 4] = ["ContentSid", "ContentVariables", "MessagingServiceSid", "ShortenUrls"];

#[derive(Clone, Debug)]
pub struct TwilioAccess {
    pub base_url: Url,
    /// Templates are on a host of their own.
    pub content_url: Url,
    pub account_sid: String,
    pub signing: TwilioSigning,
    /// The digits of each sending number.
    pub numbers: Vec<String>,
}

impl TwilioAccess {
    pub fn alias(digits: &str) -> String {
        format!("twilio:{digits}")
    }
}

pub struct Twilio {
    host: Host,
    content_host: Host,
    access: TwilioAccess,
}

impl Twilio {
    pub fn new(access: &TwilioAccess, timeout: Duration) -> Result<Self, String> {
        Ok(Self {
            host: Host::new(&access.base_url, timeout)?,
            content_host: Host::new(&access.content_url, timeout)?,
            access: access.clone(),
        })
    }

    fn authorised(&self, request: RequestBuilder) -> RequestBuilder {
        request.basic_auth(&self.access.account_sid, Some(self.access.signing.auth_token.expose_secret()))
    }

    fn form(&self, outgoing: &Outgoing) -> Result<Form, CannotSend> {
        let template = api::listed_template(outgoing)?;
        let request = message_request::body(outgoing);
        let mut form = match form_send::kept_form(&request) {
            Some(form) => form,
            None => {
                let variables = templates::variables_of(Values::of_request(&request)?, &template.content);
                Form::from([("ContentVariables".into(), json!(variables).to_string())])
            }
        };
        if let Some(name) = templates::missing_variable(&template.content, &templates::variables_in(&form)) {
            return Err(CannotSend::because(
                error_codes::WRONG_VARIABLES,
                format!("variable {name} has no value"),
            ));
        }
        // The catalogue's template is the one whose category and text were checked.
        form.insert("ContentSid".into(), template.id.clone());
        form.insert("From".into(), format!("whatsapp:+{}", outgoing.number));
        form.insert("To".into(), format!("whatsapp:{}", outgoing.to));
        form.insert("StatusCallback".into(), self.access.signing.callback_url(outgoing.attempt));
        form.insert("ValidityPeriod".into(), outgoing.may_wait.clamp(1, LONGEST_VALIDITY).to_string());
        Ok(form)
    }
}

impl Api for Twilio {
    fn host(&self) -> &Host {
        &self.host
    }

    fn send_request(&self, outgoing: &Outgoing) -> Result<RequestBuilder, CannotSend> {
        let path = format!("2010-04-01/Accounts/{}/Messages.json", self.access.account_sid);
        Ok(self.authorised(self.host.request(Method::POST, &path)).form(&self.form(outgoing)?))
    }

    fn read_answer(&self, status: StatusCode, body: &str) -> CallResult {
        let answer = Object::of(body);
        let has_failed = answer.text("status").is_some_and(|word| matches!(&*word, "failed" | "undelivered"));
        match (answer.string("sid"), answer.code("code")) {
            (Some(_), _) if status.is_success() && has_failed => CallResult::Refused {
                code: answer.code("error_code").map_or(error_codes::UNSPECIFIED, error_codes::from_twilio),
            },
            (Some(message_id), _) if status.is_success() => CallResult::Accepted { message_id, paced: false },
            (_, Some(code)) if status.is_client_error() && error_codes::from_twilio(code) != code => {
                CallResult::Refused { code: error_codes::from_twilio(code) }
            }
            _ => relay::unexplained(status),
        }
    }

    fn evidence(&self, status: StatusCode, body: &str) -> CallEvidence {
        let answer = Object::of(body);
        let words = ["message", "error_message", "title"].iter().find_map(|name| answer.string(name));
        let code = answer.code("code").or(answer.code("error_code"));
        relay::evidence(status, code, &words.unwrap_or_default(), &self.access.signing.auth_token)
    }

    fn templates<'a>(&'a self, query: TemplateQuery<'a>) -> BoxFuture<'a, Listing> {
        let request = |next: Option<&str>| {
            let path = format!("v1/ContentAndApprovals?{}", next.unwrap_or("PageSize=500"));
            self.authorised(self.content_host.request(Method::GET, &path))
        };
        Box::pin(api::list_pages("Twilio", query, request, |body, _| templates::read_page(body)))
    }

    fn is_called_by(&self, head: &Parts) -> bool {
        head.uri.path().contains(&self.access.account_sid)
    }

    fn error_body(&self, code: u32, message: &str) -> Value {
        let code = match code {
            error_codes::CAPPED => 63049,
            error_codes::OPTED_OUT => 63050,
            _ => 20500,
        };
        json!({ "code": code, "message": message, "more_info": "holdover" })
    }
}

/// Reads a call to `Messages.json`. Returns `None` for an SMS.
pub fn read_form(form: &Form) -> Result<Option<FormSend>, String> {
    let to = form.get("To").ok_or("`request.To` is missing")?;
    if !to.starts_with("whatsapp:") {
        return Ok(None);
    }
    Ok(Some(FormSend {
        alias: form.get("From").map(|from| alias(from).unwrap_or_default()),
        to: address(to).ok_or("`request.To` must be like whatsapp:+919000000101")?,
        template_id: form.get("ContentSid").cloned(),
        expires_at: None,
        content: form_send::only(form, &CONTENT),
        values: templates::values_of,
    }))
}
