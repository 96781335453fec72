//! The URLs in a config.

use url::{Host, Url};

use super::{ConfigError, section::ConfigSection};

pub const URL: &str = "a URL in quotes that starts with https:// or http://";

pub fn http_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Reads the URL of a host that is sent credentials.
pub fn base_url(section: &ConfigSection, key: &str, default: &str) -> Result<Url, ConfigError> {
    let url = section.text(key, URL, http_url)?.or(http_url(default));
    let url = url.ok_or_else(|| section.error(key, format!("must be {URL}")))?;
    let loopback = match url.host() {
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    if url.scheme() == "http" && !loopback {
        let problem = "would carry tokens in the clear. Use https://; http:// is for loopback only";
        return Err(section.error(key, problem));
    }
    if !url.username().is_empty() || url.password().or(url.query()).or(url.fragment()).is_some() {
        return Err(section.error(key, "takes no user, password or query. Remove them"));
    }
    Ok(url)
}
