//! Reading the audit trail.

use std::collections::BTreeSet;

use crate::{
    domain::{
        db::{
            Db,
            tables::{Audit, AuditRecipients, Batches, Place},
        },
        records::AuditEntry,
        rules::identity,
        types::CampaignId,
    },
    protocol::feed::{AuditRow, ReadAudit},
};

const MOST_ENTRIES: usize = 1000;
const MOST_CAMPAIGNS: usize = 10;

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
        for (place, entry) in page.into_iter().filter(|(_, entry)| is_wanted(db, entry, call)) {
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
            let campaigns = db.names_today(campaigns_of(db, &entry).into_iter().take(MOST_CAMPAIGNS));
            entries.push(AuditRow {
                position: place.into(),
                at: entry.at,
                user: entry.by.user,
                name: entry.by.name,
                action: entry.action.to_string(),
                detail,
                batch: entry.batch,
                campaigns,
                count: entry.count,
                recipients,
            });
            if entries.len() == limit {
                return entries;
            }
        }
    }
}

fn is_wanted(db: &Db, entry: &AuditEntry, call: &ReadAudit) -> bool {
    let is_by = |who: &String| {
        [Some(&entry.by.user), entry.by.name.as_ref()]
            .into_iter()
            .flatten()
            .any(|it| it.eq_ignore_ascii_case(who))
    };
    call.operator.as_ref().is_none_or(is_by)
        && call.action.as_ref().is_none_or(|action| entry.action.to_string() == *action)
        && call.campaign.as_ref().is_none_or(|name| is_about(db, entry, name.trim()))
}

/// Returns the campaigns that an entry lists, and those of its batch.
fn campaigns_of(db: &Db, entry: &AuditEntry) -> BTreeSet<CampaignId> {
    let of_batch = entry.batch.and_then(|id| Some(db.campaigns_of(id, &db.get::<Batches>(&id)?)));
    entry.campaigns.iter().copied().chain(of_batch.into_iter().flatten()).collect()
}

/// An entry is about its own campaigns, and those that its detail names.
fn is_about(db: &Db, entry: &AuditEntry, name: &str) -> bool {
    let reported = |campaign| db.part_named(campaign).reported_as;
    let is_part_of_a_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let stands_alone = |(at, _): (usize, &str)| {
        !entry.detail[..at].ends_with(is_part_of_a_name)
            && !entry.detail[at + name.len()..].starts_with(is_part_of_a_name)
    };
    campaigns_of(db, entry).into_iter().any(|it| reported(it) == reported(CampaignId::of(name)))
        || entry.detail.match_indices(name).any(stands_alone)
}
