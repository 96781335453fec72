//! Applying a report as format 1 did, which knew a row by its campaign and its person. The decisions that
//! follow such a record in a journal name the messages that resulted, so this must stay as it is.

use super::{sends::remember_data, transaction::Transaction};
use crate::domain::{
    db::tables::Messages,
    records::{CampaignPart, DeliveryStep, ImportedReport, ImportedRow, Message, NamedBy, ReportRow},
    rules::{report_rows::made_up_id, twins::SAME_EVENT},
    types::{Address, BrandId, CampaignId, DAY, Key, Time, keep_earliest},
};

impl Transaction<'_> {
    /// Returns whether the row changed anything.
    pub(super) fn row_of_format_1(
        &mut self,
        report: &ImportedReport,
        label: CampaignId,
        imported: &ImportedRow,
        item: u32,
    ) -> bool {
        let ImportedRow { row, send } = imported;
        let sent_at = row.began_at(report.finished_at).unwrap_or(self.now);
        let sought = SoughtRow {
            campaign: self.db.campaign_part(label, sent_at),
            step: row.step(),
            when: row.at.or(report.finished_at).or(row.sent_at),
            id: row.message_id.as_deref(),
        };
        let filed = sought.id.map(|id| self.look_up_message(id, Some(&row.recipient)));
        let owner = filed.as_ref().and_then(|filed| Some(filed.content.as_ref()?.owner.clone()));
        let Some(mut open) = self.open_at(owner, std::slice::from_ref(&row.recipient), sent_at) else {
            return false;
        };

        let retry = row.retry(&open.person, report, &sought.campaign);
        let made_up = || made_up_id(label, &as_format_1_matched(&row.recipient), retry, 1);
        let id = filed.map_or_else(made_up, |filed| filed.id.into_owned());
        let mut key = Key::of(&id);
        if open.person.message(key).is_none() {
            let mut candidates =
                open.person.messages.iter().filter(|it| retry.is_none() || it.attempt == retry);
            key = candidates.rfind(|message| sought.is(message, self.now)).map_or(key, |message| message.key);
        }
        let before = open.person.message(key).cloned();
        let mut opened = self.open_message(&mut open, key, self.db.get::<Messages>(&key));
        if let Some(send) = send
            && !before.as_ref().is_some_and(|message| message.has_content)
        {
            self.register(&mut open.person, key, send, opened.content_mut());
        }
        remember_data(&mut open.person, opened.content_mut(), &row.data);

        let message = open.person.message_mut(key, self.now);
        if before.as_ref().is_none_or(|before| before.label.is_none()) {
            message.name_campaign(NamedBy::Import, label);
        }
        message.tag = message.tag.or(retry);
        message.brand = report.account.as_deref().map(BrandId::of).or(message.brand);
        message.template =
            message.template.or(row.template.as_ref().map(|name| self.db.intern_template(name, "")));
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
        let has_changed = open.person.message(key) != before.as_ref();
        self.close_message(&mut open, opened);
        self.close(open);
        has_changed
    }

    fn time_of_outcome(&self, report: &ImportedReport, row: &ReportRow) -> Time {
        let is_over = |sent_at: &Time| *sent_at + self.db.policy().default_offer() <= self.now;
        let is_failure = matches!(row.step(), DeliveryStep::Failed(_));
        let by_sending = row.sent_at.filter(|sent_at| !is_failure || is_over(sent_at));
        row.at.or(report.finished_at).or(by_sending).unwrap_or(self.now)
    }
}

/// Format 1 knew the two spellings of Latin America's numbers, and not those of Africa's.
fn as_format_1_matched(address: &Address) -> Address {
    if address.phone().is_some_and(|phone| phone.prefix(1) == 5) {
        address.canonical()
    } else {
        address.clone()
    }
}

/// A row, as something to look for among a person's messages.
struct SoughtRow<'a> {
    campaign: CampaignPart,
    step: DeliveryStep,
    /// When the outcome happened, or failing that, when the message was sent.
    when: Option<Time>,
    id: Option<&'a str>,
}

impl SoughtRow<'_> {
    fn is_known_of(&self, message: &Message) -> bool {
        match (self.step, self.when) {
            (DeliveryStep::Failed(code), Some(at)) => {
                message.failed_at(code).is_some_and(|known| at <= known + SAME_EVENT)
            }
            (step, _) => message.has_reached(step),
        }
    }

    fn is(&self, message: &Message, now: Time) -> bool {
        let is_failure = matches!(self.step, DeliveryStep::Failed(_));
        let fits_its_outcome = message.has_reached(self.step) || (!is_failure && message.failures.is_empty());
        let fits_its_id = self.id.is_none_or(|id| !id.starts_with("wamid.") && message.came_by_webhook());
        if !fits_its_outcome || !fits_its_id {
            return false;
        }
        let times =
            [Some(message.at()), message.delivered_at, message.read_at, Some(message.last_event_at())];
        let is_near = self.when.map(|at| times.iter().flatten().any(|time| (*time - at).abs() <= SAME_EVENT));
        if message.known_as == self.campaign.known_as || message.campaign == self.campaign.reported_as {
            return is_near == Some(true) || (self.id.is_none() && (is_near.is_none() || !is_failure));
        }
        let is_unnamed = message.label.is_none_or(|label| label.named_by == NamedBy::Template);
        let is_recent_and_alike = message.has_reached(self.step) && message.at() > now - 3 * DAY;
        is_unnamed && message.may_be_marketing() && is_near.unwrap_or(is_recent_and_alike)
    }
}
