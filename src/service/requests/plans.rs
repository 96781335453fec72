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
    protocol::decide::CommitOutcome,
};

const LIFE: Duration = Duration::from_secs(15 * 60);
const MOST_PLANS: usize = 64;
const MOST_ROWS: u64 = 1_000_000;

/// What a preview showed, frozen until its user commits it.
pub struct FrozenPlan {
    user: String,
    made: Instant,
    pub rows: u64,
    pub stage: Mutex<PlanStage>,
}

/// A plan's fact until it is committed, and its outcome afterwards.
pub enum PlanStage {
    Frozen(Box<Fact>, Exclusions),
    Done(CommitOutcome),
}

impl FrozenPlan {
    pub fn new(user: String, fact: Fact, rows: u64, excluded: Exclusions) -> Self {
        Self {
            user,
            made: Instant::now(),
            rows,
            stage: Mutex::new(PlanStage::Frozen(Box::new(fact), excluded)),
        }
    }
}

/// A bounded cache of plans, oldest first.
#[derive(Default)]
pub struct Plans {
    kept: Mutex<VecDeque<(BatchId, Arc<FrozenPlan>)>>,
    /// This is held while an approval is applied in steps, so that a preview can wait to see all of it.
    pub in_steps: Mutex<()>,
}

impl Plans {
    /// Keeps a plan, and drops the oldest ones to make room.
    pub fn keep(&self, id: BatchId, plan: FrozenPlan) {
        let mut plans = self.kept.lock();
        plans.retain(|(_, plan)| plan.made.elapsed() < LIFE);
        let mut rows = plan.rows + plans.iter().map(|(_, kept)| kept.rows).sum::<u64>();
        while plans.len() >= MOST_PLANS || rows > MOST_ROWS {
            let Some((_, oldest)) = plans.pop_front() else { break };
            rows -= oldest.rows;
        }
        plans.push_back((id, Arc::new(plan)));
    }

    /// Finds a plan that this user made, unless it has expired.
    pub fn find(&self, id: BatchId, user: &str) -> Option<Arc<FrozenPlan>> {
        let plans = self.kept.lock();
        plans
            .iter()
            .find(|(known, plan)| *known == id && plan.user == user && plan.made.elapsed() < LIFE)
            .map(|(_, plan)| plan.clone())
    }
}
