//! Everything that the stand-in knows.

use std::{net::SocketAddr, sync::Arc};

use axum::http::{HeaderMap, header::AUTHORIZATION};
use parking_lot::Mutex;

use super::{
    SandboxOptions,
    api_error::ApiError,
    call_log::SendLogs,
    catalogue::{TemplateChange, TemplateStore},
    outcomes::Recipients,
    script::AnswerScript,
    settings::SandboxSettings,
    sink::Sinks,
    webhook_sender::WebhookSender,
};
use crate::domain::types::Time;

pub type MetaState = axum::extract::State<Arc<FakeMeta>>;

/// The state of the fake Meta, which all routes share.
pub struct FakeMeta {
    pub url: String,
    pub gateway_token: String,
    pub webhook_sender: WebhookSender,
    pub settings: Mutex<SandboxSettings>,
    pub catalogue: Mutex<TemplateStore>,
    pub people: Mutex<Recipients>,
    pub script: Mutex<AnswerScript>,
    pub calls: Mutex<SendLogs>,
    pub sinks: Mutex<Sinks>,
}

impl FakeMeta {
    pub fn new(address: SocketAddr, options: SandboxOptions) -> reqwest::Result<Self> {
        Ok(Self {
            url: format!("http://{address}"),
            gateway_token: options.gateway_token,
            webhook_sender: WebhookSender::new(options.app_secret)?,
            settings: Mutex::new(SandboxSettings::new(options.access_tokens)),
            catalogue: Mutex::new(TemplateStore::stocked()),
            people: Mutex::default(),
            script: Mutex::default(),
            calls: Mutex::new(SendLogs::new()),
            sinks: Mutex::default(),
        })
    }

    /// Returns Meta's clock, which can be set apart from the machine's.
    pub fn now(&self) -> Time {
        Time::from(jiff::Timestamp::now()) + self.settings.lock().clock_shift_seconds
    }

    /// Posts the webhooks about a change to a template.
    pub fn announce(&self, change: &TemplateChange) {
        for body in change.webhooks(self.now()) {
            self.webhook_sender.post(body);
        }
    }

    /// Checks that the request has one of the accepted tokens.
    pub fn authorise(&self, headers: &HeaderMap) -> Result<(), ApiError> {
        self.accept_token(token(headers))
    }

    pub fn accept_token(&self, token: Option<&str>) -> Result<(), ApiError> {
        let known = |theirs| self.settings.lock().access_tokens.iter().any(|ours| ours == theirs);
        if token.is_some_and(known) { Ok(()) } else { Err(ApiError::new(190)) }
    }
}

/// Returns a request's bearer token, or its 360dialog key.
pub fn token(headers: &HeaderMap) -> Option<&str> {
    match headers.get("d360-api-key") {
        Some(key) => key.to_str().ok(),
        None => headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer "),
    }
}
