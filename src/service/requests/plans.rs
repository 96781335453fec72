//! Previews that await a yes.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::exclusions::Exclusions;
use crate::{
    domain::{records::Fact, types::BatchId},
    protocol::decide::Outcome,
};

const LIFE: Duration = Duration::from_secs(15 * 60);
const MOST_PLANS: usize = 64;
const MOST_ROWS: u64 = 1_000_000;

pub struct Plan {
    user: String,
    made: Instant,
    pub rows: u64,
    pub stage: Mutex<PlanStage>,
}

pub enum PlanStage {
    Frozen(Fact, Exclusions),
    Done(Outcome),
}

impl Plan {
    pub fn new(user: String, fact: Fact, rows: u64, excluded: Exclusions) -> Self {
        Self { user, made: Instant::now(), rows, stage: Mutex::new(PlanStage::Frozen(fact, excluded)) }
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

    pub fn find(&self, id: BatchId, user: &str) -> Option<Arc<Plan>> {
        let plans = self.0.lock();
        plans
            .iter()
            .find(|(known, plan)| *known == id && plan.user == user && plan.made.elapsed() < LIFE)
            .map(|(_, plan)| plan.clone())
    }
}
