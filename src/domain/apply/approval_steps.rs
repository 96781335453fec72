//! A large approval is one record, so that it is stored whole or not at all. It is applied in parts.

use super::transaction::Transaction;
use crate::domain::{
    apply::Receipt,
    db::tables::{ApprovalParts, Batches},
    records::Approved,
    types::BatchId,
};

/// One record applies this many rows.
pub const APPROVAL_PART: usize = 2000;

impl Transaction<'_> {
    /// Sets the parts aside, unless this repeats an approval that has begun.
    pub(super) fn approve_in_steps(&mut self, mut approved: Approved) {
        if self.db.get::<Batches>(&approved.batch).is_some() {
            return;
        }
        let rows = std::mem::take(&mut approved.rows);
        for (number, rows) in (0u64..).zip(rows.chunks(APPROVAL_PART)) {
            let part = Approved { rows: rows.to_vec(), ..approved.clone() };
            let json = serde_json::to_string(&part).expect("facts are plain data");
            self.db.put::<ApprovalParts>(&(approved.batch, number.into()), &json);
        }
    }

    /// Applies a batch's next part. The receipt is [`Receipt::Done`] when none was left.
    pub(super) fn approval_step(&mut self, batch: BatchId) -> Receipt {
        let Some((key, json)) = self.db.scan::<ApprovalParts>(&batch, None::<&()>, 1).pop() else {
            return Receipt::Done;
        };
        self.db.remove::<ApprovalParts>(&key);
        serde_json::from_str(&json).map_or(Receipt::Done, |part| self.add_to_batch(part))
    }

    /// Applies every part that is left, as after a crash. Nothing may be taken back before that.
    pub(super) fn finish_approvals(&mut self) {
        while let Some(((batch, _), _)) = self.db.first::<ApprovalParts>() {
            self.approval_step(batch);
        }
    }
}
