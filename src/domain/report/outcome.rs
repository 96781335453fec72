//! The groups of a report. Each person of a campaign is in exactly one.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::domain::{
    codes,
    hold::Hold,
    message::Message,
    person::Person,
    state::{Reason, State},
    time::Time,
};

/// Best first: someone with several messages or holds is counted under the best of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Outcome {
    Delivered,
    Recovered,
    ReachedByUtility,
    Held,
    CappedAgain,
    Closed,
    Undeliverable,
    OptedOut,
    Us,
    Failed(u32),
    Paced,
    NoStatus,
}

/// Outcomes by what they mean for the campaign, for colours and charts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Reached,
    Open,
    Lost,
    /// Neither reached by the offer nor known to be lost.
    Other,
}

impl Outcome {
    pub fn of_failure(code: u32) -> Self {
        match code {
            // Any other cap has a hold, which says more.
            codes::CAPPED => Self::CappedAgain,
            codes::UNDELIVERABLE => Self::Undeliverable,
            codes::OPTED_OUT => Self::OptedOut,
            code => Self::Failed(code),
        }
    }

    pub fn of_undelivered(message: &Message) -> Self {
        let waiting = if message.paced && !message.left { Self::Paced } else { Self::NoStatus };
        message.failure().map_or(waiting, Self::of_failure)
    }

    /// For a hold none of whose messages in its campaign arrived.
    pub fn of_hold(hold: &Hold, person: &Person) -> Self {
        // What happened after the offer's end is not why it was missed.
        let in_time = |at: Option<Time>| at.is_some_and(|at| at < hold.ends_at || hold.state.is_open());
        let consent = &person.consent;
        let stops = [consent.stopped_at_meta.on_since(), consent.said_stop.on_since()];
        let stopped = stops.into_iter().any(in_time) || in_time(consent.suppressed.as_ref().map(|s| s.at));
        match (hold.state, hold.reason) {
            (State::Approved | State::Sent | State::Unknown, _) => Self::Held,
            (State::CappedAgain, _) => Self::CappedAgain,
            (State::Failed, Some(Reason::Code(code))) => Self::of_failure(code),
            _ if hold.recipient.as_ref().is_some_and(|to| to.country().is_us()) => Self::Us,
            _ if stopped => Self::OptedOut,
            _ if in_time(consent.undeliverable.on_since()) => Self::Undeliverable,
            (State::Held | State::Blocked, _) => Self::Held,
            _ => Self::Closed,
        }
    }

    /// A utility re-send is another message, so it is not the offer's reach.
    pub fn is_reach(self) -> bool {
        matches!(self, Self::Delivered | Self::Recovered)
    }

    pub fn is_awaited(self) -> bool {
        matches!(self, Self::Paced | Self::NoStatus)
    }

    pub fn standing(self) -> Standing {
        match self {
            Self::Delivered | Self::Recovered => Standing::Reached,
            Self::Held => Standing::Open,
            Self::ReachedByUtility | Self::Paced | Self::NoStatus => Standing::Other,
            _ => Standing::Lost,
        }
    }

    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn label(self) -> Cow<'static, str> {
        match self {
            Self::Failed(code) => format!("Failed, {}", codes::describe(code)).into(),
            _ => self.words().1.into(),
        }
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Delivered => ("delivered", "Delivered first time"),
            Self::Recovered => ("recovered", "Recovered by the retry"),
            Self::ReachedByUtility => ("reached_by_utility", "Reached by utility only"),
            Self::Held => ("held", "Capped, still held"),
            Self::CappedAgain => ("capped_again", "Capped again"),
            Self::Closed => ("expired_or_dismissed", "Expired or dismissed"),
            Self::Undeliverable => ("undeliverable", "Undeliverable"),
            Self::OptedOut => ("opted_out", "Opted out or suppressed"),
            Self::Us => ("us_number", "US number"),
            Self::Failed(_) => ("failed", "Failed"),
            Self::Paced => ("paced", "Waiting on Meta's pacing"),
            Self::NoStatus => ("no_status", "No delivery status yet"),
        }
    }
}
