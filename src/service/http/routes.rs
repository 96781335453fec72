//! Which handler serves each path.

use std::{net::TcpListener, sync::Arc};

use axum::{
    Json, Router,
    extract::{Request, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde_json::json;

use super::{
    context::GatewayContext,
    gateway, preflight, records,
    refusal::HttpRefusal,
    server,
    webhook::{self, WebhookContext},
};
use crate::{
    providers::Provider,
    service::{metrics, shutdown::Shutdown, views::status::StatusReporter},
};

/// Serves the public listener until the service stops.
pub async fn serve_webhooks(context: WebhookContext, listener: TcpListener, shutdown: Shutdown) {
    let mut routes = Router::new().route(Provider::Meta.webhook().path, get(webhook::handshake));
    for provider in Provider::all() {
        let spec = provider.webhook();
        let take = post(async move |State(context): State<Arc<WebhookContext>>, request: Request| {
            webhook::take(&context, provider, request).await
        });
        if spec.auth.takes_secret_in_path() {
            routes = routes.route(&format!("{}/{{token}}", spec.path), take.clone());
        }
        routes = routes.route(spec.path, take);
    }
    let routes = routes.fallback(async || {
        HttpRefusal::new(StatusCode::NOT_FOUND, "no such route; Meta's webhooks go to /webhook")
    });
    server::serve(listener, routes.with_state(Arc::new(context)), &shutdown).await;
}

/// Serves the private listener until the service stops.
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
    let (code, status) = if context.journal.failure().is_some() || context.state.failure().is_some() {
        (StatusCode::SERVICE_UNAVAILABLE, "cannot_store")
    } else if context.state.far_behind().is_some() {
        (StatusCode::SERVICE_UNAVAILABLE, "behind")
    } else {
        (StatusCode::OK, "ok")
    };
    (code, Json(json!({ "status": status, "backlog": context.state.backlog() }))).into_response()
}
