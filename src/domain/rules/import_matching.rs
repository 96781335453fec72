//! Which message a row of a provider's report is about. Rows rarely have Meta's message id, so they
//! are joined by person and time.

use crate::domain::{
    records::{Attempt, CallProgress, CampaignPart, DeliveryStep, Message, NamedBy, Person},
    types::{AttemptId, BatchId, DAY, Key, MINUTE, Time},
};

/// How far a provider's time for an event may be from Meta's.
const SAME_EVENT: i64 = 10 * MINUTE;

/// A row, as something to look for among a person's messages.
pub struct SoughtRow<'a> {
    pub campaign: CampaignPart,
    pub step: DeliveryStep,
    /// When the outcome happened, or failing that, when the message was sent.
    pub when: Option<Time>,
    /// When the message was sent, or failing that, when the outcome happened.
    pub began: Option<Time>,
    pub id: Option<&'a str>,
}

impl SoughtRow<'_> {
    /// Returns the attempt, in a retry file, that this row reports on. `named` is the file that the user named.
    pub fn retry(&self, person: &Person, named: Option<BatchId>) -> Option<AttemptId> {
        let attempt = person.attempts.iter().rfind(|attempt| self.reports_on(person, attempt, named))?;
        Some(attempt.id)
    }

    fn reports_on(&self, person: &Person, attempt: &Attempt, named: Option<BatchId>) -> bool {
        // A report may list the first try too. That has its own id, or is a day older.
        if self.id.is_some_and(|id| attempt.covers.contains(&Key::of(id))) {
            return false;
        }
        if let Some(batch) = named {
            return attempt.batch == batch && self.began.is_none_or(|at| at > attempt.at - DAY / 2);
        }
        // With no file named, a row counts only if nothing else can explain it.
        let covered = attempt.covers.iter().find_map(|key| person.message(*key));
        if covered.is_none_or(|first| !self.is_of_same_campaign(first)) {
            return false;
        }
        let CallProgress::Exported { upload_by } = attempt.progress else { return false };
        match self.began {
            Some(at) => (attempt.at - SAME_EVENT..upload_by + DAY).contains(&at),
            None => matches!(self.step, DeliveryStep::Delivered | DeliveryStep::Read),
        }
    }

    /// Returns whether the message already has what this row says. A later failure is new, since
    /// it moves the person's 24 h.
    pub fn is_known_of(&self, message: &Message) -> bool {
        match (self.step, self.when) {
            (DeliveryStep::Failed(code), Some(at)) => {
                message.failed_at(code).is_some_and(|known| at <= known + SAME_EVENT)
            }
            (step, _) => message.has_reached(step),
        }
    }

    /// Returns the message, known by another id, that this row tells of again.
    pub fn same_message(&self, person: &Person, retry: Option<AttemptId>, now: Time) -> Option<Key> {
        let found = person.messages.iter().rfind(|message| {
            (retry.is_none() || message.attempt == retry)
                && self.can_be_filed_under(message)
                && self.looks_like(message, now)
        });
        found.map(|message| message.key)
    }

    /// The row may be imported under the name that the message was sent with, or the one that it has now.
    fn is_of_same_campaign(&self, message: &Message) -> bool {
        message.known_as == self.campaign.known_as || message.campaign == self.campaign.reported_as
    }

    fn is_failure(&self) -> bool {
        matches!(self.step, DeliveryStep::Failed(_))
    }

    fn can_be_filed_under(&self, message: &Message) -> bool {
        // A hold takes its id from its cap, so a new failure is never filed under an id that we lack.
        let fits_its_outcome =
            message.has_reached(self.step) || (!self.is_failure() && message.failures.is_empty());
        // Two of Meta's ids are two messages. A provider's own id may stand for one of Meta's.
        let fits_its_id = self.id.is_none_or(|id| !id.starts_with("wamid.") && message.came_by_webhook());
        fits_its_outcome && fits_its_id
    }

    fn looks_like(&self, message: &Message, now: Time) -> bool {
        let times =
            [Some(message.at()), message.delivered_at, message.read_at, Some(message.last_event_at())];
        // This is `None` when the row has no time.
        let is_near = self.when.map(|at| times.iter().flatten().any(|time| (*time - at).abs() <= SAME_EVENT));
        if self.is_of_same_campaign(message) {
            return is_near == Some(true) || (self.id.is_none() && (is_near.is_none() || !self.is_failure()));
        }
        // If nobody has named its campaign, the same event at the same time is the only sign.
        let is_unnamed = message.label.is_none_or(|label| label.named_by == NamedBy::Template);
        let is_recent_and_alike = message.has_reached(self.step) && message.at() > now - 3 * DAY;
        is_unnamed && message.may_be_marketing() && is_near.unwrap_or(is_recent_and_alike)
    }
}
