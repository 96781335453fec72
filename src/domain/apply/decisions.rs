//! What operators decide. Each hold is judged again here, at the decision's place in the journal, so
//! two operators cannot both claim it.

use super::transaction::Transaction;
use crate::{
    domain::{
        apply::Receipt,
        db::tables::{Batches, Exported},
        records::{
            Actor, Approval, ApprovalKind, Approved, ApprovedRow, Attempt, AttemptKind, AuditAction,
            AuditEntry, Batch, CallProgress, Decided, ExportedHolds, Fact, Hold, Person, Refusal, VoidReason,
            Voided,
        },
        rules::{
            copies::{self, ResendText},
            eligibility::{self, Verb},
        },
        types::{Address, AttemptId, Key, keep_earliest},
    },
    text::counted,
};

/// Whom a decision reached, and the holds that it could not.
#[derive(Default)]
struct DecisionResults {
    /// A capped message of each hold that it acted on.
    done: Vec<Key>,
    recipients: Vec<Address>,
    skipped: Vec<(Key, Refusal)>,
}

impl DecisionResults {
    fn add(&mut self, message: Key, result: Result<Option<Address>, Refusal>) {
        match result {
            Ok(recipient) => {
                self.done.push(message);
                self.recipients.extend(recipient);
            }
            Err(why) => self.skipped.push((message, why)),
        }
    }
}

impl Transaction<'_> {
    pub(super) fn approve(&mut self, mut approved: Approved) -> Receipt {
        // A client that lost its answer repeats the approval, and must not get a second batch.
        if let Some(batch) = self.db.get::<Batches>(&approved.batch) {
            return Receipt::Acted { done: batch.rows, skipped: Vec::new() };
        }
        let mut batch = Batch::new(approved.what.clone(), approved.by.clone(), self.now);
        let mut results = DecisionResults::default();
        for row in std::mem::take(&mut approved.rows) {
            let message = row.message;
            let result = self.edit_hold(message, |this, person, hold| {
                this.approve_hold(person, hold, row, &approved, &mut batch)
            });
            results.add(message, result);
        }
        let DecisionResults { done: messages, recipients, skipped } = results;
        let done = messages.len() as u64;
        if let Some(upload_by) = batch.upload_by {
            let exported = ExportedHolds { batch: approved.batch, at: self.now, upload_by, messages };
            self.conclusions.push(Fact::HoldsExported(exported));
        }
        if done > 0 {
            batch.rows = done;
            self.db.put::<Batches>(&approved.batch, &batch);
            let entry = self.describe_approval(&approved, &batch);
            self.audit_for(entry, recipients);
        }
        if !skipped.is_empty() {
            // The operator is told that these were left out, so a replay under newer rules must not let them in.
            let voided = skipped.iter().map(|&(message, why)| Voided {
                message,
                batch: approved.batch,
                why: why.into(),
            });
            self.conclusions.push(Fact::ApprovalsVoided(voided.collect()));
        }
        Receipt::Acted { done, skipped }
    }

    fn describe_approval(&self, approved: &Approved, batch: &Batch) -> AuditEntry {
        let campaigns: Vec<String> = batch.campaigns.iter().map(|campaign| self.db.text(*campaign)).collect();
        let holds = format!("{} of {}", counted(batch.rows, "hold", "holds"), campaigns.join(", "));
        let (action, mut detail) = match &approved.what {
            ApprovalKind::Retry => (AuditAction::Approve, format!("one retry for {holds}")),
            ApprovalKind::File => (AuditAction::Approve, format!("a retry file for {holds}")),
            ApprovalKind::Resend { template, language, .. } => {
                (AuditAction::Resend, format!("{template} ({language}) as utility for {holds}"))
            }
        };
        if let ApprovalKind::Resend { accepted_unclear: Some(why), .. } = &approved.what {
            detail = format!("{detail}; accepted an unclear verdict because: {why}");
        }
        if let Some(at) = approved.not_before {
            detail = format!("{detail}, not before {at}");
        }
        AuditEntry { batch: Some(approved.batch), ..self.audit_entry(approved.by.clone(), action, detail) }
    }

    /// Approves one hold if it is still as the preview showed it, and returns its recipient.
    fn approve_hold(
        &mut self,
        person: &mut Person,
        hold: Hold,
        row: ApprovedRow,
        approved: &Approved,
        batch: &mut Batch,
    ) -> Result<Option<Address>, Refusal> {
        let (verb, kind, template) = match &approved.what {
            ApprovalKind::Retry => (Verb::Retry, AttemptKind::Retry, hold.template),
            ApprovalKind::File => (Verb::RetryByFile, AttemptKind::Retry, hold.template),
            ApprovalKind::Resend { template, language, .. } => {
                (Verb::Resend, AttemptKind::Resend, Some(self.db.intern_template(template, language)))
            }
        };
        let sends_at = eligibility::would_send_at(self.db, &hold, verb, approved.not_before, self.now)?;
        let ApprovedRow { message, to, revision, components, shown, link_expires_at, judged_utility } = row;
        let revision_now = template.map_or(0, |template| self.db.template_revision(template, hold.number));
        let is_as_shown = hold.source == message
            && eligibility::address_for(&hold, verb) == Some(&to)
            && revision_now == revision;
        if !is_as_shown {
            return Err(Refusal::Changed);
        }
        eligibility::link_lasts(link_expires_at, sends_at)?;
        if kind == AttemptKind::Retry {
            eligibility::category_allows(self.db.template_category(template, hold.number), judged_utility)?;
        }
        if let Some(resend) = ResendText::of(template, shown).filter(|_| verb == Verb::Resend) {
            copies::check_resend(self.db, person, &hold, resend)?;
        }

        if verb == Verb::RetryByFile {
            // Nobody can take a row back out of a file, so its retry is spent at once.
            let upload_by = eligibility::upload_by(self.db, &hold, self.now);
            person.attempts.push(Attempt {
                id: AttemptId::derived(approved.batch, hold.key),
                batch: approved.batch,
                kind,
                covers: hold.members,
                at: self.now,
                number: hold.number,
                template,
                shown: None,
                progress: CallProgress::Exported { upload_by },
            });
            keep_earliest(&mut batch.upload_by, upload_by);
            self.db.put::<Exported>(&(approved.batch, message), &to);
        } else {
            let after_last_stop = person.consent.stops().latest.map_or(self.now, |at| at + 1);
            person.approvals.push(Approval {
                batch: approved.batch,
                kind,
                message,
                to,
                number: hold.number.ok_or(Refusal::NoSender)?,
                template: template.ok_or(Refusal::NoSender)?,
                revision,
                not_before: approved.not_before.unwrap_or_default(),
                void_if_stopped_from: self.now.max(after_last_stop),
                delays: 0,
                components,
                shown,
                link_expires_at,
                judged_utility,
            });
        }
        person.decide(self.now, message, Decided::Approved(approved.batch));
        if !batch.campaigns.contains(&hold.campaign) {
            batch.campaigns.push(hold.campaign);
        }
        Ok(hold.recipient)
    }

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
