//! What people decide. Each row is judged again here, at the decision's place in the journal, so
//! two operators cannot both claim it.

use super::{Fold, Receipt, people::Open};
use crate::domain::{
    address::Address,
    attempt::{Approval, Attempt, Kind, Progress},
    batch::{Batch, Standing},
    catalogue::{self, TemplateRef},
    consent::Suppression,
    fact::{Actor, Approved, ApprovedRow, Sending, Voided},
    hold::{Hold, Verb},
    ids::{AttemptId, Key},
    person::Decided,
    state::Reason,
    tables::{Accounts, Attempts, Batches, Controls, Exported, Suppressed},
    text::counted,
    time::keep_earliest,
};

/// Who a decision reached, and the rows that it could not.
#[derive(Default)]
struct Rows {
    done: u64,
    recipients: Vec<Address>,
    skipped: Vec<(Key, Reason)>,
}

impl Rows {
    fn add(&mut self, message: Key, result: Result<Option<Address>, Reason>) {
        match result {
            Ok(recipient) => {
                self.done += 1;
                self.recipients.extend(recipient);
            }
            Err(why) => self.skipped.push((message, why)),
        }
    }
}

impl Fold<'_> {
    pub(super) fn approve(&mut self, mut approved: Approved) -> Receipt {
        if let Some(batch) = self.book.get::<Batches>(&approved.batch) {
            return Receipt::Acted { done: batch.rows, skipped: Vec::new() };
        }
        let mut batch = Batch::new(approved.what.clone(), approved.by.clone(), self.now);
        let mut rows = Rows::default();
        for row in std::mem::take(&mut approved.rows) {
            let message = row.message;
            rows.add(
                message,
                self.edit_hold(message, |fold, open, hold| {
                    fold.approve_row(open, hold, row, &approved, &mut batch)
                }),
            );
        }
        if rows.done > 0 {
            batch.rows = rows.done;
            let campaigns = batch
                .campaigns
                .iter()
                .map(|campaign| self.book.text(*campaign))
                .collect::<Vec<_>>()
                .join(", ");
            let holds = format!("{} of {campaigns}", counted(rows.done, "hold", "holds"));
            let (action, mut detail) = match &approved.what {
                Sending::Retry => ("approve", format!("one retry for {holds}")),
                Sending::File => ("approve", format!("a retry file for {holds}")),
                Sending::Resend { template, language, accepted_unclear } => {
                    let accepted = accepted_unclear
                        .as_ref()
                        .map(|why| format!("; accepted an unclear verdict because: {why}"));
                    (
                        "resend",
                        format!(
                            "{template} ({language}) as utility for {holds}{}",
                            accepted.unwrap_or_default()
                        ),
                    )
                }
            };
            detail.extend(approved.not_before.map(|at| format!(", not before {at}")));
            self.book.put::<Batches>(&approved.batch, &batch);
            self.audit(approved.by, action, detail, Some(approved.batch), rows.recipients);
        }
        Receipt::Acted { done: rows.done, skipped: rows.skipped }
    }

    fn approve_row(
        &mut self,
        open: &mut Open,
        hold: Hold,
        row: ApprovedRow,
        approved: &Approved,
        batch: &mut Batch,
    ) -> Result<Option<Address>, Reason> {
        let (verb, kind, template) = match &approved.what {
            Sending::Retry => (Verb::Retry, Kind::Retry, hold.template),
            Sending::File => (Verb::RetryByFile, Kind::Retry, hold.template),
            Sending::Resend { template, language, .. } => {
                (Verb::Resend, Kind::Resend, Some(TemplateRef::remember(self.book, template, language)))
            }
        };
        hold.would_leave(self.book, verb, approved.not_before, self.now)?;
        let revision = template.map_or(0, |template| catalogue::revision(self.book, template, hold.number));
        if (hold.source, hold.address_for(verb), revision) != (row.message, Some(&row.to), row.revision) {
            return Err(Reason::Changed);
        }
        let ApprovedRow { message, to, components, .. } = row;
        if verb == Verb::RetryByFile {
            let (id, upload_by) =
                (AttemptId::derived(approved.batch, hold.key), hold.upload_by(self.book, self.now));
            let (covers, progress) = (hold.members, Progress::Exported { upload_by });
            open.person.attempts.push(Attempt {
                id,
                batch: approved.batch,
                kind,
                covers,
                at: self.now,
                number: hold.number,
                template,
                progress,
            });
            keep_earliest(&mut batch.upload_by, upload_by);
            self.book.put::<Attempts>(&id, &open.key);
            self.book.put::<Exported>(&(approved.batch, message), &to);
        } else {
            let (number, template) = hold.number.zip(template).ok_or(Reason::NoSender)?;
            let not_before = approved.not_before.unwrap_or_default();
            open.person.approvals.push(Approval {
                batch: approved.batch,
                kind,
                message,
                to,
                number,
                template,
                revision,
                not_before,
                void_if_stopped_from: self
                    .now
                    .max(open.person.consent.last_stop().map_or(self.now, |at| at + 1)),
                delays: 0,
                components,
            });
        }
        open.person.decide(self.now, message, Decided::Approved(approved.batch));
        if !batch.campaigns.contains(&hold.campaign) {
            batch.campaigns.push(hold.campaign);
        }
        Ok(hold.recipient)
    }

    pub(super) fn cancel(&mut self, by: Actor, holds: &[Key]) -> Receipt {
        self.close_rows(by, "cancel", "took back the approval of", holds, |fold, open, hold| {
            // A row whose call is under way cannot be recalled, but must not go again if Meta refuses it.
            fold.end_approvals(&mut open.person, &hold.members, Reason::Cancelled);
            hold.allows(Verb::Cancel)
        })
    }

    pub(super) fn dismiss(&mut self, by: Actor, holds: &[Key]) -> Receipt {
        let who = by.to_string();
        self.close_rows(by, "dismiss", "closed", holds, |fold, open, hold| {
            fold.end_approvals(&mut open.person, &hold.members, Reason::Cancelled);
            hold.allows(Verb::Dismiss)?;
            open.person.dismissed.extend(&hold.members);
            open.person.decide(fold.now, hold.key, Decided::Dismissed { by: who.clone() });
            Ok(())
        })
    }

    fn close_rows(
        &mut self,
        by: Actor,
        action: &str,
        did: &str,
        holds: &[Key],
        act: impl Fn(&mut Self, &mut Open, &Hold) -> Result<(), Reason>,
    ) -> Receipt {
        let mut rows = Rows::default();
        for &key in holds {
            rows.add(
                key,
                self.edit_hold(key, |fold, open, hold| act(fold, open, &hold).map(|()| hold.recipient)),
            );
        }
        if rows.done > 0 {
            self.audit(
                by,
                action,
                format!("{did} {}", counted(rows.done, "hold", "holds")),
                None,
                rows.recipients,
            );
        }
        Receipt::Acted { done: rows.done, skipped: rows.skipped }
    }

    pub(super) fn void(&mut self, void: Voided) {
        _ = self.edit_hold(void.message, |fold, open, _| {
            if open
                .person
                .approvals
                .iter()
                .any(|approval| (approval.message, approval.batch) == (void.message, void.batch))
            {
                fold.void_approvals(&mut open.person, &[void.message], void.why);
            }
            Ok(())
        });
    }

    pub(super) fn suppress(&mut self, by: Actor, people: &[Address], remove: bool, note: &str) -> Receipt {
        let mut changed = Vec::new();
        for who in people {
            self.edit(None, std::slice::from_ref(who), |fold, person| {
                if person.consent.suppressed.is_some() != remove {
                    return;
                }
                changed.push(who.clone());
                if remove {
                    person.consent.suppressed = None;
                    person.aliases.iter().for_each(|alias| fold.book.remove::<Suppressed>(alias));
                } else {
                    person.consent.suppressed =
                        Some(Box::new(Suppression { at: fold.now, by: by.to_string(), note: note.into() }));
                    fold.book.put::<Suppressed>(who, &());
                }
            });
        }
        let done = changed.len() as u64;
        if done > 0 {
            let (action, did) = if remove { ("unsuppress", "taken off") } else { ("suppress", "put on") };
            let note = if note.is_empty() { String::new() } else { format!(": {note}") };
            self.audit(
                by,
                action,
                format!("{} {did} the suppression list{note}", counted(done, "person", "people")),
                None,
                changed,
            );
        }
        Receipt::Acted { done, skipped: Vec::new() }
    }

    pub(super) fn pause(&mut self, by: Actor, detail: &str) {
        let paused = (if by == Actor::service() { detail.to_owned() } else { format!("by {by}") }, self.now);
        self.book.update::<Controls, _>(&(), |control| control.paused = Some(paused));
        self.audit(by, "pause", detail.into(), None, Vec::new());
    }

    pub(super) fn resume(&mut self, by: Actor, skip_wait: bool, utility: bool) {
        let now = self.now;
        self.book.update::<Controls, _>(&(), |control| {
            (control.paused, control.halts, control.resumed_at) = (None, Vec::new(), now);
            if skip_wait {
                control.redeliveries_until = control.redeliveries_until.min(now);
            }
        });
        for (waba, mut account) in self.book.all::<Accounts>(&()) {
            account.declare_over(utility, now);
            self.book.put::<Accounts>(&waba, &account);
        }
        for (id, batch) in
            self.book.all::<Batches>(&()).into_iter().filter(|(_, batch)| batch.braked.is_some())
        {
            let standing = Standing::of(self.book, id);
            self.book.put::<Batches>(
                &id,
                &Batch {
                    braked: None,
                    errors: 0,
                    excused: (standing.settled(), standing.delivered),
                    ..batch
                },
            );
        }
        let extras = [
            (skip_wait, ", without waiting for redeliveries"),
            (utility, ", and declared utility restrictions over"),
        ];
        let extras: String = extras.into_iter().filter_map(|(asked, words)| asked.then_some(words)).collect();
        self.audit(by, "resume", format!("resumed sending{extras}"), None, Vec::new());
    }
}
