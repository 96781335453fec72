//! An operator's approval. Each hold is judged again here, at the decision's place in the journal, so
//! two operators cannot both claim it.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::transaction::Transaction;
use crate::{
    domain::{
        apply::Receipt,
        db::tables::{AuditRecipients, Batches, Exported, MoreCampaigns, Place},
        records::{
            Approval, ApprovalKind, Approved, ApprovedRow, Arm, Assignment, Attempt, AttemptKind,
            AuditAction, AuditEntry, Batch, CallProgress, Decided, ExportedHolds, Fact, Hold, Person,
            Refusal, RetryRoute, RetryTerms, Voided,
        },
        reports::participation,
        rules::{
            copies::{self, ResendText},
            eligibility::{self, Verb},
            standing::{self, Allowance},
            still_true, trials,
        },
        types::{Address, AttemptId, CampaignId, Key, Time, keep_earliest},
    },
    text::{counted, listed},
};

const CAMPAIGNS_IN_ROW: usize = 8;

/// Whom a decision reached, and the holds that it could not.
#[derive(Default)]
pub(super) struct DecisionResults {
    /// A capped message of each hold that it acted on.
    pub done: Vec<Key>,
    pub recipients: Vec<Address>,
    pub skipped: Vec<(Key, Refusal)>,
}

impl DecisionResults {
    pub fn add(&mut self, message: Key, result: Result<Option<Address>, Refusal>) {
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
    pub(super) fn approve(&mut self, approved: Approved) -> Receipt {
        // A client that lost its answer repeats the approval, and must not get a second batch.
        match self.db.get::<Batches>(&approved.batch) {
            Some(batch) => Receipt::Acted { done: batch.rows, skipped: Vec::new() },
            None if approved.terms.standing.is_some() => self.begin_standing(approved),
            None => self.add_to_batch(approved),
        }
    }

    /// Approves these rows, and begins their batch if they are its first.
    pub(super) fn add_to_batch(&mut self, mut approved: Approved) -> Receipt {
        let id = approved.batch;
        let new = || Batch {
            terms: (*approved.terms).clone(),
            ..Batch::new(approved.what.clone(), approved.by.clone(), self.now)
        };
        let mut batch = self.db.get::<Batches>(&id).unwrap_or_else(new);
        let mut campaigns: IndexSet<CampaignId, FxBuildHasher> =
            self.db.campaigns_of(id, &batch).into_iter().collect();
        let mut results = DecisionResults::default();
        let mut allowance = Allowance::of(self.db, id, &batch);
        let mut held_out = Vec::new();
        for row in std::mem::take(&mut approved.rows) {
            let ApprovedRow { message, price, arm, .. } = row;
            if arm == Some(Arm::HeldOut) {
                let kept_back =
                    self.edit_hold(message, |this, person, hold| this.hold_out(person, &hold, &approved));
                held_out.extend(kept_back.ok().map(|()| message));
                continue;
            }
            let result = self.edit_hold(message, |this, person, hold| {
                let campaign = hold.campaign;
                allowance.check(price)?;
                let recipient = this.approve_hold(person, hold, row, &approved, &mut batch)?;
                campaigns.insert(campaign);
                allowance.take(price);
                batch.prices.extend(price.filter(|price| !batch.prices.contains(price)));
                Ok(recipient)
            });
            results.add(message, result);
        }
        let DecisionResults { done: messages, recipients, skipped } = results;
        let done = messages.len() as u64;
        if let Some(upload_by) = batch.upload_by {
            let exported = ExportedHolds { batch: id, at: self.now, upload_by, messages };
            self.conclusions.push(Fact::HoldsExported(exported));
        }
        batch.held_out += held_out.len() as u64;
        if !held_out.is_empty() {
            self.conclusions.push(Fact::HoldsDismissed(held_out));
        }
        if done > 0 || batch.held_out > 0 {
            batch.rows += done;
            batch.campaigns = campaigns.into_iter().collect();
            self.audit_approval(&approved, &mut batch, recipients);
            if batch.campaigns.len() > CAMPAIGNS_IN_ROW {
                self.db.put::<MoreCampaigns>(&id, &batch.campaigns.split_off(CAMPAIGNS_IN_ROW));
            }
            self.db.put::<Batches>(&id, &batch);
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

    /// A batch has one entry in the audit trail, which grows with each of its parts.
    pub(super) fn audit_approval(
        &mut self,
        approved: &Approved,
        batch: &mut Batch,
        recipients: Vec<Address>,
    ) {
        let place = batch.audited_at.map_or_else(|| self.next_place(), Place::from);
        batch.audited_at = Some(place.into());
        let earlier = self.db.get::<AuditRecipients>(&place).unwrap_or_default();
        let entry = AuditEntry { at: batch.at, ..self.describe_approval(approved, batch) };
        self.audit_at(place, entry, [earlier, recipients].concat());
    }

    fn describe_approval(&self, approved: &Approved, batch: &Batch) -> AuditEntry {
        let campaigns: Vec<String> = batch.campaigns.iter().map(|campaign| self.db.text(*campaign)).collect();
        let holds = format!("{} of {}", counted(batch.rows, "hold", "holds"), listed(&campaigns));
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
        detail += &describe_terms(batch);
        if let Some(at) = approved.not_before {
            detail = format!("{detail}, not before {at}");
        }
        AuditEntry { batch: Some(approved.batch), ..self.audit_entry(approved.by.clone(), action, detail) }
    }

    /// Closes a hold that was drawn for the holdout, if it could have had its retry.
    fn hold_out(&self, person: &mut Person, hold: &Hold, approved: &Approved) -> Result<(), Refusal> {
        let verb = if approved.what == ApprovalKind::File { Verb::RetryByFile } else { Verb::Retry };
        let sends_at = eligibility::would_send_at(self.db, hold, verb, approved.not_before, self.now)?;
        eligibility::buyer_allows(hold, verb, approved.terms.include_buyers)?;
        person.assignments.retain(|assignment| !hold.members.contains(&assignment.message));
        self.assign(person, hold, Arm::HeldOut, sends_at);
        person.dismissed.extend(&hold.members);
        person.decide(self.now, hold.key, Decided::Dismissed { by: approved.by.to_string() });
        Ok(())
    }

    fn assign(&self, person: &mut Person, hold: &Hold, arm: Arm, sends_at: Time) {
        if person.assignment(&hold.members).is_none() {
            let until = sends_at + participation::ORDER_WINDOW;
            person.assignments.push(Assignment { message: hold.key, arm, from: self.now, until });
        }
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
        let ApprovedRow {
            message,
            to,
            revision,
            components,
            shown,
            link_expires_at,
            judged_utility,
            price,
            arm,
            wait_hours,
        } = row;
        let include_buyers = approved.terms.include_buyers;
        eligibility::buyer_allows(&hold, verb, include_buyers)?;
        if approved.terms.standing.as_ref().is_some_and(|standing| !standing::covers(standing, person, &hold))
        {
            return Err(Refusal::Changed);
        }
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

        if components.as_deref().is_some_and(|text| still_true::later_message(person, &hold, text).is_some())
        {
            return Err(Refusal::Outdated);
        }
        if let (ApprovalKind::Resend { accepted_unclear: Some(_), .. }, Some(template)) =
            (&approved.what, template)
        {
            self.accept_template(template, hold.number);
        }

        if let Some(arm) = arm {
            self.assign(person, &hold, arm, sends_at);
        }
        if verb == Verb::RetryByFile {
            let trial = Some(trials::of(self.db, person, &hold, RetryRoute::File, self.now));
            // Nobody can take a row back out of a file, so its retry is spent at once.
            let upload_by = eligibility::upload_by(self.db, &hold, self.now);
            let id = AttemptId::derived(approved.batch, hold.key);
            let attempt = Attempt::new(
                id,
                approved.batch,
                kind,
                hold.members,
                self.now,
                CallProgress::Exported { upload_by },
            );
            person.attempts.push(Attempt { number: hold.number, template, price, trial, ..attempt });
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
                include_buyers,
                price,
                wait_hours,
            });
        }
        person.decide(self.now, message, Decided::Approved(approved.batch));

        Ok(hold.recipient)
    }
}

/// Words a batch's terms, as the rest of its line in the audit trail.
fn describe_terms(batch: &Batch) -> String {
    let RetryTerms {
        include_buyers,
        route,
        bid_multiplier,
        budget,
        holdout_percent,
        compare_waits,
        standing,
    } = &batch.terms;
    let parts = [
        standing.as_ref().map(|it| format!("standing for {} until {}", it.template, it.until)),
        standing.as_ref().and_then(|it| it.limit).map(|limit| format!("at most {limit}")),
        budget.map(|budget| format!("within {budget}")),
        holdout_percent.map(|percent| format!("a {percent}% holdout of {}", batch.held_out)),
        compare_waits.map(|[first, second]| format!("waits of {first} h and {second} h")),
        route.map(|route| format!("by {}", route.path())),
        bid_multiplier.map(|times| format!("at {} times the bid", times.amount())),
        include_buyers.then(|| "buyers included".to_owned()),
    ];
    parts.into_iter().flatten().fold(String::new(), |text, part| text + ", " + &part)
}
