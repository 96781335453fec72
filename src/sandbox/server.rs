//! The listener and its routes. It drives hyper itself, since axum cannot hang up without answering.

use std::{io, sync::Arc, time::Duration};

use axum::{
    Router,
    extract::DefaultBodyLimit,
    http::{HeaderValue, header::DATE},
    response::Response,
    routing::{get, post},
};
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::net::{TcpListener, TcpStream};

use super::{
    account, api_error::ApiError, control, fake_meta::FakeMeta, messages, providers, templates, uploads,
};

/// A sink must take a forwarded copy of the largest webhook.
const LARGEST_BODY: usize = 16 << 20;

#[derive(Clone)]
struct HangUp;

/// Returns a response that is never written: the connection closes instead.
pub fn hang_up() -> Response {
    let mut response = Response::default();
    response.extensions_mut().insert(HangUp);
    response
}

pub async fn serve(listener: TcpListener, meta: Arc<FakeMeta>) {
    let routes = Router::new()
        .route("/{version}/{id}", get(account::node).post(uploads::take))
        .route("/{version}/{id}/uploads", post(uploads::open))
        .route("/{version}/{id}/messages", post(messages::cloud))
        .route("/{version}/{id}/marketing_messages", post(messages::marketing))
        .route("/{version}/{id}/message_templates", get(templates::list).post(templates::submit))
        .route("/{version}/{id}/phone_numbers", get(account::phone_numbers))
        .route("/{version}/{id}/subscribed_apps", get(account::subscribed_apps))
        .route("/messages", post(messages::dialog360))
        .route("/marketing_messages", post(messages::dialog360_marketing))
        .route("/message_templates", get(templates::list_for_dialog360))
        .merge(providers::routes())
        .merge(control::routes())
        .fallback(async || ApiError::invalid("The sandbox has no such route"))
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .with_state(meta.clone());
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                tokio::spawn(serve_connection(stream, routes.clone(), meta.clone()));
            }
            // The process is most likely out of file descriptors, and some will be closed soon.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

async fn serve_connection(stream: TcpStream, routes: Router, meta: Arc<FakeMeta>) {
    let _ = stream.set_nodelay(true);
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(|request| {
        let answer = routes.call(request);
        let meta = meta.clone();
        async move {
            let Ok(mut response) = answer.await;
            if response.extensions().get::<HangUp>().is_some() {
                return Err(io::Error::from(io::ErrorKind::ConnectionAborted));
            }
            let date = meta.now().timestamp().strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
            if let Ok(date) = HeaderValue::try_from(date) {
                response.headers_mut().insert(DATE, date);
            }
            Ok(response)
        }
    });
    // A broken connection is the client's business, or was scripted.
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
}
