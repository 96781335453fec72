//! Sending through Interakt, and listing its templates.

use std::time::Duration;

use axum::http::request::Parts;
use futures_util::future::BoxFuture;
use reqwest::{Method, RequestBuilder, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use super::read_template;
use crate::{
    domain::{
        apply::Outgoing,
        records::{CallEvidence, CallResult},
        types::error_codes,
    },
    providers::{
        api::{self, Api, CannotSend, Listing, Page, TemplateQuery},
        relay,
        values::Values,
    },
    whatsapp::{graph::Host, lenient_json::Object, message_request},
};

#[derive(Clone, Debug)]
pub struct InteraktAccess {
    pub base_url: Url,
    pub api_key: SecretString,
    /// The digits of the account's number.
    pub number: String,
}

impl InteraktAccess {
    /// Its webhooks name no number or account, so a service can have only one.
    pub const ALIAS: &str = "interakt";
}

pub struct Interakt {
    host: Host,
    api_key: SecretString,
}

impl Interakt {
    pub fn new(access: &InteraktAccess, timeout: Duration) -> Result<Self, String> {
        Ok(Self { host: Host::new(&access.base_url, timeout)?, api_key: access.api_key.clone() })
    }

    /// The key goes in as the dashboard shows it, which is already encoded.
    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.host
            .request(method, path)
            .header("authorization", format!("Basic {}", self.api_key.expose_secret()))
    }
}

impl Api for Interakt {
    fn host(&self) -> &Host {
        &self.host
    }

    fn send_request(&self, outgoing: &Outgoing) -> Result<RequestBuilder, CannotSend> {
        let no_phone = || CannotSend::because(131062, "Interakt is only known to take a phone number");
        let phone = outgoing.to.phone().ok_or_else(no_phone)?;
        let request = message_request::body(outgoing);
        let values = Values::of_request(&request)?;
        let mut template = json!({
            "name": request["template"]["name"],
            "languageCode": request["template"]["language"]["code"],
            "bodyValues": values.body.into_iter().map(|value| value.text).collect::<Vec<_>>(),
        });
        if let Some(text) = values.header_text {
            template["headerValues"] = json!([text]);
        }
        if let Some(media) = values.media {
            template["headerValues"] = json!([media.link]);
            if let Some(name) = media.filename {
                template["fileName"] = name.into();
            }
        }
        for (index, value) in values.buttons {
            template["buttonValues"][index.to_string()] = json!([value]);
        }
        let body = json!({
            "fullPhoneNumber": phone.digits().to_string(),
            "type": "Template",
            "callbackData": request["biz_opaque_callback_data"],
            "template": template,
        });
        Ok(self.request(Method::POST, "v1/public/message/").json(&body))
    }

    /// A 200 can be a refusal. An empty wallet answers with a bare list of text.
    fn read_answer(&self, status: StatusCode, body: &str) -> CallResult {
        let answer = Object::of(body);
        let is_refusal = answer.raw("result") == Some("false") || body.trim_start().starts_with('[');
        let is_clear = is_refusal && (status.is_success() || status == StatusCode::BAD_REQUEST);
        let is_about_money = ["wallet", "balance"].iter().any(|hint| body.to_lowercase().contains(hint));
        match answer.string("id") {
            _ if is_clear && is_about_money => CallResult::Refused { code: error_codes::BILLING_PROBLEM },
            _ if is_clear => CallResult::Refused { code: error_codes::UNSPECIFIED },
            Some(message_id) if status.is_success() => CallResult::Accepted { message_id, paced: false },
            _ => relay::unexplained(status),
        }
    }

    fn evidence(&self, status: StatusCode, body: &str) -> CallEvidence {
        relay::evidence(status, None, &Object::of(body).text("message").unwrap_or(body.into()), &self.api_key)
    }

    fn templates<'a>(&'a self, query: TemplateQuery<'a>) -> BoxFuture<'a, Listing> {
        let request = |offset: Option<&str>| {
            self.request(Method::GET, "v1/public/track/organization/templates")
                .query(&[("offset", offset.unwrap_or("0"))])
        };
        Box::pin(api::list_pages("Interakt", query, request, read_page))
    }

    fn is_called_by(&self, head: &Parts) -> bool {
        relay::has_key(head, "authorization", &self.api_key)
    }

    fn error_body(&self, code: u32, message: &str) -> Value {
        json!({ "result": false, "message": format!("(#{code}) {message}") })
    }
}

fn read_page(body: &str, offset: Option<&str>) -> Option<Page> {
    let page = Object::of(body);
    let results = page.object("results");
    results.raw("templates")?;
    let items = results.list("templates");
    let next = offset.and_then(|offset| offset.parse().ok()).unwrap_or(0) + items.len();
    Some(Page {
        templates: items.into_iter().filter_map(read_template).collect(),
        next: (page.raw("has_next") == Some("true")).then(|| next.to_string()),
    })
}
