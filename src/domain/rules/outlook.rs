//! What the dispatcher is doing with each batch, and why. Whatever tells people about sending reads this,
//! and this asks the same checks as the planner does.

use super::{halts, send_checks, sending_hours};
use crate::domain::{
    db::{
        Db,
        tables::{Batches, Holds, Numbers, Queue},
    },
    records::{AttemptKind, HoldReason, Lane, Wait},
    rules::routes::Routes,
    types::{BatchId, Key, MINUTE, NumberId, Time},
};

/// A batch whose due rows have not moved for this long has stalled.
const STALLED_AFTER: i64 = 10 * MINUTE;

/// What decides whether messages leave, beyond what the tables say.
#[derive(Clone)]
pub struct ServiceConditions {
    pub now: Time,
    /// What keeps the dispatcher from sending at all, such as a wrong clock.
    pub stopped_by: Option<Wait>,
    pub routes: Routes,
    /// What the dispatcher's last plan said that lanes wait for.
    pub planned: Vec<(Lane, Wait)>,
}

/// How some approved holds stand. The best comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outlook {
    Sending,
    WaitsUntil(Time, Wait),
    /// It ends by itself, at no known time.
    Waits(Wait),
    Stopped(Wait),
}

impl Outlook {
    pub fn reason(self) -> Wait {
        match self {
            Self::Sending => Wait::Queued,
            Self::WaitsUntil(_, wait) | Self::Waits(wait) | Self::Stopped(wait) => wait,
        }
    }
}

/// How a batch that has rows still to leave stands.
#[derive(Clone, Debug, PartialEq)]
pub struct BatchOutlook {
    pub batch: BatchId,
    /// That of its best lane.
    pub outlook: Outlook,
    pub lanes: Vec<(Lane, Outlook)>,
    /// It is `None` unless every row will leave at a known time.
    pub finishes_at: Option<Time>,
    /// Since when its due rows have not moved, if that is longer than expected.
    pub stalled_since: Option<Time>,
}

impl ServiceConditions {
    /// Returns what would keep a due row of this lane from leaving now.
    pub fn obstacle(&self, db: &Db, lane: Lane) -> Option<Wait> {
        let planned = || self.planned.iter().find(|(planned, _)| *planned == lane).map(|(_, wait)| *wait);
        self.stopped_by
            .or_else(|| send_checks::lane(db, lane, self.now))
            .or_else(|| self.routes.obstacle(db, Some(lane.number)))
            .or_else(|| planned().filter(|wait| *wait != Wait::Queued))
    }

    /// Returns whether even a newly approved retry could not leave on any number, until someone acts or an
    /// outage ends. A person's pause is no halt.
    pub fn is_halted(&self, db: &Db, lanes: &[(Lane, Time)]) -> bool {
        if self.stopped_by.is_some_and(|wait| wait != Wait::Paused) {
            return true;
        }
        let controls = db.controls();
        let is_stopped =
            |number| send_checks::halt_in(db, &controls, number, AttemptKind::Retry, self.now).is_some();
        let known = db.all::<Numbers>(&()).into_iter().map(|(number, _)| number);
        let mut numbers = known.chain(lanes.iter().map(|(lane, _)| lane.number)).peekable();
        if numbers.peek().is_none() {
            is_stopped(None)
        } else {
            numbers.all(|number| is_stopped(Some(number)))
        }
    }

    /// Judges a lane whose first row is due at `due`.
    pub fn of_lane(&self, db: &Db, lane: Lane, due: Time) -> Outlook {
        let of_lane = match self.obstacle(db, lane) {
            None => Outlook::Sending,
            Some(wait) if !wait.ends_by_itself() => return Outlook::Stopped(wait),
            Some(wait) => {
                self.end_of(db, lane, wait).map_or(Outlook::Waits(wait), |at| Outlook::WaitsUntil(at, wait))
            }
        };
        if due <= self.now {
            return of_lane;
        }
        let first = db.scan::<Queue>(&lane, None::<&()>, 1).pop();
        match (first.map_or(Wait::NotDue, |((.., hold), _)| own_wait(db, hold)), of_lane) {
            (Wait::SameInFlight, _) => Outlook::Waits(Wait::SameInFlight),
            (_, Outlook::WaitsUntil(at, _)) if at >= due => of_lane,
            (own, _) => Outlook::WaitsUntil(due, own),
        }
    }

    /// Returns when the lane may send again, after a wait that has a known end.
    fn end_of(&self, db: &Db, lane: Lane, wait: Wait) -> Option<Time> {
        let end = match wait {
            Wait::QuietHours => self.now,
            Wait::Redeliveries | Wait::Restored => send_checks::not_before(&db.controls(), lane.kind),
            Wait::Throttled => halts::backs_off_until(db, lane)?,
            Wait::FirstSlice => {
                let waited_out = db.get::<Batches>(&lane.batch)?.last_sent_at
                    + i64::from(db.policy().first_slice_wait_seconds);
                waited_out.max(self.now)
            }
            _ => return None,
        };
        Some(sending_hours::next_allowed(db, lane.locality, end))
    }

    /// Judges each batch that has any of these lanes, in the order in which the planner serves them.
    pub fn of_batches(&self, db: &Db, lanes: &[(Lane, Time)]) -> Vec<BatchOutlook> {
        let mut ahead = RowsAhead::default();
        let batches = lanes.chunk_by(|(a, _), (b, _)| a.batch == b.batch);
        batches.filter_map(|lanes| self.of_batch(db, lanes, &mut ahead)).collect()
    }

    fn of_batch(&self, db: &Db, own: &[(Lane, Time)], ahead: &mut RowsAhead) -> Option<BatchOutlook> {
        let batch = own.first()?.0.batch;
        let lanes: Vec<(Lane, Outlook)> =
            own.iter().map(|&(lane, due)| (lane, self.of_lane(db, lane, due))).collect();
        let outlook = lanes.iter().map(|(_, outlook)| *outlook).min()?;
        let mut rows = db.batch_progress(batch).waiting;
        if outlook == Outlook::Sending {
            rows = ahead.add(own[0].0.number, rows);
        }
        let seconds_to_send = rows.div_ceil(db.policy().send_rate.max(1).into()) as i64;
        let finishes =
            lanes.iter().map(|&(lane, outlook)| self.lane_finishes_at(db, lane, outlook, seconds_to_send));
        let finishes_at = finishes.collect::<Option<Vec<Time>>>().and_then(|times| times.into_iter().max());

        let is_expected = match outlook {
            Outlook::Sending | Outlook::Stopped(Wait::Paused) | Outlook::Waits(Wait::SameInFlight) => true,
            Outlook::WaitsUntil(_, wait) => wait != Wait::Throttled,
            Outlook::Waits(_) | Outlook::Stopped(_) => false,
        };
        let first_due = own.iter().map(|(_, due)| *due).min()?;
        let moved_at = db.get::<Batches>(&batch).map(|it| it.last_taken_at.max(it.at).max(first_due));
        let stalled_since = moved_at.filter(|at| !is_expected && self.now - *at > STALLED_AFTER);
        Some(BatchOutlook { batch, outlook, lanes, finishes_at, stalled_since })
    }

    fn lane_finishes_at(&self, db: &Db, lane: Lane, outlook: Outlook, seconds_to_send: i64) -> Option<Time> {
        let begins_at = match outlook {
            Outlook::Sending => self.now,
            Outlook::WaitsUntil(at, _) => at,
            Outlook::Waits(_) | Outlook::Stopped(_) => return None,
        };
        let ((_, last_due, hold), _) = db.last::<Queue>(&lane)?;
        (own_wait(db, hold) != Wait::SameInFlight).then(|| last_due.time().max(begins_at + seconds_to_send))
    }
}

/// How many rows each number has to send first.
#[derive(Default)]
struct RowsAhead(rustc_hash::FxHashMap<NumberId, u64>);

impl RowsAhead {
    /// Queues more rows, and returns how many there are then.
    fn add(&mut self, number: NumberId, rows: u64) -> u64 {
        let total = self.0.entry(number).or_default();
        *total += rows;
        *total
    }
}

/// Returns why an approved hold is not due sooner.
fn own_wait(db: &Db, hold: Key) -> Wait {
    match db.get::<Holds>(&hold).and_then(|listing| listing.reason) {
        Some(HoldReason::Waiting(wait)) => wait,
        _ => Wait::NotDue,
    }
}
