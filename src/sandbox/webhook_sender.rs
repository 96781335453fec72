//! Posts signed webhooks: batched, concurrent, and repeated until they are answered with 200.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use bytes::Bytes;
use reqwest::{Client, RequestBuilder, StatusCode, header::CONTENT_TYPE, redirect::Policy};
use serde_json::Value;
use tokio::sync::{Mutex, mpsc};

use super::{events, fake_meta::FakeMeta, settings::LocalUrl};
use crate::whatsapp::signature;

/// This many posts are under way at once. With more than one, statuses overtake each other, as Meta's do.
pub const WORKERS: usize = 4;
const BATCH: usize = 250;
/// Beyond this many waiting, new ones are dropped, as Meta drops what it cannot deliver for a week.
const QUEUE: usize = 500_000;
const ROTATED_SECRET: &str = "rotated-secret";
const FIRST_WAIT: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// A status that can share a post with others, or a whole body.
pub enum QueuedWebhook {
    Status { number_id: &'static str, status: Value },
    Whole(Value),
    Provider(ProviderPost),
}

/// A provider's webhook, ready to post.
pub struct ProviderPost {
    /// What follows Meta's webhook URL, such as `/twilio?tag=1`.
    pub route: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

/// A work queue of webhooks, which [`WORKERS`] tasks drain.
pub struct WebhookSender {
    pub client: Client,
    pub app_secret: String,
    /// While this is set, posts are signed with another secret than the service has.
    pub is_secret_rotated: AtomicBool,
    queue: mpsc::Sender<QueuedWebhook>,
    waiting: Mutex<mpsc::Receiver<QueuedWebhook>>,
    pending: AtomicUsize,
}

impl WebhookSender {
    pub fn new(app_secret: String) -> reqwest::Result<Self> {
        let client = Client::builder()
            .no_proxy()
            .tls_built_in_root_certs(false)
            .redirect(Policy::none())
            .timeout(Duration::from_secs(60))
            .build()?;
        let (queue, waiting) = mpsc::channel(QUEUE);
        Ok(Self {
            client,
            app_secret,
            is_secret_rotated: AtomicBool::new(false),
            queue,
            waiting: Mutex::new(waiting),
            pending: AtomicUsize::new(0),
        })
    }

    /// Posts webhooks after `delay`. They count as pending from now.
    pub fn post_after(meta: &Arc<FakeMeta>, delay: Duration, webhooks: Vec<QueuedWebhook>) {
        meta.webhook_sender.pending.fetch_add(webhooks.len(), SeqCst);
        let meta = meta.clone();
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            for webhook in webhooks {
                meta.webhook_sender.enqueue(webhook);
            }
        });
    }

    pub fn post(&self, body: Value) {
        self.pending.fetch_add(1, SeqCst);
        self.enqueue(QueuedWebhook::Whole(body));
    }

    fn enqueue(&self, webhook: QueuedWebhook) {
        if self.queue.try_send(webhook).is_err() {
            self.pending.fetch_sub(1, SeqCst);
        }
    }

    /// Returns how many items the service has yet to acknowledge.
    pub fn pending(&self) -> usize {
        self.pending.load(SeqCst)
    }

    pub fn signed(&self, url: &LocalUrl, body: Bytes) -> RequestBuilder {
        let secret = if self.is_secret_rotated.load(SeqCst) { ROTATED_SECRET } else { &self.app_secret };
        self.client
            .post(url.as_str())
            .header(CONTENT_TYPE, "application/json")
            .header(signature::META_HEADER, signature::sign(secret, &body))
            .body(body)
    }
}

/// Runs one worker, until the queue closes.
pub async fn deliver(meta: Arc<FakeMeta>) {
    let mut webhooks = Vec::new();
    loop {
        let count = meta.webhook_sender.waiting.lock().await.recv_many(&mut webhooks, BATCH).await;
        if count == 0 {
            return;
        }
        let (metas, providers) = pack(webhooks.drain(..));
        for body in metas {
            let body = Bytes::from(body.to_string());
            post_until_acknowledged(&meta, |url| meta.webhook_sender.signed(url, body.clone())).await;
        }
        for ProviderPost { route, headers, body } in providers {
            let request = |url: &LocalUrl| {
                let request =
                    meta.webhook_sender.client.post(format!("{}{route}", url.as_str())).body(body.clone());
                headers.iter().fold(request, |request, (name, value)| request.header(*name, value))
            };
            post_until_acknowledged(&meta, request).await;
        }
        meta.webhook_sender.pending.fetch_sub(count, SeqCst);
    }
}

/// Puts each number's statuses into one body. Returns Meta's bodies, and the providers' posts.
fn pack(webhooks: impl Iterator<Item = QueuedWebhook>) -> (Vec<Value>, Vec<ProviderPost>) {
    let mut bodies = Vec::new();
    let mut providers = Vec::new();
    let mut by_number = BTreeMap::<_, Vec<_>>::new();
    for webhook in webhooks {
        match webhook {
            QueuedWebhook::Status { number_id, status } => {
                by_number.entry(number_id).or_default().push(status);
            }
            QueuedWebhook::Whole(body) => bodies.push(body),
            QueuedWebhook::Provider(post) => providers.push(post),
        }
    }
    bodies.extend(by_number.into_iter().map(|(number_id, statuses)| events::statuses(number_id, statuses)));
    (bodies, providers)
}

async fn post_until_acknowledged(meta: &FakeMeta, request: impl Fn(&LocalUrl) -> RequestBuilder) {
    let mut wait = FIRST_WAIT;
    loop {
        let url = meta.settings.lock().webhook_url.clone();
        if let Some(url) = url
            && let Ok(answer) = request(&url).send().await
            && answer.status() == StatusCode::OK
        {
            return;
        }
        tokio::time::sleep(wait).await;
        wait = LONGEST_WAIT.min(wait * 2);
    }
}
