//! 360dialog, which passes Meta's bodies on unchanged and unsigned.

use super::{auth::AuthScheme, meta, spec::WebhookSpec};

pub const WEBHOOK: WebhookSpec = WebhookSpec {
    path: "/webhook/360dialog",
    auth: AuthScheme::Token { key: "dialog360_token" },
    content_type: meta::WEBHOOK.content_type,
    read: meta::WEBHOOK.read,
    recognise: None,
    message_id_fields: meta::WEBHOOK.message_id_fields,
};
