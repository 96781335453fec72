//! A circuit breaker for each batch: it starts with a small slice, and stops itself if it is doing badly.

use crate::{
    domain::{
        records::{Batch, BatchProgress, Policy, Probe},
        types::{MINUTE, Time},
    },
    text::count,
};

/// A probe whose answer has not come by then was cut off by a restart.
const LONGEST_CALL: i64 = 6 * MINUTE;

/// Returns why the batch should stop itself, if it should.
pub fn reason_to_brake(batch: &Batch, progress: BatchProgress, policy: &Policy) -> Option<String> {
    if batch.errors >= policy.brake_errors && batch.probe.is_none() {
        return Some(format!("{} sends in a row were refused or got no clear answer", batch.errors));
    }
    let settled = progress.settled().saturating_sub(batch.at_release.settled);
    let delivered = progress.delivered.saturating_sub(batch.at_release.delivered);
    let percent = policy.brake_delivered_percent;
    if settled >= u64::from(policy.brake_sample) && delivered * 100 < settled * u64::from(percent) {
        return Some(format!(
            "only {} of {} were delivered, under {percent}%",
            count(delivered),
            count(settled)
        ));
    }
    None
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
    let is_small = batch.rows <= u64::from(policy.large_batch);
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
