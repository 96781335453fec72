//! The URL that Twilio calls us at: checking its signature, and carrying our tag in it.

use axum::http::request::Parts;
use secrecy::{ExposeSecret, SecretString};
use url::{Position, Url};

use crate::{domain::types::AttemptId, whatsapp::signature};

const SETTINGS_HEADER: &str = "x-twilio-webhooks-signature-settings";
const TAG: &str = "holdover";
/// This asks Twilio to try a failed callback three more times, whatever the failure.
const MORE_TRIES: &str = "rc=3&rp=all";

#[derive(Clone, Debug)]
pub struct TwilioSigning {
    pub auth_token: SecretString,
    /// The key of Twilio's second scheme, where the account uses that.
    pub signing_secret: Option<SecretString>,
    /// The URL as Twilio has it.
    pub public_url: Url,
}

impl TwilioSigning {
    pub fn verifies(&self, head: &Parts, body: &[u8], claimed: &str) -> bool {
        let settings = head.headers.get(SETTINGS_HEADER).and_then(|value| value.to_str().ok());
        let key = settings.and(self.signing_secret.as_ref()).unwrap_or(&self.auth_token).expose_secret();
        let is_sha256 = settings.is_some_and(|settings| settings.to_ascii_uppercase().contains("SHA256"));
        let sign = if is_sha256 { signature::sign_twilio_sha256 } else { signature::sign_twilio };
        self.signed_urls(head).iter().any(|url| signature::same_secret(&sign(key, url, body), claimed))
    }

    /// Signs a post as Twilio would have, had the URL carried no tag of ours. The backend checks its copy against
    /// that URL.
    pub fn untagged_signature(&self, body: &[u8]) -> String {
        signature::sign_twilio(
            self.auth_token.expose_secret(),
            &self.public_url[..Position::AfterQuery],
            body,
        )
    }

    /// Returns the URLs that Twilio may have signed. It sometimes includes the port, and sometimes not.
    /// A fragment holds its settings for the call, and is not signed.
    fn signed_urls(&self, head: &Parts) -> Vec<String> {
        let mut url = self.public_url.clone();
        url.set_query(head.uri.query().or(self.public_url.query()));
        let Some(port) = url.port_or_known_default() else { return Vec::new() };
        let host = &url[..Position::AfterHost];
        let rest = &url[Position::BeforePath..Position::AfterQuery];
        vec![format!("{host}{rest}"), format!("{host}:{port}{rest}")]
    }

    /// Returns the URL for one attempt's statuses. Twilio hands back nothing else of ours.
    pub fn callback_url(&self, attempt: AttemptId) -> String {
        let mut url = self.public_url.clone();
        url.query_pairs_mut().append_pair(TAG, &attempt.to_string());
        url.set_fragment(self.public_url.fragment().or(Some(MORE_TRIES)));
        url.into()
    }
}

/// Returns the attempt that a callback's URL names.
pub fn tag_in(head: &Parts) -> Option<AttemptId> {
    let mut query = form_urlencoded::parse(head.uri.query()?.as_bytes());
    query.find(|(name, _)| name == TAG)?.1.parse().ok()
}
