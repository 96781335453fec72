//! A stand-in for Meta that accepts every send after a fixed delay. It does no more, since it shares
//! the cores with what is being measured.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{
    Json, Router,
    routing::{get, post},
};
use bytes::Bytes;
use serde_json::json;
use tokio::{
    net::TcpSocket,
    runtime::{Builder, Runtime},
};

use crate::{Result, ceiling, traffic::TEMPLATE};

const ANSWERS_IN: Duration = Duration::from_millis(200);

/// A running stand-in, which stops when it is dropped.
pub struct Meta {
    pub address: SocketAddr,
    sends: Arc<AtomicU64>,
    _runtime: Runtime,
}

impl Meta {
    pub fn start() -> Result<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let socket = TcpSocket::new_v4()?;
        socket.bind("127.0.0.1:0".parse()?)?;
        // With the default backlog, a burst of connections would wait a second to be tried again.
        let listener = runtime.block_on(async { socket.listen(4096) })?;
        let address = listener.local_addr()?;
        let sends = Arc::new(AtomicU64::new(0));
        let counter = sends.clone();
        let accept = move |_: Bytes| async move {
            let id = format!("wamid.HBgMU1RBTkQtSU4VAgARGBI{:032}", counter.fetch_add(1, Relaxed));
            tokio::time::sleep(ANSWERS_IN).await;
            Json(
                json!({"messaging_product": "whatsapp", "messages": [{"id": id, "message_status": "accepted"}]}),
            )
        };
        let templates = async || {
            let body =
                json!({"type": "BODY", "text": "Hi {{1}}, take 30% off with the code {{2}} until Sunday."});
            Json(json!({"data": [{
                "id": "1", "name": TEMPLATE, "language": "en", "status": "APPROVED", "category": "MARKETING",
                "components": [body],
            }]}))
        };
        let routes = Router::new()
            .route("/{version}/{number}/messages", post(accept))
            .route("/{version}/{account}/message_templates", get(templates))
            .fallback(async || Json(json!({"data": []})));
        runtime.spawn(ceiling::accept(listener, routes));
        Ok(Self { address, sends, _runtime: runtime })
    }

    /// Returns how many sends have arrived.
    pub fn sends(&self) -> u64 {
        self.sends.load(Relaxed)
    }
}
