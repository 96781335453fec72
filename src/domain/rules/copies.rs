//! Never what they already have: finding the copies of a message among everything sent to a person,
//! by anyone and under any campaign's name.

use std::{borrow::Cow, ops::Range};

use crate::domain::{
    db::Db,
    records::{
        Attempt, AttemptKind, AttemptStatus, Hold, Message, Person, Refusal, TemplateRef,
        unregistered_campaign,
    },
    types::{DAY, Key, MINUTE, TemplateId, Time},
};

/// Meta's time for a send may be this far from the gateway's.
const CLOCKS_DIFFER_BY: i64 = 5 * MINUTE;

/// How far a copy has got. The furthest comes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arrival {
    /// It has no outcome, so it may yet arrive.
    Awaited,
    Delivered,
}

/// Returns the time in which a copy counts: from a day before a hold's first cap until its offer ends.
pub fn window(first_cap: Time, ends_at: Time) -> Range<Time> {
    first_cap - DAY..ends_at
}

/// Returns whether two messages read the same, or `None` where too little is known of them to tell.
pub fn read_alike(a: &Message, b: &Message) -> Option<bool> {
    if a.template?.name != b.template?.name {
        return Some(false);
    }
    if a.values.is_some() && a.values == b.values {
        return Some(true);
    }
    let (a, b) = a.shown.zip(b.shown).or(a.values.zip(b.values))?;
    Some(a == b)
}

/// Returns whether `other` is the same message as a capped one.
pub fn is_copy(db: &Db, capped: &Message, other: &Message) -> bool {
    let is_alike = read_alike(capped, other).unwrap_or_else(|| {
        // With no campaign named, a message of unknown content could be anything, even a passcode.
        capped.known_as != unregistered_campaign()
            && other.known_as == capped.known_as
            && other.may_be_marketing()
    });
    is_alike && is_one_brand(db, capped, other)
}

/// Two brands may each have a template of one name.
pub fn is_one_brand(db: &Db, a: &Message, b: &Message) -> bool {
    db.policy().brands.is_empty() || db.brand_behind(a).zip(db.brand_behind(b)).is_none_or(|(a, b)| a == b)
}

/// Returns the business's own messages that have reached a person, or still may.
pub fn unfailed(person: &Person) -> Vec<&Message> {
    person
        .messages
        .iter()
        .filter(|message| message.attempt.is_none() && message.failure().is_none())
        .collect()
}

/// The search for copies of what one hold could send.
pub struct CopySearch<'a> {
    pub db: &'a Db,
    pub person: &'a Person,
    /// See [`unfailed`].
    pub unfailed: Cow<'a, [&'a Message]>,
    /// The hold's capped messages.
    pub members: &'a [Key],
    pub window: Range<Time>,
}

impl<'a> CopySearch<'a> {
    pub fn for_hold(db: &'a Db, person: &'a Person, hold: &'a Hold) -> Self {
        let window = window(person.first_cap_of(hold).unwrap_or(hold.capped_at), hold.ends_at);
        Self { db, person, unfailed: unfailed(person).into(), members: &hold.members, window }
    }

    /// Returns how far the furthest copy of the capped message has got.
    pub fn of_capped(&self, capped: &Message) -> Option<Arrival> {
        let is_same = |other: &Message| is_copy(self.db, capped, other);
        self.furthest(is_same, |attempt| {
            let mut covered = attempt.covers.iter().filter_map(|key| self.person.message(*key));
            attempt.kind == AttemptKind::Retry && covered.any(is_same)
        })
    }

    /// Returns whether the capped message's template reached them too, with values that are not known.
    pub fn has_possible_copy(&self, capped: &Message) -> bool {
        let may_be_same = |other: &Message| {
            capped.template.is_some() && other.template.is_some() && read_alike(capped, other).is_none()
        };
        self.furthest(may_be_same, |_| false) == Some(Arrival::Delivered)
    }

    /// Returns how far the furthest copy of a utility re-send has got.
    pub fn of_resend(&self, resend: ResendText) -> Option<Arrival> {
        self.furthest(
            |message| ResendText::of(message.template, message.shown) == Some(resend),
            |attempt| ResendText::of(attempt.template, attempt.shown) == Some(resend),
        )
    }

    /// Looks at the business's own messages, and at our attempts for the person's other holds.
    fn furthest(
        &self,
        is_same: impl Fn(&Message) -> bool,
        sent_same: impl Fn(&Attempt) -> bool,
    ) -> Option<Arrival> {
        let theirs =
            self.unfailed.iter().filter_map(|message| self.arrival(message).filter(|_| is_same(message)));
        let ours = self
            .person
            .attempts
            .iter()
            .filter(|attempt| !attempt.covers_any(self.members) && sent_same(attempt));
        theirs.chain(ours.filter_map(|attempt| self.arrival_of_ours(attempt))).max()
    }

    /// Returns how far a message got, unless it failed or lies outside the window.
    fn arrival(&self, message: &Message) -> Option<Arrival> {
        let reported =
            if message.unanswered { self.statuses_of(message).unwrap_or(message) } else { message };
        let (arrival, at) = match reported.delivered_at {
            Some(at) => (Arrival::Delivered, at),
            None if reported.failures.is_empty() => (Arrival::Awaited, message.at()),
            None => return None,
        };
        (at >= self.window.start && message.at() < self.window.end).then_some(arrival)
    }

    fn arrival_of_ours(&self, attempt: &Attempt) -> Option<Arrival> {
        let messages = &self.person.messages;
        match attempt.status(messages) {
            AttemptStatus::Delivered => {
                attempt.messages(messages).filter_map(|message| self.arrival(message)).max()
            }
            status if status.in_flight() && self.window.contains(&attempt.at) => Some(Arrival::Awaited),
            _ => None,
        }
    }

    /// Returns the statuses that are taken for those of an unanswered send: the next ones that nobody
    /// registered. A delivery counts while the offer lasts, but only a failure that follows at once can be its own.
    fn statuses_of(&self, unanswered: &Message) -> Option<&'a Message> {
        self.person.messages.iter().find(|other| {
            let after = other.at() - unanswered.at();
            let is_unregistered = other.endpoint.is_none() && other.attempt.is_none();
            is_unregistered
                && !self.members.contains(&other.key)
                && other.may_be_marketing() == unanswered.may_be_marketing()
                && after >= -CLOCKS_DIFFER_BY
                && other.at() < self.window.end
                && (other.delivered_at.is_some() || (0..=CLOCKS_DIFFER_BY).contains(&after))
        })
    }
}

/// What a utility re-send says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResendText {
    template: TemplateId,
    shown: Key,
}

impl ResendText {
    pub fn new(template: TemplateId, shown: Key) -> Self {
        Self { template, shown }
    }

    /// Returns `None` unless both are known.
    pub fn of(template: Option<TemplateRef>, shown: Option<Key>) -> Option<Self> {
        Some(Self::new(template?.name, shown?))
    }
}

/// Checks that the person has no copy of a re-send, and that none of their other holds is approved for one.
pub fn check_resend(db: &Db, person: &Person, hold: &Hold, resend: ResendText) -> Result<(), Refusal> {
    let mut approved =
        person.approvals.iter().map(|approval| ResendText::of(Some(approval.template), approval.shown));
    let is_approved = approved.any(|text| text == Some(resend));
    if is_approved || CopySearch::for_hold(db, person, hold).of_resend(resend).is_some() {
        return Err(Refusal::AlreadyHasIt);
    }
    Ok(())
}
