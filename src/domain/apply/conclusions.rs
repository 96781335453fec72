//! What the rules concluded earlier: a void, a stop, a retry file, a dismissal.
//!
//! An upgrade replays the journal under new rules, which might conclude otherwise. These records
//! change something only then, and always towards sending less.

use super::transaction::Transaction;
use crate::domain::{
    records::{Addressee, Approval, Attempt, AttemptKind, CallProgress, ExportedHolds, Voided, Wish},
    types::{Address, AttemptId, Key, Time},
};

impl Transaction<'_> {
    pub(super) fn keep_voided(&mut self, voided: &[Voided]) {
        for void in voided {
            let Some(mut open) = self.open_holder(void.message) else { continue };
            let is_it =
                |approval: &Approval| approval.message == void.message && approval.batch == void.batch;
            if open.person.approvals.iter().any(is_it) {
                self.void_approvals(&mut open.person, &[void.message], void.why);
                self.close(open);
            }
        }
    }

    pub(super) fn keep_stop(&mut self, who: Address, said_to: Addressee, at: Time) {
        let policy = self.db.policy();
        self.edit_at(&[who], at, |person| {
            if !person.consent.has_stop_of(at) {
                person.consent.hear(Wish::Stop, said_to, at, &policy);
            }
        });
    }

    pub(super) fn keep_exported(&mut self, exported: &ExportedHolds) {
        let ExportedHolds { batch, at, upload_by, .. } = *exported;
        for &message in &exported.messages {
            let Some(mut open) = self.open_holder(message) else { continue };
            let is_it = |attempt: &Attempt| attempt.batch == batch && attempt.covers.contains(&message);
            if open.person.attempts.iter().any(is_it) {
                continue;
            }
            let hold = open.person.hold(message);
            let id = AttemptId::derived(batch, hold.map_or(message, |hold| hold.key));
            let covers = hold.map_or_else(|| vec![message], |hold| hold.members.clone());
            let attempt = Attempt {
                number: hold.and_then(|hold| hold.number),
                template: hold.and_then(|hold| hold.template),
                ..Attempt::new(
                    id,
                    batch,
                    AttemptKind::Retry,
                    covers,
                    at,
                    CallProgress::Exported { upload_by },
                )
            };
            open.person.attempts.push(attempt);
            self.close(open);
        }
    }

    pub(super) fn keep_dismissed(&mut self, messages: &[Key]) {
        for &message in messages {
            let Some(mut open) = self.open_holder(message) else { continue };
            if !open.person.dismissed.contains(&message) {
                open.person.dismissed.push(message);
                self.close(open);
            }
        }
    }
}
