//! Acting on a preview.

use super::{
    exclusions::{ExclusionCause, Exclusions},
    plans::PlanStage,
    session::ClientSession,
};
use crate::{
    domain::{
        apply::Receipt,
        db::tables::Batches,
        records::{Fact, Refusal},
        rules::identity,
        types::{BatchId, Key},
    },
    protocol::{Fault, decide::CommitOutcome},
    service::views::hold::HoldPresenter,
};

impl ClientSession {
    /// Records what a preview froze. A repeat returns the same outcome, and records nothing.
    pub(super) fn commit(&self, id: BatchId) -> Result<CommitOutcome, Fault> {
        let context = &*self.context;
        let Some(plan) = context.plans.find(id, &self.actor.user) else { return self.earlier_outcome(id) };
        let mut stage = plan.stage.lock();
        let (fact, mut excluded) = match &*stage {
            PlanStage::Done(outcome) => return Ok(outcome.clone()),
            PlanStage::Frozen(fact, excluded) => (fact, excluded.clone()),
        };
        let mut outcome = CommitOutcome { batch: id, done: 0, excluded: Vec::new() };
        if let Receipt::Acted { done, mut skipped } = self.record_decision(fact)? {
            outcome.done = done;
            // A cancellation also skips the rows that were already leaving, which its preview has listed.
            skipped.truncate(plan.rows.saturating_sub(done) as usize);
            let explained = context
                .state
                .read_current(|db| exclude_skipped(&context.presenter(db), &skipped, &mut excluded));
            explained.map_err(|_| Fault::pending())?;
        }
        if matches!(&**fact, Fact::Approved(approved) if approved.terms.standing.is_some()) {
            let batch =
                context.state.read_current(|db| db.get::<Batches>(&id)).map_err(|_| Fault::pending())?;
            batch.ok_or_else(|| Fault::Refused("someone has just given a standing approval for these holds, so this one was not recorded".into()))?;
        }
        outcome.excluded = excluded.groups();
        *stage = PlanStage::Done(outcome.clone());
        Ok(outcome)
    }

    /// Records a decision. For an approval in steps, it asks for each step and adds up their receipts.
    fn record_decision(&self, fact: &Fact) -> Result<Receipt, Fault> {
        let journal = &self.context.journal;
        let Fact::ApprovedInSteps(approved) = fact else { return journal.append_and_apply(fact) };
        let _one_at_a_time = self.context.plans.in_steps.lock();
        journal.append_and_apply(fact)?;
        let step =
            || journal.append_and_apply(&Fact::ApprovalStep(approved.batch)).map_err(|_| Fault::pending());
        let mut all_skipped = Vec::new();
        while let Receipt::Acted { skipped, .. } = step()? {
            all_skipped.extend(skipped);
        }
        let batch = self
            .context
            .state
            .read_current(|db| db.get::<Batches>(&approved.batch))
            .map_err(|_| Fault::pending())?;
        Ok(Receipt::Acted { done: batch.map_or(0, |batch| batch.rows), skipped: all_skipped })
    }

    /// Answers from the state, since the service may have restarted between acting and answering.
    fn earlier_outcome(&self, id: BatchId) -> Result<CommitOutcome, Fault> {
        let Some(batch) = self.context.state.read_current(|db| db.get::<Batches>(&id))? else {
            let why = "this preview has expired, and nothing was done. Start again for a fresh one.";
            return Err(Fault::Refused(why.into()));
        };
        Ok(CommitOutcome { batch: id, done: batch.rows, excluded: Vec::new() })
    }
}

/// Adds the holds that changed between the preview and the commit.
fn exclude_skipped(presenter: &HoldPresenter<'_>, skipped: &[(Key, Refusal)], excluded: &mut Exclusions) {
    for &(key, reason) in skipped {
        if let Some(person) = identity::recipient_of(presenter.db, key)
            && let Some(hold) = person.hold(key)
        {
            let cause = ExclusionCause::new(reason, presenter.explain(hold, reason));
            excluded.add(cause, person.hold_id(hold), hold.recipient.clone());
        } else {
            excluded.add(reason.into(), String::new(), None);
        }
    }
}
