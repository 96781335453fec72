//! Applying the rows of a provider's report, and noting other imported files.

use super::{events::FiledMessage, sends::remember_data, transaction::Transaction};
use crate::{
    domain::{
        apply::Receipt,
        db::tables::{Campaigns, Messages},
        records::{
            AuditAction, AuditEntry, DeliveryStep, ImportedFile, ImportedReport, ImportedRow, MessageContent,
            NamedBy, ReportRow, ReportedOutcome,
        },
        rules::{identity, import_matching::SoughtRow},
        types::{Address, AttemptId, BrandId, CampaignId, Key, NameHash, Time, error_codes, keep_earliest},
    },
    text::counted,
};

impl Transaction<'_> {
    /// The captured webhooks themselves are the records that follow.
    pub(super) fn captured(&mut self, file: ImportedFile, webhooks: u64) {
        let detail = format!("{} from {}", counted(webhooks, "webhook", "webhooks"), file.name);
        self.audit(file.by, AuditAction::Import, detail);
    }

    pub(super) fn report(&mut self, report: ImportedReport) -> Receipt {
        let label = self.db.intern(&report.campaign);
        if report.retry_of.is_none() {
            self.db.update::<Campaigns, _>(&label, |campaign| {
                campaign.failures_only = Some(campaign.failures_only.unwrap_or(true) && report.failures_only);
            });
        }
        let mut new = 0;
        let mut conflicts = Vec::new();
        for (item, row) in (0..).zip(&report.rows) {
            if self.may_be_for_either_owner(&report, &row.row) {
                conflicts.push(item as usize);
            } else if self.report_row(&report, label, row, item) {
                new += 1;
            }
        }
        if new > 0 {
            let detail =
                format!("{} from {} into {}", counted(new, "row", "rows"), report.file.name, report.campaign);
            let entry = self.audit_entry(report.file.by, AuditAction::Import, detail);
            self.audit_for(AuditEntry { batch: report.retry_of, ..entry }, Vec::new());
        }
        Receipt::Taken { already_known: (report.rows.len() - conflicts.len()) as u64 - new, conflicts }
    }

    /// Returns whether the row's number has changed hands, and neither a time nor an id says whose the row is.
    fn may_be_for_either_owner(&self, report: &ImportedReport, row: &ReportRow) -> bool {
        let is_known = |id: &str| self.db.get::<Messages>(&Key::of(id)).is_some();
        row.sent_at.or(row.at).or(report.finished_at).is_none()
            && identity::changed_hands_lately(self.db, &row.recipient, self.now)
            && !row.message_id.as_deref().is_some_and(is_known)
    }

    /// Returns whether the row changed anything.
    fn report_row(
        &mut self,
        report: &ImportedReport,
        label: CampaignId,
        imported: &ImportedRow,
        item: u32,
    ) -> bool {
        let ImportedRow { row, send } = imported;
        let sought = self.sought(report, label, row);
        let filed = row.message_id.as_deref().map(|id| self.look_up_message(id, Some(&row.recipient)));
        let owner = filed.as_ref().and_then(|filed| Some(filed.content.as_ref()?.owner.clone()));
        let sent_at = sought.began.unwrap_or(self.now);
        let Some(mut open) = self.open_recent(owner, std::slice::from_ref(&row.recipient), sent_at) else {
            return false;
        };

        // A row can be about any earlier message of its campaign, or of its retry file.
        let is_archived =
            |name| open.person.archived().is_some_and(|archived| archived.campaigns.contains(name));
        let is_old = [sought.campaign.known_as, sought.campaign.reported_as].iter().any(is_archived);
        let has_its_own_time = sought.began.filter(|_| !is_old && report.retry_of.is_none());
        open.reach_back_to(has_its_own_time.unwrap_or(Time::EPOCH), self.db);
        if let Some(FiledMessage { key, content: Some(_), .. }) = filed {
            open.reach_back_for(key, self.db);
        }
        let retry = sought.retry(&open.person, report.retry_of);
        let id =
            filed.map_or_else(|| made_up_id(label, &row.recipient, retry), |filed| filed.id.into_owned());
        let mut key = Key::of(&id);
        if open.person.message(key).is_none() {
            key = sought.same_message(&open.person, retry, self.now).unwrap_or(key);
        }
        let stored = self.db.get::<Messages>(&key);
        if stored.is_some() {
            open.reach_back_for(key, self.db);
        }
        let before = open.person.message(key).cloned();
        let mut content = stored.unwrap_or_else(|| MessageContent::unknown(open.key.clone()));
        if let Some(send) = send
            && !before.as_ref().is_some_and(|message| message.has_content)
        {
            self.register(&mut open.person, key, send, &mut content);
        }
        remember_data(&mut open.person, &mut content, &row.data);

        let message = open.person.message_mut(key, self.now);
        if before.as_ref().is_none_or(|before| before.label.is_none()) {
            message.name_campaign(NamedBy::Import, label);
        }
        message.tag = message.tag.or(retry);
        message.brand = report.account.as_deref().map(BrandId::of).or(message.brand);
        let template = row.template.as_ref().map(|name| self.db.intern_template(name, ""));
        message.template = message.template.or(template);
        if message.reported_to.is_none() {
            message.report_address(&row.recipient);
        }
        if !sought.is_known_of(message) {
            if let Some(sent_at) = row.sent_at {
                keep_earliest(&mut message.began_at, sent_at);
            }
            let at = self.time_of_outcome(report, row);
            self.advance(&mut open.person, key, &id, sought.step, at, item);
            if at == self.now {
                self.note_undated(key, sought.step);
            }
        }
        let changed = open.person.message(key) != before.as_ref();
        self.put_content(&open, key, content);
        open.reach_back_for(key, self.db);
        self.close(open);
        changed
    }

    fn sought<'a>(&self, report: &ImportedReport, label: CampaignId, row: &'a ReportRow) -> SoughtRow<'a> {
        let when = row.at.or(report.finished_at).or(row.sent_at);
        let began = row.sent_at.or(when);
        SoughtRow {
            campaign: self.db.campaign_part(label, began.unwrap_or(self.now)),
            step: match row.outcome {
                ReportedOutcome::Sent => DeliveryStep::Sent,
                ReportedOutcome::Delivered => DeliveryStep::Delivered,
                ReportedOutcome::Read => DeliveryStep::Read,
                ReportedOutcome::Failed(code) => {
                    DeliveryStep::Failed(code.unwrap_or(error_codes::UNSPECIFIED))
                }
            },
            when,
            began,
            id: row.message_id.as_deref(),
        }
    }

    fn time_of_outcome(&self, report: &ImportedReport, row: &ReportRow) -> Time {
        if let Some(at) = row.at.or(report.finished_at) {
            return at;
        }
        let Some(sent_at) = row.sent_at else { return self.now };
        // A cap may come well after its sending, so with no time of its own its 24 h start now,
        // unless the message is so old that its offer would be over.
        let is_failure = matches!(row.outcome, ReportedOutcome::Failed(_));
        let was_sent_lately = sent_at + self.db.policy().default_offer() > self.now;
        if is_failure && was_sent_lately { self.now } else { sent_at }
    }
}

/// Returns an id for a row that has none. The same row gets the same id at every import.
fn made_up_id(label: CampaignId, recipient: &Address, retry: Option<AttemptId>) -> String {
    let campaign = NameHash::from(label);
    let who = recipient.canonical().to_string();
    let retry: &[u8] = retry.as_ref().map_or(&[], |retry| &retry.0);
    format!("import.{}", Key::of_parts(&[&campaign.0, who.as_bytes(), retry]))
}
