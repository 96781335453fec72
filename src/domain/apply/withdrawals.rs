//! An operator's taking back of approvals, and closing of holds.

use super::{approvals::DecisionResults, transaction::Transaction};
use crate::{
    domain::{
        apply::Receipt,
        records::{Actor, AuditAction, Decided, Fact, Hold, Person, VoidReason},
        rules::eligibility::{self, Verb},
        types::Key,
    },
    text::counted,
};

impl Transaction<'_> {
    pub(super) fn cancel(&mut self, by: Actor, holds: &[Key]) -> Receipt {
        let results = self.withdraw(holds, Verb::Cancel, |_, _| {});
        self.audit_withdrawal(by, AuditAction::Cancel, "took back the approval of", results)
    }

    pub(super) fn dismiss(&mut self, by: Actor, holds: &[Key]) -> Receipt {
        let now = self.now;
        let results = self.withdraw(holds, Verb::Dismiss, |person, hold| {
            person.dismissed.extend(&hold.members);
            person.decide(now, hold.key, Decided::Dismissed { by: by.to_string() });
        });
        if !results.done.is_empty() {
            self.conclusions.push(Fact::HoldsDismissed(results.done.clone()));
        }
        self.audit_withdrawal(by, AuditAction::Dismiss, "closed", results)
    }

    /// Ends the holds' approvals, and then does `also` to each hold that allows the verb.
    fn withdraw(&mut self, holds: &[Key], verb: Verb, also: impl Fn(&mut Person, &Hold)) -> DecisionResults {
        self.finish_approvals();
        let mut results = DecisionResults::default();
        for &key in holds {
            let result = self.edit_hold(key, |this, person, hold| {
                // A call that is under way cannot be recalled, but must not be made again if Meta refuses it.
                this.end_approvals(person, &hold.members, VoidReason::Cancelled);
                eligibility::allows(&hold, verb)?;
                also(person, &hold);
                Ok(hold.recipient)
            });
            results.add(key, result);
        }
        results
    }

    fn audit_withdrawal(
        &mut self,
        by: Actor,
        action: AuditAction,
        did: &str,
        results: DecisionResults,
    ) -> Receipt {
        let DecisionResults { done, recipients, skipped } = results;
        let done = done.len() as u64;
        if done > 0 {
            let entry = self.audit_entry(by, action, format!("{did} {}", counted(done, "hold", "holds")));
            self.audit_for(entry, recipients);
        }
        Receipt::Acted { done, skipped }
    }
}
