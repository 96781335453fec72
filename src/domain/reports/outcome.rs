//! The groups of a report. Each person of a campaign is in exactly one.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Block, Consent, Hold, HoldReason, HoldState, Message, Outcome, Person},
    types::{Time, error_codes},
};

/// Outcomes by what they mean for the campaign, for colours and charts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutcomeClass {
    Reached,
    Open,
    Lost,
    /// They were not reached by the offer, and are not known to be lost.
    Other,
}

impl Outcome {
    /// Returns the group of a message that failed with this code.
    pub fn of_failure(code: u32) -> Self {
        match code {
            // Any other cap has a hold, which says more.
            error_codes::CAPPED => Self::CappedAgain,
            error_codes::UNDELIVERABLE => Self::Undeliverable,
            error_codes::OPTED_OUT => Self::OptedOut,
            code => Self::Failed(code),
        }
    }

    /// Returns the group of a message that has not arrived.
    pub fn of_undelivered(message: &Message) -> Self {
        match message.failure() {
            Some(code) => Self::of_failure(code),
            None if message.awaits_pacing() => Self::Paced,
            None => Self::NoStatus,
        }
    }

    /// Returns the group of a hold none of whose messages in its campaign arrived.
    pub fn of_hold(hold: &Hold, person: &Person) -> Self {
        match (hold.state, hold.reason) {
            (HoldState::Approved | HoldState::Sent | HoldState::Unknown, _) => return Self::Held,
            (HoldState::CappedAgain, _) => return Self::CappedAgain,
            (HoldState::Failed, Some(HoldReason::Failed(code))) => return Self::of_failure(code),
            _ => {}
        }
        // Meta would never have delivered to a US number, whatever else blocks the hold.
        if hold.recipient.as_ref().is_some_and(|to| to.country().is_us()) {
            return Self::Us;
        }
        let unblocked = if hold.state.is_open() { Self::Held } else { Self::Closed };
        hold.block.and_then(|block| Self::of_block(block, hold, &person.consent)).unwrap_or(unblocked)
    }

    /// Returns the group of people who missed an offer because of this block, if it has one.
    fn of_block(block: Block, hold: &Hold, consent: &Consent) -> Option<Self> {
        // What happened after the offer's end is not why it was missed.
        let in_time = |at: Option<Time>| at.is_some_and(|at| at < hold.ends_at || hold.state.is_open());
        match block {
            // The block names only the first of these that applies now, and another may have come in time.
            Block::OptedOut
            | Block::Suppressed
            | Block::NoConsent
            | Block::PossibleStop
            | Block::Undeliverable => {
                let suppressed_at = consent.suppressed.as_ref().map(|suppression| suppression.at);
                let stops = [consent.stops().at_meta, consent.stops().typed, suppressed_at];
                if stops.into_iter().any(in_time) {
                    Some(Self::OptedOut)
                } else if in_time(consent.undeliverable.on_since()) {
                    Some(Self::Undeliverable)
                } else {
                    None
                }
            }
            Block::UsNumber => Some(Self::Us),
            Block::NoContent => None,
        }
    }

    /// A utility re-send is another message, so it is not the offer's reach.
    pub fn is_reach(self) -> bool {
        matches!(self, Self::Delivered | Self::Recovered)
    }

    /// Returns whether their message has no outcome yet.
    pub fn is_awaited(self) -> bool {
        matches!(self, Self::Paced | Self::NoStatus)
    }

    pub fn class(self) -> OutcomeClass {
        match self {
            Self::Delivered | Self::Recovered => OutcomeClass::Reached,
            Self::Held => OutcomeClass::Open,
            Self::ReachedByUtility | Self::Paced | Self::NoStatus => OutcomeClass::Other,
            Self::CappedAgain
            | Self::Closed
            | Self::Undeliverable
            | Self::OptedOut
            | Self::Us
            | Self::Failed(_) => OutcomeClass::Lost,
        }
    }

    /// Returns its stable word, which scripts and exported files use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Delivered => "delivered",
            Self::Recovered => "recovered",
            Self::ReachedByUtility => "reached_by_utility",
            Self::Held => "held",
            Self::CappedAgain => "capped_again",
            Self::Closed => "expired_or_dismissed",
            Self::Undeliverable => "undeliverable",
            Self::OptedOut => "opted_out",
            Self::Us => "us_number",
            Self::Failed(_) => "failed",
            Self::Paced => "paced",
            Self::NoStatus => "no_status",
        }
    }
}
