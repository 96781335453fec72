//! The providers that Holdover hears from and sends through: Meta itself, and those that stand in front of it.
//!
//! Each fills in a `WebhookSpec` for what it posts, and implements [`Api`] for what we call. To add one, add a
//! variant to [`Provider`] and to [`Access`], and follow the compiler's errors.
//!
//! Everything above this module knows a message in Meta's shape only. `values` translates.

mod api;
mod auth;
mod connections;
mod dialog360;
mod form_send;
mod gupshup;
mod interakt;
mod meta;
mod provider;
mod relay;
mod spec;
#[cfg(test)]
mod tests;
mod twilio;
mod values;

pub use self::{
    api::{Api, TemplateQuery, send},
    auth::{AuthScheme, WebhookNote, WebhookSecret},
    connections::{Access, AccountAccess, Connections},
    dialog360::Dialog360Access,
    form_send::{Form, FormSend},
    gupshup::GupshupAccess,
    interakt::InteraktAccess,
    meta::MetaAccess,
    provider::{Provider, read_captured},
    twilio::{TwilioAccess, TwilioSigning},
};
