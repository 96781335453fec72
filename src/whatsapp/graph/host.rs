//! The HTTP client for one host. It never follows a redirect, and never repeats a request by itself.

use std::{error::Error as _, time::Duration};

use reqwest::{Client, Method, RequestBuilder, Response, header, redirect};
use url::Url;

use crate::domain::types::Time;

const LONGEST_ANSWER: usize = 16 << 20;

/// Meta's host, or a provider's.
#[derive(Clone)]
pub struct Host {
    http: Client,
    base: String,
    timeout: Duration,
}

impl Host {
    pub fn new(base_url: &Url, timeout: Duration) -> Result<Self, String> {
        let base = base_url.as_str().trim_end_matches('/').to_owned();
        Ok(Self { http: http_client(base_url)?, base, timeout })
    }

    /// Starts a request to this host and no other, with no credential.
    pub fn request(&self, method: Method, path_and_query: &str) -> RequestBuilder {
        let url = format!("{}/{}", self.base, path_and_query.trim_start_matches('/'));
        self.http.request(method, url).timeout(self.timeout)
    }
}

/// Builds an HTTP client for calls that must happen at most once.
pub fn http_client(target: &Url) -> Result<Client, String> {
    let local = match target.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(ip)) => ip.is_loopback(),
        Some(url::Host::Ipv6(ip)) => ip.is_loopback(),
        None => false,
    };
    let mut builder = Client::builder()
        .user_agent(concat!("holdover/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(Duration::from_secs(10))
        // A send on a connection that the other side has just closed would end as unknown.
        .pool_idle_timeout(Duration::from_secs(4))
        .tls_built_in_root_certs(target.scheme() == "https");
    if local {
        builder = builder.no_proxy();
    }
    builder.build().map_err(|error| format!("cannot set up HTTPS: {}", describe(error)))
}

/// Returns the cause of a failed call without its URL, which may hold a secret.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let root = std::iter::successors(error.source(), |cause| (*cause).source()).last();
    root.map_or_else(|| error.to_string(), ToString::to_string)
}

/// Returns the other side's clock, as of its answer.
pub fn date_of(response: &Response) -> Option<Time> {
    let date = response.headers().get(header::DATE)?.to_str().ok()?;
    Some(jiff::fmt::rfc2822::parse(date).ok()?.timestamp().into())
}

pub async fn read_body(mut response: Response) -> Result<String, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(describe)? {
        body.extend_from_slice(&chunk);
        if body.len() > LONGEST_ANSWER {
            return Err("the answer is over 16 MB".into());
        }
    }
    Ok(String::from_utf8_lossy(&body).into_owned())
}
