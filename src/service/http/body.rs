//! Reading a request's body in bounded time and memory.

use std::{sync::Arc, time::Duration};

use axum::{body::Body, http::StatusCode};
use bytes::Bytes;
use http_body_util::BodyExt;
use tokio::{sync::OwnedSemaphorePermit, time::timeout};

use super::{limits::SLOT, refusal::HttpRefusal};

const WITHIN: Duration = Duration::from_secs(30);
/// A client that is still writing never sees the refusal, so a refused body is read out for this long.
const DRAIN_FOR: Duration = Duration::from_secs(3);
/// Small bodies are bounded by the number of connections. Beyond this size they share a budget.
const FREE_BYTES: usize = 16 << 10;

/// A body, holding its share of the budget until it is dropped.
pub struct Received {
    pub bytes: Bytes,
    _share: Option<OwnedSemaphorePermit>,
}

pub async fn read(mut body: Body, limit_mb: usize) -> Result<Received, HttpRefusal> {
    let slow = || {
        HttpRefusal::new(
            StatusCode::REQUEST_TIMEOUT,
            format!("the body did not arrive within {} s", WITHIN.as_secs()),
        )
    };
    match timeout(WITHIN, collect(&mut body, limit_mb)).await.map_err(|_| slow())? {
        Err(refusal) => Err(refuse(body, refusal).await),
        received => received,
    }
}

/// Reads out a body that will not be used, so that the client gets to see the refusal.
pub async fn refuse(mut body: Body, refusal: HttpRefusal) -> HttpRefusal {
    _ = timeout(DRAIN_FOR, async { while let Some(Ok(_)) = body.frame().await {} }).await;
    refusal
}

async fn collect(body: &mut Body, limit_mb: usize) -> Result<Received, HttpRefusal> {
    let too_large = || {
        HttpRefusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the body is over {limit_mb} MB; send it in parts"),
        )
    };
    let announced = hyper::body::Body::size_hint(body).lower();
    if announced > (limit_mb as u64) << 20 {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity((announced as usize).min(FREE_BYTES));
    let mut share: Option<OwnedSemaphorePermit> = None;
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| HttpRefusal::new(StatusCode::BAD_REQUEST, "the body was cut short"))?;
        let Some(data) = frame.data_ref() else { continue };
        if bytes.len() + data.len() > limit_mb << 20 {
            return Err(too_large());
        }
        if bytes.len() + data.len() > FREE_BYTES {
            let more = SLOT
                .with(Arc::clone)
                .share(data.len())
                .await
                .ok_or_else(|| HttpRefusal::cannot_store("too many large bodies are arriving at once"))?;
            match &mut share {
                Some(share) => share.merge(more),
                None => share = Some(more),
            }
        }
        bytes.extend_from_slice(data);
    }
    SLOT.with(|slot| slot.mark_arrived());
    Ok(Received { bytes: bytes.into(), _share: share })
}
