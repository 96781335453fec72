//! Gupshup, which has a format of its own and a variant of Meta's.

use super::{
    auth::AuthScheme,
    relay::{reply, status},
    spec::WebhookSpec,
};
use crate::{
    domain::records::Notification,
    whatsapp::{
        lenient_json::Object,
        messages::step,
        webhook::{self, ChangeContext, Item},
    },
};

pub const WEBHOOK: WebhookSpec = WebhookSpec {
    path: "/webhook/gupshup",
    auth: AuthScheme::Token { key: "gupshup_token" },
    content_type: "application/json",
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
