//! The webhook bodies that Meta posts.

use serde_json::{Value, json};

use super::{WABA, api_error};
use crate::domain::types::{Address, Time};

/// What a status says.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum DeliveryStatus {
    Sent,
    Delivered,
    Read,
    Failed(u32),
}

impl DeliveryStatus {
    pub fn word(self) -> &'static str {
        match self {
            Self::Sent => "sent",
            Self::Delivered => "delivered",
            Self::Read => "read",
            Self::Failed(_) => "failed",
        }
    }
}

/// A message, as far as its statuses describe it.
pub struct SentMessage {
    pub id: String,
    pub number_id: &'static str,
    pub to: Address,
    /// The `pricing.category` it is billed under.
    pub billed_as: &'static str,
    pub callback_data: Option<String>,
}

impl SentMessage {
    /// Builds one status of this message.
    pub fn status(&self, step: DeliveryStatus, at: Time) -> Value {
        let mut status = json!({"id": self.id, "status": step.word(), "timestamp": at.seconds().to_string()});
        let key = if self.to.phone().is_some() { "recipient_id" } else { "recipient_user_id" };
        status[key] = wire_id(&self.to).into();
        if let Some(data) = &self.callback_data {
            status["biz_opaque_callback_data"] = data.as_str().into();
        }
        match step {
            DeliveryStatus::Sent | DeliveryStatus::Delivered => {
                status["pricing"] = json!({
                    "billable": true,
                    "pricing_model": "PMP",
                    "type": "regular",
                    "category": self.billed_as,
                });
            }
            DeliveryStatus::Failed(code) => status["errors"] = api_error::in_status(code),
            DeliveryStatus::Read => {}
        }
        status
    }
}

/// Returns a phone without its `+`, or a BSUID.
pub fn wire_id(address: &Address) -> String {
    address.to_string().trim_start_matches('+').to_owned()
}

pub fn display_number(number_id: &str) -> String {
    format!("919000000{}", &number_id[number_id.len() - 3..])
}

/// Wraps one number's statuses in a webhook body.
pub fn statuses(number_id: &str, statuses: Vec<Value>) -> Value {
    about_number(number_id, "statuses", statuses)
}

/// Builds the webhook for a person's message to the business.
pub fn reply(number_id: &str, from: &Address, text: &str, at: Time) -> Value {
    let mut message = json!({
        "id": format!("wamid.IN-{}-{}-{:08x}", wire_id(from), at.seconds(), crc32fast::hash(text.as_bytes())),
        "timestamp": at.seconds().to_string(),
        "type": "text",
        "text": {"body": text},
    });
    message[if from.phone().is_some() { "from" } else { "from_user_id" }] = wire_id(from).into();
    about_number(number_id, "messages", vec![message])
}

fn about_number(number_id: &str, list: &str, items: Vec<Value>) -> Value {
    let metadata = json!({"display_phone_number": display_number(number_id), "phone_number_id": number_id});
    let mut body = envelope("messages", json!({"messaging_product": "whatsapp", "metadata": metadata}));
    body["entry"][0]["changes"][0]["value"][list] = Value::Array(items);
    body
}

pub fn about_account(field: &str, value: Value, at: Time) -> Value {
    let mut body = envelope(field, value);
    body["entry"][0]["time"] = at.seconds().into();
    body
}

fn envelope(field: &str, value: Value) -> Value {
    json!({
        "object": "whatsapp_business_account",
        "entry": [{"id": WABA, "changes": [{"field": field, "value": value}]}],
    })
}
