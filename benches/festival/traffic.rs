//! A festival send as Holdover sees it: the sender's records, and Meta's statuses in their order.

use std::{cmp::Reverse, collections::BinaryHeap, fmt::Write, net::SocketAddr, ops::Range};

use base64::{Engine, engine::general_purpose::STANDARD};
use hmac::{Hmac, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use crate::{load::Post, service::Listeners};

pub const WABA: &str = "204810000000101";
pub const NUMBER: &str = "305920000000111";
pub const APP_SECRET: &str = "example-app-secret";
pub const GATEWAY_TOKEN: &str = "example-gateway";
pub const TEMPLATE: &str = "festival_offer";
const SENDS_A_POST: u64 = 100;
/// Each message takes a millisecond: Meta's top rate.
const SECOND: u64 = 1000;
const NAMES: [&str; 5] = ["Meera", "Kabir", "Lakshmi", "Imran", "Harpreet"];

const PRICED: &str =
    r#""pricing":{"billable":true,"pricing_model":"PMP","type":"regular","category":"marketing"}"#;
const CAPPED: &str = concat!(
    r#""errors":[{"code":131049,"title":"This message was not delivered to maintain healthy ecosystem engagement.","#,
    r#""message":"This message was not delivered to maintain healthy ecosystem engagement.","error_data":"#,
    r#"{"details":"In order to maintain a healthy ecosystem engagement, the message failed to be delivered."},"#,
    r#""href":"https://developers.facebook.com/documentation/business-messaging/whatsapp/support/error-codes"}]"#
);

pub fn signature(body: &[u8]) -> String {
    let mut mac = Hmac::<Sha256>::new_from_slice(APP_SECRET.as_bytes()).expect("HMAC takes any key");
    mac.update(body);
    format!("sha256={}", hex::encode(mac.finalize().into_bytes()))
}

fn signed(webhook: SocketAddr, body: &str) -> Post {
    Post::new(
        webhook,
        "/webhook",
        &format!("X-Hub-Signature-256: {}", signature(body.as_bytes())),
        body,
        true,
    )
}

/// Returns a webhook with one change.
pub fn change(listeners: Listeners, field: &str, value: &Value) -> Post {
    signed(
        listeners.webhook,
        &json!({"entry": [{"id": WABA, "changes": [{"field": field, "value": value}]}]}).to_string(),
    )
}

/// Returns a webhook with these statuses.
pub fn statuses(listeners: Listeners, items: &[Value]) -> Post {
    change(listeners, "messages", &json!({"metadata": {"phone_number_id": NUMBER}, "statuses": items}))
}

/// Returns the posts that register these sends, each a person, a campaign and a template, and cap them all yesterday.
pub fn caps(listeners: Listeners, sends: &[(u64, String, String)]) -> Vec<Post> {
    let at = jiff::Timestamp::now().as_second() - 26 * 3600;
    let mut posts = Vec::new();
    for sends in sends.chunks(1000) {
        let mut records = String::new();
        let mut failures = Vec::new();
        for (person, campaign, template) in sends {
            let id = format!("wamid.{person}.{campaign}");
            let request = request(*person, 0).replace(TEMPLATE, template);
            _ = writeln!(
                records,
                r#"{{"message_id":"{id}","phone_number_id":"{NUMBER}","campaign":"{campaign}","request":{request}}}"#
            );
            failures.push(json!({"id": id, "status": "failed", "timestamp": at, "recipient_id": phone(*person), "errors": [{"code": 131049}]}));
        }
        posts.push(registration(listeners.gateway, &records));
        posts.push(statuses(listeners, &failures));
    }
    posts
}

fn registration(gateway: SocketAddr, records: &str) -> Post {
    Post::new(gateway, "/sends", &format!("Authorization: Bearer {GATEWAY_TOKEN}"), records, false)
}

/// Returns a person's Indian mobile number. The numbers are all different, and in no order.
pub fn phone(person: u64) -> u64 {
    916_000_000_000 + (person + 1) * 2_654_435_761 % 4_000_000_000
}

fn bsuid(person: u64) -> String {
    format!("IN.{:020}", fastrand::Rng::with_seed(person).u64(..))
}

/// Like Meta's, it wraps the phone number and 18 random hex digits.
fn message_id(person: u64, day: u64) -> String {
    let random = fastrand::Rng::with_seed(!person ^ day << 48).u128(..) >> 56;
    let inner = format!("\x1c\x18\x0c{}\x15\x02\x00\x11\x18\x12{random:018X}\x00", phone(person));
    format!("wamid.{}", STANDARD.encode(inner))
}

fn name(person: u64) -> &'static str {
    NAMES[person as usize % NAMES.len()]
}

/// Returns what the sender asks of Meta for one person.
pub fn request(person: u64, day: u64) -> String {
    let phone = phone(person);
    let name = name(person);
    format!(
        r#"{{"messaging_product":"whatsapp","to":"+{phone}","type":"template","biz_opaque_callback_data":"row={person}","template":{{"name":"{TEMPLATE}","language":{{"code":"en"}},"components":[{{"type":"body","parameters":[{{"type":"text","text":"{name}"}},{{"type":"text","text":"FEST{person}-{day}"}}]}}]}}}}"#
    )
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum StatusKind {
    Sent,
    Delivered,
    Read,
    Capped,
}

/// Sorts by when it arrives. Times are milliseconds into the send.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Status {
    arrives: u64,
    happened: u64,
    person: u64,
    step: StatusKind,
}

/// One message to each of `people`.
pub struct Festival {
    webhook: SocketAddr,
    gateway: SocketAddr,
    campaign: String,
    /// Each day has messages of its own, and caps another tenth of the people.
    day: u64,
    people: Range<u64>,
    statuses_a_post: usize,
    only_caps: bool,
    /// When the send began, in Unix seconds.
    began: u64,
    clock: u64,
    on_the_way: BinaryHeap<Reverse<Status>>,
    random: fastrand::Rng,
    /// The statuses so far, not counting repeats.
    pub distinct: u64,
}

impl Festival {
    pub fn new(Listeners { webhook, gateway }: Listeners, campaign: &str, people: Range<u64>) -> Self {
        Self {
            webhook,
            gateway,
            campaign: campaign.into(),
            day: 0,
            statuses_a_post: 1,
            only_caps: false,
            began: jiff::Timestamp::now().as_second() as u64 - (people.end - people.start) / SECOND - 120,
            clock: 0,
            on_the_way: BinaryHeap::new(),
            random: fastrand::Rng::with_seed(people.start),
            distinct: 0,
            people,
        }
    }

    /// Makes it the send of one day among many, which was this many seconds ago.
    pub fn on_day(self, day: u64, seconds_ago: u64) -> Self {
        Self { day, began: self.began - seconds_ago, ..self }
    }

    pub fn in_batches(self) -> Self {
        Self { statuses_a_post: 100, ..self }
    }

    /// Each message gets one status, a cap of 26 hours ago, so that its retry is due.
    pub fn capped_yesterday(self) -> Self {
        Self { only_caps: true, began: self.began - 26 * 3600, ..self }
    }

    fn register(&mut self) -> Post {
        let mut body = String::new();
        for _ in 0..SENDS_A_POST {
            let Some(person) = self.people.next() else { break };
            let id = message_id(person, self.day);
            let campaign = &self.campaign;
            let name = name(person);
            let request = request(person, self.day);
            _ = writeln!(
                body,
                r#"{{"message_id":"{id}","phone_number_id":"{NUMBER}","campaign":"{campaign}","data":{{"name":"{name}","order_id":"HT-{person}"}},"request":{request}}}"#
            );
            self.clock += 1;
            self.schedule(person);
        }
        registration(self.gateway, &body)
    }

    /// A tenth are capped. Of all statuses, 5% come late, and so mostly out of order, and 5% come twice.
    fn schedule(&mut self, person: u64) {
        const SENT: (StatusKind, Range<u64>) = (StatusKind::Sent, 200..SECOND);
        const CAP: (StatusKind, Range<u64>) = (StatusKind::Capped, SECOND..5 * SECOND);
        let steps: &[_] = match (self.only_caps, (person + 3 * self.day) % 10) {
            (true, _) => &[CAP],
            (_, 0) => &[SENT, CAP],
            _ => &[
                SENT,
                (StatusKind::Delivered, SECOND..5 * SECOND),
                (StatusKind::Read, 5 * SECOND..60 * SECOND),
            ],
        };
        for (step, after) in steps {
            let happened = self.clock + self.random.u64(after.clone());
            let status = Status { arrives: happened, happened, person, step: *step };
            let late = Status { arrives: happened + self.random.u64(..30 * SECOND), ..status };
            match self.random.u8(..20) {
                0 => self.on_the_way.push(Reverse(late)),
                1 => self.on_the_way.extend([status, late].map(Reverse)),
                _ => self.on_the_way.push(Reverse(status)),
            }
            self.distinct += 1;
        }
    }

    fn webhook(&mut self) -> Post {
        let mut body =
            format!(r#"{{"object":"whatsapp_business_account","entry":[{{"id":"{WABA}","changes":["#);
        for _ in 0..self.statuses_a_post {
            let Some(Reverse(status)) = self.on_the_way.pop() else { break };
            self.write_change(&mut body, status);
        }
        body.pop();
        body += "]}]}";
        signed(self.webhook, &body)
    }

    fn write_change(&self, body: &mut String, Status { happened, person, step, .. }: Status) {
        let (word, detail) = match step {
            StatusKind::Sent => ("sent", PRICED),
            StatusKind::Delivered => ("delivered", PRICED),
            StatusKind::Read => ("read", PRICED),
            StatusKind::Capped => ("failed", CAPPED),
        };
        let id = message_id(person, self.day);
        let phone = phone(person);
        let user = bsuid(person);
        let name = name(person);
        let at = self.began + happened / SECOND;
        _ = write!(
            body,
            r#"{{"value":{{"messaging_product":"whatsapp","metadata":{{"display_phone_number":"919000000001","phone_number_id":"{NUMBER}"}},"contacts":[{{"profile":{{"name":"{name}"}},"wa_id":"{phone}","user_id":"{user}"}}],"statuses":[{{"id":"{id}","status":"{word}","timestamp":"{at}","recipient_id":"{phone}","recipient_user_id":"{user}","biz_opaque_callback_data":"row={person}",{detail}}}]}},"field":"messages"}},"#
        );
    }
}

impl Iterator for Festival {
    type Item = Post;

    fn next(&mut self) -> Option<Post> {
        match self.on_the_way.peek() {
            Some(Reverse(first)) if first.arrives <= self.clock || self.people.is_empty() => {
                Some(self.webhook())
            }
            _ => (!self.people.is_empty()).then(|| self.register()),
        }
    }
}
