//! Telling when Meta may be holding webhooks for us, opt-outs among them.

use crate::domain::types::{MINUTE, Time};

/// Having taken no webhooks for longer than this, sending waits for Meta to deliver them again.
pub const OUTAGE: i64 = 5 * MINUTE;
/// Fewer refusals than this are a stranger's stray posts, not a wrong app secret.
const MANY: u32 = 10;

/// The webhooks refused for their signature since the last one that was taken.
#[derive(Default)]
pub struct Refusals(Option<(Time, u32)>);

impl Refusals {
    pub fn took_one(&mut self) {
        self.0 = None;
    }

    /// Gives the start of an outage, once for each [`OUTAGE`] that it lasts.
    pub fn refused_one(&mut self, now: Time) -> Option<Time> {
        let (_, count) = self.0.get_or_insert((now, 0));
        *count += 1;
        self.0.take_if(|(since, count)| now - *since > OUTAGE && *count >= MANY).map(|(since, _)| since)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outages(every: usize, good_one_at: i64) -> Vec<i64> {
        let mut refusals = Refusals::default();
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
}
