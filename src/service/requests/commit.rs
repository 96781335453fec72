//! Acting on a preview, and resuming.

use super::{plans::PlanStage, session::Session};
use crate::{
    domain::{apply::Receipt, db::tables::Batches, records::Fact, rules::identity, types::BatchId},
    protocol::{
        Fault,
        decide::{Outcome, Resume},
        status::Severity,
    },
    wording::Explained,
};

impl Session {
    pub(super) fn commit(&self, id: BatchId) -> Result<Outcome, Fault> {
        let context = &*self.context;
        let Some(plan) = context.plans.find(id, &self.actor.user) else {
            // The service may have restarted between acting and answering.
            let done = context.state.read_current(|db| db.get::<Batches>(&id))?.map(|batch| Outcome {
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
            PlanStage::Done(outcome) => return Ok(outcome.clone()),
            PlanStage::Frozen(fact, excluded) => (fact, excluded),
        };
        let (mut done, mut excluded) = (0, excluded.clone());
        if let Receipt::Acted { done: acted, skipped } = context.journal.append_and_apply(fact)? {
            done = acted;
            // Rows that were already leaving are in a cancellation, and were listed in its preview.
            let surprises = (plan.rows.saturating_sub(done)) as usize;
            let explained = context.state.read_current(|db| {
                let presenter = context.presenter(db);
                for (key, reason) in skipped.into_iter().take(surprises) {
                    match identity::recipient_of(db, key)
                        .as_ref()
                        .and_then(|person| Some((person, person.hold(key)?)))
                    {
                        Some((person, hold)) => excluded.add(
                            reason,
                            &presenter.explain(hold, reason),
                            person.hold_id(hold),
                            hold.recipient.clone(),
                        ),
                        None => excluded.add(reason, &reason.meaning(), String::new(), None),
                    }
                }
            });
            explained.map_err(|_| Fault::pending())?;
        }
        let outcome = Outcome { batch: id, done, excluded: excluded.groups() };
        *stage = PlanStage::Done(outcome.clone());
        Ok(outcome)
    }

    /// Gives what still holds sending back.
    pub(super) fn resume(&self, call: &Resume) -> Result<Vec<String>, Fault> {
        self.record(Fact::Resumed {
            by: self.actor.clone(),
            skip_wait: call.skip_wait,
            utility: call.utility,
        })?;
        self.context.state.catch_up().map_err(|_| Fault::pending())?;
        let hinders =
            ["account_restricted", "utility_restricted", "redeliveries", "restored", "clock", "daily_limit"];
        let problems = self.context.status.now().problems.into_iter();
        let left = problems
            .filter(|problem| hinders.contains(&problem.kind.as_str()) && problem.severity != Severity::Note);
        Ok(left.map(|problem| format!("{} {}", problem.what, problem.cure)).collect())
    }
}
