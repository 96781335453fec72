//! Posts signed webhooks: batched, concurrent, and repeated until they are answered with 200.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use bytes::Bytes;
use reqwest::{Client, RequestBuilder, StatusCode, header::CONTENT_TYPE, redirect::Policy};
use serde_json::Value;
use tokio::sync::{Mutex, mpsc};

use super::{events, knobs::LocalUrl, meta::Meta};
use crate::whatsapp::signature;

/// Posts under way at once. With more than one, statuses overtake each other, as Meta's do.
pub const LANES: usize = 4;
const BATCH: usize = 250;
/// Beyond this many waiting, new ones are dropped, as Meta drops what it cannot deliver for a week.
const QUEUE: usize = 500_000;
const FIRST_WAIT: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub enum Parcel {
    Status { number_id: &'static str, status: Value },
    Whole(Value),
}

pub struct Courier {
    pub client: Client,
    app_secret: String,
    queue: mpsc::Sender<Parcel>,
    waiting: Mutex<mpsc::Receiver<Parcel>>,
    pending: AtomicUsize,
}

impl Courier {
    pub fn new(app_secret: String) -> reqwest::Result<Self> {
        let client = Client::builder()
            .no_proxy()
            .tls_built_in_root_certs(false)
            .redirect(Policy::none())
            .timeout(Duration::from_secs(60))
            .build()?;
        let (queue, waiting) = mpsc::channel(QUEUE);
        Ok(Self { client, app_secret, queue, waiting: Mutex::new(waiting), pending: AtomicUsize::new(0) })
    }

    /// Counts as pending from now, and is posted after `delay`.
    pub fn post_after(meta: &Arc<Meta>, delay: Duration, parcels: Vec<Parcel>) {
        meta.courier.pending.fetch_add(parcels.len(), SeqCst);
        let meta = meta.clone();
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            parcels.into_iter().for_each(|parcel| meta.courier.enqueue(parcel));
        });
    }

    pub fn post(&self, body: Value) {
        self.pending.fetch_add(1, SeqCst);
        self.enqueue(Parcel::Whole(body));
    }

    fn enqueue(&self, parcel: Parcel) {
        if self.queue.try_send(parcel).is_err() {
            self.pending.fetch_sub(1, SeqCst);
        }
    }

    /// How many items the service has yet to acknowledge.
    pub fn pending(&self) -> usize {
        self.pending.load(SeqCst)
    }

    pub fn signed(&self, url: &LocalUrl, body: Bytes) -> RequestBuilder {
        self.client
            .post(url.as_str())
            .header(CONTENT_TYPE, "application/json")
            .header(signature::META_HEADER, signature::sign(&self.app_secret, &body))
            .body(body)
    }
}

/// One lane.
pub async fn deliver(meta: Arc<Meta>) {
    let mut parcels = Vec::new();
    loop {
        let count = meta.courier.waiting.lock().await.recv_many(&mut parcels, BATCH).await;
        if count == 0 {
            return;
        }
        for body in pack(parcels.drain(..)) {
            insist(&meta, body.to_string().into()).await;
        }
        meta.courier.pending.fetch_sub(count, SeqCst);
    }
}

/// Puts each number's statuses into one body.
fn pack(parcels: impl Iterator<Item = Parcel>) -> Vec<Value> {
    let mut bodies = Vec::new();
    let mut by_number = BTreeMap::<_, Vec<_>>::new();
    for parcel in parcels {
        match parcel {
            Parcel::Status { number_id, status } => by_number.entry(number_id).or_default().push(status),
            Parcel::Whole(body) => bodies.push(body),
        }
    }
    bodies.extend(by_number.into_iter().map(|(number_id, statuses)| events::statuses(number_id, statuses)));
    bodies
}

async fn insist(meta: &Meta, body: Bytes) {
    let mut wait = FIRST_WAIT;
    loop {
        let url = meta.knobs.lock().webhook_url.clone();
        if let Some(url) = url
            && let Ok(answer) = meta.courier.signed(&url, body.clone()).send().await
            && answer.status() == StatusCode::OK
        {
            return;
        }
        tokio::time::sleep(wait).await;
        wait = LONGEST_WAIT.min(wait * 2);
    }
}
