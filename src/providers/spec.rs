//! The one interface that every provider's file fills in.

use super::auth::AuthScheme;
use crate::whatsapp::webhook::Item;

/// Everything in which one provider's webhook differs from another's.
pub struct WebhookSpec {
    /// The route that it posts to.
    pub path: &'static str,
    /// How its posts prove themselves, and where the config has the secret.
    pub auth: AuthScheme,
    /// The type of its bodies, which a forwarded copy is given too.
    pub content_type: &'static str,
    /// The type and the body of our 200, where it needs more than an empty one.
    pub answer: Option<(&'static str, &'static str)>,
    /// Decodes a body. This never fails: what is not understood becomes an item that says so.
    pub read: fn(&str) -> Vec<Item<'_>>,
    /// Tells its bodies from Meta's in a file of captured webhooks. It is `None` where they look
    /// the same, or cannot be in such a file.
    pub recognise: Option<fn(&str) -> bool>,
    /// The JSON fields that hold a message's id, by which `forget` finds a person's items.
    pub message_id_fields: &'static [&'static str],
}
