//! Feeding the service: signed webhooks, the sender's records, and the two together.

use serde_json::{Value, json};

use super::{
    APP_SECRET, GATEWAY_TOKEN, Rig, SentMessage,
    bodies::{self, CAPPED, DUE, With},
    http::{self, CLIENT, HttpAnswer},
    sandbox::SENTINEL_PREFIX,
    until,
};

const BATCH: usize = 1000;

impl Rig {
    /// Signs and posts these very bytes.
    pub fn post_bytes(&self, body: impl Into<Vec<u8>>) -> HttpAnswer {
        let body = body.into();
        let request = CLIENT.post(self.webhook.url("/webhook")).header("content-type", "application/json");
        http::call(request.header("x-hub-signature-256", http::sign(APP_SECRET, &body)).body(body))
    }

    /// Posts a webhook, which must be acknowledged.
    #[track_caller]
    pub fn post(&self, event: &Value) {
        self.post_bytes(event.to_string()).ok();
    }

    #[track_caller]
    pub fn statuses(&self, items: &[Value]) {
        for batch in items.chunks(BATCH) {
            self.post(&bodies::statuses(batch));
        }
    }

    /// Posts any body to `/sends`.
    pub fn post_sends(&self, body: impl Into<String>) -> HttpAnswer {
        http::call(CLIENT.post(self.gateway.url("/sends")).bearer_auth(GATEWAY_TOKEN).body(body.into()))
    }

    /// Registers sends, which must be acknowledged.
    #[track_caller]
    pub fn register(&self, sends: &[Value]) {
        for batch in sends.chunks(BATCH) {
            self.post_sends(json!(batch).to_string()).ok();
        }
    }

    /// Registers an offer, and caps it long enough ago for its retry to be due.
    #[track_caller]
    pub fn cap(&self, id: &str, phone: &str) {
        self.cap_send(bodies::send(id, phone), DUE);
    }

    /// Registers this send, and caps it.
    #[track_caller]
    pub fn cap_send(&self, send: Value, age_in_hours: f64) {
        let text = |path| send.pointer(path).and_then(Value::as_str).unwrap();
        let phone = text("/request/to").trim_start_matches('+');
        let cap = bodies::failure(text("/message_id"), phone, CAPPED, age_in_hours);
        let event = bodies::number_event(text("/phone_number_id"), "messages", json!({"statuses": [cap]}));
        self.register(&[send]);
        self.post(&event);
    }

    /// Makes due holds from `wamid.0` on, for [`bodies::phone`] 0 on. Returns the phones, in order.
    #[track_caller]
    pub fn cap_crowd(&self, count: usize) -> Vec<String> {
        let phones: Vec<_> = (0..count).map(bodies::phone).collect();
        let people = || phones.iter().enumerate().map(|(n, phone)| (format!("wamid.{n}"), phone));
        self.register(&people().map(|(id, phone)| bodies::send(&id, phone)).collect::<Vec<_>>());
        self.statuses(
            &people().map(|(id, phone)| bodies::failure(&id, phone, CAPPED, DUE)).collect::<Vec<_>>(),
        );
        phones
    }

    /// Posts Meta's `sent`, `delivered` or `read` for a message that it took.
    #[track_caller]
    pub fn conclude(&self, sent: &SentMessage, status: &str) {
        self.post_about(sent, bodies::status(&sent.id, sent.to(), status, 0.0));
    }

    /// Posts Meta's `failed` for a message that it took.
    #[track_caller]
    pub fn fail(&self, sent: &SentMessage, code: u32) {
        self.post_about(sent, bodies::failure(&sent.id, sent.to(), code, 0.0));
    }

    #[track_caller]
    fn post_about(&self, sent: &SentMessage, mut status: Value) {
        if let Some(tag) = sent.body.get("biz_opaque_callback_data") {
            status["biz_opaque_callback_data"] = tag.clone();
        }
        self.post(&bodies::number_event(sent.number(), "messages", json!({"statuses": [status]})));
    }

    /// Returns what Meta has taken once the dispatcher has had its chance. This shows that something was
    /// *not* sent. A sentinel row, approved and due after the test's own, is sent through and waited for.
    /// Sentinels are left out of the rig's lists of sends and holds. Sending must be running.
    #[track_caller]
    pub fn settled_sends(&self) -> Vec<SentMessage> {
        let phone = format!("{SENTINEL_PREFIX}{:06}1", fastrand::u32(..1_000_000));
        let id = format!("wamid.SENTINEL{phone}");
        self.cap_send(bodies::send(&id, &phone).with(json!({"campaign": "sentinel"})), 24.5);
        self.approve(&[&id]).ok();
        until("the sentinel to be sent", || self.meta.has_taken_one_for(&phone));
        // Batches leave side by side, so the sentinel may have overtaken a row that is free to go.
        until("the rows that are leaving to have left", || {
            let approved = self.rows(&["held", "--state", "approved"]);
            !approved.iter().any(|row| row["reason"] == "queued" || row["reason"] == "sending")
        });
        self.meta.sends()
    }

    /// Returns the recipients of [`Self::settled_sends`], sorted.
    #[track_caller]
    pub fn settled_recipients(&self) -> Vec<String> {
        let mut recipients: Vec<_> = self.settled_sends().iter().map(|sent| sent.to().to_owned()).collect();
        recipients.sort();
        recipients
    }
}
