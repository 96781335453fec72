//! The public routes. Each proves who is posting, stores the bytes, and only then answers 200.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{StatusCode, Uri, request::Parts},
};
use bytes::Bytes;
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use tracing::warn;

use super::{body, refusal::Refusal};
use crate::{
    config::Config,
    domain::{records::Fact, rules::outage::Refusals, types::MINUTE},
    service::{
        clock::now, journal_writer::JournalWriter, live_status::LiveStatus, settings::CurrentSettings,
    },
    store::journal::Kind,
    whatsapp::signature::{self, META_HEADER, TWILIO_HEADER},
};

/// Meta posts up to 3 MB.
const LIMIT_MB: usize = 5;
const TOKEN_HEADER: &str = "x-holdover-token";

/// The handles behind the public routes.
pub struct WebhookContext {
    journal: JournalWriter,
    settings: CurrentSettings,
    live: LiveStatus,
    /// A long run of refusals counts as an outage, since they may have been opt-outs from Meta.
    refusals: Mutex<Refusals>,
}

impl WebhookContext {
    pub fn new(journal: JournalWriter, settings: CurrentSettings, live: LiveStatus) -> Self {
        Self { journal, settings, live, refusals: Mutex::default() }
    }
}

/// Answers the challenge with which Meta checks a new callback URL.
pub async fn handshake(State(context): State<Arc<WebhookContext>>, uri: Uri) -> Result<String, Refusal> {
    let query = |name| {
        form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
            .find(|(key, _)| key == name)
            .map(|(_, value)| value)
    };
    let settings = context.settings.get();
    let ours = settings.config.webhook.as_ref().and_then(|webhook| webhook.verify_token.as_ref());
    let right_token = ours
        .zip(query("hub.verify_token"))
        .is_some_and(|(ours, theirs)| signature::same_secret(ours.expose_secret(), &theirs));
    match (right_token, query("hub.mode").as_deref(), query("hub.challenge")) {
        (true, Some("subscribe"), Some(challenge)) => Ok(challenge.into_owned()),
        (true, Some("subscribe"), None) => {
            Err(Refusal::new(StatusCode::BAD_REQUEST, "hub.challenge is missing"))
        }
        _ => Err(Refusal::new(
            StatusCode::FORBIDDEN,
            "hub.mode must be subscribe, and hub.verify_token must equal webhook.verify_token",
        )),
    }
}

pub async fn meta(State(context): State<Arc<WebhookContext>>, request: Request) -> Result<(), Refusal> {
    take(
        &context,
        Kind::Meta,
        request,
        "X-Hub-Signature-256 is missing or wrong; check webhook.app_secret",
        |config, head, body| {
            let claimed = header(head, META_HEADER)?;
            let mut secrets = config.webhook.iter().flat_map(|webhook| &webhook.app_secrets);
            secrets
                .any(|secret| signature::verify(secret.expose_secret(), body, claimed))
                .then(|| claimed.to_owned())
        },
    )
    .await
}

pub async fn twilio(State(context): State<Arc<WebhookContext>>, request: Request) -> Result<(), Refusal> {
    take(
        &context,
        Kind::Twilio,
        request,
        "X-Twilio-Signature is missing or wrong; check Twilio's auth token and public URL",
        |config, head, body| {
            let (twilio, claimed) = (config.providers.twilio.as_ref()?, header(head, TWILIO_HEADER)?);
            let mut url = twilio.public_url.clone();
            url.set_query(head.uri.query().or(twilio.public_url.query()));
            // Twilio signs the URL sometimes with its port and sometimes without.
            let (host, rest) = (&url[..url::Position::AfterHost], &url[url::Position::BeforePath..]);
            let forms = [format!("{host}{rest}"), format!("{host}:{}{rest}", url.port_or_known_default()?)];
            let signed = |url: &String| {
                signature::same_secret(
                    &signature::sign_twilio(twilio.auth_token.expose_secret(), url, body),
                    claimed,
                )
            };
            forms.iter().any(signed).then(|| claimed.to_owned())
        },
    )
    .await
}

pub async fn dialog360(State(context): State<Arc<WebhookContext>>, request: Request) -> Result<(), Refusal> {
    take(&context, Kind::Dialog360, request, NO_TOKEN, |config, head, _| {
        has_token(config.providers.dialog360_token.as_ref()?, head)
    })
    .await
}

pub async fn gupshup(State(context): State<Arc<WebhookContext>>, request: Request) -> Result<(), Refusal> {
    take(&context, Kind::Gupshup, request, NO_TOKEN, |config, head, _| {
        has_token(config.providers.gupshup_token.as_ref()?, head)
    })
    .await
}

const NO_TOKEN: &str =
    "this provider's token is missing or wrong; put it at the end of the path, or in X-Holdover-Token";

/// The token is a secret, so unlike a signature it is not stored.
fn has_token(token: &SecretString, head: &Parts) -> Option<String> {
    let bearer = header(head, "authorization").and_then(|value| value.strip_prefix("Bearer "));
    let offered = [head.uri.path().split('/').nth(3), header(head, TOKEN_HEADER), bearer];
    offered
        .into_iter()
        .flatten()
        .any(|offered| signature::same_secret(token.expose_secret(), offered))
        .then(String::new)
}

fn header<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name)?.to_str().ok()
}

/// `prove` gives the signature to keep with the body, or `None` to refuse it with `refusal`.
async fn take(
    context: &WebhookContext,
    kind: Kind,
    request: Request,
    refusal: &str,
    prove: impl FnOnce(&Config, &Parts, &[u8]) -> Option<String>,
) -> Result<(), Refusal> {
    let (head, body) = request.into_parts();
    let body = body::read(body, LIMIT_MB).await?;
    let Some(signature) = prove(&context.settings.get().config, &head, &body.bytes) else {
        note_bad_signature(context);
        return Err(Refusal::new(StatusCode::UNAUTHORIZED, refusal));
    };
    context.refusals.lock().took_one();
    context
        .journal
        .append_webhook(kind, Bytes::from(signature), body.bytes.clone())
        .await
        .map(drop)
        .map_err(|_| Refusal::cannot_store("cannot store this now"))
}

/// Anyone can post here, so the log gets a line a minute at most.
fn note_bad_signature(context: &WebhookContext) {
    let now = now();
    let before = context.live.count_bad_signature(now);
    if before.last_bad_signature_at.is_none_or(|last| last.floor(MINUTE) != now.floor(MINUTE)) {
        warn!(since_start = before.bad_signatures + 1, "refused a webhook with a bad signature");
    }
    if let Some(since) = context.refusals.lock().refused_one(now) {
        context.journal.append_no_wait(&Fact::Outage { since });
    }
}
