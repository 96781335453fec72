//! Previews that await a yes, and acting on one.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{Session, exclusions::Exclusions};
use crate::{
    domain::{fact::Fact, fold::Receipt, ids::BatchId, person::Person, tables::Batches},
    protocol::{
        Fault,
        decide::{Outcome, Resume},
        status::Severity,
    },
    service::views::{hold::HoldPresenter, status},
};

const LIFE: Duration = Duration::from_secs(15 * 60);
const MOST_PLANS: usize = 64;
const MOST_ROWS: u64 = 1_000_000;

pub struct Plan {
    user: String,
    made: Instant,
    rows: u64,
    stage: Mutex<Stage>,
}

enum Stage {
    Frozen(Fact, Exclusions),
    Done(Outcome),
}

impl Plan {
    pub fn new(user: String, fact: Fact, rows: u64, excluded: Exclusions) -> Self {
        Self { user, made: Instant::now(), rows, stage: Mutex::new(Stage::Frozen(fact, excluded)) }
    }
}

/// Oldest first.
#[derive(Default)]
pub struct Plans(Mutex<VecDeque<(BatchId, Arc<Plan>)>>);

impl Plans {
    pub fn keep(&self, id: BatchId, plan: Plan) {
        let mut plans = self.0.lock();
        plans.retain(|(_, plan)| plan.made.elapsed() < LIFE);
        while !plans.is_empty()
            && (plans.len() >= MOST_PLANS
                || plans.iter().map(|(_, kept)| kept.rows).sum::<u64>() + plan.rows > MOST_ROWS)
        {
            plans.pop_front();
        }
        plans.push_back((id, Arc::new(plan)));
    }

    fn find(&self, id: BatchId, user: &str) -> Option<Arc<Plan>> {
        let plans = self.0.lock();
        plans
            .iter()
            .find(|(known, plan)| *known == id && plan.user == user && plan.made.elapsed() < LIFE)
            .map(|(_, plan)| plan.clone())
    }
}

impl Session {
    pub(super) fn commit(&self, id: BatchId) -> Result<Outcome, Fault> {
        let core = &*self.core;
        let Some(plan) = core.plans.find(id, &self.actor.user) else {
            // The service may have restarted between acting and answering.
            let done = core.read_current(|book| book.get::<Batches>(&id))?.map(|batch| Outcome {
                batch: id,
                done: batch.rows,
                excluded: Vec::new(),
            });
            return done.ok_or_else(|| {
                Fault::Refused(
                    "this preview has expired, and nothing was done. Start again for a fresh one.".into(),
                )
            });
        };
        let mut stage = plan.stage.lock();
        let (fact, excluded) = match &*stage {
            Stage::Done(outcome) => return Ok(outcome.clone()),
            Stage::Frozen(fact, excluded) => (fact, excluded),
        };
        let (mut done, mut excluded) = (0, excluded.clone());
        if let Receipt::Acted { done: acted, skipped } = core.runtime.block_on(core.append_and_apply(fact))? {
            done = acted;
            // Rows that were already leaving are in a cancellation, and were listed in its preview.
            let surprises = (plan.rows.saturating_sub(done)) as usize;
            let explained = core.read_current(|book| {
                let presenter = HoldPresenter::new(core, book);
                for (key, reason) in skipped.into_iter().take(surprises) {
                    match Person::of_message(book, key)
                        .as_ref()
                        .and_then(|person| Some((person, person.hold(key)?)))
                    {
                        Some((person, hold)) => excluded.add(
                            reason,
                            &presenter.explain(hold, reason),
                            hold.id(person),
                            hold.recipient.clone(),
                        ),
                        None => excluded.add(reason, &reason.meaning(), String::new(), None),
                    }
                }
            });
            explained.map_err(|_| Fault::pending())?;
        }
        let outcome = Outcome { batch: id, done, excluded: excluded.groups() };
        *stage = Stage::Done(outcome.clone());
        Ok(outcome)
    }

    /// Gives what still holds sending back.
    pub(super) fn resume(&self, call: &Resume) -> Result<Vec<String>, Fault> {
        self.record(Fact::Resumed {
            by: self.actor.clone(),
            skip_wait: call.skip_wait,
            utility: call.utility,
        })?;
        self.core.runtime.block_on(self.core.catch_up()).map_err(|_| Fault::pending())?;
        let hinders =
            ["account_restricted", "utility_restricted", "redeliveries", "restored", "clock", "daily_limit"];
        let problems = status::now(&self.core).problems.into_iter();
        let left = problems
            .filter(|problem| hinders.contains(&problem.kind.as_str()) && problem.severity != Severity::Note);
        Ok(left.map(|problem| format!("{} {}", problem.what, problem.cure)).collect())
    }
}
