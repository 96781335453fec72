//! `holdover sandbox` and its control routes, which `docs/sandbox.md` describes.

use std::{collections::BTreeMap, path::Path};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    ACCESS_TOKEN, APP_SECRET, GATEWAY_TOKEN, Process, SENDER_TOKEN, holdover,
    http::{self, CLIENT},
    until, until_eq,
};

/// How the phones of sentinel rows begin.
pub const SENTINEL_PREFIX: &str = "91960";

/// A running `holdover sandbox`, and its control routes.
pub struct Sandbox {
    pub url: String,
    _process: Process,
}

/// A message that the sandbox took.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct SentMessage {
    pub id: String,
    pub path: String,
    pub token: String,
    pub body: Value,
}

impl SentMessage {
    /// Returns a phone without its `+`, or a BSUID.
    pub fn to(&self) -> &str {
        self.body["to"].as_str().or(self.body["recipient"].as_str()).unwrap().trim_start_matches('+')
    }

    /// Returns the text of each value, in every component.
    pub fn values(&self) -> Vec<&str> {
        let components = self.body["template"]["components"].as_array().into_iter().flatten();
        let parameters = components.filter_map(|component| component["parameters"].as_array()).flatten();
        parameters.filter_map(|parameter| parameter["text"].as_str()).collect()
    }

    pub fn number(&self) -> &str {
        self.path.split('/').nth(2).unwrap()
    }
}

/// Something that a sink recorded.
#[derive(Debug, Deserialize)]
pub struct SinkPost {
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Sandbox {
    pub(super) fn start(home: &Path, webhook: &str, gateway: &str) -> Self {
        let (process, said) = Process::announced(
            holdover(home)
                .args(["sandbox", "--listen", "127.0.0.1:0", "--webhook", webhook, "--gateway", gateway])
                .args(["--app-secret", APP_SECRET, "--gateway-token", GATEWAY_TOKEN])
                .args(["--access-token", ACCESS_TOKEN, "--access-token", SENDER_TOKEN]),
        );
        let sandbox = Self { url: said["url"].as_str().unwrap().to_owned(), _process: process };
        sandbox.set(json!({"statuses": false, "status_delay_ms": 0, "review_ms": 50}));
        sandbox
    }

    /// GETs a control route, such as `refused`.
    #[track_caller]
    pub fn get(&self, route: &str) -> Value {
        http::get(&format!("{}/sandbox/{route}", self.url)).ok().json()
    }

    /// POSTs to a control route, such as `people`.
    #[track_caller]
    pub fn post(&self, route: &str, body: Value) -> Value {
        http::call(CLIENT.post(format!("{}/sandbox/{route}", self.url)).json(&body)).ok().json()
    }

    #[track_caller]
    pub fn set(&self, settings: Value) {
        self.post("settings", settings);
    }

    /// From now on each message gets its statuses by itself: delivered and read, for most numbers.
    pub fn post_statuses(&self) {
        self.set(json!({"statuses": true}));
    }

    /// Lays down an answer, such as `{"answer": "refuse", "code": 130429, "times": 10}`.
    #[track_caller]
    pub fn script(&self, line: Value) {
        self.post("script", line);
    }

    /// Creates or changes a template, with no webhook.
    #[track_caller]
    pub fn template(&self, edit: Value) -> Value {
        self.post("templates?quietly=true", edit)
    }

    /// Creates or changes a template, and waits until the service has acknowledged the webhooks.
    #[track_caller]
    pub fn announce_template(&self, edit: Value) {
        self.post("templates", edit);
        self.await_webhooks();
    }

    /// Returns once the service has acknowledged the whole scenario.
    #[track_caller]
    pub fn play(&self, scenario: &str) {
        self.post(&format!("scenarios/{scenario}"), Value::Null);
    }

    #[track_caller]
    pub fn await_webhooks(&self) {
        until_eq("the sandbox's webhooks to be acknowledged", 0, || {
            self.get("status")["webhooks_pending"].take()
        });
    }

    /// Returns how many messages it has taken, sentinels included.
    pub fn taken(&self) -> usize {
        self.get("status")["sends"].as_u64().unwrap() as usize
    }

    pub fn sends(&self) -> Vec<SentMessage> {
        self.all_sends().into_iter().filter(|sent| !sent.to().starts_with(SENTINEL_PREFIX)).collect()
    }

    /// Waits for at least this many messages, and returns all that there are.
    #[track_caller]
    pub fn await_sends(&self, count: usize) -> Vec<SentMessage> {
        until(&format!("{count} sends"), || self.taken() >= count && self.sends().len() >= count);
        self.sends()
    }

    pub(super) fn has_taken_one_for(&self, phone: &str) -> bool {
        self.all_sends().iter().any(|sent| sent.to() == phone)
    }

    fn all_sends(&self) -> Vec<SentMessage> {
        serde_json::from_value(self.get("sends")).unwrap()
    }

    pub fn sink_url(&self, name: &str) -> String {
        format!("{}/sandbox/sinks/{name}", self.url)
    }

    pub fn sink(&self, name: &str) -> Vec<SinkPost> {
        serde_json::from_value(self.get(&format!("sinks/{name}"))["posts"].take()).unwrap()
    }

    /// While down, a sink answers 503.
    pub fn set_sink_down(&self, name: &str, down: bool) {
        http::call(CLIENT.patch(self.sink_url(name)).json(&json!({"down": down}))).ok();
    }
}
