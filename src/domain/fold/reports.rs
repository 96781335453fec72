//! Rows of a provider's report. They rarely have Meta's message id, so they are joined by person.

use super::{Fold, Receipt, sends::remember_data};
use crate::domain::{
    campaign::Campaign,
    catalogue::TemplateRef,
    event::Step,
    fact::{Report, Send},
    ids::{AttemptId, Key, Name},
    import::{ReportRow, ReportedOutcome},
    message::{Message, NamedBy, Registered},
    person::Person,
    tables::{Campaigns, Messages},
    text::counted,
    time::{DAY, MINUTE, Time, keep_earliest},
};

/// How far a provider's time for an event may be from Meta's.
const SAME_EVENT: i64 = 10 * MINUTE;

/// A row, as something to look for among a person's messages.
struct Sought {
    campaign: Name,
    step: Step,
    at: Option<Time>,
    has_id: bool,
    retry: Option<AttemptId>,
}

impl Fold<'_> {
    pub(super) fn report(&mut self, report: Report) -> Receipt {
        let label = self.book.name(&report.campaign);
        if report.retry_of.is_none() {
            self.book.update::<Campaigns, _>(&label, |campaign| {
                campaign.failures_only = Some(campaign.failures_only.unwrap_or(true) && report.failures_only);
            });
        }
        let rows = (0..).zip(&report.rows);
        let new = rows
            .filter(|(item, (row, send))| self.report_row(&report, label, row, send.as_ref(), *item))
            .count() as u64;
        if new > 0 {
            let detail =
                format!("{} from {} into {}", counted(new, "row", "rows"), report.file.name, report.campaign);
            self.audit(report.file.by, "import", detail, report.retry_of, Vec::new());
        }
        Receipt::Taken { already_known: report.rows.len() as u64 - new, conflicts: Vec::new() }
    }

    /// Says whether the row changed anything.
    fn report_row(
        &mut self,
        report: &Report,
        label: Name,
        row: &ReportRow,
        send: Option<&Send>,
        item: u32,
    ) -> bool {
        let owner = row
            .message_id
            .as_deref()
            .and_then(|id| self.book.get::<Messages>(&Key::of(id)))
            .map(|known| known.owner);
        let Some(mut open) = self.open(owner, std::slice::from_ref(&row.recipient)) else { return false };
        let at = row.at.or(report.finished_at);
        let sought = Sought {
            campaign: Campaign::resolve(self.book, label, row.sent_at.or(at).unwrap_or(self.now)),
            step: match row.outcome {
                ReportedOutcome::Sent => Step::Sent,
                ReportedOutcome::Delivered => Step::Delivered,
                ReportedOutcome::Read => Step::Read,
                ReportedOutcome::Failed(code) => {
                    Step::Failed(code.unwrap_or(crate::domain::codes::UNSPECIFIED))
                }
            },
            at,
            has_id: row.message_id.is_some(),
            retry: open
                .person
                .attempts
                .iter()
                .find(|attempt| Some(attempt.batch) == report.retry_of)
                .map(|attempt| attempt.id),
        };
        let id = row.message_id.clone().unwrap_or_else(|| {
            let (who, retry) = (row.recipient.canonical().to_string(), sought.retry.map(|retry| retry.0));
            format!(
                "import.{}",
                Key::of_parts(&[&label.0, who.as_bytes(), retry.as_ref().map_or(&[], |retry| retry)])
            )
        });
        let own = Key::of(&id);
        let twin = open.person.message(own).is_none().then(|| sought.twin(&open.person, self.now)).flatten();
        let key = twin.unwrap_or(own);
        let before = open.person.message(key).cloned();

        let known = self.book.get::<Messages>(&key);
        let mut registered =
            match send.filter(|_| !before.as_ref().is_some_and(|message| message.has_content)) {
                Some(send) => self.register(&mut open, key, send, known).0,
                None => known.unwrap_or_else(|| Registered::to(open.key.clone())),
            };
        remember_data(&mut open.person, &mut registered, &row.data);
        let message = open.person.message_mut(key, self.now);
        if message.label.is_none_or(|(how, _)| how < NamedBy::Import) {
            message.name_campaign(NamedBy::Import, label);
        }
        message.tag = message.tag.or(sought.retry);
        message.template =
            message.template.or(row.template.as_ref().map(|name| TemplateRef::remember(self.book, name, "")));
        if message.reported_to.is_none() {
            message.report_address(&row.recipient);
        }
        if !sought.is_known_of(message) {
            row.sent_at.into_iter().for_each(|sent| keep_earliest(&mut message.began_at, sent));
            self.advance(&mut open.person, key, &id, sought.step, at.unwrap_or(self.now), item);
        }
        let changed = open.person.message(key) != before.as_ref();
        self.file_message(&open.key, &open.person, key, Some(registered), true);
        self.close(open);
        changed
    }
}

impl Sought {
    /// A later failure is news, since it moves the person's clock.
    fn is_known_of(&self, message: &Message) -> bool {
        match (self.step, self.at) {
            (Step::Failed(code), Some(at)) => {
                message.failed_at(code).is_some_and(|known| at <= known + SAME_EVENT)
            }
            (step, _) => message.has_reached(step),
        }
    }

    /// The message, known by another id, that this row tells of again.
    fn twin(&self, person: &Person, now: Time) -> Option<Key> {
        let same_event = |message: &Message| {
            let times =
                [Some(message.at()), message.delivered_at, message.read_at, Some(message.last_event_at())];
            let near = |at: Time| times.iter().flatten().any(|time| (*time - at).abs() <= SAME_EVENT);
            message.has_reached(self.step) && self.at.map_or(message.at() > now - 3 * DAY, near)
        };
        let found = person.messages.iter().rfind(|message| {
            let in_campaign = message.campaign == self.campaign;
            let same_outcome =
                in_campaign && !self.has_id && self.at.is_none() && message.has_reached(self.step);
            // A hold takes its id from a cap, so a new cap is never filed under an id that we lack.
            let next_step = in_campaign
                && !self.has_id
                && !matches!(self.step, Step::Failed(_))
                && message.failures.is_empty();
            let repeats = (in_campaign || message.label.is_none())
                && (!self.has_id || message.came_by_webhook())
                && same_event(message);
            (message.attempt == self.retry || self.retry.is_none()) && (same_outcome || next_step || repeats)
        });
        found.map(|message| message.key)
    }
}
