//! `POST /preflight`: whom a backend should leave out of its next send.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Request, State},
    http::StatusCode,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::{context::GatewayContext, records::authorised_body, refusal::HttpRefusal};
use crate::{
    domain::{
        records::AudienceRow,
        reports::audience::{PreflightRules, SkipReason},
        types::Address,
    },
    protocol::audience::Preflight,
    text::{clip, count},
    whatsapp::message_request,
    wording::audience::PreflightSummary,
};

const MOST_RECIPIENTS: usize = 50_000;
const SHAPE: &str =
    r#"send {"recipients": ["+919000000101", {"phone": "…", "consent": true}], "rules": {…}}"#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PreflightQuestion<'a> {
    #[serde(borrow)]
    recipients: Vec<&'a RawValue>,
    #[serde(default)]
    rules: PreflightRules,
}

/// The body of the answer.
#[derive(Serialize)]
pub struct PreflightAnswer {
    /// One for each recipient, in order.
    results: Vec<RecipientAdvice>,
    summary: PreflightSummary,
}

#[derive(Serialize)]
struct RecipientAdvice {
    recipient: Option<Address>,
    verdict: &'static str,
    reason: Option<SkipReason>,
    score: Option<u8>,
}

pub async fn judge(
    State(context): State<Arc<GatewayContext>>,
    request: Request,
) -> Result<Json<PreflightAnswer>, HttpRefusal> {
    let body = authorised_body(&context, request).await?;
    let judged = tokio::task::spawn_blocking(move || {
        let call = read(&body.bytes)?;
        let page = context.preflight.judge(&mut None, &call, true).map_err(HttpRefusal::cannot_store)?;
        let results = call.rows.into_iter().zip(page.advice).map(|(row, advice)| RecipientAdvice {
            recipient: row.recipient,
            verdict: if advice.skip.is_some() { "skip" } else { "send" },
            reason: advice.skip,
            score: advice.score,
        });
        Ok(Json(PreflightAnswer { results: results.collect(), summary: page.summary }))
    });
    judged.await.map_err(HttpRefusal::cannot_store)?
}

fn read(body: &[u8]) -> Result<Preflight, HttpRefusal> {
    let bad = |why| HttpRefusal::new(StatusCode::BAD_REQUEST, why);
    let PreflightQuestion { recipients, rules } = serde_json::from_slice(body)
        .map_err(|error| bad(format!("{}; {SHAPE}", clip(&error.to_string(), 400))))?;
    if recipients.len() > MOST_RECIPIENTS {
        let why = format!(
            "ask about {} recipients at most, or use `holdover preflight`",
            count(MOST_RECIPIENTS as u64)
        );
        return Err(HttpRefusal::new(StatusCode::PAYLOAD_TOO_LARGE, why));
    }
    let rows = recipients
        .into_iter()
        .zip(1..)
        .map(|(raw, n)| row(raw).map_err(|why| bad(format!("recipient {n}: {why}"))));
    Ok(Preflight { first: true, rules, rows: rows.collect::<Result<_, _>>()? })
}

/// Reads one recipient. A number that cannot be used is an `invalid` row, as in a file.
/// A misspelt field is an error, since it may have been meant to say no.
fn row(raw: &RawValue) -> Result<AudienceRow, String> {
    let item = match serde_json::from_str(raw.get()).map_err(|error| error.to_string())? {
        Value::Object(fields) => {
            if let Some(other) =
                fields.keys().find(|key| !["phone", "consent", "last_purchase"].contains(&key.as_str()))
            {
                return Err(format!("{:?} is not one of phone, consent and last_purchase", clip(other, 40)));
            }
            Value::Object(fields)
        }
        phone => serde_json::json!({ "phone": phone }),
    };
    let consent = match item["consent"] {
        Value::Null => None,
        Value::Bool(consents) => Some(consents),
        _ => return Err("`consent` must be true or false".into()),
    };
    let recipient = message_request::optional_text(&item, "phone")?.and_then(|phone| Address::parse(&phone));
    Ok(AudienceRow {
        recipient,
        consent,
        last_purchase: message_request::optional_time(&item, "last_purchase")?,
    })
}
