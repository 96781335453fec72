//! An operator's word on who may be messaged: opt-outs, and the suppression list.

use super::{people::Owners, transaction::Transaction};
use crate::{
    domain::{
        apply::Receipt,
        db::tables::Suppressed,
        records::{Actor, AuditAction, ConsentRuling, ConsentSettled, ConsentVerdict, Suppression},
        rules::identity,
        types::{Address, BrandId, Time},
    },
    text::counted,
};

impl Transaction<'_> {
    pub(super) fn settle_consent(&mut self, settled: ConsentSettled) -> Receipt {
        let ConsentSettled { by, mut people, verdict, account, note } = settled;
        let ruling = ConsentRuling { at: self.now, by: by.to_string(), verdict };
        let brand = account.as_deref().map(BrandId::of);
        let policy = self.db.policy();
        let (owners, did) = match verdict {
            ConsentVerdict::Stop => (Owners::All, "opted out"),
            ConsentVerdict::Allow => (Owners::Present, "allowed"),
        };
        people.retain(|who| {
            self.edit_owners(who, owners, |_, person| person.consent.settle(&ruling, brand, &policy))
        });
        let scope = account.map(|name| format!(" for {name}")).unwrap_or_default();
        self.audit_people(
            by,
            AuditAction::Consent,
            people,
            &format!("{did}{scope} on an operator's word"),
            &note,
        )
    }

    pub(super) fn suppress(&mut self, by: Actor, mut people: Vec<Address>, note: &str) -> Receipt {
        let suppression = Suppression { at: self.now, by: by.to_string(), note: note.into() };
        people.retain(|who| {
            self.edit_owners(who, Owners::All, |this, person| {
                let is_new = person.consent.suppressed.is_none();
                if is_new {
                    person.consent.suppressed = Some(Box::new(suppression.clone()));
                    this.db.put::<Suppressed>(who, &());
                }
                is_new
            })
        });
        self.audit_people(by, AuditAction::Suppress, people, "put on the suppression list", note)
    }

    pub(super) fn unsuppress(&mut self, by: Actor, mut people: Vec<Address>, note: &str) -> Receipt {
        people.retain(|who| {
            self.keep_next_owners_suppressed(who);
            let was_listed = self.edit_owners(who, Owners::Present, |this, person| {
                for alias in &person.aliases {
                    this.db.remove::<Suppressed>(alias);
                }
                person.consent.suppressed.take().is_some()
            });
            self.keep_other_owners_listed(who);
            was_listed
        });
        self.audit_people(by, AuditAction::Unsuppress, people, "taken off the suppression list", note)
    }

    /// An entry for a number that this person has left may be meant for its next owner. That owner takes it over
    /// only on getting a record, so they get one before the entry goes.
    fn keep_next_owners_suppressed(&mut self, who: &Address) {
        let (_, person) = identity::owner_at(self.db, who, Time::MAX);
        for number in &person.aliases {
            let has_left = person.number_changes.handover(number, Time::MAX).is_some();
            if has_left && number.phone().is_some() && self.db.get::<Suppressed>(number).is_some() {
                self.edit_at(std::slice::from_ref(number), Time::MAX, |_| {});
            }
        }
    }

    /// Two owners of a number can share one entry. The one who stays suppressed gets an entry of their own.
    fn keep_other_owners_listed(&mut self, who: &Address) {
        for (_, person) in identity::sharing_numbers_with(self.db, who) {
            if let (Some(_), Some(address)) = (&person.consent.suppressed, person.address()) {
                self.db.put::<Suppressed>(address, &());
            }
        }
    }

    /// Audits what was done to the people who changed, and answers with their count.
    fn audit_people(
        &mut self,
        by: Actor,
        action: AuditAction,
        changed: Vec<Address>,
        did: &str,
        note: &str,
    ) -> Receipt {
        let done = changed.len() as u64;
        if done > 0 {
            let mut detail = format!("{} {did}", counted(done, "person", "people"));
            if !note.is_empty() {
                detail = format!("{detail}: {note}");
            }
            let entry = self.audit_entry(by, action, detail);
            self.audit_for(entry, changed);
        }
        Receipt::Acted { done, skipped: Vec::new() }
    }
}
