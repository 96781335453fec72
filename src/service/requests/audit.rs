//! Reading the audit trail.

use crate::{
    domain::{
        db::{
            Db,
            tables::{Audit, AuditRecipients, Place},
        },
        rules::identity,
    },
    protocol::feed::{AuditRow, ReadAudit},
};

const MOST_ENTRIES: usize = 1000;

/// Returns a page of entries, newest first.
pub fn read(db: &Db, call: &ReadAudit) -> Vec<AuditRow> {
    let names = call
        .person
        .as_ref()
        .map(|who| identity::person_at(db, who).map_or_else(|| vec![who.clone()], |person| person.aliases));
    let mut entries = Vec::new();
    let mut before = call.before.map(Place::from);
    let limit = call.limit.min(MOST_ENTRIES);
    loop {
        let page = db.scan_back::<Audit>(before.as_ref(), limit);
        let Some((last, _)) = page.last() else { return entries };
        before = Some(*last);
        for (place, entry) in page {
            let needed = entry.count > 0 && (call.recipients > 0 || names.is_some());
            let mut recipients =
                if needed { db.get::<AuditRecipients>(&place).unwrap_or_default() } else { Vec::new() };
            if let Some(names) = &names {
                recipients.retain(|recipient| names.iter().any(|name| name.same_as(recipient)));
                if recipients.is_empty() {
                    continue;
                }
            }
            recipients.truncate(call.recipients);
            let detail = crate::wording::audit_detail(&entry);
            entries.push(AuditRow {
                position: place.into(),
                at: entry.at,
                user: entry.by.user,
                name: entry.by.name,
                action: entry.action.to_string(),
                detail,
                batch: entry.batch,
                count: entry.count,
                recipients,
            });
            if entries.len() == limit {
                return entries;
            }
        }
    }
}
