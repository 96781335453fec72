//! The JSON of a request to send a message: reading the business's, and writing ours.

use std::{borrow::Cow, collections::BTreeMap};

use serde_json::{Map, Value, json};

use super::{callback, lenient_json, visible_text};
use crate::domain::{
    apply::{Outgoing, Payload},
    records::{BusinessSend, Content, Endpoint, TemplateName, check_campaign_name, normalise_language},
    rules::still_true,
    types::{Address, Key, Time},
};

const LONGEST_ID: usize = 512;
const LONGEST_REQUEST: usize = 64 << 10;
/// Only the Marketing Messages API takes these.
const MARKETING_API_FIELDS: [&str; 3] = ["product_policy", "message_activity_sharing", "bid_spec"];
/// These say which account pays, and that the person must still be the same. A re-send keeps them.
const KEPT_FIELDS: [&str; 3] =
    ["messaging_account_id", "paid_messaging_account_id", "recipient_identity_key_hash"];

/// Returns a string, a number or a truth value as text.
pub fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Reads a field that may be missing, but must be a string or a number when it is there.
pub fn optional_text(item: &Value, name: &str) -> Result<Option<String>, String> {
    match &item[name] {
        Value::Null => Ok(None),
        value @ (Value::String(_) | Value::Number(_)) => {
            Ok(scalar(value).filter(|text| !text.trim().is_empty()))
        }
        _ => Err(format!("`{name}` must be a string")),
    }
}

/// Reads an id that must be there, and that is short enough to store.
pub fn required_id(item: &Value, name: &str) -> Result<String, String> {
    match optional_text(item, name)? {
        None => Err(format!("`{name}` is missing")),
        Some(id) if id.len() > LONGEST_ID => Err(format!("`{name}` is over {LONGEST_ID} bytes")),
        Some(id) => Ok(id),
    }
}

/// Reads a field as Unix time or RFC 3339, if it is there.
pub fn optional_time(item: &Value, name: &str) -> Result<Option<Time>, String> {
    let Some(text) = optional_text(item, name)? else { return Ok(None) };
    if let Ok(unix) = text.parse() {
        return Ok(Some(Time::from_unix(unix)));
    }
    text.parse().map(Some).map_err(|why| format!("`{name}`: {why}"))
}

pub fn optional_campaign(item: &Value) -> Result<Option<String>, String> {
    optional_text(item, "campaign")?.map(|name| check_campaign_name(&name).map(str::to_owned)).transpose()
}

/// Reads one item of `POST /sends`.
pub fn read_registration(item: &Value) -> Result<BusinessSend, String> {
    if !item.is_object() {
        return Err("a send must be an object with message_id, phone_number_id and request".into());
    }
    required_id(item, "message_id")?;
    let number = required_id(item, "phone_number_id")?;
    // It becomes part of a URL that we call with our token.
    if !is_path_segment(&number) {
        return Err(
            "`phone_number_id` must be Meta's id of the sending number, such as 305920000000111".into()
        );
    }
    with_details(item, BusinessSend { number, ..read_request(&item["request"])? })
}

/// Adds to a send what an item of `POST /sends` says beside its request.
pub fn with_details(item: &Value, send: BusinessSend) -> Result<BusinessSend, String> {
    let endpoint = match optional_text(item, "endpoint")? {
        Some(path) => Endpoint::parse(path.trim_start_matches('/'))
            .ok_or("`endpoint` must be \"messages\" or \"marketing_messages\"")?,
        None => send.endpoint,
    };
    let mut data = BTreeMap::new();
    match &item["data"] {
        Value::Null => {}
        object @ Value::Object(_) => flatten("", object, &mut data),
        _ => return Err("`data` must be an object".into()),
    }
    Ok(BusinessSend {
        message_id: required_id(item, "message_id")?,
        campaign: optional_campaign(item)?,
        endpoint,
        sent_at: optional_time(item, "sent_at")?,
        expires_at: optional_time(item, "expires_at")?.into_iter().chain(send.expires_at).min(),
        data,
        ..send
    })
}

/// Returns whether an id can go into a URL's path without changing its meaning.
pub fn is_path_segment(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
}

/// Flattens nested objects to keys such as `order.id`.
fn flatten(path: &str, value: &Value, into: &mut BTreeMap<String, String>) {
    if let Value::Object(fields) = value {
        for (name, inner) in fields {
            let inner_path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            flatten(&inner_path, inner, into);
        }
    } else if let Some(text) = scalar(value) {
        into.insert(path.to_owned(), text);
    }
}

/// Returns the JSON that a form stands for. Graph takes a call either way, with each object in a field as JSON.
pub fn json_of_form(form: &[u8]) -> Value {
    let field = |(name, text): (Cow<'_, str>, Cow<'_, str>)| {
        let nested =
            serde_json::from_str(&text).ok().filter(|json: &Value| json.is_object() || json.is_array());
        (name.into_owned(), nested.unwrap_or_else(|| text.into()))
    };
    Value::Object(form_urlencoded::parse(form).map(field).collect())
}

/// Reads what a request to Meta says by itself. Only a template's request is kept, since nothing else can be
/// sent again.
pub fn read_request(request: &Value) -> Result<BusinessSend, String> {
    let mut fields =
        request.as_object().ok_or("`request` must be the JSON object that was sent to Meta")?.clone();
    fields.shift_remove("access_token");
    fields.shift_remove("appsecret_proof");
    let is_for_marketing_api = MARKETING_API_FIELDS.iter().any(|name| fields.contains_key(*name));
    let request = Value::Object(fields);
    let to = scalar(&request["to"]).filter(|to| !to.trim().is_empty());
    let in_group = request["recipient_type"] == "group";
    // Given both, Meta uses `to`, and nothing says that the other is the same person.
    let Some(address) = to.clone().or_else(|| scalar(&request["recipient"])) else {
        return Err("`request` has neither `to` nor `recipient`".into());
    };
    let template = &request["template"];
    let language =
        scalar(&template["language"]["code"]).or(scalar(&template["language"])).unwrap_or_default();
    let name = scalar(&template["name"]).filter(|name| !name.is_empty());
    if name.is_none() && (request["type"] == "template" || !template.is_null()) {
        return Err("`request.template.name` is missing".into());
    }
    let json = request.to_string();
    if json.len() > LONGEST_REQUEST {
        return Err("`request` is over 64 kB, more than any message can be".into());
    }
    let components = template["components"].as_array().map_or(&[][..], Vec::as_slice);
    let timed_offers = components
        .iter()
        .flat_map(parameters)
        .filter_map(|p| scalar(&p["limited_time_offer"]["expiration_time_ms"])?.parse().ok());
    Ok(BusinessSend {
        endpoint: if is_for_marketing_api { Endpoint::MarketingMessages } else { Endpoint::Messages },
        callback_campaign: request["biz_opaque_callback_data"].as_str().and_then(callback::campaign),
        expires_at: timed_offers.map(Time::from_unix).min(),
        who: if in_group { Vec::new() } else { Vec::from_iter(Address::parse(&address)) },
        bare: to.is_some_and(|to| !to.trim_start().starts_with('+')),
        values: name.as_ref().map(|_| values_key(components)),
        shown: name.as_ref().map(|_| visible_text::key(components)),
        references: match request["text"]["body"].as_str() {
            Some(text) => still_true::references_in_chat(text),
            None => still_true::references_in(components),
        },
        request: name.as_ref().map(|_| json),
        template: name.map(|name| TemplateName { name, language: normalise_language(&language) }),
        fingerprint: Some(lenient_json::fingerprint_value("", request.clone())),
        ..BusinessSend::default()
    })
}

pub fn parameters(component: &Value) -> &[Value] {
    component["parameters"].as_array().map_or(&[], Vec::as_slice)
}

/// Returns a hash that is equal for two sends with the same values, links and media included.
fn values_key(components: &[Value]) -> Key {
    let cards: Vec<_> = components.iter().filter_map(|component| component.get("cards")).collect();
    lenient_json::fingerprint_value("", json!([values_of(components), cards]))
}

/// Fills in what an earlier release did not record of a send, but its request still tells.
pub fn complete(send: &mut BusinessSend) {
    if send.shown.is_none()
        && let Some(request) = &send.request
        && let Ok(read) = read_request(&serde_json::from_str(request).unwrap_or_default())
    {
        send.shown = read.shown;
        send.references = read.references;
    }
}

/// Works out again what a send shows, now that its template is at hand.
pub fn read_under(send: &mut BusinessSend, template: &Content) {
    let has_links = !visible_text::link_variables(&template.body).is_empty();
    let Some(request) = send.request.as_ref().filter(|_| has_links) else { return };
    let request: Value = serde_json::from_str(request).unwrap_or_default();
    let components = request["template"]["components"].as_array().map_or(&[][..], Vec::as_slice);
    send.shown = Some(visible_text::key_under(template, components));
}

/// Returns a stored request's values, by the keys of the template's slots.
pub fn values(request: &str) -> BTreeMap<String, String> {
    let request: Value = serde_json::from_str(request).unwrap_or_default();
    values_of(request["template"]["components"].as_array().map_or(&[], Vec::as_slice))
}

fn values_of(components: &[Value]) -> BTreeMap<String, String> {
    let mut values = BTreeMap::new();
    for component in components {
        let part = component["type"].as_str().unwrap_or_default().to_lowercase();
        for (position, parameter) in (1..).zip(parameters(component)) {
            let kind = parameter["type"].as_str().unwrap_or("text").to_lowercase();
            let inner = &parameter[&kind];
            let value = [inner, &inner["fallback_value"], &inner["link"], &inner["id"], &inner["name"]]
                .into_iter()
                .find_map(scalar);
            let name = scalar(&parameter["parameter_name"]).unwrap_or_else(|| format!("{position}"));
            let key = match (&*part, &*kind) {
                ("body", _) => name,
                ("header", "image" | "video" | "document" | "location") => format!("header.{kind}"),
                ("header", _) => format!("header.{name}"),
                // A quick reply's payload is never shown.
                ("button", kind) if kind != "payload" => {
                    format!("button.{}", scalar(&component["index"]).unwrap_or_default())
                }
                _ => continue,
            };
            if let Some(value) = value {
                values.insert(key, value);
            }
        }
    }
    values
}

/// Builds a template request with no address yet.
pub fn template_request(name: &str, language: &str, components: Value) -> Value {
    let mut template = json!({ "name": name, "language": { "code": language } });
    if components.as_array().is_some_and(|components| !components.is_empty()) {
        template["components"] = components;
    }
    json!({ "messaging_product": "whatsapp", "recipient_type": "individual", "type": "template", "template": template })
}

/// Addresses a request to a phone or a BSUID, replacing any address that it had.
pub fn address(request: &mut Value, to: &Address) {
    let (used, unused) = if to.phone().is_some() { ("to", "recipient") } else { ("recipient", "to") };
    if let Some(fields) = request.as_object_mut() {
        fields.shift_remove(unused);
        fields.insert(used.into(), to.to_string().into());
    }
}

/// Builds the body of our own call.
pub fn body(outgoing: &Outgoing) -> Value {
    let parse = |json: &str| Value::Object(serde_json::from_str::<Map<_, _>>(json).unwrap_or_default());
    let (mut request, original) = match &outgoing.payload {
        Payload::Again(json) => (parse(json), parse(json)),
        Payload::Utility { template, language, components, original } => {
            let components = serde_json::from_str(components).unwrap_or_default();
            (template_request(template, language, components), parse(original.as_deref().unwrap_or_default()))
        }
    };
    for name in KEPT_FIELDS {
        if let Some(value) = original.get(name) {
            request[name] = value.clone();
        }
    }
    if let Some(times) = outgoing.bid_multiplier {
        request["bid_spec"] = json!({ "per_message_bid_multiplier": times.as_f64() });
    }
    address(&mut request, &outgoing.to);
    request["biz_opaque_callback_data"] =
        callback::with_tag(original["biz_opaque_callback_data"].as_str(), outgoing.attempt).into();
    request
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::types::AttemptId;

    fn registration(change: impl FnOnce(&mut Value)) -> Result<BusinessSend, String> {
        let offer = json!({ "type": "limited_time_offer", "parameters": [{ "type": "limited_time_offer", "limited_time_offer": { "expiration_time_ms": 1_797_757_200_000u64 } }] });
        let mut item = json!({ "message_id": "wamid.A", "phone_number_id": 305_920_000_000_111u64, "data": { "order": { "id": 7 } },
            "request": { "to": "919800000001", "access_token": "secret", "messaging_account_id": "9", "biz_opaque_callback_data": "campaign=tea",
                         "template": { "name": "offer", "language": { "code": "en-us" }, "components": [offer] } } });
        change(&mut item);
        read_registration(&item)
    }

    #[test]
    fn a_registration_yields_its_campaign_its_end_and_no_token() {
        let send = registration(|_| {}).unwrap();
        assert_eq!(send.callback_campaign.as_deref(), Some("tea"));
        assert_eq!(send.expires_at, Some(Time::from_seconds(1_797_757_200)));
        assert_eq!((send.bare, send.data["order.id"].as_str()), (true, "7"));
        assert!(!send.request.unwrap().contains("secret"));
    }

    #[test]
    fn a_bad_field_is_named() {
        for (field, value) in [
            ("message_id", json!("")),
            ("phone_number_id", json!("../me")),
            ("request", json!("text")),
            ("endpoint", json!("media")),
            ("expires_at", json!("tomorrow")),
            ("data", json!([1])),
        ] {
            assert!(registration(|item| item[field] = value).unwrap_err().contains(field), "{field}");
        }
    }

    #[test]
    fn our_call_is_the_original_with_a_plus_and_our_tag() {
        let original = registration(|_| {}).unwrap().request.unwrap();
        let call = |to: &str, payload| {
            body(&Outgoing {
                attempt: AttemptId([1; 8]),
                brand: crate::domain::types::BrandId::of("meta"),
                template: None,
                may_wait: 0,
                bid_multiplier: None,
                number: String::new(),
                endpoint: Endpoint::Messages,
                to: to.parse().unwrap(),
                payload,
            })
        };
        let retry = call("919800000001", Payload::Again(original.clone()));
        assert_eq!(
            (&retry["to"], &retry["template"]["language"]["code"]),
            (&json!("+919800000001"), &json!("en-us"))
        );
        assert_eq!(retry["biz_opaque_callback_data"], "campaign=tea;holdover=0101010101010101");

        let resend = call(
            "IN.77",
            Payload::Utility {
                template: "t".into(),
                language: "en".into(),
                components: "[]".into(),
                original: Some(original),
            },
        );
        assert_eq!(
            (resend.get("to"), &resend["recipient"], &resend["messaging_account_id"]),
            (None, &json!("IN.77"), &json!("9"))
        );
    }
}
