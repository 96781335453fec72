//! Our own calls to Meta: the intent, its last check, and the answer.

use super::{errors::ErrorOrigin, events::FiledMessage, transaction::Transaction};
use crate::domain::{
    apply::{Outgoing, Payload, Receipt},
    db::tables::{Attempts, Batches, Controls, Messages},
    records::{
        Approval, Attempt, AttemptKind, Block, CallAnswer, CallEvidence, CallProgress, CallResult,
        DeliveryStep, Endpoint, Hold, Intent, Message, Person, Probe, Refusal, RetryRoute, VoidReason,
    },
    rules::{halts, identity, send_checks, sending_hours::SendingHours, trials},
    types::{
        AttemptId, BatchId, HOUR, Key, Time,
        error_codes::{self, Reach, Reaction},
    },
};

/// This many of a person's refused attempts are remembered, in case a status contradicts the refusal.
const REFUSALS_KEPT: usize = 8;
/// The delay for a person who is getting too many messages is quadrupled at most this often.
const MOST_DELAYS: u8 = 8;

impl Transaction<'_> {
    pub(super) fn intents(&mut self, intents: &[Intent]) -> Receipt {
        let mut checked = Vec::with_capacity(intents.len());
        for intent in intents {
            checked.push((intent.attempt, self.intent(intent)));
        }
        Receipt::Checked(checked)
    }

    /// Every intent is spent here, even one that fails its check: only the answer that follows can
    /// give it back. A replay under other rules therefore never frees one that was sent.
    fn intent(&mut self, intent: &Intent) -> Result<Outgoing, Refusal> {
        let mut open = self.open_holder(intent.hold).ok_or(Refusal::NotFound)?;
        self.update_holds(&mut open.person);
        let hold = open.person.hold(intent.hold).cloned();
        let outgoing = match &hold {
            Some(hold) => self.last_check(&mut open.person, hold, intent),
            None => Err(Refusal::NotFound),
        };
        self.spend(&mut open.person, hold, intent);
        self.close(open);
        outgoing
    }

    fn last_check(&mut self, person: &mut Person, hold: &Hold, intent: &Intent) -> Result<Outgoing, Refusal> {
        let not_approved = Refusal::InState(hold.state);
        let queued = hold.queued.filter(|queued| queued.lane.batch == intent.batch).ok_or(not_approved)?;
        if queued.due > self.now.min(intent.planned_at) {
            return Err(queued.waits_for.into());
        }
        if let Some(wait) = send_checks::lane(self.db, queued.lane, self.now) {
            return Err(wait.into());
        }
        let approval = person.approval_of(hold).ok_or(not_approved)?.clone();
        let Some(payload) = self.payload(&approval) else {
            self.void_approvals(person, &hold.members, Block::NoContent.into());
            return Err(Block::NoContent.into());
        };
        let terms = self.db.get::<Batches>(&intent.batch).map(|batch| batch.terms).unwrap_or_default();
        let quiet_from = SendingHours::of(self.db, hold.locality, self.now).next_quiet(self.now);
        Ok(Outgoing {
            attempt: intent.attempt,
            brand: self.db.sending_brand(Some(approval.number)),
            template: self.db.template(approval.template, Some(approval.number)).map(Box::new),
            may_wait: hold.ends_at.min(quiet_from.unwrap_or(Time::MAX)) - self.now,
            number: self.db.text(approval.number),
            endpoint: self.endpoint(person, &approval),
            bid_multiplier: terms.bid_multiplier,
            to: approval.to,
            payload,
        })
    }

    fn endpoint(&self, person: &Person, approval: &Approval) -> Endpoint {
        let asked_for = self.db.get::<Batches>(&approval.batch).and_then(|batch| batch.terms.route);
        match approval.kind {
            AttemptKind::Retry => {
                asked_for.or(person.message(approval.message).map(Message::route)).unwrap_or_default()
            }
            AttemptKind::Resend => Endpoint::Messages,
        }
    }

    /// Returns what an approval sends, unless its content is no longer known.
    fn payload(&self, approval: &Approval) -> Option<Payload> {
        let original = self.db.get::<Messages>(&approval.message).and_then(|content| content.request);
        match approval.kind {
            AttemptKind::Retry => original.map(Payload::Again),
            AttemptKind::Resend => Some(Payload::Utility {
                template: self.db.text(approval.template.name),
                language: self.db.text(approval.template.language),
                components: approval.components.clone()?,
                original,
            }),
        }
    }

    fn spend(&mut self, person: &mut Person, hold: Option<Hold>, intent: &Intent) {
        let kind = if intent.resend { AttemptKind::Resend } else { AttemptKind::Retry };
        let at = self.now.max(intent.planned_at);
        let mut attempt =
            Attempt::new(intent.attempt, intent.batch, kind, vec![intent.hold], at, CallProgress::Calling);
        if let Some(hold) = hold {
            let lane = hold.queued.map(|queued| queued.lane);
            if let Some(approval) = person.approval_of(&hold) {
                let route = match self.endpoint(person, approval) {
                    Endpoint::Messages => RetryRoute::Messages,
                    Endpoint::MarketingMessages => RetryRoute::MarketingMessages,
                };
                attempt.shown = approval.shown;
                attempt.price = approval.price;
                attempt.wait_hours = approval.wait_hours;
                attempt.trial =
                    (kind == AttemptKind::Retry).then(|| trials::of(self.db, person, &hold, route, at));
            }
            attempt.covers = hold.members;
            attempt.number = lane.map(|lane| lane.number).or(hold.number);
            attempt.template = lane.map(|lane| lane.template).or(hold.template);
        }
        person.attempts.push(attempt);
        let now = self.now;
        self.change_batch(intent.batch, |batch| {
            batch.last_sent_at = now;
            batch.probe = batch.probe.map(|_| Probe::Sent);
        });
    }

    pub(super) fn answers(&mut self, answers: Vec<CallAnswer>) {
        for answer in answers {
            self.answer(answer.attempt, &answer.result, answer.evidence);
        }
    }

    fn answer(&mut self, id: AttemptId, result: &CallResult, evidence: Option<CallEvidence>) {
        let message_id = match result {
            CallResult::Accepted { message_id, .. } => Some(message_id.clone()),
            // A cap in the answer itself has no message id, but counts like a capped message.
            CallResult::Refused { code: error_codes::CAPPED } => Some(format!("refused.{id}")),
            _ => None,
        };
        let owner = self.db.get::<Attempts>(&id);
        let filed = message_id.as_deref().map(|it| self.look_up_ours(it, id));
        // A status can come before the answer, and may have been filed under another of the person's addresses.
        let filed_under = filed.as_ref().and_then(|it| Some(it.content.as_ref()?.owner.clone()));
        let Some(mut open) = self.open_recent([owner, filed_under].into_iter().flatten(), &[], self.now)
        else {
            return;
        };
        let called_at =
            open.person.attempts.iter().find(|attempt| attempt.id == id).map(|attempt| attempt.at);
        open.reach_back_to(called_at.unwrap_or(Time::EPOCH), self.db);
        if let Some(FiledMessage { key, content: Some(_), .. }) = filed {
            open.reach_back_for(key, self.db);
        }
        let Some(index) = open.person.attempts.iter().position(|attempt| attempt.id == id) else {
            return self.close(open);
        };
        let mut attempt = open.person.attempts.remove(index);
        // An answer follows its call, even if the clock has been put back between them.
        let answered_at = self.now.max(attempt.at);

        if let Some(FiledMessage { id: message_id, key, content }) = filed {
            let opened = self.open_message(&mut open, key, content);
            let message = open.person.message_mut(key, self.now);
            message.tag = Some(id);
            message.number = attempt.number;
            message.template = attempt.template;
            message.paced = matches!(result, CallResult::Accepted { paced: true, .. });
            if let CallResult::Refused { code } = *result {
                self.advance(&mut open.person, key, &message_id, DeliveryStep::Failed(code), answered_at, 0);
                self.note_undated(key, DeliveryStep::Failed(code));
            }
            self.close_message(&mut open, opened);
        }
        let progress = self.conclude_call(&mut open.person, &attempt, result, answered_at);
        self.repeat_inconclusive_probe(attempt.batch);
        if let Some(evidence) = evidence.as_ref().filter(|_| progress != Some(CallProgress::Accepted)) {
            self.change_batch(attempt.batch, |batch| batch.last_error = Some(evidence.without_words()));
        }
        let origin =
            ErrorOrigin { number: attempt.number, template: attempt.template, called_at: Some(attempt.at) };
        if let Some(progress) = progress {
            attempt.progress = progress;
            attempt.evidence = evidence.map(Box::new);
            open.person.attempts.push(attempt);
        }
        self.close(open);
        if let Some(CallProgress::Refused(code)) = progress {
            self.react(code, self.now, origin);
        }
    }

    /// Finds the row of the message that an attempt became. A relay may answer every call with one id.
    fn look_up_ours<'i>(&self, message_id: &'i str, attempt: AttemptId) -> FiledMessage<'i> {
        let filed = self.look_up_message(message_id, None);
        if filed.content.is_none() {
            return filed;
        }
        let key = filed.key;
        let is_anothers =
            |person: Person| person.message(key).and_then(|it| it.tag).is_some_and(|tag| tag != attempt);
        if identity::recipient_of(self.db, key).is_some_and(is_anothers) {
            let id = format!("{message_id}#{attempt}");
            let key = Key::of(&id);
            return FiledMessage { id: id.into(), key, content: self.db.get::<Messages>(&key) };
        }
        let owner = self.db.get::<Attempts>(&attempt).and_then(|owner| identity::find(self.db, &owner));
        self.look_up_message(message_id, owner.as_ref().and_then(|(_, person)| person.address()))
    }

    /// Returns how the call ended, or `None` if none was made, which gives the attempt back.
    fn conclude_call(
        &mut self,
        person: &mut Person,
        attempt: &Attempt,
        result: &CallResult,
        answered_at: Time,
    ) -> Option<CallProgress> {
        match *result {
            CallResult::Accepted { .. } | CallResult::Refused { code: error_codes::CAPPED } => {
                self.went_through(attempt);
                Some(CallProgress::Accepted)
            }
            CallResult::Refused { code } => {
                // Meta refused at some time between the two, and the number may have changed hands meanwhile.
                for at in [attempt.at, answered_at] {
                    self.learn(person, code, self.db.addressee(attempt.number), at);
                }
                self.refused(person, attempt, code);
                drop_oldest_refusal(person);
                Some(CallProgress::Refused(code))
            }
            CallResult::Lost { .. } => {
                self.count_error(attempt.batch);
                Some(CallProgress::Lost)
            }
            CallResult::Unreachable => {
                self.back_off(halts::scope_of(self.db, Reach::Everything, attempt.number), 1, attempt.at);
                None
            }
            CallResult::Withdrawn => None,
        }
    }

    fn count_error(&mut self, batch: BatchId) {
        self.change_batch(batch, |batch| {
            batch.errors += 1;
            batch.probe = None;
        });
    }

    /// A call that neither went through nor counted as an error has shown nothing.
    fn repeat_inconclusive_probe(&mut self, id: BatchId) {
        if self.db.get::<Batches>(&id).is_some_and(|batch| batch.probe == Some(Probe::Sent)) {
            self.change_batch(id, |batch| batch.probe = Some(Probe::ToSend));
        }
    }

    fn went_through(&mut self, attempt: &Attempt) {
        let now = self.now;
        self.change_batch(attempt.batch, |batch| {
            batch.errors = 0;
            batch.probe = None;
            batch.last_taken_at = now;
        });
        let mut controls = self.db.controls();
        if controls.note_success(attempt.at) {
            self.db.put::<Controls>(&(), &controls);
        }
    }

    /// A refusal spends nothing. The approval stays wherever waiting could help.
    fn refused(&mut self, person: &mut Person, attempt: &Attempt, code: u32) {
        match error_codes::meaning(code).reaction {
            // What holds up only marketing would let a refused re-send go again at once.
            Reaction::Halt(Reach::NumberMarketing) | Reaction::SlowDown(Reach::NumberMarketing, _)
                if attempt.kind == AttemptKind::Resend =>
            {
                self.give_up(person, attempt, code);
            }
            Reaction::Hold
            | Reaction::OptOut
            | Reaction::MarkUndeliverable
            | Reaction::Halt(_)
            | Reaction::SlowDown(..) => {}
            Reaction::DelayPerson => {
                for approval in &mut person.approvals {
                    if attempt.covers.contains(&approval.message) {
                        let delay = 4_i64.pow(approval.delays.into()).min(HOUR);
                        approval.not_before = self.now + delay;
                        approval.delays = (approval.delays + 1).min(MOST_DELAYS);
                    }
                }
            }
            // The restriction itself holds only re-sends back.
            Reaction::StopUtility if attempt.kind == AttemptKind::Retry => {
                self.brake(attempt.batch, error_codes::describe(code));
            }
            Reaction::StopUtility => {}
            Reaction::TemplatePaused => {
                self.back_off(halts::scope_of(self.db, Reach::Number, attempt.number), 1, attempt.at);
            }
            Reaction::TemplateDisabled | Reaction::Uncertain | Reaction::GiveUp => {
                self.give_up(person, attempt, code);
            }
        }
    }

    fn give_up(&mut self, person: &mut Person, attempt: &Attempt, code: u32) {
        self.void_approvals(person, &attempt.covers, VoidReason::Code(code));
        self.count_error(attempt.batch);
    }
}

/// Makes room for one more refused attempt.
fn drop_oldest_refusal(person: &mut Person) {
    let is_refused = |attempt: &Attempt| !attempt.status(&person.messages).spends();
    let refusals = person.attempts.iter().filter(|attempt| is_refused(attempt)).count();
    if refusals >= REFUSALS_KEPT
        && let Some(oldest) = person.attempts.iter().position(is_refused)
    {
        person.attempts.remove(oldest);
    }
}
