//! Making events from the few fields that a relay's own format has.

use crate::{
    domain::records::{DeliveryStep, EventBody, Inbound, InboundKind, Notification, StatusUpdate},
    whatsapp::messages::inbound_key,
};

pub fn status(message_id: String, step: DeliveryStep) -> EventBody {
    EventBody::Status(StatusUpdate { message_id, step, tag: None, campaign: None, billing: None })
}

/// Makes a customer's message. One without text is taken to be media.
pub fn reply(message_id: &str, text: Option<String>, payload: Option<String>) -> EventBody {
    let key = inbound_key(message_id, text.as_deref().unwrap_or_default());
    let kind = if text.is_some() { InboundKind::Words } else { InboundKind::Media };
    let text = text.unwrap_or("(media)".into());
    EventBody::Notification(key, Notification::Reply(Inbound { kind, text, payload, answers: None }))
}
