//! A standing approval's beginning, its rows as they fall due, and its end.

use super::{Receipt, transaction::Transaction, withdrawals::Withdrawal};
use crate::domain::{
    db::tables::{Batches, Queue, Standings},
    records::{
        Actor, ApprovalKind, Approved, ApprovedRow, AuditAction, AuditEntry, Batch, StandingApproval,
        StandingEnd,
    },
    rules::standing,
    types::{BatchId, Key},
};

impl Transaction<'_> {
    /// Of two operators who race, the second gets no batch.
    pub(super) fn begin_standing(&mut self, approved: Approved) -> Receipt {
        if let Some(new) = &approved.terms.standing
            && standing::rival(self.db, new, self.now).is_none()
        {
            let mut batch = Batch::new(ApprovalKind::Retry, approved.by.clone(), self.now);
            batch.campaigns = standing::campaigns(self.db, new);
            batch.terms = (*approved.terms).clone();
            self.audit_approval(&approved, &mut batch, Vec::new());
            self.db.put::<Batches>(&approved.batch, &batch);
            self.db.put::<Standings>(&approved.batch, &());
        }
        Receipt::Acted { done: 0, skipped: Vec::new() }
    }

    /// Each row is checked here against what is left of the budget, so no race can pass it.
    pub(super) fn standing_rows(&mut self, id: BatchId, rows: Vec<ApprovedRow>) -> Receipt {
        let Some(Batch { by, terms, .. }) = self.db.get::<Batches>(&id) else { return Receipt::Done };
        let Some(not_before) =
            terms.standing.as_ref().filter(|it| it.end(self.now).is_none()).map(|it| it.not_before)
        else {
            return Receipt::Done;
        };
        self.add_to_batch(Approved {
            by,
            batch: id,
            what: ApprovalKind::Retry,
            not_before,
            terms: Box::new(terms),
            rows,
        })
    }

    /// Cancels these holds, and with them whatever these standing approvals have taken since the preview.
    pub(super) fn cancel(&mut self, by: Actor, mut holds: Vec<Key>, ending: &[BatchId]) -> Receipt {
        self.end_standings(&by, StandingEnd::Cancelled, |id, _| ending.contains(&id));
        for id in ending {
            holds.extend(self.db.all::<Queue>(id).into_iter().map(|((_, _, hold), _)| hold));
        }
        if !ending.is_empty() {
            holds.sort_unstable();
            holds.dedup();
        }
        self.withdraw(by, &holds, Withdrawal::Cancel)
    }

    pub(super) fn end_standings(
        &mut self,
        by: &Actor,
        why: StandingEnd,
        is_it: impl Fn(BatchId, &StandingApproval) -> bool,
    ) {
        for (id, mut batch) in standing::in_force(self.db, self.now) {
            let Some(standing) = batch.terms.standing.as_mut().filter(|standing| is_it(id, standing)) else {
                continue;
            };
            standing.ended = Some(why);
            self.db.put::<Batches>(&id, &batch);
            let entry = self.audit_entry(
                by.clone(),
                AuditAction::Cancel,
                format!("ended the standing approval {id}"),
            );
            self.audit_for(AuditEntry { batch: Some(id), ..entry }, Vec::new());
        }
    }
}
