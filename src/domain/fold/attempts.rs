//! Our own calls to Meta: the intent, its last check, and the answer.

use super::{
    Fold, Receipt,
    errors::{self, Origin},
    people::Open,
};
use crate::domain::{
    address::Address,
    attempt::{Attempt, Kind, Progress},
    batch::Batch,
    codes::{self, Reach, Reaction},
    control::{Control, Scope},
    event::Step,
    fact::{Actor, Answer, Intent},
    gate,
    hold::Hold,
    ids::{AttemptId, BatchId, Key},
    message::Endpoint,
    person::Person,
    state::Reason,
    tables::{Attempts, Batches, Calls, Controls, Messages},
    time::HOUR,
};

/// Refused attempts are remembered in case a status contradicts the refusal; this many a person.
const REFUSALS_KEPT: usize = 8;

/// A message that passed its last check, and must now be sent exactly once.
#[derive(Clone, Debug, PartialEq)]
pub struct Outgoing {
    pub attempt: AttemptId,
    pub number: String,
    pub endpoint: Endpoint,
    pub to: Address,
    pub payload: Payload,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Payload {
    /// The original request, as JSON.
    Again(String),
    Utility {
        template: String,
        language: String,
        components: String,
        original: Option<String>,
    },
}

impl Fold<'_> {
    /// Every intent is spent here, even one that fails its check: only the answer that follows can
    /// give it back. A replay under other rules therefore never frees one that was sent.
    pub(super) fn intents(&mut self, intents: &[Intent]) -> Receipt {
        let checked = intents.iter().map(|intent| {
            let result = self.edit_hold(intent.hold, |fold, open, _| {
                fold.settle(&mut open.person);
                let hold = open.person.hold(intent.hold).cloned().ok_or(Reason::NotFound)?;
                let outgoing = fold.last_check(&mut open.person, &hold, intent);
                fold.spend(open, hold, intent);
                outgoing
            });
            (intent.attempt, result)
        });
        Receipt::Checked(checked.collect())
    }

    fn last_check(&mut self, person: &mut Person, hold: &Hold, intent: &Intent) -> Result<Outgoing, Reason> {
        let queued = hold
            .queued
            .filter(|queued| queued.lane.batch == intent.batch)
            .ok_or(hold.reason.unwrap_or(Reason::Is(hold.state)))?;
        if queued.due > self.now.min(intent.planned_at) {
            return Err(hold.reason.unwrap_or(Reason::NotDue));
        }
        if let Some(reason) = gate::wait(self.book, queued.lane, self.now) {
            return Err(reason);
        }
        let approval = person
            .approvals
            .iter()
            .find(|approval| hold.members.contains(&approval.message))
            .ok_or(Reason::Cancelled)?
            .clone();
        let original = self.book.get::<Messages>(&approval.message).and_then(|registered| registered.request);
        let (endpoint, payload) = match (approval.kind, approval.components, original) {
            (Kind::Retry, _, Some(request)) => (
                person.message(approval.message).and_then(|message| message.endpoint).unwrap_or_default(),
                Payload::Again(request),
            ),
            (Kind::Resend, Some(components), original) => {
                let (template, language) =
                    (self.book.text(approval.template.name), self.book.text(approval.template.language));
                (Endpoint::Messages, Payload::Utility { template, language, components, original })
            }
            _ => {
                self.void_approvals(person, &hold.members, Reason::NoContent);
                return Err(Reason::NoContent);
            }
        };
        Ok(Outgoing {
            attempt: intent.attempt,
            number: self.book.text(approval.number),
            endpoint,
            to: approval.to,
            payload,
        })
    }

    fn spend(&mut self, open: &mut Open, hold: Hold, intent: &Intent) {
        let (number, template) = hold.queued.map_or((hold.number, hold.template), |queued| {
            (Some(queued.lane.number), Some(queued.lane.template))
        });
        open.person.attempts.push(Attempt {
            id: intent.attempt,
            batch: intent.batch,
            kind: if intent.resend { Kind::Resend } else { Kind::Retry },
            covers: hold.members,
            at: self.now.max(intent.planned_at),
            number,
            template,
            progress: Progress::Calling,
        });
        self.book.put::<Attempts>(&intent.attempt, &open.key);
        self.book.put::<Calls>(&intent.attempt, &());
        let now = self.now;
        self.change_batch(intent.batch, |batch| batch.last_left_at = now);
    }

    pub(super) fn answer(&mut self, id: AttemptId, answer: Answer) {
        self.book.remove::<Calls>(&id);
        let message_id = match &answer {
            Answer::Accepted { message_id, .. } => Some(message_id.clone()),
            Answer::Refused { code: codes::CAPPED } => Some(format!("refused.{id}")),
            _ => None,
        };
        let key = message_id.as_deref().map(Key::of);
        let registered = key.and_then(|key| self.book.get::<Messages>(&key));
        let owners = self
            .book
            .get::<Attempts>(&id)
            .into_iter()
            .chain(registered.as_ref().map(|known| known.owner.clone()));
        let Some(mut open) = self.open(owners.collect::<Vec<_>>(), &[]) else { return };
        let Some(index) = open.person.attempts.iter().position(|attempt| attempt.id == id) else {
            return self.close(open);
        };
        let mut attempt = open.person.attempts.remove(index);
        // An answer follows its call, even if the clock has been put back between them.
        let answered_at = self.now.max(attempt.at);

        if let Some((key, message_id)) = key.zip(message_id) {
            let message = open.person.message_mut(key, self.now);
            (message.tag, message.number, message.template) = (Some(id), attempt.number, attempt.template);
            message.paced = matches!(answer, Answer::Accepted { paced: true, .. });
            if matches!(answer, Answer::Refused { .. }) {
                self.advance(&mut open.person, key, &message_id, Step::Failed(codes::CAPPED), answered_at, 0);
            }
            self.file_message(&open.key, &open.person, key, registered, false);
        }
        let progress = match answer {
            Answer::Accepted { .. } | Answer::Refused { code: codes::CAPPED } => {
                self.went_through(&attempt);
                Some(Progress::Accepted)
            }
            Answer::Refused { code } => {
                errors::learn(&mut open.person, code, answered_at);
                self.refused(&mut open.person, &attempt, code);
                Some(Progress::Refused(code))
            }
            Answer::Lost { .. } => {
                self.change_batch(attempt.batch, |batch| batch.errors += 1);
                Some(Progress::Lost)
            }
            Answer::Unreachable => {
                self.back_off(Scope::Everything, 1, attempt.at);
                None
            }
            Answer::Withdrawn => None,
        };
        let origin =
            Origin { number: attempt.number, template: attempt.template, called_at: Some(attempt.at) };
        match progress {
            Some(progress) => {
                attempt.progress = progress;
                open.person.attempts.push(attempt);
            }
            None => self.book.remove::<Attempts>(&id),
        }
        self.close(open);
        if let Some(Progress::Refused(code)) = progress {
            self.react(code, self.now, origin);
        }
    }

    fn went_through(&mut self, attempt: &Attempt) {
        self.change_batch(attempt.batch, |batch| batch.errors = 0);
        let mut control = Control::get(self.book);
        if control.succeed(attempt.at) {
            self.book.put::<Controls>(&(), &control);
        }
    }

    /// Nothing is spent. The approval stays wherever waiting could help.
    fn refused(&mut self, person: &mut Person, attempt: &Attempt, code: u32) {
        match codes::meaning(code).reaction {
            Reaction::Hold
            | Reaction::OptOut
            | Reaction::MarkUndeliverable
            | Reaction::Halt(_)
            | Reaction::SlowDown(..) => {}
            Reaction::DelayPerson => {
                for approval in
                    person.approvals.iter_mut().filter(|approval| attempt.covers.contains(&approval.message))
                {
                    approval.not_before = self.now + (1 << (2 * approval.delays)).min(HOUR);
                    approval.delays = (approval.delays + 1).min(8);
                }
            }
            // The restriction itself holds only re-sends back.
            Reaction::StopUtility if attempt.kind == Kind::Retry => {
                self.brake(attempt.batch, codes::describe(code))
            }
            Reaction::StopUtility => {}
            Reaction::TemplatePaused => {
                self.back_off(Scope::of(self.book, Reach::Number, attempt.number), 1, attempt.at)
            }
            Reaction::TemplateDisabled | Reaction::Uncertain | Reaction::GiveUp => {
                self.void_approvals(person, &attempt.covers, Reason::Code(code));
                self.change_batch(attempt.batch, |batch| batch.errors += 1);
            }
        }
        let idle = |attempt: &Attempt| !attempt.fate(&person.messages).spends();
        let oldest = person
            .attempts
            .iter()
            .position(idle)
            .filter(|_| person.attempts.iter().filter(|a| idle(a)).count() >= REFUSALS_KEPT);
        if let Some(oldest) = oldest {
            self.book.remove::<Attempts>(&person.attempts.remove(oldest).id);
        }
    }

    pub(super) fn brake(&mut self, id: BatchId, why: String) {
        if self.book.get::<Batches>(&id).is_some_and(|batch| batch.braked.is_none()) {
            self.audit(
                Actor::service(),
                "brake",
                format!("batch {id} stopped itself: {why}"),
                Some(id),
                Vec::new(),
            );
            self.change_batch(id, |batch| batch.braked = Some(why));
        }
    }

    fn change_batch(&mut self, id: BatchId, change: impl FnOnce(&mut Batch)) {
        if let Some(mut batch) = self.book.get::<Batches>(&id) {
            change(&mut batch);
            self.book.put::<Batches>(&id, &batch);
        }
    }
}
