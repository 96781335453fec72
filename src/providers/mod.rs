//! The providers whose webhooks Holdover takes: Meta itself, and those that relay its events.
//!
//! Each has a file that fills in a `WebhookSpec`. To add one, add a variant to [`Provider`] and
//! follow the compiler's errors. Routes, config keys, forwarding and erasure all follow from the spec.

mod auth;
mod dialog360;
mod gupshup;
mod meta;
mod provider;
mod relay;
mod spec;
#[cfg(test)]
mod tests;
mod twilio;

pub use self::{
    auth::{AuthScheme, WebhookSecret},
    provider::{Provider, read_captured},
};
