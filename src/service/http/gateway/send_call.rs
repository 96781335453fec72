//! Telling the calls that send messages from all others, and reading them.

use axum::http::{Method, header, request::Parts};
use serde_json::Value;

use super::passage::Passage;
use crate::{
    domain::records::{BusinessSend, Endpoint},
    providers::Provider,
    service::http::form_reader::FormReader,
    whatsapp::message_request,
};

/// The ways in which a call can send a message.
pub enum SendCall {
    /// The number is empty in a call to 360dialog, whose key stands for it.
    Graph {
        number: String,
        endpoint: Endpoint,
    },
    /// Several of Graph's calls in one.
    Batch,
    Form(Provider),
}

impl SendCall {
    pub fn of(provider: Provider, head: &Parts) -> Option<Self> {
        let path = head.uri.path();
        if head.method != Method::POST {
            return None;
        }
        match provider {
            Provider::Meta if segments(path).all(is_version) => Some(Self::Batch),
            Provider::Meta | Provider::Dialog360 => Self::of_graph_path(path),
            Provider::Twilio | Provider::Gupshup | Provider::Interakt => {
                provider.is_form_send(path).then_some(Self::Form(provider))
            }
        }
    }

    pub fn of_graph_path(path: &str) -> Option<Self> {
        let mut from_the_end = segments(path).rev();
        let endpoint = Endpoint::parse(from_the_end.next()?)?;
        let number = from_the_end.next().filter(|segment| !is_version(segment)).unwrap_or_default();
        (number.is_empty() || message_request::is_path_segment(number))
            .then(|| Self::Graph { number: number.into(), endpoint })
    }
}

fn segments(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

fn is_version(segment: &str) -> bool {
    segment.strip_prefix('v').is_some_and(|number| number.parse::<f32>().is_ok())
}

impl Passage {
    /// Returns `None` for what names no recipient, such as marking a message read.
    pub(super) async fn read_send(&self, call: &SendCall, body: &[u8]) -> Option<BusinessSend> {
        match call {
            SendCall::Graph { .. } => self.read_graph_send(call, &self.fields(body)),
            SendCall::Form(provider) => {
                let form =
                    provider.read_form(&form_urlencoded::parse(body).into_owned().collect()).ok()??;
                FormReader::new(&self.context).complete(form).await.ok().map(|send| self.stamped(send))
            }
            SendCall::Batch => None,
        }
    }

    pub(super) fn read_graph_send(&self, call: &SendCall, fields: &Value) -> Option<BusinessSend> {
        let SendCall::Graph { number, endpoint } = call else { return None };
        let send = message_request::read_request(fields).ok()?;
        Some(self.stamped(BusinessSend { number: number.clone(), endpoint: *endpoint, ..send }))
    }

    /// Returns the fields of a call to Graph, which takes them as JSON, as a form, or in the URL.
    pub(super) fn fields(&self, body: &[u8]) -> Value {
        let is_multipart = self
            .head
            .headers
            .get(header::CONTENT_TYPE)
            .is_some_and(|it| it.as_bytes().starts_with(b"multipart/"));
        match serde_json::from_slice(body) {
            Ok(json) => json,
            Err(_) if is_multipart => Value::Null,
            Err(_) if body.is_empty() => {
                message_request::json_of_form(self.head.uri.query().unwrap_or_default().as_bytes())
            }
            Err(_) => message_request::json_of_form(body),
        }
    }
}
