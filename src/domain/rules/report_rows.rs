//! What a row of a provider's report says of its message: when things happened, and whether it is a retry.

use super::twins::SAME_EVENT;
use crate::domain::{
    records::{
        Attempt, CallProgress, CampaignPart, DeliveryStep, IdKind, ImportedReport, Message, Person,
        Provenance, ReportRow, ReportedOutcome, TimeSource,
    },
    types::{Address, AttemptId, BatchId, CampaignId, DAY, HOUR, Key, NameHash, Time, error_codes},
};

/// A failure is taken to come within this long of its sending.
pub const FAILS_WITHIN: i64 = HOUR;

impl ReportRow {
    pub fn step(&self) -> DeliveryStep {
        match self.outcome {
            ReportedOutcome::Sent => DeliveryStep::Sent,
            ReportedOutcome::Delivered => DeliveryStep::Delivered,
            ReportedOutcome::Read => DeliveryStep::Read,
            ReportedOutcome::Failed(code) => DeliveryStep::Failed(code.unwrap_or(error_codes::UNSPECIFIED)),
        }
    }

    /// Returns the earliest time that it has. `finished_at` is what the operator said of the whole send.
    pub fn began_at(&self, finished_at: Option<Time>) -> Option<Time> {
        self.sent_at.or(self.at).or(finished_at)
    }

    /// Returns the message as this row alone tells of it, apart from its campaign and content.
    pub fn as_message(&self, finished_at: Option<Time>, send_seconds: u32, imported_at: Time) -> Message {
        let is_failure = matches!(self.outcome, ReportedOutcome::Failed(_));
        let (outcome_time, at) = match (self.at, self.sent_at, finished_at) {
            (Some(at), ..) => (TimeSource::Own, at),
            (None, Some(sent_at), _) if !is_failure => (TimeSource::Guess, sent_at),
            (None, sent_at, Some(at)) => {
                (TimeSource::Operator, sent_at.map_or(at, |sent_at| at.max(sent_at)))
            }
            (None, Some(sent_at), None) => (
                TimeSource::Guess,
                (sent_at + i64::from(send_seconds) + FAILS_WITHIN).min(imported_at).max(sent_at),
            ),
            (None, None, None) => (TimeSource::Guess, imported_at),
        };
        let id = match self.message_id.as_deref() {
            Some(id) if id.starts_with("wamid.") => IdKind::Webhooks,
            Some(_) => IdKind::Provider,
            None => IdKind::MadeUp,
        };
        let sent_at = self.sent_at.or(self.at.filter(|_| self.outcome == ReportedOutcome::Sent));
        let sending_time = if sent_at.is_some() { TimeSource::Own } else { TimeSource::Guess };
        let mut message = Message::new(Key::of(self.message_id.as_deref().unwrap_or_default()), imported_at);
        message.began_at = sent_at;
        message.reach(self.step(), at);
        message.report_address(&self.recipient);
        message.provenance = Some(Box::new(Provenance {
            imports: Vec::new(),
            files_only: true,
            id,
            sending_time,
            outcome_time,
        }));
        message
    }

    /// Returns the attempt, in a retry file, that this row reports on.
    pub fn retry(
        &self,
        person: &Person,
        report: &ImportedReport,
        campaign: &CampaignPart,
    ) -> Option<AttemptId> {
        let began_at = self.began_at(report.finished_at);
        let reports_on = |attempt: &&Attempt| match report.retry_of {
            Some(batch) => self.can_answer(attempt, batch, began_at),
            None => {
                let covered = attempt.covers.iter().find_map(|key| person.message(*key));
                let is_same_campaign = covered.is_some_and(|first| {
                    first.known_as == campaign.known_as || first.campaign == campaign.reported_as
                });
                is_same_campaign && self.surely_follows(attempt, began_at)
            }
        };
        person.attempts.iter().rfind(reports_on).map(|attempt| attempt.id)
    }

    /// Several retry files may have been uploaded as one send, so the report on one can answer another too.
    pub fn retry_in_another_file<'p>(
        &self,
        person: &'p Person,
        report: &ImportedReport,
        now: Time,
    ) -> Option<&'p Attempt> {
        report.retry_of?;
        let began_at = self.began_at(report.finished_at).unwrap_or(now);
        person.attempts.iter().rfind(|attempt| self.surely_follows(attempt, Some(began_at)))
    }

    /// A report may list the first try too. That has its own id, or is a day older.
    pub fn can_answer(&self, attempt: &Attempt, batch: BatchId, began_at: Option<Time>) -> bool {
        attempt.batch == batch
            && !self.is_first_try_of(attempt)
            && began_at.is_none_or(|at| at > attempt.at - DAY / 2)
    }

    /// Returns whether nothing but this attempt, in a retry file, can explain the row.
    pub fn surely_follows(&self, attempt: &Attempt, began_at: Option<Time>) -> bool {
        let CallProgress::Exported { upload_by } = attempt.progress else { return false };
        let is_in_time = match began_at {
            Some(at) => (attempt.at - SAME_EVENT..upload_by + DAY).contains(&at),
            None => matches!(self.outcome, ReportedOutcome::Delivered | ReportedOutcome::Read),
        };
        is_in_time && !self.is_first_try_of(attempt)
    }

    fn is_first_try_of(&self, attempt: &Attempt) -> bool {
        self.message_id.as_deref().is_some_and(|id| attempt.covers.contains(&Key::of(id)))
    }
}

/// Returns an id for a row that has none. `nth` tells one person's messages in one campaign apart.
pub fn made_up_id(label: CampaignId, recipient: &Address, retry: Option<AttemptId>, nth: u32) -> String {
    let campaign = NameHash::from(label);
    let who = recipient.to_string();
    let retry: &[u8] = retry.as_ref().map_or(&[], |retry| &retry.0);
    let first = format!("import.{}", Key::of_parts(&[&campaign.0, who.as_bytes(), retry]));
    if nth == 1 { first } else { format!("{first}.{nth}") }
}
