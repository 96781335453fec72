//! What Meta and the business's sender would post. Phones are digits with no `+`, as in webhooks.

use serde_json::{Value, json};

use super::{NUMBER, WABA};

pub const ASHA: &str = "919800000001";
pub const RAVI: &str = "919800000002";
pub const ZOYA: &str = "919800000003";
pub const CAPPED: u32 = 131049;
/// An age, in hours, at which a cap's retry is due.
pub const DUE: f64 = 26.0;

/// Returns the nth of many phones, none of which the sandbox treats specially.
pub fn phone(n: usize) -> String {
    format!("9197{n:07}1")
}

/// The result is in Unix seconds.
pub fn hours_ago(hours: f64) -> i64 {
    jiff::Timestamp::now().as_second() - (hours * 3600.0) as i64
}

/// The result suits `sent_at` and the like.
pub fn rfc3339(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).unwrap().to_string()
}

pub trait With {
    /// Returns the same object with these fields set.
    fn with(self, fields: Value) -> Value;
}

impl With for Value {
    fn with(mut self, fields: Value) -> Value {
        self.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self
    }
}

/// Returns a request to Graph for a template with these body values.
pub fn request(phone: &str, template: &str, values: &[&str]) -> Value {
    let parameters: Vec<_> = values.iter().map(|text| json!({"type": "text", "text": text})).collect();
    json!({
        "messaging_product": "whatsapp",
        "to": format!("+{phone}"),
        "type": "template",
        "template": {
            "name": template,
            "language": {"code": "en"},
            "components": [{"type": "body", "parameters": parameters}],
        },
    })
}

/// Returns a request for the marketing template `diwali_offer`.
pub fn offer(phone: &str) -> Value {
    request(phone, "diwali_offer", &["Meera"])
}

/// Returns a record for `POST /sends`: the offer, in the campaign `diwali`, with an order id of the person's own.
pub fn send(id: &str, phone: &str) -> Value {
    json!({
        "message_id": id,
        "phone_number_id": NUMBER,
        "campaign": "diwali",
        "data": {"name": "Meera", "order_id": format!("HT-{}", &phone[phone.len() - 5..])},
        "request": offer(phone),
    })
}

/// Returns a status of `sent`, `delivered` or `read`, billed as marketing.
pub fn status(id: &str, phone: &str, status: &str, age_in_hours: f64) -> Value {
    let pricing =
        json!({"billable": true, "pricing_model": "PMP", "type": "regular", "category": "marketing"});
    bare_status(id, phone, status, age_in_hours).with(json!({"pricing": pricing}))
}

pub fn failure(id: &str, phone: &str, code: u32, age_in_hours: f64) -> Value {
    bare_status(id, phone, "failed", age_in_hours)
        .with(json!({"errors": [{"code": code, "title": "Not delivered"}]}))
}

fn bare_status(id: &str, recipient: &str, status: &str, age_in_hours: f64) -> Value {
    let key = if recipient.contains('.') { "recipient_user_id" } else { "recipient_id" };
    json!({"id": id, "status": status, "timestamp": hours_ago(age_in_hours).to_string(), key: recipient})
}

/// Returns a whole webhook about one of the business's numbers.
pub fn number_event(number: &str, field: &str, value: Value) -> Value {
    let display = format!("919000000{}", &number[number.len() - 3..]);
    let metadata = json!({"display_phone_number": display, "phone_number_id": number});
    let value = json!({"messaging_product": "whatsapp", "metadata": metadata}).with(value);
    json!({
        "object": "whatsapp_business_account",
        "entry": [{"id": WABA, "changes": [{"field": field, "value": value}]}],
    })
}

/// Returns a whole webhook about the account or a template.
pub fn account_event(field: &str, value: Value) -> Value {
    json!({
        "object": "whatsapp_business_account",
        "entry": [{"id": WABA, "time": hours_ago(0.0), "changes": [{"field": field, "value": value}]}],
    })
}

pub fn statuses(items: &[Value]) -> Value {
    number_event(NUMBER, "messages", json!({"statuses": items}))
}

/// Returns a webhook with a message from a person, such as `{"type": "text", …}`.
pub fn inbound(phone: &str, content: Value) -> Value {
    let id = format!("wamid.IN{}", fastrand::u64(..));
    let message = json!({"from": phone, "id": id, "timestamp": hours_ago(0.0).to_string()}).with(content);
    number_event(NUMBER, "messages", json!({"messages": [message]}))
}

pub fn reply(phone: &str, text: &str) -> Value {
    inbound(phone, json!({"type": "text", "text": {"body": text}}))
}

/// Returns a webhook with a person's choice, which is `stop` or `resume`.
pub fn preference(phone: &str, value: &str, age_in_hours: f64) -> Value {
    let at = hours_ago(age_in_hours);
    let item = json!({"wa_id": phone, "category": "marketing_messages", "value": value, "timestamp": at});
    number_event(NUMBER, "user_preferences", json!({"user_preferences": [item]}))
}
