//! A hold: one person's capped messages for one offer, and what may still be done about them.
//!
//! Nothing edits a hold. `rules::derive_holds` works it out afresh from the person's facts.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{AttemptKind, Block, HoldReason, HoldState, TemplateRef, Wait},
    types::{
        Address, BatchId, BrandId, CampaignId, Country, Key, NumberId, PersonKey, TemplateId, Time, ZoneId,
    },
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    /// The key of the first capped message to arrive. That message's id is the hold's id.
    pub key: Key,
    /// Its capped messages, by the time of their caps.
    pub members: Vec<Key>,
    /// The member to send again: the first whose content is known.
    pub source: Key,
    pub campaign: CampaignId,
    pub template: Option<TemplateRef>,
    pub number: Option<NumberId>,
    /// The brand that sent it, where that is known.
    pub brand: Option<BrandId>,
    /// Where a message would go.
    pub to: Option<Address>,
    /// The person as shown: their phone where one is known.
    pub recipient: Option<Address>,
    pub locality: Locality,
    pub state: HoldState,
    pub reason: Option<HoldReason>,
    /// What rules out a retry through Meta, whatever the state.
    pub block: Option<Block>,
    /// The time of its latest cap.
    pub capped_at: Time,
    pub retry_at: Time,
    pub ends_at: Time,
    /// Nobody set the offer's end.
    pub ends_by_default: bool,
    pub retry_spent: bool,
    pub resend_spent: bool,
    /// Until this time, another hold's message to this person keeps this one waiting.
    pub busy_until: Time,
    /// The batch of its approval, or else of its latest attempt.
    pub batch: Option<BatchId>,
    pub queued: Option<Queued>,
    /// Which kind of attempt was delivered.
    pub recovered_by: Option<AttemptKind>,
    /// The business sent it again within 24 h of a cap.
    pub retried_elsewhere: bool,
    /// The same message is on its way to them, with no outcome yet.
    pub awaits_copy: bool,
    /// Its campaign is paused.
    pub is_paused: bool,
    /// The last thing decided about it is that its approval was taken back.
    pub was_cancelled: bool,
    /// They have ordered something since its first cap.
    pub has_ordered: bool,
    /// Its offer has ended while its message has no outcome.
    pub has_outlived_offer: bool,
}

/// What decides the hours in which a message may leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Locality {
    /// The campaign's own zone, where it has one.
    pub zone: Option<ZoneId>,
    /// Where the recipient lives.
    pub country: Country,
}

/// An approved hold's place in the queue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Queued {
    pub lane: Lane,
    pub due: Time,
    /// What it waits for until it is due.
    pub waits_for: Wait,
}

/// A part of the queue whose holds are all held up by the same things: a halt, a paused template, quiet hours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Lane {
    pub batch: BatchId,
    pub kind: AttemptKind,
    pub number: NumberId,
    pub template: TemplateRef,
    pub locality: Locality,
    /// Its holds' campaign is paused.
    pub is_paused: bool,
}

/// What lists filter and sort a hold by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoldListing {
    pub owner: PersonKey,
    pub recipient: Option<Address>,
    pub campaign: CampaignId,
    pub template: Option<TemplateId>,
    pub state: HoldState,
    pub reason: Option<HoldReason>,
    pub capped_at: Time,
    pub retry_at: Time,
    pub ends_at: Time,
    pub batch: Option<BatchId>,
    pub retried_elsewhere: bool,
    pub was_cancelled: bool,
    pub number: Option<NumberId>,
    pub brand: Option<BrandId>,
}

/// What a backend is told of a hold, once for each that the hold comes to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HoldEnd {
    Known(HoldState),
    /// Something was sent, and nobody knows whether it arrived.
    Unknown,
}

/// How a hold closed. It is kept for the callback to the business's backend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoldEnding {
    pub at: Time,
    /// The hold's own id comes first.
    pub message_ids: Vec<String>,
    pub recipient: Option<Address>,
    pub campaign: CampaignId,
    pub state: HoldState,
    pub reason: Option<HoldReason>,
    pub recovered_by: Option<AttemptKind>,
    #[serde(default)]
    pub is_unknown: bool,
}

impl Hold {
    /// Returns whether a call to Meta is under way for it.
    pub fn is_sending(&self) -> bool {
        self.reason == Some(HoldReason::Sending)
    }

    /// Returns whether the passing of its offer's end would change it.
    pub fn can_expire(&self) -> bool {
        self.state.is_open() && !self.is_sending() && !self.has_outlived_offer
    }

    /// Returns how it ended, once nothing more is expected of it.
    pub fn end(&self) -> Option<HoldEnd> {
        let is_unknown = self.has_outlived_offer || self.reason == Some(HoldReason::OutcomeUnknown);
        (is_unknown || !self.state.is_open()).then_some(if is_unknown {
            HoldEnd::Unknown
        } else {
            HoldEnd::Known(self.state)
        })
    }

    /// Returns whether only the passing of its offer's end has made it what it is.
    pub fn has_run_out(&self) -> bool {
        self.state == HoldState::Expired || self.has_outlived_offer
    }

    pub fn listing(&self, owner: &PersonKey) -> HoldListing {
        HoldListing {
            owner: owner.clone(),
            recipient: self.recipient.clone(),
            campaign: self.campaign,
            template: self.template.map(|template| template.name),
            state: self.state,
            reason: self.reason,
            capped_at: self.capped_at,
            retry_at: self.retry_at,
            ends_at: self.ends_at,
            batch: self.batch,
            retried_elsewhere: self.retried_elsewhere,
            was_cancelled: self.was_cancelled,
            number: self.number,
            brand: self.brand,
        }
    }
}
