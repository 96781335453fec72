//! What may be done to a hold, and when it would be sent. Previews and commits ask the same questions.

use super::{
    send_checks,
    sending_hours::{self, SendingHours},
    wait_24h,
};
use crate::domain::{
    db::{Db, tables::Numbers},
    records::{AttemptKind, Block, Endpoint, Hold, HoldReason, HoldState, Person, Refusal, Wait},
    types::{Address, Category, HOUR, MINUTE, Time, error_codes},
};

/// A retry file goes stale: later opt-outs and caps cannot be taken out of it.
const FILE_LIFE: i64 = 2 * HOUR;
/// Meta fetches a message's media some time after it has taken the call.
const MEDIA_FETCHED_WITHIN: i64 = 5 * MINUTE;

/// What an operator can do to a hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Retry,
    RetryByFile,
    Resend,
    Cancel,
    Dismiss,
}

impl Verb {
    /// Returns whether it sends messages, rather than stopping them.
    pub fn sends(self) -> bool {
        !matches!(self, Self::Cancel | Self::Dismiss)
    }
}

impl From<AttemptKind> for Verb {
    fn from(kind: AttemptKind) -> Self {
        match kind {
            AttemptKind::Retry => Self::Retry,
            AttemptKind::Resend => Self::Resend,
        }
    }
}

/// Checks whether the hold's state and its person allow this, leaving time and the account aside.
pub fn allows(hold: &Hold, verb: Verb) -> Result<(), Refusal> {
    if hold.is_sending() {
        return Err(Refusal::Sending);
    }
    if !state_allows(hold, verb) {
        return Err(Refusal::InState(hold.state));
    }
    match verb {
        Verb::Cancel | Verb::Dismiss => Ok(()),
        Verb::Retry | Verb::RetryByFile if hold.retry_spent => Err(Refusal::RetrySpent),
        Verb::Resend if hold.resend_spent => Err(Refusal::ResendSpent),
        Verb::Retry => unblocked(hold, verb),
        Verb::RetryByFile => {
            // The provider needs a phone to send it to.
            if hold.recipient.as_ref().and_then(Address::phone).is_none() {
                return Err(hold.block.map_or(Refusal::NoPhone, Refusal::Blocked));
            }
            unblocked(hold, verb)
        }
        Verb::Resend => {
            unblocked(hold, verb)?;
            if hold.to.is_none() {
                return Err(Refusal::NoPhone);
            }
            if hold.number.is_none() {
                return Err(Refusal::NoSender);
            }
            Ok(())
        }
    }
}

fn state_allows(hold: &Hold, verb: Verb) -> bool {
    let state = hold.state;
    let is_undecided = matches!(state, HoldState::Held | HoldState::Blocked);
    match verb {
        Verb::Retry | Verb::RetryByFile => is_undecided,
        Verb::Resend => is_undecided || retry_left_resend_open(state, hold.reason),
        Verb::Cancel => state == HoldState::Approved,
        Verb::Dismiss => is_undecided || state == HoldState::Approved,
    }
}

/// Returns whether a person may close the hold by ceasing to wait for its message's outcome.
pub fn can_be_given_up(hold: &Hold) -> bool {
    matches!(hold.state, HoldState::Sent | HoldState::Unknown)
}

/// Returns whether a hold's retry failed in a way that a utility re-send could get round.
pub fn retry_left_resend_open(state: HoldState, reason: Option<HoldReason>) -> bool {
    match reason {
        Some(HoldReason::Failed(code)) => error_codes::is_senders_fault(code),
        _ => state == HoldState::CappedAgain,
    }
}

/// Checks that a signed media link, if there is one, still works when Meta comes to fetch it.
pub fn link_lasts(expires_at: Option<Time>, sends_at: Time) -> Result<(), Refusal> {
    match expires_at {
        Some(expires_at) if expires_at < sends_at + MEDIA_FETCHED_WITHIN => Err(Refusal::LinkExpired),
        _ => Ok(()),
    }
}

/// Checks that a retry may use a template of this category. What goes out as utility must have passed
/// the category check, whichever command sends it.
pub fn category_allows(category: Option<Category>, judged_utility: bool) -> Result<(), Refusal> {
    match category {
        Some(Category::Authentication) => Err(Refusal::Passcode),
        Some(Category::Utility) if !judged_utility => Err(Refusal::Unclear),
        _ => Ok(()),
    }
}

/// Checks that the person has not ordered since the cap. The offer would then be wasted, or a discount on
/// what they were buying anyway.
pub fn buyer_allows(hold: &Hold, verb: Verb, include_buyers: bool) -> Result<(), Refusal> {
    let is_retry = matches!(verb, Verb::Retry | Verb::RetryByFile);
    if is_retry && hold.has_ordered && !include_buyers { Err(Refusal::Ordered) } else { Ok(()) }
}

/// Checks that a retry can go by the route that was asked for. Only Meta's own API has a second one, and
/// only for marketing.
pub fn route_allows(db: &Db, hold: &Hold, route: Option<Endpoint>) -> Result<(), Refusal> {
    if route != Some(Endpoint::MarketingMessages) {
        return Ok(());
    }
    let is_at_provider =
        db.policy().brand_named(db.sending_brand(hold.number)).is_some_and(|it| !it.numbers.is_empty());
    let is_utility = db.template_category(hold.template, hold.number) == Some(Category::Utility);
    if is_at_provider || is_utility { Err(Refusal::NoSuchRoute) } else { Ok(()) }
}

/// Checks that the hold's block, if it has one, leaves this way of sending open.
fn unblocked(hold: &Hold, verb: Verb) -> Result<(), Refusal> {
    let Some(block) = hold.block else { return Ok(()) };
    let is_open = match block {
        Block::OptedOut
        | Block::Suppressed
        | Block::NoConsent
        | Block::PossibleStop
        | Block::Undeliverable => false,
        // Meta blocks only marketing to US numbers.
        Block::UsNumber => verb == Verb::Resend,
        // A provider has the content of a retry file's messages, and a re-send brings its own.
        Block::NoContent => matches!(verb, Verb::RetryByFile | Verb::Resend),
    };
    if is_open { Ok(()) } else { Err(block.into()) }
}

/// Returns when the hold would be sent if `verb` were done now, or why that cannot be done.
pub fn would_send_at(
    db: &Db,
    hold: &Hold,
    verb: Verb,
    not_before: Option<Time>,
    now: Time,
) -> Result<Time, Refusal> {
    allows(hold, verb)?;
    let due = match verb {
        Verb::Cancel | Verb::Dismiss => return Ok(now),
        Verb::Retry | Verb::RetryByFile => hold.retry_at.max(db.controls().no_retry_before),
        Verb::Resend => now,
    };
    let earliest = due.max(now).max(not_before.unwrap_or(now));
    let sends_at = sending_hours::next_allowed(db, hold.locality, earliest);
    if sends_at >= hold.ends_at {
        return Err(Refusal::OfferEnds);
    }
    let obstacle = match verb {
        Verb::Retry if is_template_gone(db, hold) => Some(Wait::TemplateUnavailable),
        Verb::Retry | Verb::RetryByFile
            if send_checks::is_restricted_utility(db, hold.template, hold.number, now) =>
        {
            Some(Wait::UtilityRestricted)
        }
        Verb::Resend => send_checks::restriction(db, hold.number, AttemptKind::Resend, now),
        // A file is handed over at once, so it must pass now what other approvals pass later.
        Verb::RetryByFile if hold.is_paused => Some(Wait::Paused),
        Verb::RetryByFile if due > now => Some(Wait::NotDue),
        Verb::RetryByFile if hold.awaits_copy => Some(Wait::SameInFlight),
        Verb::RetryByFile if hold.busy_until > now => Some(Wait::OneAtATime),
        Verb::RetryByFile => send_checks::any_route(db, hold.number, AttemptKind::Retry, hold.locality, now),
        Verb::Retry | Verb::Cancel | Verb::Dismiss => None,
    };
    match obstacle {
        Some(wait) => Err(wait.into()),
        None => Ok(sends_at),
    }
}

fn is_template_gone(db: &Db, hold: &Hold) -> bool {
    let template = hold.template.and_then(|template| db.template(template, hold.number));
    template.is_some_and(|template| template.status.is_gone())
}

/// Returns where `verb` would send to. A file can only carry phones.
pub fn address_for(hold: &Hold, verb: Verb) -> Option<&Address> {
    if verb == Verb::RetryByFile { hold.recipient.as_ref() } else { hold.to.as_ref() }
}

/// Returns whether nothing has happened, since the hold was put in a retry file, that should take it out.
pub fn still_belongs_in_file(db: &Db, person: &Person, hold: &Hold, to: &Address, now: Time) -> bool {
    hold.reason == Some(HoldReason::Exported)
        && unblocked(hold, Verb::RetryByFile).is_ok()
        && hold.recipient.as_ref().is_some_and(|recipient| recipient.same_as(to))
        && wait_24h::after_latest_cap(person, &db.policy()) <= now
        && !hold.awaits_copy
}

/// Returns the time by which a retry file made now must be uploaded.
pub fn upload_by(db: &Db, hold: &Hold, now: Time) -> Time {
    let quiet_from = SendingHours::of(db, hold.locality, now).next_quiet(now);
    hold.ends_at.min(now + FILE_LIFE).min(quiet_from.unwrap_or(Time::MAX))
}

/// Returns whether the person or the sending number is where Meta says that the cap does not apply.
pub fn is_unexpected_cap(db: &Db, hold: &Hold) -> bool {
    let sender = hold.number.and_then(|number| Address::parse(&db.get::<Numbers>(&number)?.display?));
    let is_exempt = |address: &Address| address.country().is_exempt();
    hold.recipient.as_ref().is_some_and(is_exempt) || sender.as_ref().is_some_and(is_exempt)
}
