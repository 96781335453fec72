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
        .merge(monitoring(status))
        .fallback(gateway::pass);
    server::serve(listener, routes.with_state(Arc::new(context)), &shutdown).await;
}

/// Serves the listener that has nothing but health and metrics, until the service stops.
pub async fn serve_monitoring(status: StatusReporter, listener: TcpListener, shutdown: Shutdown) {
    let routes = monitoring(status).fallback(async || {
        HttpRefusal::new(StatusCode::NOT_FOUND, "this port has only /healthz, /readyz and /metrics")
    });
    server::serve(listener, routes, &shutdown).await;
}

fn monitoring<S: Clone + Send + Sync + 'static>(status: StatusReporter) -> Router<S> {
    Router::new()
        .route("/healthz", get(async |State(status): State<StatusReporter>| health(&status, false)))
        .route("/readyz", get(async |State(status): State<StatusReporter>| health(&status, true)))
        .route("/metrics", get(metrics::scrape))
        .with_state(status)
}

/// Healthy means that what arrives can be stored and applied. A pause or a halt is no fault of the service.
/// Ready means also that the state has caught up since the start.
fn health(StatusReporter { journal, state, .. }: &StatusReporter, must_be_ready: bool) -> Response {
    let (code, status) = if journal.failure().is_some() || state.failure().is_some() {
        (StatusCode::SERVICE_UNAVAILABLE, "cannot_store")
    } else if state.far_behind().is_some() {
        (StatusCode::SERVICE_UNAVAILABLE, "behind")
    } else if must_be_ready && !(state.is_ready() && state.committed() > journal.inherited()) {
        (StatusCode::SERVICE_UNAVAILABLE, "starting")
    } else {
        (StatusCode::OK, "ok")
    };
    (code, Json(json!({ "status": status, "backlog": state.backlog() }))).into_response()
}
