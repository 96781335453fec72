//! Everything known about one person, under all their addresses.
//!
//! A person is a set of facts that can be merged in any order. Their holds are worked out from
//! those facts, and never edited.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{
        Addressee, Approval, Archive, ArchiveSummary, Assignment, Attempt, CallEvidence, CappedId, Consent,
        Engagement, Hold, Message, NumberChanges, Policy, Reply, VoidReason, Wish,
    },
    types::{Address, BatchId, CampaignId, Country, DAY, Handover, Key, Money, NumberId, PersonKey, Time},
};

const REPLIES_KEPT: usize = 200;
const REPLIES_WITH_TEXT: usize = 8;
const DECISIONS_KEPT: usize = 40;

/// What is stored under a [`PersonKey`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PersonRow {
    Person(Box<Person>),
    /// This key is another way to reach the person who is stored under that one.
    AliasOf(PersonKey),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Person {
    /// Every address that they are known by. Phones come first.
    pub aliases: Vec<Address>,
    /// What the `name` in a send's data calls them.
    pub name: Option<Box<str>>,
    pub consent: Consent,
    /// Their latest 131049, on any campaign or number.
    pub last_cap: Option<Time>,
    pub number_changes: NumberChanges,
    /// The numbers that came to them from someone else.
    pub took_over: Vec<Handover>,
    /// Deriving their holds sorts these, oldest first.
    pub messages: Vec<Message>,
    pub replies: Vec<Reply>,
    pub orders: Vec<Purchase>,
    pub attempts: Vec<Attempt>,
    pub approvals: Vec<Approval>,
    /// The capped messages whose holds an operator closed.
    pub dismissed: Vec<Key>,
    pub decisions: Vec<HoldDecision>,
    pub assignments: Vec<Assignment>,
    /// A summary of the messages and replies that retention dropped.
    pub past: Option<Box<Engagement>>,
    /// The campaigns whose totals keep this person for good, so that no later message counts them again.
    pub counted_in: Vec<CampaignId>,
    /// The latest end among their expired holds. A snapshot is loaded without asking the clock, so
    /// this is what tells it which holds had expired.
    pub expired_until: Option<Time>,
    /// This is present while their older messages, attempts and holds are left out of the lists here.
    pub archive: Option<Box<Archive>>,
    #[serde(with = "super::derived")]
    pub holds: Vec<Hold>,
}

/// An order of theirs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Purchase {
    pub at: Time,
    /// A hash of the order's id.
    pub key: Key,
    /// The message or the campaign that the backend credits it to.
    pub message: Option<Key>,
    pub label: Option<CampaignId>,
    #[serde(default)]
    pub total: Option<Money>,
}

/// A line of a hold's history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HoldDecision {
    pub at: Time,
    pub message: Key,
    pub what: Decided,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decided {
    Approved(BatchId),
    ApprovalEnded(VoidReason),
    Dismissed { by: String },
}

impl Person {
    pub fn message(&self, key: Key) -> Option<&Message> {
        self.messages.iter().find(|message| message.key == key)
    }

    /// Returns the message, adding it first if it is new.
    pub fn message_mut(&mut self, key: Key, now: Time) -> &mut Message {
        let index = match self.messages.iter().position(|message| message.key == key) {
            Some(index) => index,
            None => {
                self.messages.push(Message::new(key, now));
                self.messages.len() - 1
            }
        };
        &mut self.messages[index]
    }

    /// Returns the hold that this capped message belongs to.
    pub fn hold(&self, message: Key) -> Option<&Hold> {
        self.holds.iter().find(|hold| hold.members.contains(&message))
    }

    pub fn approval_of(&self, hold: &Hold) -> Option<&Approval> {
        self.approvals.iter().find(|approval| hold.members.contains(&approval.message))
    }

    /// Returns the side of a holdout that the hold of these capped messages was first drawn for.
    pub fn assignment(&self, members: &[Key]) -> Option<&Assignment> {
        self.assignments.iter().find(|assignment| members.contains(&assignment.message))
    }

    /// Returns the id that one of their holds is known by.
    pub fn hold_id(&self, hold: &Hold) -> String {
        let own = self.message(hold.key).and_then(|message| message.capped_as.as_ref());
        own.map_or_else(String::new, |capped| capped.id.to_string())
    }

    /// Returns the ids of a hold's messages, its own first.
    pub fn message_ids(&self, hold: &Hold) -> Vec<String> {
        let mut ids: Vec<&CappedId> =
            hold.members.iter().filter_map(|key| self.message(*key)?.capped_as.as_ref()).collect();
        ids.sort();
        ids.into_iter().map(|capped| capped.id.to_string()).collect()
    }

    /// Returns what Meta answered to each call for this hold that was refused or lost.
    pub fn failed_calls(&self, hold: &Hold) -> impl Iterator<Item = &CallEvidence> {
        self.attempts.iter().filter(|it| it.covers_any(&hold.members)).filter_map(|it| it.evidence.as_deref())
    }

    pub fn first_cap_of(&self, hold: &Hold) -> Option<Time> {
        self.message(hold.members[0])?.capped_at()
    }

    pub fn has_address(&self, address: &Address) -> bool {
        self.aliases.iter().any(|alias| alias.same_as(address))
    }

    pub fn add_alias(&mut self, address: &Address) {
        if let Err(place) = self.aliases.binary_search(address) {
            self.aliases.insert(place, address.clone());
        }
    }

    /// Returns their best address today: a phone where one is known.
    pub fn address(&self) -> Option<&Address> {
        let latest = self.messages.iter().rev().find_map(|message| self.destination(message));
        if let Some(phone @ Address::Phone(_)) = latest {
            return Some(phone);
        }
        match self.number_changes.current() {
            Some(current) => current.first().copied(),
            None => self.aliases.first(),
        }
    }

    /// Returns where a message should go if it were sent again: its own address, unless they have left
    /// that since it was sent.
    pub fn destination<'a>(&'a self, message: &'a Message) -> Option<&'a Address> {
        let Some(current) = self.number_changes.followed_from(message.addresses(), message.at()) else {
            let is_theirs = |alias: &&Address| self.number_changes.handover(alias, message.at()).is_none();
            return message.address().or_else(|| self.aliases.iter().find(is_theirs));
        };
        let still_theirs = message.address().filter(|own| current.iter().any(|now| now.same_as(own)));
        still_theirs.or(current.first().copied())
    }

    /// Returns whether they have left a number, or have one that someone else left.
    pub fn shares_a_number(&self) -> bool {
        self.number_changes.last_at().is_some() || !self.took_over.is_empty()
    }

    pub fn country(&self) -> Country {
        self.address().map_or(Country::UNKNOWN, Address::country)
    }

    /// Returns the end of their open 24 h window, on this number or on any, and the reply that opened it.
    pub fn open_window(&self, number: Option<NumberId>, now: Time) -> Option<(Time, &Reply)> {
        let is_here = |reply: &Reply| number.is_none() || reply.number.is_none() || reply.number == number;
        let reply = self.replies.iter().rfind(|reply| reply.opens_window && is_here(reply))?;
        let until = reply.at + DAY;
        (now < until).then_some((until, reply))
    }

    /// Notes what they said. Where one record turned out to hold two people, neither can resume for the other.
    pub fn hear(&mut self, wish: Wish, said_to: Addressee, at: Time, policy: &Policy) {
        if !(wish.is_resume() && self.number_changes.are_of_two_people()) {
            self.consent.hear(wish, said_to, at, policy);
        }
    }

    /// Returns the text of the reply that is their unsettled possible stop, while that text is kept.
    pub fn possible_stop_words(&self) -> Option<&str> {
        let at = self.consent.stops().possible?;
        let reply = self.replies.iter().rfind(|reply| reply.at == at && !reply.text.is_empty())?;
        Some(&reply.text)
    }

    pub fn archived(&self) -> Option<&ArchiveSummary> {
        self.archive.as_ref().map(|archive| &archive.summary)
    }

    /// Sums up their whole history.
    pub fn engagement(&self) -> Engagement {
        let before_messages = || {
            let mut engagement = self.past.as_deref().cloned().unwrap_or_default();
            for reply in &self.replies {
                engagement.add_reply(reply);
            }
            engagement
        };
        let mut engagement =
            self.archived().map_or_else(before_messages, |archived| archived.engagement.clone());
        for message in &self.messages {
            engagement.add_message(message);
        }
        engagement
    }

    pub fn add_replies(&mut self, replies: impl IntoIterator<Item = Reply>) {
        self.replies.extend(replies);
        self.replies.sort();
        self.replies.drain(..self.replies.len().saturating_sub(REPLIES_KEPT));
        for reply in self.replies.iter_mut().rev().skip(REPLIES_WITH_TEXT) {
            reply.text = "".into();
        }
    }

    /// Returns why the hold's approval ended, if that is the last thing decided about it.
    pub fn approval_ended(&self, hold: &Hold) -> Option<VoidReason> {
        match self.decisions.iter().rfind(|decision| hold.members.contains(&decision.message))?.what {
            Decided::ApprovalEnded(why) => Some(why),
            Decided::Approved(_) | Decided::Dismissed { .. } => None,
        }
    }

    /// Returns whether an approval of the hold has ever been cancelled or voided, whatever was decided after.
    pub fn any_approval_ended(&self, hold: &Hold) -> bool {
        let mut of_hold = self.decisions.iter().filter(|decision| hold.members.contains(&decision.message));
        of_hold.any(|decision| matches!(decision.what, Decided::ApprovalEnded(_)))
    }

    /// Adds a line to a hold's history.
    pub fn decide(&mut self, at: Time, message: Key, what: Decided) {
        self.decisions.push(HoldDecision { at, message, what });
        self.decisions.drain(..self.decisions.len().saturating_sub(DECISIONS_KEPT));
    }

    /// Makes all that was decided or sent for one message count for another, which turned out to be the same.
    pub fn pass_on(&mut self, from: Key, to: Key) {
        let covers = self.attempts.iter_mut().flat_map(|attempt| &mut attempt.covers);
        let keys = covers
            .chain(self.approvals.iter_mut().map(|approval| &mut approval.message))
            .chain(&mut self.dismissed)
            .chain(self.assignments.iter_mut().map(|assignment| &mut assignment.message))
            .chain(self.decisions.iter_mut().map(|decision| &mut decision.message))
            .chain(self.replies.iter_mut().filter_map(|reply| reply.answers.as_mut()))
            .chain(self.orders.iter_mut().filter_map(|order| order.message.as_mut()));
        for key in keys.filter(|key| **key == from) {
            *key = to;
        }
    }

    /// Takes a message out of their list.
    pub fn take_message(&mut self, key: Key) -> Option<Message> {
        let place = self.messages.iter().position(|message| message.key == key)?;
        Some(self.messages.remove(place))
    }

    /// Takes in the facts of someone who turned out to be the same person.
    pub fn absorb(&mut self, other: Self) {
        // Every field is named, so that a new one does not compile until it has a way to merge.
        let Self {
            aliases,
            name,
            consent,
            last_cap,
            number_changes,
            took_over,
            messages,
            replies,
            orders,
            attempts,
            approvals,
            dismissed,
            decisions,
            assignments,
            past,
            counted_in,
            expired_until,
            // Both are read whole before they are merged.
            archive: _,
            holds,
        } = other;
        for alias in &aliases {
            self.add_alias(alias);
        }
        self.name = self.name.take().or(name);
        self.consent.merge(consent);
        self.last_cap = self.last_cap.max(last_cap);
        self.number_changes.merge(number_changes);
        self.took_over.extend(took_over);
        self.messages.extend(messages);
        self.add_replies(replies);
        self.orders.extend(orders);
        self.attempts.extend(attempts);
        self.approvals.extend(approvals);
        self.dismissed.extend(dismissed);
        self.decisions.extend(decisions);
        self.assignments.extend(assignments);
        if let Some(past) = past {
            self.past.get_or_insert_default().merge(&past);
        }
        self.counted_in.extend(counted_in);
        self.expired_until = self.expired_until.max(expired_until);
        self.holds.extend(holds);
    }
}
