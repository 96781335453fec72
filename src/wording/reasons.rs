//! What a hold's states and reasons mean.

use std::borrow::Cow;

use crate::domain::{
    records::{AuditEntry, Block, Brand, HoldReason, HoldState, Refusal, StandingEnd, VoidReason, Wait},
    types::{BatchId, error_codes},
};

/// A state or a reason that can be said in plain language.
pub trait Explained {
    fn meaning(self) -> Cow<'static, str>;
}

impl Explained for HoldState {
    fn meaning(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::Held => "waits for a decision",
            Self::Blocked => "no retry is possible now",
            Self::Approved => "leaves when due, if it passes every check again",
            Self::Sent => "sent; no outcome yet",
            Self::Unknown => "it may have left, so it is never sent again",
            Self::Recovered => "our message was delivered",
            Self::CappedAgain => "the one retry met the cap too",
            Self::Failed => "the one retry failed",
            Self::Delivered => "the same message reached them anyway",
            Self::Dismissed => "closed by a person",
            Self::Expired => "the offer ended",
        })
    }
}

impl Explained for Block {
    fn meaning(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::OptedOut => "the person opted out",
            Self::Suppressed => "on the suppression list",
            Self::NoConsent => "an audience file says that they have not opted in",
            Self::PossibleStop => "a reply may be a stop; settle it with `holdover consent`",
            Self::Undeliverable => "WhatsApp cannot deliver to this number",
            Self::UsNumber => "Meta delivers no marketing to US numbers",
            Self::NoContent => "the message's content is unknown; register sends, or retry by file",
        })
    }
}

impl Explained for Wait {
    fn meaning(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::NotDue => "its time has not come",
            Self::OneADay => "this person had a retry in the last 24 h",
            Self::OneAtATime => "another message to this person has no outcome yet",
            Self::SameInFlight => "the same message is on its way to them, with no outcome yet",
            Self::QuietHours => "quiet hours",
            Self::Paused => "sending is paused",
            Self::Halted => "sending is halted; `holdover status` says why",
            Self::Braked => "its batch stopped itself; `holdover status` says why",
            Self::Redeliveries => "after an outage, opt-outs may still be queued at Meta",
            Self::Clock => "this machine's clock cannot be confirmed against Meta's",
            Self::DailyLimit => "the daily messaging limit is used, apart from its reserve",
            Self::AccountRestricted => "Meta has restricted the account's messaging",
            Self::UtilityRestricted => "Meta has restricted the account's utility messages",
            Self::TemplateUnavailable => "Meta does not allow its template to be sent now",
            Self::CouldNotCheck => "could not check the template with Meta",
            Self::Throttled => "Meta asked us to slow down, or cannot be reached",
            Self::FirstSlice => "waiting to see how the batch's first messages do",
            Self::Queued => "due, and waiting its turn",
            Self::NoToken => "its account has no access token; retry by file instead",
            Self::NoKeyForNumber => "no key in the config is known to be this number's",
            Self::Restored => "the data was restored from a backup",
            Self::FeedDown => "webhooks are being refused, so opt-outs cannot be heard",
            Self::Storage => "the service cannot store or apply its records; `holdover status` says why",
        })
    }
}

impl Explained for HoldReason {
    fn meaning(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::Blocked(block) => return block.meaning(),
            Self::Waiting(wait) => return wait.meaning(),
            Self::Failed(code) => return error_codes::describe(code).into(),
            Self::Sending => "leaving now",
            Self::OutcomeUnknown => "closed by a person, with no outcome for what was sent",
            Self::Holdout => "kept back at random, to measure what the retry earns",
            Self::Pacing => "Meta holds it to assess the template's quality",
            Self::Exported => "left in a retry file; import the provider's next report",
        })
    }
}

impl Explained for Refusal {
    fn meaning(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::Blocked(block) => return block.meaning(),
            Self::Waiting(wait) => return wait.meaning(),
            Self::Sending => return HoldReason::Sending.meaning(),
            Self::InState(HoldState::Approved) => "already approved",
            Self::InState(HoldState::Held | HoldState::Blocked) => "not approved",
            Self::InState(state) => return state.meaning(),
            Self::RetrySpent => "its one retry is spent",
            Self::ResendSpent => "it has had its one utility message",
            Self::AlreadyHasIt => "they have this very message, or are about to get it",
            Self::OfferEnds => "the offer ends before it could go",
            Self::OverLimit => "beyond the limit asked for",
            Self::Changed => "changed since the preview",
            Self::NoSender => "the number that sent it is unknown",
            Self::NoPhone => "no phone number is known for this person",
            Self::MissingValue => "a variable has no value for this person",
            Self::InvalidValue => "Meta would refuse a value",
            Self::NotUtility => "filled in, the message is not utility",
            Self::Unclear => "the check cannot tell that the filled-in message is utility",
            Self::Passcode => "its template is for passcodes, which are never sent again",
            Self::LinkExpired => {
                "its signed media link runs out before it could go; send it again yourself with a fresh link, or retry by file"
            }
            Self::Ordered => "they have ordered since the cap",
            Self::OverBudget => "beyond the budget",
            Self::NoPrice => "it has no known price, so the budget could not be kept",
            Self::NotListed => "not in the list of people to include",
            Self::Excepted => "in the list of people to leave out",
            Self::NoSuchRoute => "its provider or its template cannot use that route",
            Self::Outdated => "the message may no longer be true",
            Self::NotFound => "no hold has this id",
        })
    }
}

impl Explained for StandingEnd {
    fn meaning(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::OfferEnded => "the offer has ended",
            Self::Cancelled => "it was taken back",
            Self::TemplateChanged => "its template changed",
            Self::Restored => "records went missing, so its spending is unknown",
        })
    }
}

impl Explained for VoidReason {
    fn meaning(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::Refused(refusal) => return refusal.meaning(),
            Self::Code(code) => return error_codes::describe(code).into(),
            Self::Restored => return Wait::Restored.meaning(),
            Self::NumberChanged => "the person changed number",
            Self::TemplateChanged => "the template's text, category or status changed",
            Self::ImportChanged => "the import that it rested on was corrected or undone",
            Self::Cancelled => "the approval was taken back",
        })
    }
}

/// Says a reason in the few words that fit a column.
pub fn briefly(reason: HoldReason) -> Cow<'static, str> {
    Cow::Borrowed(match reason {
        HoldReason::Blocked(block) => match block {
            Block::OptedOut => "opted out",
            Block::Suppressed => "on suppression list",
            Block::NoConsent => "has not opted in",
            Block::PossibleStop => "may be asking to stop",
            Block::Undeliverable => "cannot be reached",
            Block::UsNumber => "US number",
            Block::NoContent => "provider must send it",
        },
        HoldReason::Waiting(wait) => match wait {
            Wait::NotDue => "not due yet",
            Wait::OneADay => "had a retry today",
            Wait::OneAtATime => "awaits another message",
            Wait::SameInFlight => "same one on its way",
            Wait::QuietHours => "quiet hours",
            Wait::Paused => "paused",
            Wait::Halted => "halted",
            Wait::Braked => "batch stopped itself",
            Wait::Redeliveries => "waits after an outage",
            Wait::Clock => "clock is in doubt",
            Wait::DailyLimit => "daily limit is used",
            Wait::AccountRestricted => "account restricted",
            Wait::UtilityRestricted => "utility restricted",
            Wait::TemplateUnavailable => "template not allowed",
            Wait::CouldNotCheck => "template not checked",
            Wait::Throttled => "slowed down by Meta",
            Wait::FirstSlice => "awaits first results",
            Wait::Queued => "waits its turn",
            Wait::NoToken => "no access token",
            Wait::NoKeyForNumber => "no key for its number",
            Wait::Restored => "data was restored",
            Wait::FeedDown => "webhooks are refused",
            Wait::Storage => "storage is failing",
        },
        HoldReason::Failed(code) => return error_codes::describe(code).into(),
        HoldReason::Sending => "leaving now",
        HoldReason::OutcomeUnknown => "outcome never came",
        HoldReason::Holdout => "kept back to compare",
        HoldReason::Pacing => "delayed by Meta",
        HoldReason::Exported => "in a retry file",
    })
}

/// Says what a person does to end a wait that does not end by itself.
pub fn what_lifts(wait: Wait, batch: BatchId) -> Option<String> {
    Some(match wait {
        Wait::Paused => "ending the pause; `holdover status` says which, and how".into(),
        Wait::Braked => format!("`holdover resume --batch {batch}`"),
        Wait::Halted => "fixing the cause, then `holdover resume`".into(),
        Wait::Clock => "setting this machine's clock right".into(),
        Wait::AccountRestricted | Wait::UtilityRestricted => "the end of Meta's restriction".into(),
        Wait::TemplateUnavailable => "Meta allowing the template again".into(),
        Wait::CouldNotCheck => "Meta answering again".into(),
        Wait::NoToken => "setting a token, then `holdover reload`".into(),
        Wait::NoKeyForNumber => "listing the number with its key, then `holdover reload`".into(),
        Wait::FeedDown => "the right app secret, then `holdover reload`".into(),
        Wait::Storage => "room on the disk, or the state catching up".into(),
        Wait::DailyLimit => "room in the limit, as earlier messages pass 24 h".into(),
        Wait::SameInFlight => "that message failing".into(),
        Wait::NotDue
        | Wait::OneADay
        | Wait::OneAtATime
        | Wait::QuietHours
        | Wait::Redeliveries
        | Wait::Throttled
        | Wait::FirstSlice
        | Wait::Queued
        | Wait::Restored => return None,
    })
}

/// Returns an audit entry's detail, followed by its reason where it has one.
pub fn audit_detail(entry: &AuditEntry) -> String {
    match entry.voided_because {
        Some(why) => format!("{} ({}): {}", entry.detail, why.name(), why.meaning()),
        None => entry.detail.clone(),
    }
}

/// Says how a brand's provider can keep an opt-out from us, if it can.
pub fn unheard_stops(brand: &Brand) -> Option<String> {
    let name = &brand.name;
    if brand.misses_replies {
        Some(format!(
            "The provider of {name} is not known to pass on replies, so a typed STOP may go unheard."
        ))
    } else if brand.loses_webhooks {
        Some(format!(
            "The provider of {name} drops webhooks that are not taken at once, so a STOP can be missed."
        ))
    } else {
        None
    }
}
