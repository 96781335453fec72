//! Tells the backend how each hold ended, so that its fallback fires only for the unreached.

use std::time::Duration;

use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::target::{PostTarget, back_off};
use crate::{
    domain::{
        db::{
            Db,
            tables::{Endings, Place},
        },
        records::{HoldEnding, HoldReason, HoldState},
        types::{Position, Time},
    },
    service::clock::now,
    whatsapp::signature,
};

const SIGNATURE_HEADER: &str = "x-holdover-signature-256";
const POLL: Duration = Duration::from_millis(250);
const PAGE: usize = 100;

/// Returns the cursor that is past everything in this record.
pub fn after(record: u64) -> Position {
    Position { record, item: u32::MAX }
}

/// Posts to the callback until the service stops.
pub async fn run(target: PostTarget, mut cursor: Position) {
    let context = &target.context;
    cursor = cursor.min(after(context.journal.acknowledged()));
    context.shutdown.run_until(post_endings(&target, &mut cursor)).await;
    target.save(&cursor);
}

/// Posts each ending in order, and moves the cursor past it.
async fn post_endings(target: &PostTarget, cursor: &mut Position) {
    let mut failures = 0;
    loop {
        let tells_unknown =
            target.context.settings.get().config.callback.as_ref().is_some_and(|it| it.unknown);
        let page = target.context.state.read_stale(|db| page(db, *cursor, tells_unknown)).unwrap_or_default();
        let Some(oldest) = page.first() else {
            target.report(0, 0, None);
            sleep(POLL).await;
            continue;
        };
        let lag_seconds = now() - oldest.at;
        let mut left = page.len() as u64;
        let mut error = None;
        for callback in page {
            if let Some(body) = &callback.body
                && let Err(why) = post(target, body).await
            {
                error = Some(why);
                break;
            }
            *cursor = callback.position;
            left -= 1;
            failures = 0;
        }
        target.save(cursor);
        target.report(left, lag_seconds, error.clone());
        if error.is_some() {
            sleep(back_off(failures)).await;
            failures += 1;
        }
    }
}

/// One ending that the backend has yet to be told of.
struct PendingCallback {
    position: Position,
    at: Time,
    /// It is `None` for an ending that the backend is not told of.
    body: Option<Value>,
}

fn page(db: &Db, after: Position, tells_unknown: bool) -> Vec<PendingCallback> {
    let mut page = Vec::new();
    for (place, ending) in db.scan::<Endings>(&(), Some(&Place::from(after)), PAGE) {
        let position = place.into();
        let is_told = tells_unknown || !ending.is_unknown;
        page.push(PendingCallback {
            position,
            at: ending.at,
            body: is_told.then(|| body(db, position, &ending)),
        });
    }
    page
}

fn body(db: &Db, position: Position, ending: &HoldEnding) -> Value {
    json!({
        "event": "hold_ended",
        "event_id": format!("{}.{}", position.record, position.item),
        "at": ending.at,
        "message_id": ending.message_ids.first(),
        "message_ids": ending.message_ids,
        "recipient": ending.recipient,
        "campaign": db.text(ending.campaign),
        "state": ending.state,
        "reason": ending.reason.map(HoldReason::name),
        "reached": (!ending.is_unknown).then_some(matches!(ending.state, HoldState::Recovered | HoldState::Delivered)),
        "recovered_by": ending.recovered_by,
    })
}

async fn post(target: &PostTarget, body: &Value) -> Result<(), String> {
    let settings = target.context.settings.get();
    let body = body.to_string();
    let secret = &settings.config.callback.as_ref().ok_or("no callback is configured")?.secret;
    let signed = signature::sign(secret.expose_secret(), body.as_bytes());
    target.post("application/json", Some((SIGNATURE_HEADER, signed.as_bytes())), body.into()).await
}
