//! A hold: one person's capped messages for one offer, and what may still be done about them.

mod eligibility;
mod group;
mod settle;

pub use eligibility::Verb;
pub use settle::settle;

use serde::{Deserialize, Serialize};

use super::{
    address::Address,
    attempt::Kind,
    book::Book,
    catalogue::TemplateRef,
    ids::{BatchId, Key, Name},
    person::{Person, PersonKey},
    state::{Reason, State},
    tables::Numbers,
    time::Time,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    /// The key of the first capped message to arrive, whose id is the hold's.
    pub key: Key,
    /// Its capped messages, by the time of their caps.
    pub members: Vec<Key>,
    /// The member to send again: the first whose content is known.
    pub source: Key,
    pub campaign: Name,
    pub template: Option<TemplateRef>,
    pub number: Option<Name>,
    /// Where a message would go.
    pub to: Option<Address>,
    /// The person as shown: their phone where one is known.
    pub recipient: Option<Address>,
    pub state: State,
    pub reason: Option<Reason>,
    /// What rules out a retry through Meta, whatever the state.
    pub block: Option<Reason>,
    /// Its latest cap.
    pub capped_at: Time,
    pub retry_at: Time,
    pub ends_at: Time,
    /// Nobody set the offer's end.
    pub ends_by_default: bool,
    pub retry_spent: bool,
    pub resend_spent: bool,
    /// Until when another hold's message to this person keeps this one waiting.
    pub busy_until: Time,
    /// Of its approval, or else of its latest attempt.
    pub batch: Option<BatchId>,
    pub queued: Option<Queued>,
    /// Which kind of attempt was delivered.
    pub recovered_by: Option<Kind>,
    /// The business sent it again within 24 h of a cap.
    pub retried_elsewhere: bool,
    /// The very same message reached them in the day before its first cap.
    pub had_it_already: bool,
}

/// An approved hold's place in the queue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Queued {
    pub lane: Lane,
    pub due: Time,
}

/// Approved rows that the same things hold up: a halt, a paused template, quiet hours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Lane {
    pub batch: BatchId,
    pub kind: Kind,
    pub number: Name,
    pub template: TemplateRef,
    pub campaign: Name,
}

/// What lists filter and sort a hold by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub owner: PersonKey,
    pub recipient: Option<Address>,
    pub campaign: Name,
    pub template: Option<Name>,
    pub state: State,
    pub reason: Option<Reason>,
    pub capped_at: Time,
    pub retry_at: Time,
    pub ends_at: Time,
    pub batch: Option<BatchId>,
    pub retried_elsewhere: bool,
}

/// How a hold closed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    pub at: Time,
    /// The hold's id first.
    pub message_ids: Vec<String>,
    pub recipient: Option<Address>,
    pub campaign: Name,
    pub state: State,
    pub reason: Option<Reason>,
    pub recovered_by: Option<Kind>,
}

impl Hold {
    /// Whether the passing of its offer's end would change it.
    pub fn can_expire(&self) -> bool {
        matches!(self.state, State::Held | State::Blocked | State::Approved)
            && self.reason != Some(Reason::Sending)
    }

    /// Whether the person or the sending number is where Meta says that the cap does not apply.
    pub fn is_unexpected(&self, book: &Book) -> bool {
        let sender = self.number.and_then(|number| Address::parse(&book.get::<Numbers>(&number)?.display?));
        [self.recipient.as_ref(), sender.as_ref()]
            .into_iter()
            .flatten()
            .any(|address| address.country().is_exempt())
    }

    pub fn listing(&self, owner: &PersonKey) -> Listing {
        Listing {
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
        }
    }

    /// The ids of its messages, its own first.
    pub fn message_ids(&self, person: &Person) -> Vec<String> {
        let mut arrivals: Vec<_> =
            self.members.iter().filter_map(|key| person.message(*key)?.capped_as.as_ref()).collect();
        arrivals.sort();
        arrivals.into_iter().map(|(_, id)| id.to_string()).collect()
    }

    pub fn id(&self, person: &Person) -> String {
        let own = person.message(self.key).and_then(|message| message.capped_as.as_ref());
        own.map_or_else(String::new, |(_, id)| id.to_string())
    }
}
