//! Choosing which approved holds are sent next. The service's dispatcher makes the calls; this decides.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{batch_brake, halts, send_checks, token_bucket::TokenBucket};
use crate::domain::{
    db::{
        Db,
        tables::{Batches, Deadlines, Queue},
    },
    records::{AttemptKind, Fact, Intent, Lane, Wait},
    rules::{
        clock_skew::{ClockTime, Ticks},
        daily_limit::DailyRoom,
        routes::Routes,
    },
    types::{AttemptId, BatchId, NumberId, PersonKey, Time},
};

/// How long a check with Meta stays good while a lane keeps sending.
const CHECK_LIFE: Ticks = 60_000;
/// How long to wait after a check that failed.
const CHECK_RETRY: Ticks = 10_000;
/// After a throttle, the rate stays halved for this many seconds.
const EASE_IN: i64 = 10;

/// What the dispatcher should do now.
#[derive(Debug, Default)]
pub struct Plan {
    pub intents: Vec<Intent>,
    /// These lanes' template and the clock must be checked with Meta, then reported to [`Planner::checked`].
    pub checks: Vec<Lane>,
    /// These brakes and ticks must be recorded.
    pub facts: Vec<Fact>,
    /// What each lane with due holds waits for, beyond what the tables say.
    pub waits: Vec<(Lane, Wait)>,
    /// Some holds are waiting only for the rate.
    pub busy: bool,
}

/// What came of asking Meta about a lane's template.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Checked {
    /// The listing is in the catalogue.
    Listed,
    /// Meta gave its time, but will never give us a listing, as with a token that may only send.
    /// Webhooks are then all that a retry can go by.
    Answered,
    /// There was no answer, or one that may be better next time.
    Silent,
}

impl Checked {
    fn suffices_for(self, kind: AttemptKind) -> bool {
        match self {
            Self::Listed => true,
            Self::Answered => kind == AttemptKind::Retry,
            Self::Silent => false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum LaneCheck {
    Asked,
    Done { result: Checked, at: Ticks },
}

#[derive(Default)]
pub struct Planner {
    /// Only the lanes that these serve are planned.
    pub routes: Routes,
    checks: FxHashMap<Lane, LaneCheck>,
    buckets: FxHashMap<NumberId, TokenBucket>,
}

impl Planner {
    pub fn checked(&mut self, lane: Lane, result: Checked, ticks: Ticks) {
        // If the lane was stopped meanwhile, this check is from before the stop and does not count.
        if let Some(check) = self.checks.get_mut(&lane) {
            *check = LaneCheck::Done { result, at: ticks };
        }
    }

    /// Plans at most `room` intents from these [`lanes`]. `db` must have caught up with everything acknowledged.
    pub fn plan(
        &mut self,
        db: &Db,
        lanes: &[(Lane, Time)],
        time: ClockTime,
        ticks: Ticks,
        room: usize,
        mut new_id: impl FnMut() -> AttemptId,
    ) -> Plan {
        let mut plan = Plan::default();
        let ClockTime { now, surely, .. } = time;
        let trusts_clock = time.is_right();
        if trusts_clock && has_offer_ended(db, now) {
            plan.facts.push(Fact::Tick);
        }
        let mut room = room as u64;
        let mut daily_room = DailyRoom::at(now);
        let mut allowances: FxHashMap<BatchId, u64> = FxHashMap::default();
        let mut people: FxHashSet<PersonKey> = FxHashSet::default();
        let mut moving: FxHashSet<Lane> = FxHashSet::default();

        let mut at_their_rate: FxHashSet<NumberId> = FxHashSet::default();
        for &(lane, first_due) in lanes {
            if first_due > now && !self.checks.contains_key(&lane) {
                continue;
            }
            // With thousands of lanes, looking at those that cannot have a turn would cost more than sending.
            if at_their_rate.contains(&lane.number) {
                moving.insert(lane);
                continue;
            }
            let stopped_by =
                send_checks::lane(db, lane, now).or_else(|| self.routes.obstacle(db, Some(lane.number)));
            if matches!(stopped_by, None | Some(Wait::Throttled)) {
                moving.insert(lane);
            }
            if first_due > now || stopped_by.is_some() {
                continue;
            }
            let allowance = allowances
                .entry(lane.batch)
                .or_insert_with(|| allowance(db, lane.batch, now, &mut plan.facts));
            if let Some(wait) = self.check(lane, trusts_clock, ticks, &mut plan.checks) {
                plan.waits.push((lane, wait));
                continue;
            }
            if *allowance == 0 {
                plan.waits.push((lane, Wait::FirstSlice));
                continue;
            }

            plan.busy = true;
            let bucket = self.buckets.entry(lane.number).or_insert_with(|| TokenBucket::new(ticks));
            let left_today = daily_room.left(db, Some(lane.number)).unwrap_or(u64::MAX);
            let turns = bucket.refill(rate(db, lane, now), ticks).min(room).min(left_today);
            if turns == 0 {
                at_their_rate.insert(lane.number);
            }
            let most = turns.min(*allowance);
            for ((_, due, hold), owner) in db.scan::<Queue>(&lane, None::<&()>, most as usize) {
                if due.time() > surely {
                    continue;
                }
                // One person's holds go one at a time, so the second waits for a later plan.
                if !people.insert(owner) {
                    continue;
                }
                let resend = lane.kind == AttemptKind::Resend;
                plan.intents.push(Intent {
                    attempt: new_id(),
                    batch: lane.batch,
                    hold,
                    resend,
                    planned_at: surely,
                });
                bucket.take_one();
                *allowance -= 1;
                room -= 1;
                daily_room.take_one(db, Some(lane.number));
            }
        }
        // A lane that was stopped is checked afresh when it moves again.
        self.checks.retain(|lane, _| moving.contains(lane));
        plan
    }

    /// Returns why the lane must wait on a check with Meta, and asks for one where it is needed.
    fn check(&mut self, lane: Lane, trusts_clock: bool, ticks: Ticks, ask: &mut Vec<Lane>) -> Option<Wait> {
        let (wait, ask_again_at) = match self.checks.get(&lane) {
            None => (Wait::Queued, ticks),
            Some(LaneCheck::Asked) => return Some(Wait::Queued),
            Some(&LaneCheck::Done { at, .. }) if !trusts_clock => (Wait::Clock, at + CHECK_RETRY),
            Some(&LaneCheck::Done { result, at }) if !result.suffices_for(lane.kind) => {
                (Wait::CouldNotCheck, at + CHECK_RETRY)
            }
            Some(&LaneCheck::Done { at, .. }) if ticks < at + CHECK_LIFE => return None,
            Some(LaneCheck::Done { .. }) => (Wait::Queued, ticks),
        };
        if ticks >= ask_again_at {
            self.checks.insert(lane, LaneCheck::Asked);
            ask.push(lane);
        }
        Some(wait)
    }
}

/// Returns how many messages a second the lane's number may send.
fn rate(db: &Db, lane: Lane, now: Time) -> f64 {
    let full = f64::from(db.policy().send_rate);
    let is_easing_in = halts::backs_off_until(db, lane).is_some_and(|until| now < until + EASE_IN);
    if is_easing_in { full / 2.0 } else { full }
}

/// Returns how many of the batch's holds may be sent now, and adds a fact if the batch must brake.
fn allowance(db: &Db, id: BatchId, now: Time, facts: &mut Vec<Fact>) -> u64 {
    let Some(batch) = db.get::<Batches>(&id) else { return 0 };
    let progress = db.batch_progress(id);
    let policy = db.policy();
    if let Some(why) = batch_brake::reason_to_brake(&batch, progress, db.all_retries(), &policy) {
        facts.push(Fact::Braked { batch: id, why });
        return 0;
    }
    batch_brake::allowance(&batch, progress, &policy, now)
}

/// Returns whether no hold is due and no offer has ended, so that there is nothing to plan.
pub fn is_idle(db: &Db, lanes: &[(Lane, Time)], now: Time) -> bool {
    !has_offer_ended(db, now) && lanes.iter().all(|(_, due)| *due > now)
}

fn has_offer_ended(db: &Db, now: Time) -> bool {
    db.first::<Deadlines>().is_some_and(|((ends_at, _), _)| ends_at.time() <= now)
}

/// Returns each lane that has holds, with the time that its first is due.
pub fn lanes(db: &Db) -> Vec<(Lane, Time)> {
    let first_after = |after: Option<&Lane>| {
        db.scan::<Queue>(&(), after, 1).first().map(|((lane, due, _), _)| (*lane, due.time()))
    };
    std::iter::successors(first_after(None), |(lane, _)| first_after(Some(lane))).collect()
}

/// Returns when a lane's first hold is due, if it has any.
pub fn first_due(db: &Db, lane: Lane) -> Option<Time> {
    db.scan::<Queue>(&lane, None::<&()>, 1).pop().map(|((_, due, _), _)| due.time())
}

/// Estimates when the last of these holds would be sent, with each number sending `rate` a second.
pub fn last_send_at(due: &mut [(Option<NumberId>, Time)], rate: u32) -> Option<Time> {
    due.sort_unstable();
    let ends = due.chunk_by(|a, b| a.0 == b.0).flat_map(|holds| {
        // Each hold is followed by all that fall due after it.
        holds.iter().rev().zip(0u32..).map(|((_, due), after)| *due + i64::from(after / rate.max(1)))
    });
    ends.max()
}
