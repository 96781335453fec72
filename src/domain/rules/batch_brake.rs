//! A circuit breaker for each batch: it starts with a small slice, and stops itself if it is doing badly.

use crate::{
    domain::{
        records::{ApprovalKind, Batch, BatchProgress, Policy, Probe},
        types::{MINUTE, Rate, Time},
    },
    text::count,
};

/// A probe whose answer has not come by then was cut off by a restart.
const LONGEST_CALL: i64 = 6 * MINUTE;

/// The account's earlier retries make a usual rate once there are this many.
const ENOUGH_FOR_USUAL: u64 = 100;
/// With no usual rate, this stands in. It is the lowest that anyone has published.
const LOWEST_PUBLISHED: f64 = 0.08;

/// Returns why the batch should stop itself, if it should. `all_retries` are the account's, with its own.
pub fn reason_to_brake(
    batch: &Batch,
    progress: BatchProgress,
    all_retries: Rate,
    policy: &Policy,
) -> Option<String> {
    if batch.errors >= policy.brake_errors && batch.probe.is_none() {
        let last = batch.last_error.as_ref().map(|error| format!(" (the last: {error})")).unwrap_or_default();
        return Some(format!("{} sends in a row were refused or got no clear answer{last}", batch.errors));
    }
    let settled = progress.settled().saturating_sub(batch.at_release.settled);
    let delivered = progress.delivered.saturating_sub(batch.at_release.delivered);
    if settled < u64::from(policy.brake_sample) {
        return None;
    }
    let earlier = all_retries.without(Rate { successes: progress.delivered, tries: progress.settled() });
    let usual = (earlier.tries >= ENOUGH_FOR_USUAL).then(|| earlier.share());
    let so_far = || format!("only {} of {} were delivered", count(delivered), count(settled));
    let is_retry = !matches!(batch.kind, ApprovalKind::Resend { .. });
    let as_usual = || match usual {
        Some(usual) => format!("{:.0}% is usual for your retries", usual * 100.0),
        None => "8% to 15% may be usual for retries".into(),
    };
    if policy.brake_by_usual_rate && is_retry {
        let (_, at_best) = Rate { successes: delivered, tries: settled }.interval();
        return (at_best < usual.unwrap_or(LOWEST_PUBLISHED) / 2.0)
            .then(|| format!("{}, where {}", so_far(), as_usual()));
    }
    let percent = policy.brake_delivered_percent;
    if delivered * 100 >= settled * u64::from(percent) {
        return None;
    }
    let remark = if is_retry && delivered > 0 {
        format!(" ({}; see policy.brake_by_usual_rate)", as_usual())
    } else {
        String::new()
    };
    Some(format!("{}, under {percent}%{remark}", so_far()))
}

/// Returns how many more may be sent now. A large batch sends a first slice, then waits until that
/// has cleared the brake, has settled, or has had its time.
pub fn allowance(batch: &Batch, progress: BatchProgress, policy: &Policy, now: Time) -> u64 {
    const UNLIMITED: u64 = u64::MAX;
    match batch.probe {
        Some(Probe::Sent) if now < batch.last_sent_at + LONGEST_CALL => return 0,
        Some(_) => return 1,
        None => {}
    }
    let slice = u64::from(policy.first_slice);
    // A standing approval can grow large at any time.
    let is_small = batch.terms.standing.is_none() && batch.rows <= u64::from(policy.large_batch);
    let has_cleared = progress.delivered * 100 >= slice * u64::from(policy.brake_delivered_percent);
    if is_small || has_cleared || progress.sent() > slice {
        return UNLIMITED;
    }
    if progress.sent() < slice {
        return slice - progress.sent();
    }
    let has_had_its_time = now >= batch.last_sent_at + i64::from(policy.first_slice_wait_seconds);
    if progress.in_flight == 0 || has_had_its_time { UNLIMITED } else { 0 }
}
