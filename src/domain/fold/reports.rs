//! Rows of a provider's report. They rarely have Meta's message id, so they are joined by person.

use super::{Fold, Receipt, sends::remember_data};
use crate::domain::{
    attempt::{Attempt, Progress},
    campaign::Campaign,
    catalogue::TemplateRef,
    codes,
    event::Step,
    fact::{Report, Send},
    ids::{AttemptId, BatchId, Key, Name},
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
struct Sought<'a> {
    campaign: Name,
    step: Step,
    /// When the outcome happened, or failing that, when the message was sent.
    when: Option<Time>,
    id: Option<&'a str>,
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
        let when = row.at.or(report.finished_at).or(row.sent_at);
        let mut sought = Sought {
            campaign: Campaign::resolve(self.book, label, row.sent_at.or(when).unwrap_or(self.now)),
            step: match row.outcome {
                ReportedOutcome::Sent => Step::Sent,
                ReportedOutcome::Delivered => Step::Delivered,
                ReportedOutcome::Read => Step::Read,
                ReportedOutcome::Failed(code) => Step::Failed(code.unwrap_or(codes::UNSPECIFIED)),
            },
            when,
            id: row.message_id.as_deref(),
            retry: None,
        };
        sought.retry = sought.retry_of(&open.person, report.retry_of, row.sent_at.or(when));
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
        if before.as_ref().is_none_or(|before| before.label.is_none()) {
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
            // A cap may come well after its sending, so with no time of its own its clock starts now,
            // unless the message is so old that its offer would be over.
            let sent_lately = |sent: &Time| *sent + self.book.policy().default_offer() > self.now;
            let untimed_failure =
                matches!(sought.step, Step::Failed(_)) && row.at.or(report.finished_at).is_none();
            let at = when.filter(|sent| !(untimed_failure && sent_lately(sent))).unwrap_or(self.now);
            self.advance(&mut open.person, key, &id, sought.step, at, item);
        }
        let changed = open.person.message(key) != before.as_ref();
        self.file_message(&open.key, &open.person, key, Some(registered), true);
        self.close(open);
        changed
    }
}

impl Sought<'_> {
    /// The retry file that this row answers. A report may list the first try too, and that is
    /// a day older. With no batch named, a row counts only if nothing else can explain it.
    fn retry_of(&self, person: &Person, named: Option<BatchId>, began: Option<Time>) -> Option<AttemptId> {
        let answers = |attempt: &&Attempt| {
            let is_first_try = self.id.is_some_and(|id| attempt.covers.contains(&Key::of(id)));
            let covered = attempt.covers.iter().find_map(|key| person.message(*key));
            let fits = match (named, attempt.progress, began) {
                (Some(batch), ..) => {
                    attempt.batch == batch && began.is_none_or(|at| at > attempt.at - DAY / 2)
                }
                _ if covered.is_none_or(|first| first.campaign != self.campaign) => false,
                (None, Progress::Exported { upload_by }, Some(at)) => {
                    (attempt.at - SAME_EVENT..upload_by + DAY).contains(&at)
                }
                (None, Progress::Exported { .. }, None) => matches!(self.step, Step::Delivered | Step::Read),
                (None, ..) => false,
            };
            fits && !is_first_try
        };
        person.attempts.iter().rfind(answers).map(|attempt| attempt.id)
    }

    /// A later failure is news, since it moves the person's clock.
    fn is_known_of(&self, message: &Message) -> bool {
        match (self.step, self.when) {
            (Step::Failed(code), Some(at)) => {
                message.failed_at(code).is_some_and(|known| at <= known + SAME_EVENT)
            }
            (step, _) => message.has_reached(step),
        }
    }

    /// The message, known by another id, that this row tells of again.
    fn twin(&self, person: &Person, now: Time) -> Option<Key> {
        let is_twin = |message: &&Message| {
            let times =
                [Some(message.at()), message.delivered_at, message.read_at, Some(message.last_event_at())];
            let near =
                self.when.map(|at| times.iter().flatten().any(|time| (*time - at).abs() <= SAME_EVENT));
            // A hold takes its id from its cap, so a new failure is never filed under an id that we lack.
            let can_take_it = message.has_reached(self.step)
                || (!matches!(self.step, Step::Failed(_)) && message.failures.is_empty());
            // Two of Meta's ids are two messages. A provider's own id may stand for one of Meta's.
            let may_be_it = self.id.is_none_or(|id| !id.starts_with("wamid.") && message.came_by_webhook());
            let matches = if message.campaign == self.campaign {
                near == Some(true)
                    || (self.id.is_none() && (near.is_none() || !matches!(self.step, Step::Failed(_))))
            } else {
                // Nobody has named its campaign, so the same event at the same time is the only sign.
                let unnamed = message.label.is_none_or(|(how, _)| how == NamedBy::Template)
                    && message.may_be_marketing();
                unnamed && near.unwrap_or(message.has_reached(self.step) && message.at() > now - 3 * DAY)
            };
            (self.retry.is_none() || message.attempt == self.retry) && can_take_it && may_be_it && matches
        };
        person.messages.iter().rfind(is_twin).map(|message| message.key)
    }
}
