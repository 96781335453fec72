//! The ways in which a post proves who sent it.

use axum::http::request::Parts;
use secrecy::{ExposeSecret, SecretString};
use url::{Position, Url};

use crate::whatsapp::signature::{self, META_HEADER, TWILIO_HEADER};

const TOKEN_HEADER: &str = "x-holdover-token";

/// How a provider's posts are authenticated, and where the config has the secret for that.
#[derive(Clone, Copy)]
pub enum AuthScheme {
    /// An HMAC of the body, keyed with `webhook.app_secret`.
    MetaSignature,
    /// An HMAC of the URL and the form. This section of `[providers]` has the key and the URL.
    TwilioSignature { section: &'static str },
    /// A shared token, for a provider that signs nothing. It is this key of `[providers]`.
    Token { key: &'static str },
}

impl AuthScheme {
    /// Returns the header that carries the signature, which a forwarded copy keeps.
    pub fn signature_header(self) -> Option<&'static str> {
        match self {
            Self::MetaSignature => Some(META_HEADER),
            Self::TwilioSignature { .. } => Some(TWILIO_HEADER),
            Self::Token { .. } => None,
        }
    }

    /// Returns whether the route may have the secret as a further segment.
    pub fn takes_secret_in_path(self) -> bool {
        match self {
            Self::MetaSignature | Self::TwilioSignature { .. } => false,
            Self::Token { .. } => true,
        }
    }

    /// Returns whether a post to the route `path` offers any proof at all, right or wrong.
    pub fn is_attempted(self, path: &str, head: &Parts) -> bool {
        match self.signature_header() {
            Some(name) => head.headers.contains_key(name),
            None => offered_tokens(path, head).next().is_some(),
        }
    }

    /// Returns what a refused post is told.
    pub fn refusal(self) -> &'static str {
        match self {
            Self::MetaSignature => "X-Hub-Signature-256 is missing or wrong; check webhook.app_secret",
            Self::TwilioSignature { .. } => {
                "X-Twilio-Signature is missing or wrong; check Twilio's auth token and public URL"
            }
            Self::Token { .. } => {
                "this provider's token is missing or wrong; put it at the end of the path, or in X-Holdover-Token"
            }
        }
    }
}

/// The configured secret for each [`AuthScheme`].
#[derive(Clone, Debug)]
pub enum WebhookSecret {
    /// A post may be signed with any of these.
    MetaApps(Vec<SecretString>),
    Twilio {
        auth_token: SecretString,
        /// The URL as Twilio calls it, which its signature covers.
        public_url: Url,
    },
    Token(SecretString),
}

impl WebhookSecret {
    /// Checks a post to the route `path`. Returns the signature to store with its body, or `None`
    /// if it is not genuine. A token is itself a secret, so its signature is empty.
    pub fn authenticate<'a>(&self, path: &str, head: &'a Parts, body: &[u8]) -> Option<&'a str> {
        match self {
            Self::MetaApps(secrets) => header(head, META_HEADER).filter(|claimed| {
                secrets.iter().any(|secret| signature::verify(secret.expose_secret(), body, claimed))
            }),
            Self::Twilio { auth_token, public_url } => header(head, TWILIO_HEADER).filter(|claimed| {
                twilio_urls(public_url, head).iter().any(|url| {
                    signature::same_secret(
                        &signature::sign_twilio(auth_token.expose_secret(), url, body),
                        claimed,
                    )
                })
            }),
            Self::Token(token) => has_token(token, path, head).then_some(""),
        }
    }
}

/// Returns the URLs that Twilio may have signed. It sometimes includes the port, and sometimes not.
fn twilio_urls(public_url: &Url, head: &Parts) -> Vec<String> {
    let mut url = public_url.clone();
    url.set_query(head.uri.query().or(public_url.query()));
    let Some(port) = url.port_or_known_default() else { return Vec::new() };
    let host = &url[..Position::AfterHost];
    let rest = &url[Position::BeforePath..];
    vec![format!("{host}{rest}"), format!("{host}:{port}{rest}")]
}

fn has_token(token: &SecretString, path: &str, head: &Parts) -> bool {
    offered_tokens(path, head).any(|offered| signature::same_secret(token.expose_secret(), offered))
}

fn offered_tokens<'a>(path: &str, head: &'a Parts) -> impl Iterator<Item = &'a str> + use<'a> {
    let in_path = head.uri.path().strip_prefix(path).and_then(|rest| rest.strip_prefix('/'));
    let bearer = header(head, "authorization").and_then(|value| value.strip_prefix("Bearer "));
    [in_path, header(head, TOKEN_HEADER), bearer].into_iter().flatten()
}

fn header<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name)?.to_str().ok()
}
