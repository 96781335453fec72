//! Everything that the stand-in knows.

use std::{net::SocketAddr, sync::Arc};

use axum::http::{HeaderMap, header::AUTHORIZATION};
use parking_lot::Mutex;

use super::{
    Options, catalogue::Catalogue, courier::Courier, fate::People, knobs::Knobs, messages::Calls,
    refusal::Refusal, script::Script, sink::Sinks,
};
use crate::domain::time::Time;

pub type Shared = axum::extract::State<Arc<Meta>>;

pub struct Meta {
    pub url: String,
    pub gateway_token: String,
    pub courier: Courier,
    pub knobs: Mutex<Knobs>,
    pub catalogue: Mutex<Catalogue>,
    pub people: Mutex<People>,
    pub script: Mutex<Script>,
    pub calls: Mutex<Calls>,
    pub sinks: Mutex<Sinks>,
}

impl Meta {
    pub fn new(address: SocketAddr, options: Options) -> reqwest::Result<Self> {
        Ok(Self {
            url: format!("http://{address}"),
            gateway_token: options.gateway_token,
            courier: Courier::new(options.app_secret)?,
            knobs: Mutex::new(Knobs::new(options.access_tokens)),
            catalogue: Mutex::new(Catalogue::stocked()),
            people: Mutex::default(),
            script: Mutex::default(),
            calls: Mutex::new(Calls::new()),
            sinks: Mutex::default(),
        })
    }

    /// Meta's clock, which can be set apart from the machine's.
    pub fn now(&self) -> Time {
        Time::from(jiff::Timestamp::now()) + self.knobs.lock().clock_shift_seconds
    }

    pub fn authorise(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let known = |theirs| self.knobs.lock().access_tokens.iter().any(|ours| ours == theirs);
        if token(headers).is_some_and(known) { Ok(()) } else { Err(Refusal::new(190)) }
    }
}

pub fn token(headers: &HeaderMap) -> Option<&str> {
    match headers.get("d360-api-key") {
        Some(key) => key.to_str().ok(),
        None => headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer "),
    }
}
