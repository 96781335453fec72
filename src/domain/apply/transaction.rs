//! The context in which one record is applied.

use std::collections::BTreeMap;

use super::open_person::OpenPerson;
use crate::domain::{
    db::{
        Db, Pages, Table,
        tables::{Audit, AuditRecipients, Place},
    },
    records::{Actor, AuditAction, AuditEntry, Fact, Person, VoidReason, Voided},
    types::{Address, BatchId, ImportId, Position, Time},
};

pub(super) struct Transaction<'a> {
    pub db: &'a mut Db,
    /// When the record was written.
    pub now: Time,
    pub record: u64,
    pub conclusions: Vec<Fact>,
    /// The import that the record is a part of.
    pub import: Option<ImportId>,
    /// A person with many messages, who is not written yet because the record's next item may be theirs too.
    pub kept_open: Option<OpenPerson>,
    /// How many rows this record has added to the audit trail and the endings.
    rows_added: u32,
    /// Each approval that this record has voided, with its person.
    voided: Vec<(Voided, Option<Address>)>,
    spill: &'a mut dyn FnMut(&mut Db),
}

impl<'a> Transaction<'a> {
    pub fn begin(db: &'a mut Db, record: u64, now: Time, spill: &'a mut dyn FnMut(&mut Db)) -> Self {
        Self {
            db,
            now,
            record,
            conclusions: Vec::new(),
            import: None,
            kept_open: None,
            rows_added: 0,
            voided: Vec::new(),
            spill,
        }
    }

    /// Lets the caller commit what has changed so far, if that has grown large.
    pub fn spill(&mut self) {
        (self.spill)(self.db);
    }

    /// Returns the key for this record's next row in the audit trail or the endings.
    pub fn next_place(&mut self) -> Place {
        let position = Position { record: self.record, item: self.rows_added };
        self.rows_added += 1;
        position.into()
    }

    /// Adds an entry to the audit trail that concerns no particular people.
    pub fn audit(&mut self, by: Actor, action: AuditAction, detail: String) {
        let entry = self.audit_entry(by, action, detail);
        self.audit_for(entry, Vec::new());
    }

    /// The actor's note becomes a part of the detail, where `forget` looks for what it must erase.
    pub fn audit_entry(&self, mut by: Actor, action: AuditAction, mut detail: String) -> AuditEntry {
        if let Some(note) = by.note.take() {
            detail = format!("{detail}; note: {note}");
        }
        AuditEntry {
            at: self.now,
            by,
            action,
            detail,
            batch: None,
            count: 0,
            voided_because: None,
            campaigns: Vec::new(),
        }
    }

    /// Adds an entry to the audit trail, with the people whom it concerns.
    pub fn audit_for(&mut self, entry: AuditEntry, recipients: Vec<Address>) {
        let place = self.next_place();
        self.audit_at(place, entry, recipients);
    }

    pub fn audit_at(&mut self, place: Place, mut entry: AuditEntry, recipients: Vec<Address>) {
        entry.count = recipients.len() as u64;
        self.db.put::<Audit>(&place, &entry);
        if !recipients.is_empty() {
            self.db.put::<AuditRecipients>(&place, &recipients);
        }
    }

    /// Notes approvals that ended for a reason that no person chose, which the audit trail must therefore give.
    pub fn note_voided(&mut self, person: &Person, voided: Vec<Voided>) {
        for void in voided {
            self.voided.push((void, person.address().cloned()));
        }
    }

    /// Audits the voided approvals, one entry for each batch and reason, and returns the conclusions.
    pub fn finish(mut self) -> Vec<Fact> {
        let voided = std::mem::take(&mut self.voided);
        if voided.is_empty() {
            return self.conclusions;
        }
        self.conclusions.push(Fact::ApprovalsVoided(voided.iter().map(|(void, _)| *void).collect()));
        let mut groups: BTreeMap<(BatchId, VoidReason), Vec<Address>> = BTreeMap::new();
        for (void, recipient) in voided {
            groups.entry((void.batch, void.why)).or_default().extend(recipient);
        }
        for ((batch, why), recipients) in groups {
            let entry = self.audit_entry(Actor::service(), AuditAction::Void, "approval voided".into());
            self.audit_for(AuditEntry { batch: Some(batch), voided_because: Some(why), ..entry }, recipients);
        }
        self.conclusions
    }

    /// Removes the rows of a table that `is_unwanted` picks.
    pub fn remove_rows<T: Table>(&mut self, is_unwanted: impl Fn(&T::Key, &T::Value) -> bool) {
        let mut pages = Pages::<T>::new();
        while let Some(page) = pages.next(self.db) {
            for (key, value) in page {
                if is_unwanted(&key, &value) {
                    self.db.remove::<T>(&key);
                }
            }
            self.spill();
        }
    }

    /// Offers every row of a table to `change`, which returns whether it changed the row.
    pub fn change_rows<T: Table>(&mut self, mut change: impl FnMut(&T::Key, &mut T::Value) -> bool) {
        let mut pages = Pages::<T>::new();
        while let Some(page) = pages.next(self.db) {
            for (key, mut value) in page {
                if change(&key, &mut value) {
                    self.db.put::<T>(&key, &value);
                }
            }
        }
    }
}
