//! Telling when Meta may be holding webhooks for us, opt-outs among them.

use crate::domain::types::{MINUTE, Time};

/// After taking no webhooks for longer than this, sending waits for Meta to deliver them again.
pub const OUTAGE: i64 = 5 * MINUTE;
/// Fewer refusals than this are a stranger's stray posts, not a wrong app secret.
const FEWEST_REFUSALS: u32 = 10;

/// Notices that the process has been standing still, as it does when it is stopped or its machine is paused.
#[derive(Default)]
pub struct FreezeWatch {
    /// This is in milliseconds, on a clock that never jumps.
    last_ran: u64,
}

impl FreezeWatch {
    /// Call this about once a second. Returns when the freeze began, if one has just ended.
    pub fn tick(&mut self, ticks: u64, now: Time) -> Option<Time> {
        let seconds = (ticks.saturating_sub(self.last_ran) / 1000) as i64;
        self.last_ran = ticks;
        (seconds > OUTAGE).then(|| now - seconds)
    }
}

/// The signed webhooks that were refused since the last one that was taken.
#[derive(Default)]
pub struct RefusedWebhooks {
    since: Option<Time>,
    count: u32,
}

impl RefusedWebhooks {
    /// Notes that a webhook was taken, which ends the run of refusals.
    pub fn took_one(&mut self) {
        *self = Self::default();
    }

    /// Notes a refusal. Returns the start of an outage, once for each [`OUTAGE`] that it lasts.
    pub fn refused_one(&mut self, now: Time) -> Option<Time> {
        let since = *self.since.get_or_insert(now);
        self.count += 1;
        if now - since <= OUTAGE || self.count < FEWEST_REFUSALS {
            return None;
        }
        *self = Self::default();
        Some(since)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outages(every: usize, good_one_at: i64) -> Vec<i64> {
        let mut refusals = RefusedWebhooks::default();
        let post = |second| {
            if second == good_one_at {
                refusals.took_one();
            }
            refusals.refused_one(Time::from_seconds(second)).map(Time::seconds)
        };
        (0..400).step_by(every).filter_map(post).collect()
    }

    #[test]
    fn only_many_refusals_with_no_webhook_between_are_an_outage() {
        assert_eq!([outages(10, -1), outages(10, 200), outages(100, -1)], [vec![0], vec![], vec![]]);
    }

    #[test]
    fn a_process_that_stood_still_for_minutes_had_an_outage() {
        let now = Time::from_seconds(1_800_000_000);
        let mut watch = FreezeWatch::default();
        assert_eq!(
            [1_000, 200_000, 800_000, 801_000].map(|ticks| watch.tick(ticks, now)),
            [None, None, Some(now - 600), None]
        );
    }
}
