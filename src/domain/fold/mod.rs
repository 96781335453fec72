//! Applying one journal record to the state. The same records always give the same state.

mod attempts;
mod campaigns;
mod decisions;
mod errors;
mod events;
mod forget;
mod people;
mod reports;
mod retire;
mod sends;
mod templates;
mod upkeep;

pub use attempts::{Outgoing, Payload};

use std::collections::BTreeMap;

use super::{
    address::Address,
    audit,
    book::Book,
    event::Event,
    fact::{Actor, Fact, Voided},
    ids::{AttemptId, BatchId, Key, Position},
    state::Reason,
    tables::{Audit, AuditRecipients, Drafts},
    text::counted,
    time::Time,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// A webhook's items. `campaign` is for messages that belong to none.
    Events {
        events: Vec<Event>,
        campaign: Option<String>,
    },
    Fact(Fact),
}

/// What came of a record, for whoever is waiting on it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Receipt {
    #[default]
    Done,
    /// How many of a webhook's items were new.
    Events {
        new: u64,
    },
    /// `conflicts` are the indexes of sends whose id is known with another request.
    Taken {
        already_known: u64,
        conflicts: Vec<usize>,
    },
    Acted {
        done: u64,
        skipped: Vec<(Key, Reason)>,
    },
    /// The last check of each intent, made on everything recorded before it.
    Checked(Vec<(AttemptId, Result<Outgoing, Reason>)>),
}

#[derive(Debug, Default)]
pub struct Applied {
    pub receipt: Receipt,
    /// Facts to record, unless this is a replay.
    pub conclusions: Vec<Fact>,
}

struct Fold<'a> {
    book: &'a mut Book,
    /// When the record was written.
    now: Time,
    record: u64,
    /// Numbers the rows that this record adds to the audit trail and the endings.
    written: u32,
    voided: Vec<(Voided, Option<Address>)>,
    conclusions: Vec<Fact>,
    spill: &'a mut dyn FnMut(&mut Book),
}

/// `spill` is called between people, so that the store can bound the memory of a huge change.
pub fn apply(
    book: &mut Book,
    record: u64,
    now: Time,
    input: Input,
    spill: &mut dyn FnMut(&mut Book),
) -> Applied {
    let mut fold = Fold { book, now, record, written: 0, voided: Vec::new(), conclusions: Vec::new(), spill };
    let receipt = match input {
        Input::Events { events, campaign } => fold.events(&events, campaign.as_deref()),
        Input::Fact(fact) => fold.fact(fact),
    };
    fold.record_voids();
    Applied { receipt, conclusions: fold.conclusions }
}

impl Fold<'_> {
    fn fact(&mut self, fact: Fact) -> Receipt {
        match fact {
            Fact::Sends { sends, file } => return self.sends(&sends, file),
            Fact::Report(report) => return self.report(report),
            Fact::Approved(approved) => return self.approve(approved),
            Fact::Cancelled { by, holds } => return self.cancel(by, &holds),
            Fact::Dismissed { by, holds } => return self.dismiss(by, &holds),
            Fact::Suppressed { by, people, remove, note } => {
                return self.suppress(by, &people, remove, &note);
            }
            Fact::Ordered(orders) => return self.orders(&orders),
            Fact::Intents(intents) => return self.intents(&intents),
            Fact::Answers(answers) => {
                answers.into_iter().for_each(|(attempt, answer)| self.answer(attempt, answer))
            }
            Fact::Braked { batch, why } => self.brake(batch, why),
            Fact::Paused { by } => self.pause(by, "paused all sending"),
            Fact::Resumed { by, skip_wait, utility } => self.resume(by, skip_wait, utility),
            Fact::Consent { people } => self.consent(&people),
            Fact::CampaignSet { by, campaign, change } => self.set_campaign(by, &campaign, change),
            Fact::CampaignMoved { by, from, to, since } => self.move_campaign(by, &from, &to, since),
            Fact::Listed { waba, templates, gone } => self.listed(&waba, templates, &gone),
            Fact::Numbers { waba, numbers } => self.numbers(&waba, numbers),
            Fact::Submitted { by, waba, template, detail } => {
                self.listed(&waba, vec![*template], &[]);
                self.audit(by, "submit", detail, None, Vec::new());
            }
            Fact::DraftSaved { by, campaign, draft } => {
                let key = (self.book.name(&by.to_string()), self.book.name(&campaign));
                match draft {
                    Some(draft) => self.book.put::<Drafts>(&key, &draft),
                    None => self.book.remove::<Drafts>(&key),
                }
            }
            Fact::Captured { file, count } => {
                let detail = format!("{} from {}", counted(count, "webhook", "webhooks"), file.name);
                self.audit(file.by, "import", detail, None, Vec::new());
            }
            Fact::Voided(voided) => voided.into_iter().for_each(|void| self.void(void)),
            Fact::StopRead { who, at } => {
                self.edit(None, &[who], |_, person| person.consent.said_stop.set(true, at))
            }
            Fact::Started => self.started(),
            Fact::Outage { since } => self.outage(since),
            Fact::Policy(policy) => self.set_policy(&policy),
            Fact::Tick => self.tick(),
            Fact::Rebuilt => self.pause(Actor::service(), "the state was rebuilt from the journal"),
            Fact::Restored { by } => self.restored(by),
            Fact::Damaged { what, lost } => self.damaged(what, lost),
            Fact::Retired { before, first_record } => self.retire(before, first_record),
            Fact::Forgot { by, who, salt } => self.forget(by, who, salt),
            Fact::Erased => {}
        }
        Receipt::Done
    }

    fn next_position(&mut self) -> Position {
        self.written += 1;
        Position { record: self.record, item: self.written - 1 }
    }

    fn audit(
        &mut self,
        by: Actor,
        action: &str,
        detail: String,
        batch: Option<BatchId>,
        recipients: Vec<Address>,
    ) {
        let place = self.next_position().into();
        let entry = audit::Entry {
            at: self.now,
            by,
            action: action.into(),
            detail,
            batch,
            count: recipients.len() as u64,
        };
        self.book.put::<Audit>(&place, &entry);
        if !recipients.is_empty() {
            self.book.put::<AuditRecipients>(&place, &recipients);
        }
    }

    /// One audit entry for each batch and reason, and one fact for them all.
    fn record_voids(&mut self) {
        if self.voided.is_empty() {
            return;
        }
        let voided = std::mem::take(&mut self.voided);
        self.conclusions.push(Fact::Voided(voided.iter().map(|(void, _)| *void).collect()));
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        voided
            .into_iter()
            .for_each(|(void, to)| groups.entry((void.batch, void.why)).or_default().extend(to));
        for ((batch, why), recipients) in groups {
            let detail = format!("approval voided ({}): {}", why.name(), why.meaning());
            self.audit(Actor::service(), "void", detail, Some(batch), recipients);
        }
    }
}
