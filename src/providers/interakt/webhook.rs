//! Interakt's webhooks, which have one event each.

use serde_json::Value;

use super::{InteraktAccess, read_template};
use crate::{
    domain::{
        records::{BusinessSend, EventBody, Notification, Slot, StatusUpdate, Template},
        types::{Address, Time},
    },
    providers::{
        AuthScheme, relay,
        spec::WebhookSpec,
        values::{Media, Values},
    },
    whatsapp::{
        callback,
        lenient_json::Object,
        message_request, messages, passcode,
        webhook::{ChangeContext, Item},
    },
};

pub const WEBHOOK: WebhookSpec = WebhookSpec {
    path: "/webhook/interakt",
    auth: AuthScheme::InteraktSignature,
    content_type: "application/json",
    answer: None,
    read,
    recognise: Some(|body| Object::of(body).object("data").raw("customer").is_some()),
    message_id_fields: &["id"],
};

fn read(body: &str) -> Vec<Item<'_>> {
    let context =
        ChangeContext { alias: Some(InteraktAccess::ALIAS.into()), ..ChangeContext::bare("interakt") };
    let event = Object::of(body);
    let Some(kind) = event.text("type") else {
        return vec![context.unreadable(body, "not an Interakt event")];
    };
    let at = utc(&event, "timestamp");
    let data = event.object("data");
    let customer = data.object("customer");
    let message = data.object("message");
    let who = customer.addresses(&["channel_phone_number"]);
    let word =
        kind.strip_prefix("message_api_").or(kind.strip_prefix("message_campaign_")).unwrap_or_default();
    let step = messages::step(word, || message.code("channel_error_code"));
    let mut items = vec![match (message.string("id"), step) {
        (Some(message_id), Some(step)) => {
            let theirs =
                message.object("meta_data").object("source_data").string("callback_data").unwrap_or_default();
            let tag = callback::tag(&theirs);
            let send = who
                .first()
                .filter(|_| tag.is_none())
                .and_then(|to| send_in(&message, &message_id, to, &theirs));
            let status = StatusUpdate {
                tag,
                campaign: callback::campaign(&theirs),
                send: send.map(Box::new),
                ..StatusUpdate::bare(message_id, step)
            };
            context.item(body, at, who.clone(), EventBody::Status(status))
        }
        (Some(id), None) if kind == "message_received" => {
            context.item(body, at, who.clone(), relay::reply(&id, message.string("message"), None))
        }
        _ => context.news(body, at, who.clone(), Notification::Other(kind.into_owned())),
    }];
    if customer.object("traits").raw("whatsapp_opted_in") == Some("false") && !who.is_empty() {
        items.push(context.news(
            customer.raw("traits").unwrap_or(body),
            at,
            who,
            Notification::OptOutAtProvider,
        ));
    }
    items
}

/// Interakt's times have no zone, and are UTC.
fn utc(object: &Object<'_>, name: &str) -> Option<Time> {
    object.time(name).or_else(|| format!("{}Z", object.text(name)?).parse().ok())
}

/// Works out the send that a status is about. Where a value is missing, it has no content.
fn send_in(message: &Object<'_>, id: &str, to: &Address, callback_data: &str) -> Option<BusinessSend> {
    let template = read_template(&relay::embedded(message, "raw_template"))?;
    let components: Value = serde_json::from_str(&relay::embedded(message, "message")).unwrap_or_default();
    let mut request = message_request::template_request(&template.name, &template.language, components);
    let mut values = Values::of_request(&request).ok();
    if let (Some(values), Some(kind), Some(link)) =
        (&mut values, &template.content.media, message.string("media_url"))
        && values.media.is_none()
    {
        values.media = Some(Media { kind: kind.clone(), link, filename: None });
        request["template"]["components"] = values.components().into();
    }
    message_request::address(&mut request, to);
    if !callback_data.is_empty() {
        request["biz_opaque_callback_data"] = callback_data.into();
    }
    let mut send = message_request::read_request(&request).ok()?;
    if !values.is_some_and(|values| fill(&values, &template)) {
        send = BusinessSend { request: None, values: None, shown: None, ..send };
    }
    passcode::scrub(&mut send, Some(template.category));
    Some(BusinessSend { message_id: id.into(), sent_at: utc(message, "received_at_utc"), ..send })
}

/// Returns whether there is a value for each of the template's slots.
fn fill(values: &Values, template: &Template) -> bool {
    let slots = template.content.slots();
    let has = |slot: &Slot| match slot {
        Slot::Header(_) => values.header_text.is_some(),
        Slot::Media(_) => values.media.is_some(),
        Slot::Body(_) => true,
        Slot::Link(index) | Slot::Coupon(index) => values.buttons.iter().any(|(given, _)| given == index),
    };
    slots.iter().all(has)
        && slots.iter().filter(|slot| matches!(slot, Slot::Body(_))).count() <= values.body.len()
}
