//! A stand-in for Meta that accepts every send after a fixed delay. It does no more, since it shares
//! the cores with what is being measured.

use std::{
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    extract::State,
    http::Uri,
    middleware::map_response_with_state,
    response::Response,
    routing::{get, post},
};
use bytes::Bytes;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{
    net::TcpSocket,
    runtime::{Builder, Runtime},
};

use crate::{Result, ceiling, traffic::TEMPLATE};

const ANSWERS_IN: Duration = Duration::from_millis(200);

/// This many templates are listed beside the festival's own.
pub const OTHER_TEMPLATES: u64 = 400;

/// What the stand-in has been asked, and how far behind its clock is set.
#[derive(Default)]
struct Seen {
    sends: Mutex<Vec<Instant>>,
    listings: AtomicU64,
    seconds_ago: AtomicU64,
}

pub fn message_id(send: u64) -> String {
    format!("wamid.HBgMU1RBTkQtSU4VAgARGBI{send:032}")
}

/// A running stand-in, which stops when it is dropped.
pub struct Meta {
    pub address: SocketAddr,
    seen: Arc<Seen>,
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
        let seen = Arc::new(Seen::default());
        let accept = async |State(seen): State<Arc<Seen>>, _: Bytes| {
            let id = {
                let mut sends = seen.sends.lock();
                sends.push(Instant::now());
                message_id(sends.len() as u64 - 1)
            };
            tokio::time::sleep(ANSWERS_IN).await;
            Json(
                json!({"messaging_product": "whatsapp", "messages": [{"id": id, "message_status": "accepted"}]}),
            )
        };
        let dated = async |State(seen): State<Arc<Seen>>, mut answer: Response| {
            let now = Timestamp::now() - Duration::from_secs(seen.seconds_ago.load(Relaxed));
            if let Ok(date) = now.strftime("%a, %d %b %Y %T GMT").to_string().parse() {
                answer.headers_mut().insert("date", date);
            }
            answer
        };
        let routes = Router::new()
            .route("/{version}/{number}/messages", post(accept))
            .route("/{version}/{account}/message_templates", get(templates))
            .fallback(async || Json(json!({"data": []})))
            .layer(map_response_with_state(seen.clone(), dated))
            .with_state(seen.clone());
        runtime.spawn(ceiling::accept(listener, routes));
        Ok(Self { address, seen, _runtime: runtime })
    }

    /// Returns how many sends have arrived.
    pub fn sends(&self) -> u64 {
        self.seen.sends.lock().len() as u64
    }

    /// Returns how often templates have been listed.
    pub fn listings(&self) -> u64 {
        self.seen.listings.load(Relaxed)
    }

    /// Returns the longest time without a send, from `since` until now.
    pub fn longest_gap(&self, since: Instant) -> Duration {
        let later = self.seen.sends.lock().iter().copied().filter(|at| *at > since).collect();
        let times = [vec![since], later, vec![Instant::now()]].concat();
        times.windows(2).map(|pair| pair[1] - pair[0]).max().unwrap_or_default()
    }

    pub fn set_clock_back(&self, seconds: u64) {
        self.seen.seconds_ago.store(seconds, Relaxed);
    }
}

async fn templates(State(seen): State<Arc<Seen>>, uri: Uri) -> Json<Value> {
    seen.listings.fetch_add(1, Relaxed);
    let wanted = uri.query().and_then(|query| query.split_once("&name=")).map_or("", |(_, name)| name);
    let offer = ("MARKETING", "Hi {{1}}, take 30% off with the code {{2}} until Sunday.");
    let others = (0..OTHER_TEMPLATES).map(|n| (format!("offer_{n:03}"), offer));
    let all = others
        .chain([(TEMPLATE.into(), offer), ("shipped".into(), ("UTILITY", "Your order {{1}} has shipped."))]);
    let listed = all.filter(|(name, _)| name.contains(wanted)).map(|(name, (category, text))| {
        let body = json!({"type": "BODY", "text": text});
        json!({"id": "1", "name": name, "language": "en", "status": "APPROVED", "category": category, "components": [body]})
    });
    Json(json!({"data": listed.collect::<Vec<_>>()}))
}
