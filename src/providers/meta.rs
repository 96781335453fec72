//! Meta's own webhook. Its format is large, and other providers reuse it, so it is read in `whatsapp`.

use super::{auth::AuthScheme, spec::WebhookSpec};
use crate::whatsapp::webhook;

pub const WEBHOOK: WebhookSpec = WebhookSpec {
    path: "/webhook",
    auth: AuthScheme::MetaSignature,
    content_type: "application/json",
    read: webhook::read,
    recognise: None,
    message_id_fields: &["id", "message_id"],
};
