//! Tells the backend how each hold ended, so that its fallback fires only for the unreached.

use std::time::Duration;

use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::target::{Target, back_off};
use crate::{
    domain::{
        db::{
            Db,
            tables::{Endings, Place},
        },
        records::{AttemptKind, HoldEnding, HoldReason, HoldState},
        types::{Position, Time},
    },
    service::clock::now,
    whatsapp::signature,
};

const SIGNATURE_HEADER: &str = "x-holdover-signature-256";
const PAGE: usize = 100;

pub fn after(record: u64) -> Position {
    Position { record, item: u32::MAX }
}

pub(super) async fn run(target: Target, mut cursor: Position) {
    let context = &target.context;
    cursor = cursor.min(after(context.journal.acknowledged()));
    let job = async {
        let mut failures = 0;
        loop {
            let page = context.state.read_stale(|db| page(db, cursor)).unwrap_or_default();
            let Some((_, oldest, _)) = page.first() else {
                target.report(0, 0, None);
                sleep(Duration::from_millis(250)).await;
                continue;
            };
            let (lag, mut left, mut error) = (now() - *oldest, page.len() as u64, None);
            for (position, _, body) in page {
                error = post(&target, &body).await.err();
                if error.is_some() {
                    break;
                }
                (cursor, left, failures) = (position, left - 1, 0);
            }
            target.save(&cursor);
            target.report(left, lag, error.clone());
            if error.is_some() {
                sleep(back_off(failures)).await;
                failures += 1;
            }
        }
    };
    context.shutdown.run_until(job).await;
    target.save(&cursor);
}

fn page(db: &Db, after: Position) -> Vec<(Position, Time, Value)> {
    let endings = db.scan::<Endings>(&(), Some(&Place::from(after)), PAGE).into_iter();
    endings.map(|(place, ending)| (place.into(), ending.at, body(db, place.into(), &ending))).collect()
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
        "reached": matches!(ending.state, HoldState::Recovered | HoldState::Delivered),
        "recovered_by": ending.recovered_by.map(|kind| if kind == AttemptKind::Retry { "retry" } else { "resend" }),
    })
}

async fn post(target: &Target, body: &Value) -> Result<(), String> {
    let (settings, body) = (target.context.settings.get(), body.to_string());
    let secret = &settings.config.callback.as_ref().ok_or("no callback is configured")?.secret;
    let signed = signature::sign(secret.expose_secret(), body.as_bytes());
    target.post("application/json", Some((SIGNATURE_HEADER, signed.as_bytes())), body.into()).await
}
