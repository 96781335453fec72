//! Choosing which approved rows leave next. The service does the calling; this decides.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    attempt::Kind,
    batch::Standing,
    book::Book,
    clock::{Reference, Ticks},
    control::Control,
    fact::{Fact, Intent},
    gate,
    hold::Lane,
    ids::{AttemptId, BatchId, Name},
    person::PersonKey,
    state::Reason,
    tables::{Batches, Deadlines, Queue},
    time::Time,
};

/// How long a check with Meta stays good while a lane keeps leaving, and the wait after a failed one.
const CHECK_LIFE: Ticks = 60_000;
const CHECK_RETRY: Ticks = 10_000;
/// The most that can be saved up and sent at once, in milliseconds' worth of the rate.
const BURST: f64 = 100.0;
/// After a throttle, the rate stays halved for this many seconds.
const EASE_IN: i64 = 10;

#[derive(Debug, Default)]
pub struct Plan {
    pub intents: Vec<Intent>,
    /// Lanes whose template and clock must be checked with Meta, then reported to [`Planner::checked`].
    pub checks: Vec<Lane>,
    /// Brakes and ticks to record.
    pub facts: Vec<Fact>,
    /// What each lane with due rows waits for, beyond what the state says.
    pub waits: Vec<(Lane, Reason)>,
    /// Rows are waiting only for the rate.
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
    /// No answer, or one that may be better next time.
    Silent,
}

#[derive(Clone, Copy, Debug)]
enum Check {
    Asked,
    Done(Checked, Ticks),
}

pub struct Planner {
    clock: Reference,
    checks: FxHashMap<Lane, Check>,
    /// Each number's unused allowance, and when it was last topped up.
    buckets: FxHashMap<Name, (f64, Ticks)>,
}

impl Planner {
    pub fn new(now: Time, ticks: Ticks) -> Self {
        Self {
            clock: Reference::new(now, ticks),
            checks: FxHashMap::default(),
            buckets: FxHashMap::default(),
        }
    }

    pub fn hear_metas_time(&mut self, reference: Reference) {
        self.clock = reference;
    }

    pub fn skew(&self, now: Time, ticks: Ticks) -> Option<i64> {
        self.clock.skew(now, ticks)
    }

    pub fn checked(&mut self, lane: Lane, result: Checked, ticks: Ticks) {
        // If the lane was stopped meanwhile, this check is from before the stop and does not count.
        self.checks.entry(lane).and_modify(|check| *check = Check::Done(result, ticks));
    }

    /// At most `room` intents, on state that has caught up with everything acknowledged.
    pub fn plan(
        &mut self,
        book: &Book,
        now: Time,
        ticks: Ticks,
        room: usize,
        mut new_id: impl FnMut() -> AttemptId,
    ) -> Plan {
        let mut plan = Plan::default();
        let trusted = self.skew(now, ticks).is_none();
        plan.facts.extend(
            (trusted && first_deadline(book).is_some_and(|ends_at| ends_at <= now)).then_some(Fact::Tick),
        );
        let surely = self.clock.surely(now, ticks);
        let mut room = (room as u64).min(gate::daily_room(book, now).unwrap_or(u64::MAX));
        let mut allowances: FxHashMap<BatchId, u64> = FxHashMap::default();
        let mut people: FxHashSet<PersonKey> = FxHashSet::default();
        let mut unhindered = FxHashSet::default();
        for (lane, first_due) in lanes(book) {
            let stopped = gate::wait(book, lane, now);
            unhindered.extend(stopped.is_none_or(|reason| reason == Reason::Throttled).then_some(lane));
            if first_due > now || stopped.is_some() {
                continue;
            }
            let allowance = allowances
                .entry(lane.batch)
                .or_insert_with(|| allowance(book, lane.batch, now, &mut plan.facts));
            let wait = self
                .check(lane, trusted, ticks, &mut plan.checks)
                .or((*allowance == 0).then_some(Reason::FirstSlice));
            if let Some(reason) = wait {
                plan.waits.push((lane, reason));
                continue;
            }
            plan.busy = true;
            let tokens = self.tokens(book, lane, now, ticks);
            let most = (*tokens as u64).min(*allowance).min(room);
            let rows = book.scan::<Queue>(&lane, None::<&()>, most as usize);
            // One person's holds go one at a time, so the second waits for a later plan.
            for ((_, _, hold), _) in rows
                .into_iter()
                .filter(|((_, due, _), owner)| due.time() <= surely && people.insert(owner.clone()))
            {
                plan.intents.push(Intent {
                    attempt: new_id(),
                    batch: lane.batch,
                    hold,
                    resend: lane.kind == Kind::Resend,
                    planned_at: surely,
                });
                (*tokens, *allowance, room) = (*tokens - 1.0, *allowance - 1, room - 1);
            }
        }
        // A lane that was stopped is checked afresh when it moves again.
        self.checks.retain(|lane, _| unhindered.contains(lane));
        plan
    }

    /// Why the lane must wait on a check with Meta, asking for one where needed.
    fn check(&mut self, lane: Lane, trusted: bool, ticks: Ticks, ask: &mut Vec<Lane>) -> Option<Reason> {
        let (wait, ask_again_at) = match self.checks.get(&lane) {
            None => (Some(Reason::Queued), 0),
            Some(Check::Asked) => (Some(Reason::Queued), Ticks::MAX),
            Some(&Check::Done(_, at)) if !trusted => (Some(Reason::Clock), at + CHECK_RETRY),
            Some(&Check::Done(result, at))
                if result == Checked::Listed || (result, lane.kind) == (Checked::Answered, Kind::Retry) =>
            {
                ((ticks >= at + CHECK_LIFE).then_some(Reason::Queued), at + CHECK_LIFE)
            }
            Some(&Check::Done(_, at)) => (Some(Reason::CouldNotCheck), at + CHECK_RETRY),
        };
        if ticks >= ask_again_at {
            self.checks.insert(lane, Check::Asked);
            ask.push(lane);
        }
        wait
    }

    fn tokens(&mut self, book: &Book, lane: Lane, now: Time, ticks: Ticks) -> &mut f64 {
        let easing = Control::get(book)
            .back_offs
            .iter()
            .any(|wait| now < wait.until + EASE_IN && wait.scope.covers(book, Some(lane.number), lane.kind));
        let per_tick = f64::from(book.policy().send_rate) / if easing { 2000.0 } else { 1000.0 };
        let (tokens, topped_up) = self.buckets.entry(lane.number).or_insert((1.0, ticks));
        *tokens = (*tokens + per_tick * ticks.saturating_sub(*topped_up) as f64).min(1.0 + per_tick * BURST);
        *topped_up = ticks;
        tokens
    }
}

/// How many of the batch's rows may leave now, after its brakes have had their say.
fn allowance(book: &Book, id: BatchId, now: Time, facts: &mut Vec<Fact>) -> u64 {
    let Some(batch) = book.get::<Batches>(&id) else { return 0 };
    let (standing, policy) = (Standing::of(book, id), book.policy());
    match batch.needs_brake(standing, &policy) {
        Some(why) => {
            facts.push(Fact::Braked { batch: id, why });
            0
        }
        None => batch.allowance(standing, &policy, now),
    }
}

/// Whether no row is due and no offer has ended, so that there is nothing to plan.
pub fn is_idle(book: &Book, now: Time) -> bool {
    first_deadline(book).is_none_or(|ends_at| ends_at > now) && lanes(book).iter().all(|(_, due)| *due > now)
}

fn first_deadline(book: &Book) -> Option<Time> {
    book.scan::<Deadlines>(&(), None::<&()>, 1).first().map(|((ends_at, _), _)| ends_at.time())
}

/// Each lane that has rows, with the time that its first is due.
pub fn lanes(book: &Book) -> Vec<(Lane, Time)> {
    let first_after = |after: Option<&Lane>| {
        book.scan::<Queue>(&(), after, 1).first().map(|((lane, due, _), _)| (*lane, due.time()))
    };
    std::iter::successors(first_after(None), |(lane, _)| first_after(Some(lane))).collect()
}
