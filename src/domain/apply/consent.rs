//! An operator's word on whether a person asked to stop.

use super::transaction::Transaction;
use crate::{
    domain::{
        apply::Receipt,
        records::{AuditAction, ConsentRuling, ConsentSettled, ConsentVerdict},
        types::Address,
    },
    text::counted,
};

impl Transaction<'_> {
    pub(super) fn settle_consent(&mut self, settled: ConsentSettled) -> Receipt {
        let ConsentSettled { by, people, verdict, note } = settled;
        let ruling = ConsentRuling { at: self.now, by: by.to_string(), verdict };
        let mut changed: Vec<Address> = Vec::new();
        for who in people {
            self.edit(None, std::slice::from_ref(&who), |_, person| {
                if person.consent.settle(&ruling) {
                    changed.push(who.clone());
                }
            });
        }
        let done = changed.len() as u64;
        if done > 0 {
            let people = counted(done, "person", "people");
            let mut detail = match verdict {
                ConsentVerdict::Stop => format!("{people} opted out on an operator's word"),
                ConsentVerdict::Allow => format!("{people} allowed on an operator's word"),
            };
            if !note.is_empty() {
                detail = format!("{detail}: {note}");
            }
            let entry = self.audit_entry(by, AuditAction::Consent, detail);
            self.audit_for(entry, changed);
        }
        Receipt::Acted { done, skipped: Vec::new() }
    }
}
