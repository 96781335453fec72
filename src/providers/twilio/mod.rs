//! Twilio, whose calls and webhooks are forms.

mod api;
mod signing;
mod templates;
mod webhook;

pub use self::{
    api::{Twilio, TwilioAccess, read_form},
    signing::{TwilioSigning, tag_in},
    webhook::WEBHOOK,
};
use crate::domain::types::Address;

/// Reads `whatsapp:+919000000101`, or a BSUID in the same place.
fn address(text: &str) -> Option<Address> {
    Address::parse(text.trim_start_matches("whatsapp:"))
}

/// Returns the name by which the config knows a sending number.
fn alias(text: &str) -> Option<String> {
    Some(TwilioAccess::alias(&address(text)?.phone()?.digits().to_string()))
}
