//! Providers that relay Meta's events in forms of their own. 360dialog uses Meta's unchanged.

use super::{
    lenient_json::Object,
    messages::{inbound_key, step},
    webhook::{self, ChangeContext, Item},
};
use crate::domain::{
    records::{DeliveryStep, EventBody, Inbound, InboundKind, Notification, StatusUpdate},
    types::{Address, error_codes},
};

fn status(message_id: String, step: DeliveryStep) -> EventBody {
    EventBody::Status(StatusUpdate { message_id, step, tag: None, campaign: None, billing: None })
}

fn reply(message_id: &str, text: Option<String>, payload: Option<String>) -> EventBody {
    let key = inbound_key(message_id, text.as_deref().unwrap_or_default());
    let kind = if text.is_some() { InboundKind::Words } else { InboundKind::Media };
    EventBody::Notification(
        key,
        Notification::Reply(Inbound { kind, text: text.unwrap_or("(media)".into()), payload, answers: None }),
    )
}

/// Reads Twilio's status callback or incoming message. Neither carries a time.
pub fn twilio(form: &str) -> Vec<Item<'_>> {
    let context = ChangeContext::bare("twilio");
    let fields: Vec<_> = form_urlencoded::parse(form.as_bytes()).collect();
    let field = |name: &str| {
        fields
            .iter()
            .find(|(field, value)| field == name && !value.is_empty())
            .map(|(_, value)| value.to_string())
    };
    let address = |name| {
        Vec::from_iter(field(name).and_then(|text| Address::parse(text.trim_start_matches("whatsapp:"))))
    };
    let code = field("ErrorCode").and_then(|code| code.parse().ok());
    let id = field("MessageSid").or(field("SmsSid"));
    let word = field("MessageStatus").or(field("SmsStatus"));
    let (Some(id), Some(word)) = (id, word) else {
        return vec![context.unreadable(form, "a Twilio callback with no MessageSid or no status")];
    };
    // The same URL may get the SMS fallback's callbacks, whose deliveries must close no hold.
    let is_sms = field("To").is_some_and(|to| !to.starts_with("whatsapp:"))
        && !code.is_some_and(|code| (63000..64000).contains(&code));
    if is_sms {
        let news = Notification::Other(format!("{word}, on another channel than WhatsApp"));
        return vec![context.news(form, None, Vec::new(), news)];
    }
    vec![match step(&word, || code.map(error_codes::from_twilio)) {
        Some(step) => context.item(form, None, address("To"), status(id, step)),
        None if word == "received" => {
            context.item(form, None, address("From"), reply(&id, field("Body"), field("ButtonPayload")))
        }
        None => context.news(form, None, address("To"), Notification::Other(format!("status {word}"))),
    }]
}

/// Reads a body from a file, which may be Meta's or Gupshup's.
pub fn captured(body: &str) -> Vec<Item<'_>> {
    let fields = Object::of(body);
    if fields.raw("gs_app_id").or(fields.raw("payload")).is_some() {
        gupshup(body)
    } else {
        webhook::read(body)
    }
}

/// Reads Gupshup's post. Version 3 is Meta's envelope with Gupshup's ids added. Version 2 has one event a
/// post.
pub fn gupshup(body: &str) -> Vec<Item<'_>> {
    let event = Object::of(body);
    if event.raw("entry").is_some() {
        return webhook::read_envelope(body, true);
    }
    let context = ChangeContext::bare("gupshup");
    let at = event.time("timestamp");
    let payload = event.object("payload");
    let inner = payload.object("payload");
    let word = payload.text("type").unwrap_or_default();
    let who = payload.addresses(&["destination", "source", "phone"]).into_iter().take(1).collect();
    let id = payload.string("gsId").or(payload.string("id"));
    vec![match (&*event.text("type").unwrap_or_default(), id, step(&word, || inner.code("code"))) {
        ("message-event", Some(id), Some(step)) => context.item(body, at, who, status(id, step)),
        ("message", Some(id), _) => context.item(
            body,
            at,
            who,
            reply(&id, inner.string("text").or(inner.string("title")), inner.string("postbackText")),
        ),
        ("user-event", ..) if word == "opted-out" => {
            context.news(body, at, who, Notification::Preference { stop: true })
        }
        ("", ..) => context.unreadable(body, "not a Gupshup event"),
        (kind, ..) => context.news(body, at, who, Notification::Other(format!("{kind}: {word}"))),
    }]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gist(items: Vec<Item<'_>>) -> (String, DeliveryStep, String, Option<i64>) {
        let event = &items[0].event;
        let EventBody::Status(status) = &event.body else { panic!("{event:?}") };
        (status.message_id.clone(), status.step, event.who[0].to_string(), event.at.map(|at| at.seconds()))
    }

    #[test]
    fn each_relays_cap_is_metas_cap() {
        let capped =
            |id: &str, at| (id.to_owned(), DeliveryStep::Failed(131049), "+919800000001".to_owned(), at);
        let form = "ErrorCode=63049&MessageSid=SM1&MessageStatus=undelivered&To=whatsapp%3A%2B919800000001";
        assert_eq!(gist(twilio(form)), capped("SM1", None));
        let v2 = r#"{"timestamp":1797757200123,"version":2,"type":"message-event",
            "payload":{"id":"x","gsId":"gs-1","type":"failed","destination":"919800000001","payload":{"code":131049}}}"#;
        assert_eq!(gist(gupshup(v2)), capped("gs-1", Some(1_797_757_200)));
        let v3 = r#"{"gs_app_id":"a","entry":[{"changes":[{"field":"messages","value":{"statuses":[{"id":"x","gs_id":"gs-1",
            "status":"failed","timestamp":1797757200123,"recipient_id":"919800000001","errors":[{"code":131049}]}]}}]}]}"#;
        assert_eq!(gist(gupshup(v3)), capped("gs-1", Some(1_797_757_200)));
    }

    #[test]
    fn a_delivered_sms_is_not_a_delivered_message() {
        let items = twilio("MessageSid=SM2&MessageStatus=delivered&To=%2B919800000001");
        assert!(matches!(items[0].event.body, EventBody::Notification(_, Notification::Other(_))));
    }
}
