//! Everything known about one person, under all their names.
//!
//! A person is a set of facts that can be merged in any order. Their holds are worked out from
//! those facts, and never edited.

use serde::{Deserialize, Serialize};

use super::{
    address::Address,
    attempt::{Approval, Attempt},
    book::Book,
    consent::Consent,
    country::Country,
    engagement::Engagement,
    forgotten,
    hold::Hold,
    ids::{BatchId, Key, Name},
    message::Message,
    moves::Moves,
    state::Reason,
    tables::{Messages, People},
    time::{DAY, Time},
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum PersonKey {
    /// In its canonical spelling.
    Named(Address),
    /// Known only as the recipient of this message.
    Nameless(Key),
}

impl From<&Address> for PersonKey {
    fn from(address: &Address) -> Self {
        Self::Named(address.canonical())
    }
}

/// What is stored under a person's key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Filed {
    Here(Box<Person>),
    /// Another name of the person filed there.
    Under(PersonKey),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Person {
    /// Phones first.
    pub aliases: Vec<Address>,
    /// From the `name` in a send's data.
    pub name: Option<Box<str>>,
    pub consent: Consent,
    /// Their latest 131049, on any campaign or number.
    pub last_cap: Option<Time>,
    pub moves: Moves,
    /// Oldest first, as of the last settling.
    pub messages: Vec<Message>,
    pub replies: Vec<Reply>,
    pub orders: Vec<Purchase>,
    pub attempts: Vec<Attempt>,
    pub approvals: Vec<Approval>,
    /// The capped messages whose holds a person closed.
    pub dismissed: Vec<Key>,
    pub decisions: Vec<Decision>,
    /// What is left of the messages that retention dropped.
    pub past: Option<Box<Engagement>>,
    /// The campaigns whose totals keep this person for good, so that no later message counts them again.
    pub counted_in: Vec<Name>,
    pub holds: Vec<Hold>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reply {
    pub at: Time,
    /// The business's number that they wrote to.
    pub number: Option<Name>,
    pub opens_window: bool,
    /// It was a stop word.
    pub stop: bool,
    pub answers: Option<Key>,
    /// Kept for the latest few replies only.
    pub text: Box<str>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Purchase {
    pub at: Time,
    pub key: Key,
    pub message: Option<Key>,
    pub label: Option<Name>,
}

/// A line of a hold's history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub at: Time,
    pub message: Key,
    pub what: Decided,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Decided {
    Approved(BatchId),
    ApprovalEnded(Reason),
    Dismissed { by: String },
}

const REPLIES: usize = 200;
const REPLIES_WITH_TEXT: usize = 8;
const DECISIONS: usize = 40;

impl Person {
    /// Follows other names to where the person is filed.
    pub fn find(book: &Book, key: &PersonKey) -> Option<(PersonKey, Self)> {
        let mut key = key.clone();
        loop {
            match book.get::<People>(&key) {
                Some(Filed::Here(person)) => return Some((key, *person)),
                Some(Filed::Under(other)) => key = other,
                None => return forgotten::recall(book, &key).map(|person| (key, person)),
            }
        }
    }

    pub fn at(book: &Book, address: &Address) -> Option<Self> {
        Self::find(book, &address.into()).map(|found| found.1)
    }

    pub fn of_message(book: &Book, message: Key) -> Option<Self> {
        Self::find(book, &book.get::<Messages>(&message)?.owner).map(|found| found.1)
    }

    pub fn message(&self, key: Key) -> Option<&Message> {
        self.messages.iter().find(|message| message.key == key)
    }

    pub fn message_mut(&mut self, key: Key, now: Time) -> &mut Message {
        let known = self.messages.iter().position(|message| message.key == key);
        let index = known.unwrap_or_else(|| {
            self.messages.push(Message::new(key, now));
            self.messages.len() - 1
        });
        &mut self.messages[index]
    }

    /// The hold that this capped message belongs to.
    pub fn hold(&self, message: Key) -> Option<&Hold> {
        self.holds.iter().find(|hold| hold.members.contains(&message))
    }

    pub fn answers_to(&self, address: &Address) -> bool {
        self.aliases.iter().any(|alias| alias.same_as(address))
    }

    pub fn add_alias(&mut self, address: &Address) {
        if let Err(place) = self.aliases.binary_search(address) {
            self.aliases.insert(place, address.clone());
        }
    }

    /// Their best address today: a phone where one is known.
    pub fn address(&self) -> Option<&Address> {
        match self.messages.iter().rev().find_map(|message| self.destination(message)) {
            Some(phone @ Address::Phone(_)) => Some(phone),
            _ => self.moves.current().map_or(self.aliases.first(), |current| current.first().copied()),
        }
    }

    /// Where a message should go if it were sent again: its own address, unless they have left that.
    pub fn destination<'a>(&'a self, message: &'a Message) -> Option<&'a Address> {
        let Some(current) = self.moves.current() else { return message.address().or(self.aliases.first()) };
        message
            .address()
            .filter(|own| current.iter().any(|now| now.same_as(own)))
            .or(current.first().copied())
    }

    pub fn country(&self) -> Country {
        self.address().map_or(Country::UNKNOWN, Address::country)
    }

    /// The reply that holds the 24 h window open, on this number or on any.
    pub fn open_window(&self, number: Option<Name>, now: Time) -> Option<(Time, &Reply)> {
        let here = |reply: &&Reply| {
            reply.opens_window && (number.is_none() || reply.number.is_none() || reply.number == number)
        };
        self.replies.iter().rfind(here).map(|reply| (reply.at + DAY, reply)).filter(|(until, _)| now < *until)
    }

    pub fn add_replies(&mut self, replies: impl IntoIterator<Item = Reply>) {
        self.replies.extend(replies);
        self.replies.sort();
        self.replies.drain(..self.replies.len().saturating_sub(REPLIES));
        self.replies.iter_mut().rev().skip(REPLIES_WITH_TEXT).for_each(|reply| reply.text = "".into());
    }

    /// Why the hold's approval ended, if that is the last thing decided about it.
    pub fn approval_ended(&self, hold: &Hold) -> Option<Reason> {
        match self.decisions.iter().rfind(|decision| hold.members.contains(&decision.message))?.what {
            Decided::ApprovalEnded(why) => Some(why),
            Decided::Approved(_) | Decided::Dismissed { .. } => None,
        }
    }

    pub fn decide(&mut self, at: Time, message: Key, what: Decided) {
        self.decisions.push(Decision { at, message, what });
        self.decisions.drain(..self.decisions.len().saturating_sub(DECISIONS));
    }

    /// Takes in the facts of someone who turned out to be the same person.
    pub fn absorb(&mut self, other: Self) {
        let Self {
            aliases,
            name,
            consent,
            last_cap,
            moves,
            messages,
            replies,
            orders,
            attempts,
            approvals,
            dismissed,
            decisions,
            past,
            counted_in,
            holds,
        } = other;
        aliases.iter().for_each(|alias| self.add_alias(alias));
        self.name = self.name.take().or(name);
        self.consent.merge(consent);
        self.last_cap = self.last_cap.max(last_cap);
        self.moves.merge(moves);
        self.messages.extend(messages);
        self.add_replies(replies);
        self.orders.extend(orders);
        self.attempts.extend(attempts);
        self.approvals.extend(approvals);
        self.dismissed.extend(dismissed);
        self.decisions.extend(decisions);
        if let Some(past) = past {
            self.past.get_or_insert_default().merge(&past);
        }
        self.counted_in.extend(counted_in);
        self.holds.extend(holds);
    }
}
