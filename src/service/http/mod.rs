//! The HTTP listeners: the public one for webhooks, the private gateway, and the one for monitoring.

mod body;
mod context;
mod form_reader;
mod gateway;
mod guard;
mod limits;
mod preflight;
mod records;
mod refusal;
mod routes;
mod server;
mod webhook;

pub use self::{
    context::GatewayContext,
    routes::{serve_gateway, serve_monitoring, serve_webhooks},
    server::bind,
    webhook::WebhookContext,
};
