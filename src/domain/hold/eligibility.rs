//! What may be done to a hold, and when it would leave. Previews and commits ask the same questions.

use super::Hold;
use crate::domain::{
    address::Address,
    attempt::Kind,
    book::Book,
    campaign::Campaign,
    catalogue,
    control::Control,
    gate,
    state::{Reason, State},
    time::{HOUR, Time},
};

/// A retry file goes stale: later opt-outs and caps cannot be taken out of it.
const FILE_LIFE: i64 = 2 * HOUR;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Retry,
    RetryByFile,
    Resend,
    Cancel,
    Dismiss,
}

impl From<Kind> for Verb {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Retry => Self::Retry,
            Kind::Resend => Self::Resend,
        }
    }
}

impl Hold {
    /// Whether its state and its person allow this, leaving time and the account aside.
    pub fn allows(&self, verb: Verb) -> Result<(), Reason> {
        let undecided = matches!(self.state, State::Held | State::Blocked);
        let in_state = match verb {
            _ if self.reason == Some(Reason::Sending) => return Err(Reason::Sending),
            Verb::Retry | Verb::RetryByFile => undecided,
            Verb::Resend => undecided || self.state == State::CappedAgain,
            Verb::Cancel => self.state == State::Approved,
            Verb::Dismiss => undecided || self.state == State::Approved,
        };
        let objection = match verb {
            _ if !in_state => Some(Reason::Is(self.state)),
            Verb::Cancel | Verb::Dismiss => None,
            Verb::Retry | Verb::RetryByFile if self.retry_spent => Some(Reason::RetrySpent),
            Verb::Retry => self.block,
            // The provider has the content, but needs a phone to send it to.
            Verb::RetryByFile if self.recipient.as_ref().is_some_and(|to| to.phone().is_some()) => {
                self.block.filter(|block| *block != Reason::NoContent)
            }
            Verb::RetryByFile => self.block.or(Some(Reason::NoPhone)),
            Verb::Resend if self.resend_spent => Some(Reason::ResendSpent),
            Verb::Resend => self
                .block
                .filter(|block| !matches!(block, Reason::UsNumber | Reason::NoContent))
                .or(self.to.is_none().then_some(Reason::NoPhone))
                .or(self.number.is_none().then_some(Reason::NoSender)),
        };
        objection.map_or(Ok(()), Err)
    }

    /// When it would leave if `verb` were done now, or why that cannot be done.
    pub fn would_leave(
        &self,
        book: &Book,
        verb: Verb,
        not_before: Option<Time>,
        now: Time,
    ) -> Result<Time, Reason> {
        self.allows(verb)?;
        let retry_at = || self.retry_at.max(Control::get(book).no_retry_before);
        let earliest = match verb {
            Verb::Cancel | Verb::Dismiss => return Ok(now),
            Verb::Retry | Verb::RetryByFile => retry_at(),
            Verb::Resend => now,
        };
        let earliest = earliest.max(now).max(not_before.unwrap_or(now));
        let leaves =
            book.policy().quiet_hours.next_allowed(earliest, &Campaign::get(book, self.campaign).zone(book));
        let gone = || {
            let template = self.template.and_then(|template| catalogue::current(book, template, self.number));
            template.is_some_and(|template| {
                matches!(&*template.status, "DISABLED" | "DELETED" | "PENDING_DELETION")
            })
        };
        let objection = match verb {
            _ if leaves >= self.ends_at => Some(Reason::OfferEnds),
            Verb::Retry => gone().then_some(Reason::TemplateUnavailable),
            Verb::Resend => gate::restriction(book, self.number, Kind::Resend, now),
            // A file leaves at once, so it must pass now what other rows pass later.
            _ if retry_at() > now => Some(Reason::NotDue),
            _ if self.busy_until > now => Some(Reason::OneAtATime),
            _ => gate::stop(book, self.number, Kind::Retry, self.campaign, now),
        };
        objection.map_or(Ok(leaves), Err)
    }

    /// Where `verb` would send to. A file can only carry phones.
    pub fn address_for(&self, verb: Verb) -> Option<&Address> {
        if verb == Verb::RetryByFile { self.recipient.as_ref() } else { self.to.as_ref() }
    }

    /// Whether nothing has happened, since it was put in a retry file, that should take it out.
    pub fn still_belongs_in_file(&self, to: &Address, now: Time) -> bool {
        self.reason == Some(Reason::Exported)
            && self.block.is_none_or(|block| block == Reason::NoContent)
            && self.recipient.as_ref().is_some_and(|recipient| recipient.same_as(to))
            && self.retry_at <= now
    }

    /// The time by which a retry file made now must be uploaded.
    pub fn upload_by(&self, book: &Book, now: Time) -> Time {
        let quiet = book.policy().quiet_hours.next_start(now, &Campaign::get(book, self.campaign).zone(book));
        self.ends_at.min(now + FILE_LIFE).min(quiet.unwrap_or(Time::MAX))
    }
}
