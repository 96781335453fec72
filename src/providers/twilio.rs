//! Twilio, which posts a form for each status and each incoming message.

use super::{
    auth::AuthScheme,
    relay::{reply, status},
    spec::WebhookSpec,
};
use crate::{
    domain::{
        records::Notification,
        types::{Address, error_codes},
    },
    whatsapp::{
        messages::step,
        webhook::{ChangeContext, Item},
    },
};

pub const WEBHOOK: WebhookSpec = WebhookSpec {
    path: "/webhook/twilio",
    auth: AuthScheme::TwilioSignature { section: "twilio" },
    content_type: "application/x-www-form-urlencoded",
    read,
    recognise: None,
    // A form is not JSON, so `forget` decodes it and erases it whole.
    message_id_fields: &[],
};

/// Reads Twilio's status callback or incoming message. Neither carries a time.
fn read(form: &str) -> Vec<Item<'_>> {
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
