//! An operator's taking back of approvals, and closing of holds.

use std::collections::BTreeSet;

use super::{approvals::DecisionResults, transaction::Transaction};
use crate::{
    domain::{
        apply::Receipt,
        records::{Actor, AuditAction, AuditEntry, Decided, Fact, Hold, Person, Refusal, VoidReason},
        rules::eligibility::{self, Verb},
        types::Key,
    },
    text::counted,
};

/// How far a withdrawal goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Withdrawal {
    Cancel,
    Dismiss,
    /// It also dismisses holds whose messages have no outcome yet.
    GiveUp,
}

impl Transaction<'_> {
    /// Ends the holds' approvals, and for a dismissal closes them.
    pub(super) fn withdraw(&mut self, by: Actor, holds: &[Key], how: Withdrawal) -> Receipt {
        self.finish_approvals();
        let mut results = DecisionResults::default();
        let mut campaigns = BTreeSet::new();
        for &key in holds {
            let result = self.edit_hold(key, |this, person, hold| {
                this.withdraw_one(person, &hold, how, &by)?;
                campaigns.insert(hold.campaign);
                Ok(hold.recipient)
            });
            results.add(key, result);
        }
        let DecisionResults { done, recipients, skipped } = results;
        let number = done.len() as u64;
        if number > 0 {
            let (action, did) = match how {
                Withdrawal::Cancel => (AuditAction::Cancel, "took back the approval of"),
                Withdrawal::Dismiss | Withdrawal::GiveUp => {
                    self.conclusions.push(Fact::HoldsDismissed(done));
                    (AuditAction::Dismiss, "closed")
                }
            };
            let entry = self.audit_entry(by, action, format!("{did} {}", counted(number, "hold", "holds")));
            self.audit_for(AuditEntry { campaigns: campaigns.into_iter().collect(), ..entry }, recipients);
        }
        Receipt::Acted { done: number, skipped }
    }

    fn withdraw_one(
        &self,
        person: &mut Person,
        hold: &Hold,
        how: Withdrawal,
        by: &Actor,
    ) -> Result<(), Refusal> {
        // A call that is under way cannot be recalled, but must not be made again if Meta refuses it.
        self.end_approvals(person, &hold.members, VoidReason::Cancelled);
        if how == Withdrawal::Cancel {
            return eligibility::allows(hold, Verb::Cancel);
        }
        if how == Withdrawal::GiveUp && eligibility::can_be_given_up(hold) {
            for attempt in person.attempts.iter_mut().filter(|attempt| attempt.covers_any(&hold.members)) {
                attempt.is_given_up = true;
            }
        } else {
            eligibility::allows(hold, Verb::Dismiss)?;
        }
        person.dismissed.extend(&hold.members);
        person.decide(self.now, hold.key, Decided::Dismissed { by: by.to_string() });
        Ok(())
    }
}
