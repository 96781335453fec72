//! The two HTTP listeners: the public one for webhooks, and the private gateway.

mod body;
mod gateway;
mod limits;
mod preflight;
mod records;
mod server;
mod webhook;

pub use records::drop_passcodes;
pub use server::bind;

use std::{net::TcpListener, sync::Arc};

use axum::{
    Json, Router,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde_json::json;

use super::core::{Core, StoreStatus};

/// A refusal that names its cause and its cure.
pub struct Refusal(pub StatusCode, pub String);

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self(status, message.into())
    }

    pub fn cannot_store(why: impl std::fmt::Display) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, format!("{why}; send it again later"))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": { "message": self.1 } }))).into_response()
    }
}

pub async fn serve_webhooks(core: Arc<Core>, listener: TcpListener) {
    let routes = Router::new()
        .route("/webhook", get(webhook::handshake).post(webhook::meta))
        .route("/webhook/twilio", post(webhook::twilio))
        .route("/webhook/360dialog", post(webhook::dialog360))
        .route("/webhook/360dialog/{token}", post(webhook::dialog360))
        .route("/webhook/gupshup", post(webhook::gupshup))
        .route("/webhook/gupshup/{token}", post(webhook::gupshup))
        .fallback(async || {
            Refusal::new(StatusCode::NOT_FOUND, "no such route; Meta's webhooks go to /webhook")
        });
    server::serve(&core, listener, routes.with_state(core.clone())).await;
}

pub async fn serve_gateway(core: Arc<Core>, listener: TcpListener) {
    let routes = Router::new()
        .route("/sends", post(records::sends))
        .route("/orders", post(records::orders))
        .route("/preflight", post(preflight::judge))
        .route("/healthz", get(health))
        .route("/metrics", get(super::metrics::scrape))
        .fallback(gateway::pass);
    server::serve(&core, listener, routes.with_state(core.clone())).await;
}

/// Healthy means that what arrives can be stored and applied. A pause or a halt is no fault of the service.
async fn health(State(core): State<Arc<Core>>) -> Response {
    let state_failed = matches!(*core.state.read(), StoreStatus::Failed(_));
    match (core.journal.failure(), state_failed) {
        (None, false) => Json(json!({ "status": "ok", "backlog": core.backlog() })).into_response(),
        _ => (
            StatusCode::SERVICE_UNAVAILABLE,
            Json(json!({ "status": "cannot_store", "backlog": core.backlog() })),
        )
            .into_response(),
    }
}
