//! The form that Twilio posts for each status and each incoming message.

use super::{address, alias};
use crate::{
    domain::{
        records::Notification,
        types::{Address, error_codes},
    },
    providers::{
        AuthScheme,
        relay::{reply, status},
        spec::WebhookSpec,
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
    // Twilio reads the answer to an incoming message as instructions, and logs an error for anything but XML.
    answer: Some(("text/xml", "<?xml version=\"1.0\" encoding=\"UTF-8\"?><Response/>")),
    read,
    recognise: None,
    // A form is not JSON, so `forget` decodes it and erases it whole.
    message_id_fields: &[],
};

/// Reads Twilio's status callback or incoming message. Neither carries a time.
fn read(form: &str) -> Vec<Item<'_>> {
    let mut context = ChangeContext::bare("twilio");
    let fields: Vec<_> = form_urlencoded::parse(form.as_bytes()).collect();
    let field = |name: &str| {
        fields
            .iter()
            .find(|(field, value)| field == name && !value.is_empty())
            .map(|(_, value)| value.to_string())
    };
    let person = |name: &str| {
        let mut who: Vec<Address> =
            [name, "ExternalUserId"].iter().filter_map(|name| address(&field(name)?)).collect();
        who.dedup();
        who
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
    let is_inbound = word == "received";
    context.alias = field(if is_inbound { "To" } else { "From" }).as_deref().and_then(alias);
    if is_inbound {
        let mut items =
            vec![context.item(form, None, person("From"), reply(&id, field("Body"), field("ButtonPayload")))];
        // The business may have given Twilio stop words that we do not know.
        if field("OptOutType").is_some_and(|kind| kind.eq_ignore_ascii_case("stop")) {
            items.push(context.news(form, None, person("From"), Notification::OptOutAtProvider));
        }
        return items;
    }
    vec![match step(&word, || code.map(error_codes::from_twilio)) {
        Some(step) => context.item(form, None, person("To"), status(id, step)),
        None => context.news(form, None, person("To"), Notification::Other(format!("status {word}"))),
    }]
}
