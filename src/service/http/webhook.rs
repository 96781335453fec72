//! The public routes. Each proves who is posting, stores the bytes, and only then answers 200.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{StatusCode, Uri, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use tracing::warn;

use super::{body, refusal::HttpRefusal};
use crate::{
    domain::{records::Fact, rules::outage::RefusedWebhooks, types::MINUTE},
    providers::Provider,
    service::{journal_writer::JournalWriter, live_status::LiveStatus, settings::CurrentSettings},
    whatsapp::signature,
};

/// Meta posts up to 3 MB.
const LIMIT_MB: usize = 5;

/// The handles behind the public routes.
pub struct WebhookContext {
    journal: JournalWriter,
    settings: CurrentSettings,
    live: LiveStatus,
    /// A long run of refusals counts as an outage, since they may have been opt-outs from Meta.
    refusals: Mutex<RefusedWebhooks>,
}

impl WebhookContext {
    pub fn new(journal: JournalWriter, settings: CurrentSettings, live: LiveStatus) -> Self {
        Self { journal, settings, live, refusals: Mutex::default() }
    }
}

/// Answers the challenge with which Meta checks a new callback URL.
pub async fn handshake(State(context): State<Arc<WebhookContext>>, uri: Uri) -> Result<String, HttpRefusal> {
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
    if !right_token || query("hub.mode").as_deref() != Some("subscribe") {
        let why = "hub.mode must be subscribe, and hub.verify_token must equal webhook.verify_token";
        return Err(HttpRefusal::new(StatusCode::FORBIDDEN, why));
    }
    match query("hub.challenge") {
        Some(challenge) => Ok(challenge.into_owned()),
        None => Err(HttpRefusal::new(StatusCode::BAD_REQUEST, "hub.challenge is missing")),
    }
}

/// Takes a provider's post.
pub async fn take(
    context: &WebhookContext,
    provider: Provider,
    request: Request,
) -> Result<Response, HttpRefusal> {
    let spec = provider.webhook();
    let (head, body) = request.into_parts();
    let body = body::read(body, LIMIT_MB).await?;
    let settings = context.settings.get();
    let secrets = || settings.config.providers.iter().filter(|(whose, _)| *whose == provider);
    let Some(note) = secrets().find_map(|(_, secret)| secret.authenticate(spec.path, &head, &body.bytes))
    else {
        note_bad_signature(context, secrets().next().is_some() && spec.auth.is_attempted(spec.path, &head));
        return Err(HttpRefusal::new(StatusCode::UNAUTHORIZED, spec.auth.refusal()));
    };
    context.refusals.lock().took_one();
    match context
        .journal
        .append_webhook(provider.journal_kind(), note.encode().into(), body.bytes.clone())
        .await
    {
        Ok(_) => Ok(match spec.answer {
            Some((content_type, body)) => ([(CONTENT_TYPE, content_type)], body).into_response(),
            None => ().into_response(),
        }),
        Err(_) => Err(HttpRefusal::cannot_store("cannot store this now")),
    }
}

/// Counts a refused post. Anyone can post here, so the log gets a line a minute at most. A post with no
/// signature at all is not the provider's, and so is no sign of an outage.
fn note_bad_signature(context: &WebhookContext, was_signed: bool) {
    let now = context.journal.clock().read().now;
    let before = context.live.count_bad_signature(now, was_signed);
    if before.last_bad_signature_at.is_none_or(|last| last.floor(MINUTE) != now.floor(MINUTE)) {
        warn!(since_start = before.bad_signatures + 1, "refused a webhook with a bad signature");
    }
    if was_signed && let Some(since) = context.refusals.lock().refused_one(now) {
        context.journal.append_no_wait(&Fact::FeedDown { since });
    }
}
