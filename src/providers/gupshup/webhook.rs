//! Gupshup's webhooks, which have a format of their own, or a variant of Meta's.

use super::{alias, metas_code};
use crate::{
    domain::records::{DeliveryStep, EventBody, Notification},
    providers::{
        AuthScheme,
        relay::{reply, status},
        spec::WebhookSpec,
    },
    whatsapp::{
        lenient_json::Object,
        messages::{self, step},
        webhook::{self, ChangeContext, Item},
    },
};

pub const WEBHOOK: WebhookSpec = WebhookSpec {
    path: "/webhook/gupshup",
    auth: AuthScheme::Token { key: "gupshup_token" },
    content_type: "application/json",
    answer: None,
    read,
    recognise: Some(is_gupshups),
    message_id_fields: &["id", "message_id", "gs_id", "gsId"],
};

fn is_gupshups(body: &str) -> bool {
    let fields = Object::of(body);
    fields.raw("gs_app_id").is_some() || fields.raw("payload").is_some()
}

/// Reads Gupshup's post. Version 3 is Meta's envelope with Gupshup's ids added. Version 2 has one event a
/// post.
fn read(body: &str) -> Vec<Item<'_>> {
    let event = Object::of(body);
    let mut items =
        if event.raw("entry").is_some() { webhook::read_envelope(body, true) } else { read_v2(body, &event) };
    let app = event.text("app").or(event.text("gs_app_id"));
    for Item { event, .. } in &mut items {
        event.alias = app.as_deref().map(alias);
        if let EventBody::Status(status) = &mut event.body
            && let DeliveryStep::Failed(code) = &mut status.step
        {
            *code = metas_code(*code);
        }
    }
    items
}

fn read_v2<'a>(body: &'a str, event: &Object<'a>) -> Vec<Item<'a>> {
    let at = event.time("timestamp");
    let context = ChangeContext::bare("gupshup");
    let payload = event.object("payload");
    let inner = payload.object("payload");
    if event.text("type").is_some_and(|kind| kind == "preference-event") {
        // Meta's own list is inside.
        let mut items = Vec::new();
        messages::read(&ChangeContext { at, ..ChangeContext::bare("gupshup") }, &inner, &mut items);
        if !items.is_empty() {
            return items;
        }
    }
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
