//! Sending through Gupshup, listing its templates, and reading the business's own calls to it.

use std::time::Duration;

use axum::http::request::Parts;
use futures_util::future::BoxFuture;
use reqwest::{Method, RequestBuilder, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use super::alias;
use crate::{
    domain::{
        apply::Outgoing,
        records::{CallEvidence, CallResult, Content, Slot, Template},
        types::{Address, Category, Time, error_codes},
    },
    providers::{
        api::{self, Api, CannotSend, Listing, Page, TemplateQuery},
        form_send::{self, Form, FormSend},
        relay,
        values::{BodyValue, Media, Values},
    },
    whatsapp::{
        graph::Host,
        lenient_json::Object,
        message_request::{self, scalar},
        templates,
    },
};

pub const SEND_PATH: &str = "/wa/api/v1/template/msg";
const KEY_HEADER: &str = "apikey";
/// The fields that say what a message is.
const CONTENT: [&str; 3] = ["template", "message", "postbackTexts"];

#[derive(Clone, Debug)]
pub struct GupshupAccess {
    pub base_url: Url,
    pub api_key: SecretString,
    pub app_name: String,
    pub app_id: String,
    /// The digits of the app's number.
    pub number: String,
}

impl GupshupAccess {
    /// Returns the names by which its webhooks and calls know its number.
    pub fn aliases(&self) -> Vec<String> {
        [&self.app_name, &self.app_id, &self.number].map(|name| alias(name)).into()
    }
}

pub struct Gupshup {
    host: Host,
    access: GupshupAccess,
}

impl Gupshup {
    pub fn new(access: &GupshupAccess, timeout: Duration) -> Result<Self, String> {
        Ok(Self { host: Host::new(&access.base_url, timeout)?, access: access.clone() })
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.host.request(method, path).header(KEY_HEADER, self.access.api_key.expose_secret())
    }
}

impl Api for Gupshup {
    fn host(&self) -> &Host {
        &self.host
    }

    fn send_request(&self, outgoing: &Outgoing) -> Result<RequestBuilder, CannotSend> {
        let no_phone = || CannotSend::because(131062, "Gupshup is only known to take a phone number");
        let phone = outgoing.to.phone().ok_or_else(no_phone)?;
        let request = message_request::body(outgoing);
        let mut form = match form_send::kept_form(&request) {
            Some(form) => form,
            None => form_of(Values::of_request(&request)?, &api::listed_template(outgoing)?.id),
        };
        form.insert("channel".into(), "whatsapp".into());
        form.insert("source".into(), self.access.number.clone());
        form.insert("src.name".into(), self.access.app_name.clone());
        form.insert("destination".into(), phone.digits().to_string());
        Ok(self.request(Method::POST, SEND_PATH).form(&form))
    }

    /// A 200 can be a refusal.
    fn read_answer(&self, status: StatusCode, body: &str) -> CallResult {
        let answer = Object::of(body);
        let is_error = answer.text("status").is_some_and(|word| word == "error");
        match answer.string("messageId") {
            _ if status.is_success() && is_error => CallResult::Refused { code: error_codes::UNSPECIFIED },
            Some(message_id) if status.is_success() => CallResult::Accepted { message_id, paced: false },
            _ => relay::unexplained(status),
        }
    }

    fn evidence(&self, status: StatusCode, body: &str) -> CallEvidence {
        relay::evidence(status, None, &relay::embedded(&Object::of(body), "message"), &self.access.api_key)
    }

    fn templates<'a>(&'a self, query: TemplateQuery<'a>) -> BoxFuture<'a, Listing> {
        let request =
            |_: Option<&str>| self.request(Method::GET, &format!("wa/app/{}/template", self.access.app_id));
        Box::pin(api::list_pages("Gupshup", query, request, |body, _| {
            let page = Object::of(body);
            page.raw("templates")?;
            Some(Page {
                templates: page.list("templates").into_iter().filter_map(read_template).collect(),
                next: None,
            })
        }))
    }

    fn is_called_by(&self, head: &Parts) -> bool {
        relay::has_key(head, KEY_HEADER, &self.access.api_key)
    }

    fn error_body(&self, code: u32, message: &str) -> Value {
        json!({ "status": "error", "message": format!("(#{code}) {message}") })
    }
}

/// Gupshup takes one flat list of values, in the order in which they appear.
fn form_of(values: Values, template_id: &str) -> Form {
    let mut params = Vec::from_iter(values.header_text);
    params.extend(values.body.into_iter().map(|value| value.text));
    params.extend(values.buttons.into_iter().map(|(_, value)| value));
    let mut form =
        Form::from([("template".into(), json!({ "id": template_id, "params": params }).to_string())]);
    if let Some(Media { kind, link, .. }) = values.media {
        form.insert("message".into(), json!({ "type": kind, kind: { "link": link } }).to_string());
    }
    form
}

fn read_template(json: &str) -> Option<Template> {
    let item = Object::of(json);
    let parts = relay::embedded(&item, "containerMeta");
    let parts = Object::of(&parts);
    let text = |object: &Object<'_>, name| object.string(name).unwrap_or_default();
    let kind = text(&item, "templateType").to_lowercase();
    let mut content = Content {
        header: text(&parts, "header"),
        // Without its parts, `data` has the whole text, with the buttons written after it.
        body: parts.string("data").unwrap_or_else(|| text(&item, "data")),
        footer: text(&parts, "footer"),
        buttons: parts.list("buttons").into_iter().map(|json| templates::button(json, "")).collect(),
        ..Content::default()
    };
    match kind.as_str() {
        "text" | "" => {}
        "image" | "video" | "document" | "location" => content.media = Some(kind),
        _ => content.extras.push(format!("({kind})")),
    }
    let (language, status, category) =
        (text(&item, "languageCode"), text(&item, "status"), text(&item, "category"));
    let mut template = relay::template(
        item.string("id")?,
        item.string("elementName")?,
        &language,
        &status,
        &category,
        content,
    );
    let planned = parts.text("correctCategory").map(|category| Category::parse(&category));
    template.pending_category = planned.filter(|planned| *planned != template.category);
    Some(template)
}

fn field_as_json(form: &Form, name: &str) -> Value {
    form.get(name).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
}

/// Reads a call that sends a template.
pub fn read_form(form: &Form) -> Result<FormSend, String> {
    let to = form.get("destination").and_then(|to| Address::parse(to));
    let template = field_as_json(form, "template");
    Ok(FormSend {
        alias: form.get("source").map(|source| alias(source.trim_start_matches('+'))),
        to: to.ok_or("`request.destination` must be a phone with its country code")?,
        template_id: Some(scalar(&template["id"]).ok_or("`request.template` must have the template's `id`")?),
        expires_at: scalar(&template["expiration"]).and_then(|at| at.parse().ok()).map(Time::from_unix),
        content: form_send::only(form, &CONTENT),
        values: values_of,
    })
}

/// Deals the flat list out to the template's slots. Those left over are a carousel's, and count as text.
fn values_of(form: &Form, template: &Template) -> Option<Values> {
    let asked = field_as_json(form, "template");
    let mut params = asked["params"].as_array().into_iter().flatten().filter_map(scalar);
    let mut values = Values::default();
    for slot in template.content.slots() {
        match slot {
            Slot::Header(_) => values.header_text = Some(params.next()?),
            Slot::Body(name) => values.body.push(BodyValue { name: Some(name), text: params.next()? }),
            Slot::Link(index) => values.buttons.push((index, params.next()?)),
            Slot::Coupon(index) => {
                values.body.push(BodyValue { name: Some(format!("button.{index}")), text: params.next()? });
            }
            Slot::Media(kind) => {
                let link = scalar(&field_as_json(form, "message")[&kind]["link"]);
                values.media = link.map(|link| Media { kind, link, filename: None });
            }
        }
    }
    values.body.extend(params.map(|text| BodyValue { name: None, text }));
    Some(values)
}
