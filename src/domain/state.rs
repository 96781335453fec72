//! A hold's states, and the reasons that go with them.

use std::{borrow::Cow, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::codes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Held,
    Blocked,
    Approved,
    Sent,
    Unknown,
    Recovered,
    CappedAgain,
    Failed,
    Delivered,
    Dismissed,
    Expired,
}

impl State {
    pub const ALL: [Self; 11] = [
        Self::Held,
        Self::Blocked,
        Self::Approved,
        Self::Sent,
        Self::Unknown,
        Self::Recovered,
        Self::CappedAgain,
        Self::Failed,
        Self::Delivered,
        Self::Dismissed,
        Self::Expired,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::Blocked => "blocked",
            Self::Approved => "approved",
            Self::Sent => "sent",
            Self::Unknown => "unknown",
            Self::Recovered => "recovered",
            Self::CappedAgain => "capped_again",
            Self::Failed => "failed",
            Self::Delivered => "delivered",
            Self::Dismissed => "dismissed",
            Self::Expired => "expired",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Held => "waits for a decision",
            Self::Blocked => "no retry is possible now",
            Self::Approved => "leaves when due, if it passes every check again",
            Self::Sent => "sent; no outcome yet",
            Self::Unknown => "it may have left, so it is never sent again",
            Self::Recovered => "our message was delivered",
            Self::CappedAgain => "the one retry met the cap too",
            Self::Failed => "the one retry failed",
            Self::Delivered => "the business's own message arrived after all",
            Self::Dismissed => "closed by a person",
            Self::Expired => "the offer ended",
        }
    }

    pub fn is_open(self) -> bool {
        self <= Self::Unknown
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for State {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let found =
            Self::ALL.into_iter().find(|state| state.name().eq_ignore_ascii_case(&text.replace('-', "_")));
        found.ok_or_else(|| {
            format!("{text:?} is not a state; use one of {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}

/// Why a hold is where it is, what it waits for, or why an action leaves it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Reason {
    OptedOut,
    Suppressed,
    Undeliverable,
    UsNumber,
    NoContent,

    NotDue,
    OneADay,
    OneAtATime,
    QuietHours,
    Paused,
    Halted,
    Braked,
    Redeliveries,
    Clock,
    DailyLimit,
    AccountRestricted,
    UtilityRestricted,
    TemplateUnavailable,
    CouldNotCheck,
    Throttled,
    FirstSlice,
    Queued,
    Sending,
    NoToken,

    /// Meta took the message, and holds it to assess the template's quality.
    Pacing,
    /// The row left in a file, for a provider to send.
    Exported,
    /// Meta failed the message, or refused it, with this code.
    Code(u32),

    NumberChanged,
    TemplateChanged,
    Cancelled,
    Restored,

    /// The hold's state rules the action out.
    Is(State),
    RetrySpent,
    ResendSpent,
    OfferEnds,
    OverLimit,
    Changed,
    NoSender,
    NoPhone,
    MissingValue,
    InvalidValue,
    NotUtility,
    Unclear,
    NotFound,
}

impl Reason {
    /// The word in JSON and in filters, and the same in plain language.
    fn words(self) -> (Cow<'static, str>, Cow<'static, str>) {
        #[rustfmt::skip]
        let (name, meaning) = match self {
            Self::Code(code) => return (codes::label(code), codes::describe(code).into()),
            Self::Is(State::Approved) => ("already_approved", "already approved"),
            Self::Is(State::Held | State::Blocked) => ("not_approved", "not approved"),
            Self::Is(state) => (state.name(), state.meaning()),
            Self::OptedOut => ("opted_out", "the person opted out"),
            Self::Suppressed => ("suppressed", "on the suppression list"),
            Self::Undeliverable => ("undeliverable", "WhatsApp cannot deliver to this number"),
            Self::UsNumber => ("us_number", "Meta delivers no marketing to US numbers"),
            Self::NoContent => ("no_content", "the message's content is unknown; register sends, or retry by file"),
            Self::NotDue => ("not_due", "its time has not come"),
            Self::OneADay => ("one_a_day", "this person had a retry in the last 24 h"),
            Self::OneAtATime => ("one_at_a_time", "another message to this person has no outcome yet"),
            Self::QuietHours => ("quiet_hours", "quiet hours"),
            Self::Paused => ("paused", "sending is paused"),
            Self::Halted => ("halted", "sending is halted; `holdover status` says why"),
            Self::Braked => ("braked", "its batch stopped itself; `holdover status` says why"),
            Self::Redeliveries => ("redeliveries", "after an outage, opt-outs may still be queued at Meta"),
            Self::Clock => ("clock", "this machine's clock cannot be confirmed against Meta's"),
            Self::DailyLimit => ("daily_limit", "the daily messaging limit is used, apart from its reserve"),
            Self::AccountRestricted => ("account_restricted", "Meta has restricted the account's messaging"),
            Self::UtilityRestricted => ("utility_restricted", "Meta has restricted the account's utility messages"),
            Self::TemplateUnavailable => ("template_unavailable", "Meta does not allow its template to be sent now"),
            Self::CouldNotCheck => ("could_not_check", "could not check the template with Meta"),
            Self::Throttled => ("throttled", "Meta asked us to slow down, or cannot be reached"),
            Self::FirstSlice => ("first_slice", "waiting to see how the batch's first messages do"),
            Self::Queued => ("queued", "due, and waiting its turn"),
            Self::Sending => ("sending", "leaving now"),
            Self::NoToken => ("no_token", "no meta.access_token is set; retry by file instead"),
            Self::Pacing => ("pacing", "Meta holds it to assess the template's quality"),
            Self::Exported => ("exported", "left in a retry file; import the provider's next report"),
            Self::NumberChanged => ("number_changed", "the person changed number"),
            Self::TemplateChanged => ("template_changed", "the template's text, category or status changed"),
            Self::Cancelled => ("cancelled", "the approval was taken back"),
            Self::Restored => ("restored", "the data was restored from a backup"),
            Self::RetrySpent => ("retry_spent", "its one retry is spent"),
            Self::ResendSpent => ("resend_spent", "its one utility re-send is spent"),
            Self::OfferEnds => ("offer_ends", "the offer ends before it could go"),
            Self::OverLimit => ("over_limit", "beyond the limit asked for"),
            Self::Changed => ("changed", "changed since the preview"),
            Self::NoSender => ("no_sender", "the number that sent it is unknown"),
            Self::NoPhone => ("no_phone", "no phone number is known for this person"),
            Self::MissingValue => ("missing_value", "a variable has no value for this person"),
            Self::InvalidValue => ("invalid_value", "Meta would refuse a value"),
            Self::NotUtility => ("not_utility", "filled in, the message is not utility"),
            Self::Unclear => ("unclear", "the check cannot tell that the filled-in message is utility"),
            Self::NotFound => ("not_found", "no hold has this id"),
        };
        (name.into(), meaning.into())
    }

    pub fn name(self) -> Cow<'static, str> {
        self.words().0
    }

    pub fn meaning(self) -> Cow<'static, str> {
        self.words().1
    }
}
