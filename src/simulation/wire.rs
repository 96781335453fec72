//! What Meta and the business's sender would post.

use serde_json::{Value, json};

use crate::{
    domain::{
        records::{ApprovalKind, Content, Template},
        types::{Address, Category, Time},
    },
    whatsapp::message_request,
};

pub const WABA: &str = "204810000000101";
pub const NUMBER: &str = "305920000000111";
pub const UTILITY: &str = "parcel_dispatched";
pub const OFFER: &str = "winter_tea_sale";
pub const LANGUAGE: &str = "en_US";

pub fn template(name: &str, category: Category) -> Template {
    Template {
        id: "1".into(),
        name: name.into(),
        language: LANGUAGE.into(),
        status: "APPROVED".into(),
        category,
        pending_category: None,
        quality: None,
        rejected_reason: None,
        content: Content { body: format!("{name} for {{{{1}}}}."), ..Content::default() },
    }
}

pub fn resend() -> ApprovalKind {
    ApprovalKind::Resend { template: UTILITY.into(), language: LANGUAGE.into(), accepted_unclear: None }
}

pub fn components(value: &str) -> Value {
    json!([{ "type": "body", "parameters": [{ "type": "text", "text": value }] }])
}

/// Returns an item of `POST /sends`.
pub fn registration(id: &str, to: &Address, campaign: &str) -> Value {
    let mut request = message_request::template_request(OFFER, LANGUAGE, components(campaign));
    message_request::address(&mut request, to);
    request["biz_opaque_callback_data"] = format!("campaign={campaign}").into();
    json!({ "message_id": id, "phone_number_id": NUMBER, "request": request })
}

pub fn envelope(field: &str, at: Time, value: Value) -> String {
    json!({ "entry": [{ "id": WABA, "time": at.seconds(), "changes": [{ "field": field, "value": value }] }] }).to_string()
}

/// Returns a webhook with `item` in a list. The two keys are for the person's phone and their BSUID.
pub fn about(
    list: &str,
    [phone_key, bsuid_key]: [&str; 2],
    who: &[Address],
    at: Time,
    mut item: Value,
) -> String {
    for address in who {
        let key = if address.phone().is_some() { phone_key } else { bsuid_key };
        item[key] = address.to_string().trim_start_matches('+').into();
    }
    item["timestamp"] = at.seconds().to_string().into();
    let field = if list == "user_preferences" { list } else { "messages" };
    envelope(field, at, json!({ "metadata": { "phone_number_id": NUMBER }, list: [item] }))
}

/// Returns a status webhook. `outcome` is a status's name, or the code that it failed with.
pub fn status(id: &str, who: &[Address], at: Time, outcome: Result<&str, u32>, callback: &str) -> String {
    let mut item =
        json!({ "id": id, "status": outcome.unwrap_or("failed"), "biz_opaque_callback_data": callback });
    if let Err(code) = outcome {
        item["errors"] = json!([{ "code": code }]);
    }
    about("statuses", ["recipient_id", "recipient_user_id"], who, at, item)
}

pub fn inbound(who: &[Address], at: Time, mut message: Value) -> String {
    message["id"] = format!("wamid.in.{}.{}.{message}", who[0], at.seconds()).into();
    about("messages", ["from", "from_user_id"], who, at, message)
}

pub fn reply(who: &[Address], at: Time, text: &str) -> String {
    inbound(who, at, json!({ "type": "text", "text": { "body": text } }))
}

pub fn preference(who: &[Address], at: Time, value: &str) -> String {
    about(
        "user_preferences",
        ["wa_id", "user_id"],
        who,
        at,
        json!({ "category": "marketing_messages", "value": value }),
    )
}

pub fn template_event(field: &str, name: &str, at: Time, mut value: Value) -> String {
    value["message_template_name"] = name.into();
    value["message_template_language"] = LANGUAGE.into();
    envelope(field, at, value)
}
