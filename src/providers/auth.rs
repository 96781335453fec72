//! The ways in which a post proves who sent it.

use std::borrow::Cow;

use axum::http::request::Parts;
use secrecy::{ExposeSecret, SecretString};

use super::twilio::{self, TwilioSigning};
use crate::{
    domain::types::AttemptId,
    whatsapp::signature::{self, INTERAKT_HEADER, META_HEADER, TWILIO_HEADER},
};

const TOKEN_HEADER: &str = "x-holdover-token";

/// How a provider's posts are authenticated, and where the config has the secret for that.
#[derive(Clone, Copy)]
pub enum AuthScheme {
    /// An HMAC of the body, keyed with `webhook.app_secret`.
    MetaSignature,
    /// An HMAC of the URL and the form. This section of `[providers]` has the key and the URL.
    TwilioSignature { section: &'static str },
    /// An HMAC of the body, keyed with an account's `webhook_secret`.
    InteraktSignature,
    /// A shared token, for a provider that signs nothing. It is this key of `[providers]`.
    Token { key: &'static str },
}

impl AuthScheme {
    /// Returns the header that carries the signature, which a forwarded copy keeps.
    pub fn signature_header(self) -> Option<&'static str> {
        match self {
            Self::MetaSignature => Some(META_HEADER),
            Self::TwilioSignature { .. } => Some(TWILIO_HEADER),
            Self::InteraktSignature => Some(INTERAKT_HEADER),
            Self::Token { .. } => None,
        }
    }

    /// Returns whether the route may have the secret as a further segment.
    pub fn takes_secret_in_path(self) -> bool {
        match self {
            Self::MetaSignature | Self::TwilioSignature { .. } | Self::InteraktSignature => false,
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
            Self::InteraktSignature => {
                "Interakt-Signature is missing or wrong; check the account's webhook_secret"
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
    Twilio(TwilioSigning),
    Interakt(SecretString),
    Token(SecretString),
}

impl WebhookSecret {
    /// Checks a post to the route `path`. Returns what to store with its body, or `None` if it is not genuine.
    pub fn authenticate<'a>(&self, path: &str, head: &'a Parts, body: &[u8]) -> Option<WebhookNote<'a>> {
        let signs =
            |secret: &SecretString, claimed: &str| signature::verify(secret.expose_secret(), body, claimed);
        let signature = match self {
            Self::MetaApps(secrets) => header(head, META_HEADER)
                .filter(|claimed| secrets.iter().any(|secret| signs(secret, claimed))),
            Self::Twilio(signing) => {
                let signature =
                    header(head, TWILIO_HEADER).filter(|claimed| signing.verifies(head, body, claimed))?;
                let tag = twilio::tag_in(head);
                let signature =
                    if tag.is_some() { signing.untagged_signature(body).into() } else { signature.into() };
                return Some(WebhookNote { signature, tag });
            }
            Self::Interakt(secret) => header(head, INTERAKT_HEADER).filter(|claimed| signs(secret, claimed)),
            Self::Token(token) => has_token(token, path, head).then_some(""),
        };
        signature.map(|signature| WebhookNote { signature: signature.into(), tag: None })
    }
}

/// What the journal keeps beside a webhook's body.
pub struct WebhookNote<'a> {
    /// A token is itself a secret, so its signature is empty.
    pub signature: Cow<'a, str>,
    /// The attempt that the URL named, where a provider has no other place for our tag.
    pub tag: Option<AttemptId>,
}

impl<'a> WebhookNote<'a> {
    pub fn encode(&self) -> String {
        let tag = self.tag.map(|tag| format!("\0{tag}"));
        format!("{}{}", self.signature, tag.unwrap_or_default())
    }

    pub fn decode(note: &'a [u8]) -> Self {
        let note = str::from_utf8(note).unwrap_or_default();
        let (signature, tag) = note.split_once('\0').unwrap_or((note, ""));
        Self { signature: signature.into(), tag: tag.parse().ok() }
    }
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
