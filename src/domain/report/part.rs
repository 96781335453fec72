//! One person's part in each campaign, worked out in a single pass over their messages.

use serde::{Deserialize, Serialize};

use super::Outcome;
use crate::domain::{
    attempt::Kind,
    engagement::Engagement,
    ids::{Key, Name},
    message::Message,
    person::{Person, Purchase},
    time::{DAY, Time},
};

/// How long after a message a reply or an opt-out that names no message is credited to it.
pub const RESPONSE_WINDOW: i64 = 3 * DAY;
pub const ORDER_WINDOW: i64 = 7 * DAY;
/// Deliveries in a row with no read or reply that make someone a non-reader.
pub const UNREAD_RUN: u32 = 3;
/// Sends of one campaign to one phone within a day that look like testing.
pub const TEST_BURST: u32 = 5;

/// How a campaign ended for someone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Fate {
    pub outcome: Outcome,
    /// They met 131049, and no message of the business's own arrived.
    pub capped: bool,
    /// They read the offer, be it the original or the retry.
    pub read: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Response {
    pub replied: bool,
    pub opted_out: bool,
    /// A utility re-send was delivered.
    pub resent: bool,
}

/// What was known of someone when a campaign began for them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Past {
    pub delivered_before: bool,
    pub non_reader: bool,
    pub marketed_this_week: bool,
}

impl Past {
    pub fn of(history: &Engagement, at: Time) -> Self {
        Self {
            delivered_before: history.deliveries > 0,
            non_reader: history.deliveries_since_response >= UNREAD_RUN,
            marketed_this_week: history.last_marketed.is_some_and(|last| (0..7 * DAY).contains(&(at - last))),
        }
    }
}

/// What may explain a cap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Traits {
    pub past: Past,
    pub us: bool,
    /// The business sent to them within 24 h of a cap.
    pub retried_early: bool,
    pub tested: bool,
    /// Meta billed a message as the Marketing Messages API's.
    pub billed_lite: bool,
}

pub struct Part<'a> {
    pub campaign: Name,
    pub first: &'a Message,
    pub fate: Fate,
    pub response: Response,
    pub traits: Traits,
    /// When the current run of the business's sends began, and its length.
    burst: (Time, u32),
}

/// In the order in which the campaigns began for them.
pub fn parts(person: &Person) -> Vec<Part<'_>> {
    let mut parts: Vec<Part> = Vec::with_capacity(person.messages.len());
    let mut history = person.past.as_deref().cloned().unwrap_or_default();
    let mut replies = person.replies.iter().peekable();
    let (mut last_cap, us) = (None, person.country().is_us());
    for message in &person.messages {
        while let Some(reply) = replies.next_if(|reply| reply.at < message.at()) {
            history.add_reply(reply);
        }
        let index = parts.iter().rposition(|part| part.campaign == message.campaign).unwrap_or_else(|| {
            let traits = Traits { past: Past::of(&history, message.at()), us, ..Traits::default() };
            parts.push(Part::new(message, traits));
            parts.len() - 1
        });
        parts[index].add(message, kind_of(message, person), last_cap);
        history.add_message(message, Time::MAX);
        last_cap = last_cap.max(message.capped_at());
    }
    for part in &mut parts {
        part.conclude(person);
    }

    let replies = person.replies.iter().map(|reply| (reply.at, reply.answers, reply.stop));
    for (at, answers, stop) in replies.chain(person.consent.chose_to_stop_at.map(|at| (at, None, true))) {
        let Some(message) = credited(person, answers, at, RESPONSE_WINDOW) else { continue };
        if let Some(part) = parts.iter_mut().rfind(|part| part.campaign == message.campaign) {
            *(if stop { &mut part.response.opted_out } else { &mut part.response.replied }) = true;
        }
    }
    parts
}

/// Which of our attempts a message is; `None` for the business's own.
pub fn kind_of(message: &Message, person: &Person) -> Option<Kind> {
    let id = message.attempt?;
    Some(person.attempts.iter().find(|attempt| attempt.id == id).map_or(Kind::Retry, |attempt| attempt.kind))
}

/// The message that is named, else the latest that can have arrived within `window` before `at`.
fn credited(person: &Person, named: Option<Key>, at: Time, window: i64) -> Option<&Message> {
    named.and_then(|key| person.message(key)).or_else(|| {
        let latest = person.messages.iter().rfind(|sent| sent.at() <= at && sent.failure().is_none());
        latest.filter(|message| at - message.delivered_at.unwrap_or(message.at()) <= window)
    })
}

/// An order's own word comes first: its message, then its campaign.
pub fn campaign_of(order: &Purchase, person: &Person) -> Option<Name> {
    match (order.message.and_then(|key| person.message(key)), order.label) {
        (Some(message), _) => Some(message.campaign),
        (None, Some(label)) => {
            // A split leaves the backend using the name that the message was sent under.
            let sent_as = |sent: &&Message| sent.at() <= order.at && sent.label.is_some_and(|l| l.1 == label);
            Some(person.messages.iter().rfind(sent_as).map_or(label, |message| message.campaign))
        }
        (None, None) => credited(person, None, order.at, ORDER_WINDOW).map(|message| message.campaign),
    }
}

impl<'a> Part<'a> {
    fn new(first: &'a Message, traits: Traits) -> Self {
        let fate = Fate { outcome: Outcome::of_undelivered(first), capped: false, read: false };
        let (response, burst) = (Response::default(), (first.at(), 0));
        Self { campaign: first.campaign, first, fate, response, traits, burst }
    }

    fn add(&mut self, message: &Message, kind: Option<Kind>, last_cap: Option<Time>) {
        let fate = &mut self.fate;
        if message.delivered_at.is_some() {
            fate.outcome = fate.outcome.min(match kind {
                None => Outcome::Delivered,
                Some(Kind::Retry) => Outcome::Recovered,
                Some(Kind::Resend) => Outcome::ReachedByUtility,
            });
            self.response.resent |= kind == Some(Kind::Resend);
        } else if kind.is_none() {
            fate.outcome = fate.outcome.min(Outcome::of_undelivered(message));
        }
        fate.read |= message.read_at.is_some() && kind != Some(Kind::Resend);
        fate.capped |= message.capped_at().is_some();
        self.traits.billed_lite |= message.billing.is_some_and(|billing| billing.lite);

        let is_marketing =
            message.capped_at().is_some() || (message.template.is_some() && message.may_be_marketing());
        if kind.is_none() && is_marketing {
            let at = message.at();
            self.traits.retried_early |= last_cap.is_some_and(|cap| (1..DAY).contains(&(at - cap)));
            self.burst = if at - self.burst.0 < DAY { (self.burst.0, self.burst.1 + 1) } else { (at, 1) };
            self.traits.tested |= self.burst.1 >= TEST_BURST;
        }
    }

    fn conclude(&mut self, person: &Person) {
        let fate = &mut self.fate;
        fate.capped &= fate.outcome != Outcome::Delivered;
        if fate.capped && fate.outcome > Outcome::ReachedByUtility {
            let holds = person.holds.iter().filter(|hold| hold.campaign == self.campaign);
            fate.outcome = holds.map(|hold| Outcome::of_hold(hold, person)).min().unwrap_or(fate.outcome);
        }
    }
}
