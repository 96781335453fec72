//! The four kinds of "why": a hold is blocked, waits, is refused an action, or loses its approval.
//!
//! Each reason's `name` is its word in JSON and in filters. `wording` puts it into a sentence.

use std::{borrow::Cow, fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use crate::domain::{records::HoldState, types::error_codes};

/// What rules out a retry for as long as it lasts. Waiting does not help.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Block {
    OptedOut,
    Suppressed,
    NoConsent,
    PossibleStop,
    Undeliverable,
    UsNumber,
    NoContent,
}

/// What an approved hold waits for.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Wait {
    NotDue,
    OneADay,
    OneAtATime,
    SameInFlight,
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
    NoToken,
    Restored,
    FeedDown,
    Storage,
    NoKeyForNumber,
}

/// Why a hold is in its state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldReason {
    Blocked(Block),
    Waiting(Wait),
    /// The call to Meta is under way.
    Sending,
    /// Meta took the message, and holds it to assess the template's quality.
    Pacing,
    /// It is in a retry file, for a provider to send.
    Exported,
    /// Meta failed the retry with this code.
    Failed(u32),
    /// A person closed it while its message had no outcome.
    OutcomeUnknown,
    /// It was drawn to get no retry, so that the retry's effect can be measured.
    Holdout,
}

/// Why an action leaves a hold out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    Blocked(Block),
    /// The action cannot wait, as a retry file cannot.
    Waiting(Wait),
    /// The call to Meta is under way.
    Sending,
    /// The hold's state rules the action out.
    InState(HoldState),
    RetrySpent,
    ResendSpent,
    /// They have this very message, or another of their holds leads to it.
    AlreadyHasIt,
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
    /// Its template is an authentication template.
    Passcode,
    /// A signed link to its media runs out before it could be sent.
    LinkExpired,
    Ordered,
    OverBudget,
    /// A budget cannot be kept without its price.
    NoPrice,
    NotListed,
    Excepted,
    /// It cannot go by the route that was asked for.
    NoSuchRoute,
    /// A later message or another source says that the message may no longer be true.
    Outdated,
}

/// Why an approval ended without being sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum VoidReason {
    /// The same approval would be refused now.
    Refused(Refusal),
    /// Meta refused the call with this code, and would refuse it again.
    Code(u32),
    NumberChanged,
    TemplateChanged,
    /// The import that it rested on was corrected or undone.
    ImportChanged,
    Cancelled,
    Restored,
}

impl Block {
    pub fn name(self) -> Cow<'static, str> {
        Cow::Borrowed(self.into())
    }
}

impl Wait {
    /// Returns whether it passes without anyone's doing.
    pub fn ends_by_itself(self) -> bool {
        match self {
            Self::NotDue
            | Self::OneADay
            | Self::OneAtATime
            | Self::SameInFlight
            | Self::QuietHours
            | Self::Redeliveries
            | Self::DailyLimit
            | Self::Throttled
            | Self::FirstSlice
            | Self::Queued
            | Self::Restored => true,
            Self::Paused
            | Self::Halted
            | Self::Braked
            | Self::Clock
            | Self::AccountRestricted
            | Self::UtilityRestricted
            | Self::TemplateUnavailable
            | Self::CouldNotCheck
            | Self::NoToken
            | Self::NoKeyForNumber
            | Self::FeedDown
            | Self::Storage => false,
        }
    }

    pub fn name(self) -> Cow<'static, str> {
        Cow::Borrowed(self.into())
    }
}

impl HoldReason {
    /// Only the provider has the message, so its retry goes in a file.
    pub const BY_FILE: Self = Self::Blocked(Block::NoContent);

    pub fn name(self) -> Cow<'static, str> {
        match self {
            Self::Blocked(block) => block.name(),
            Self::Waiting(wait) => wait.name(),
            Self::Sending => "sending".into(),
            Self::Pacing => "pacing".into(),
            Self::Exported => "exported".into(),
            Self::OutcomeUnknown => "outcome_unknown".into(),
            Self::Holdout => "holdout".into(),
            Self::Failed(code) => error_codes::label(code),
        }
    }
}

impl Refusal {
    pub fn name(self) -> Cow<'static, str> {
        match self {
            Self::Blocked(block) => block.name(),
            Self::Waiting(wait) => wait.name(),
            Self::InState(HoldState::Approved) => "already_approved".into(),
            Self::InState(HoldState::Held | HoldState::Blocked) => "not_approved".into(),
            Self::InState(state) => state.name().into(),
            plain => Cow::Borrowed(plain.into()),
        }
    }
}

impl VoidReason {
    pub fn name(self) -> Cow<'static, str> {
        match self {
            Self::Refused(refusal) => refusal.name(),
            Self::Code(code) => error_codes::label(code),
            plain => Cow::Borrowed(plain.into()),
        }
    }
}

impl fmt::Display for HoldReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name())
    }
}

/// Reads what [`HoldReason::name`] writes.
impl FromStr for HoldReason {
    type Err = String;
    fn from_str(name: &str) -> Result<Self, String> {
        if let Ok(block) = name.parse() {
            return Ok(Self::Blocked(block));
        }
        if let Ok(wait) = name.parse() {
            return Ok(Self::Waiting(wait));
        }
        if let Ok(code) = name.parse() {
            return Ok(Self::Failed(code));
        }
        let others = [
            Self::Sending,
            Self::Pacing,
            Self::Exported,
            Self::OutcomeUnknown,
            Self::Holdout,
            Self::Failed(error_codes::UNSPECIFIED),
        ];
        let found = others.into_iter().find(|reason| reason.name() == name);
        found.ok_or_else(|| format!("{name:?} is not the reason of a hold"))
    }
}

impl From<Block> for Refusal {
    fn from(block: Block) -> Self {
        Self::Blocked(block)
    }
}

impl From<Wait> for Refusal {
    fn from(wait: Wait) -> Self {
        Self::Waiting(wait)
    }
}

impl From<Refusal> for VoidReason {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Block> for VoidReason {
    fn from(block: Block) -> Self {
        Self::Refused(block.into())
    }
}
