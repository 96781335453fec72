//! The two HTTP listeners: the public one for webhooks, and the private gateway.

mod body;
mod context;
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
    routes::{serve_gateway, serve_webhooks},
    server::bind,
    webhook::WebhookContext,
};
