//! Plain HTTP calls.

use std::{sync::LazyLock, time::Duration};

use hmac::{Hmac, Mac};
use reqwest::{
    blocking::{Client, RequestBuilder},
    redirect::Policy,
};
use serde_json::Value;

/// This client keeps no connections, since tests kill the other end.
pub static CLIENT: LazyLock<Client> = LazyLock::new(|| {
    let builder = Client::builder().no_proxy().tls_built_in_root_certs(false).redirect(Policy::none());
    builder.pool_max_idle_per_host(0).timeout(Duration::from_secs(90)).build().unwrap()
});

/// An HTTP response's status and body.
#[derive(Debug, PartialEq)]
pub struct HttpAnswer {
    pub status: u16,
    pub text: String,
}

impl HttpAnswer {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 200, "{}", self.text);
        self
    }
}

#[track_caller]
pub fn call(request: RequestBuilder) -> HttpAnswer {
    let response = request.send().expect("an answer");
    HttpAnswer { status: response.status().as_u16(), text: response.text().unwrap() }
}

#[track_caller]
pub fn get(url: &str) -> HttpAnswer {
    call(CLIENT.get(url))
}

/// Returns the value of `X-Hub-Signature-256`.
pub fn sign(secret: &str, body: &[u8]) -> String {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes()).unwrap().chain_update(body);
    format!("sha256={}", hex::encode(mac.finalize().into_bytes()))
}
