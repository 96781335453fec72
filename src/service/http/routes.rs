//! Which handler serves each path.

use std::{net::TcpListener, sync::Arc};

use axum::{
    Json, Router,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde_json::json;

use super::{
    context::GatewayContext,
    gateway, preflight, records,
    refusal::Refusal,
    server,
    webhook::{self, WebhookContext},
};
use crate::service::{metrics, shutdown::Shutdown, views::status::StatusReporter};

pub async fn serve_webhooks(context: WebhookContext, listener: TcpListener, shutdown: Shutdown) {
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
    server::serve(listener, routes.with_state(Arc::new(context)), &shutdown).await;
}

pub async fn serve_gateway(
    context: GatewayContext,
    status: StatusReporter,
    listener: TcpListener,
    shutdown: Shutdown,
) {
    let routes = Router::new()
        .route("/sends", post(records::sends))
        .route("/orders", post(records::orders))
        .route("/preflight", post(preflight::judge))
        .route("/healthz", get(health))
        .route("/metrics", get(metrics::scrape).with_state(status))
        .fallback(gateway::pass);
    server::serve(listener, routes.with_state(Arc::new(context)), &shutdown).await;
}

/// Healthy means that what arrives can be stored and applied. A pause or a halt is no fault of the service.
async fn health(State(context): State<Arc<GatewayContext>>) -> Response {
    let is_healthy = context.journal.failure().is_none() && context.state.failure().is_none();
    let (code, status) =
        if is_healthy { (StatusCode::OK, "ok") } else { (StatusCode::SERVICE_UNAVAILABLE, "cannot_store") };
    (code, Json(json!({ "status": status, "backlog": context.state.backlog() }))).into_response()
}
