//! The settings that can be changed while the sandbox runs.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use url::{Host, Url};

/// What `/sandbox/settings` shows and changes.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SandboxSettings {
    pub webhook_url: Option<LocalUrl>,
    pub gateway_url: Option<LocalUrl>,
    pub access_tokens: Vec<String>,
    /// Whether a message that was taken gets its statuses by itself.
    pub statuses: bool,
    pub status_delay_ms: u64,
    pub review_ms: u64,
    /// The category that the next submitted template is given, or `REJECTED`.
    pub next_review: Option<Review>,
    pub page_size: usize,
    /// The first page of the template list that fails, counting from 1.
    pub fail_from_page: Option<usize>,
    pub clock_shift_seconds: i64,
    pub can_send_message: String,
    pub quality_rating: String,
    pub messaging_limit: String,
    pub override_callback_uri: Option<String>,
}

/// The result of Meta's review of a template.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Review {
    Utility,
    Marketing,
    Authentication,
    Rejected,
}

impl SandboxSettings {
    pub fn new(access_tokens: Vec<String>) -> Self {
        Self {
            webhook_url: None,
            gateway_url: None,
            access_tokens,
            statuses: true,
            status_delay_ms: 300,
            review_ms: 3000,
            next_review: None,
            page_size: 25,
            fail_from_page: None,
            clock_shift_seconds: 0,
            can_send_message: "AVAILABLE".into(),
            quality_rating: "GREEN".into(),
            messaging_limit: "TIER_100K".into(),
            override_callback_uri: None,
        }
    }

    /// Changes the named settings, or none if one of them is wrong.
    pub fn update(&mut self, changes: Map<String, Value>) -> serde_json::Result<()> {
        let mut all = json!(self);
        for (name, value) in changes {
            all[name] = value;
        }
        *self = serde_json::from_value(all)?;
        Ok(())
    }
}

/// A plain HTTP address on this machine. Invented people must never reach a service elsewhere,
/// which might then message their numbers for real.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct LocalUrl(String);

impl LocalUrl {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for LocalUrl {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let is_local = |url: &Url| match url.host() {
            Some(Host::Ipv4(ip)) => ip.is_loopback(),
            Some(Host::Ipv6(ip)) => ip.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        match Url::parse(text) {
            Ok(url) if url.scheme() == "http" && is_local(&url) => Ok(Self(url.into())),
            _ => Err(format!(
                "the sandbox posts only to http:// addresses on loopback, and {text:?} is not one"
            )),
        }
    }
}

impl TryFrom<String> for LocalUrl {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_can_be_named() {
        for text in ["http://127.0.0.1:8080/webhook", "http://localhost/", "http://[::1]:1/"] {
            assert!(text.parse::<LocalUrl>().is_ok(), "{text}");
        }
        for text in
            ["http://example.invalid/", "http://127.0.0.1@example.invalid/", "ftp://127.0.0.1/", "8080"]
        {
            assert!(text.parse::<LocalUrl>().is_err(), "{text}");
        }
    }

    #[test]
    fn one_unknown_setting_leaves_all_unchanged() {
        let mut settings = SandboxSettings::new(Vec::new());
        let changes = serde_json::from_str(r#"{"statuses": false, "statusses": false}"#).unwrap();
        assert!(settings.update(changes).unwrap_err().to_string().contains("statusses"));
        assert!(settings.statuses);
    }
}
