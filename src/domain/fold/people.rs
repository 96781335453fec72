//! Opening a person, merging those who turn out to be one, and keeping every index in step on closing.

use super::Fold;
use crate::domain::{
    address::Address,
    fact::Voided,
    hold::{self, Ending, Hold, Listing},
    ids::Key,
    person::{Decided, Filed, Person, PersonKey},
    state::Reason,
    tables::{Deadlines, Endings, Holds, Messages, People, Queue},
    tally::{self, Counter},
};

/// How many rows a walk over a whole table reads at a time.
pub(super) const PAGE: usize = 1000;

/// A person being changed, with what the indexes and totals say of them so far.
pub(super) struct Open {
    pub key: PersonKey,
    pub person: Person,
    indexed: Vec<(Hold, PersonKey)>,
    counted: Vec<Counter>,
}

impl Fold<'_> {
    /// The one person behind all these keys and addresses, of which there must be at least one.
    pub(super) fn open(
        &mut self,
        owners: impl IntoIterator<Item = PersonKey>,
        who: &[Address],
    ) -> Option<Open> {
        let mut open: Option<Open> = None;
        let mut unfiled: Vec<PersonKey> = Vec::new();
        for key in owners.into_iter().chain(who.iter().map(PersonKey::from)) {
            let is_open = |open: &Open| {
                open.key == key || matches!(&key, PersonKey::Named(name) if open.person.answers_to(name))
            };
            if open.as_ref().is_some_and(is_open) || unfiled.contains(&key) {
                continue;
            }
            match (Person::find(self.book, &key), &mut open) {
                (None, _) => unfiled.push(key),
                (Some((root, _)), Some(open)) if open.key == root => {}
                (Some((root, person)), Some(open)) => self.merge(open, Open::of(root, person)),
                (Some((root, person)), None) => open = Some(Open::of(root, person)),
            }
        }
        let mut unfiled = unfiled.into_iter();
        let mut open = match open {
            Some(open) => open,
            None => Open::of(unfiled.next()?, Person::default()),
        };
        unfiled.for_each(|key| self.book.put::<People>(&key, &Filed::Under(open.key.clone())));
        who.iter().for_each(|address| open.person.add_alias(address));
        Some(open)
    }

    /// The larger keeps its key, so that chains of names stay short.
    fn merge(&mut self, open: &mut Open, mut other: Open) {
        if other.person.messages.len() > open.person.messages.len() {
            std::mem::swap(open, &mut other);
        }
        self.book.put::<People>(&other.key, &Filed::Under(open.key.clone()));
        open.person.absorb(other.person);
        open.indexed.extend(other.indexed);
        open.counted.extend(other.counted);
    }

    pub(super) fn settle(&mut self, person: &mut Person) {
        for void in hold::settle(person, self.book, self.now) {
            self.voided.push((void, person.address().cloned()));
        }
        if self.close_forgotten_holds(person) || self.spend_holds_from_missing_time(person) {
            self.settle(person);
        }
    }

    pub(super) fn close(&mut self, mut open: Open) {
        self.settle(&mut open.person);
        self.shed_excess(&mut open.person);
        let Open { key, person, indexed, mut counted } = open;

        let unchanged = |hold: &Hold, owner: &PersonKey| *owner == key && person.holds.contains(hold);
        for (old, _) in indexed.iter().filter(|(old, owner)| !unchanged(old, owner)) {
            self.unindex(old);
        }
        for new in
            person.holds.iter().filter(|new| !indexed.iter().any(|(old, owner)| old == *new && *owner == key))
        {
            self.index(new, &key);
            let already_ended = indexed.iter().any(|(old, _)| (old.key, old.state) == (new.key, new.state));
            if !new.state.is_open() && !already_ended {
                self.note_ending(new, &person);
            }
        }

        let mut counts = Vec::with_capacity(counted.len() + 8);
        tally::counts(&person, &mut counts);
        let same = counts.iter().zip(&counted).take_while(|(new, old)| new == old).count();
        counted.drain(same..).for_each(|counter| self.book.add(counter, -1));
        counts.drain(same..).for_each(|counter| self.book.add(counter, 1));

        self.book.put::<People>(&key, &Filed::Here(Box::new(person)));
        (self.spill)(self.book);
    }

    fn unindex(&mut self, hold: &Hold) {
        self.book.remove::<Holds>(&hold.key);
        if hold.can_expire() {
            self.book.remove::<Deadlines>(&(hold.ends_at.into(), hold.key));
        }
        if let Some(queued) = hold.queued {
            self.book.remove::<Queue>(&(queued.lane, queued.due.into(), hold.key));
        }
    }

    fn index(&mut self, hold: &Hold, owner: &PersonKey) {
        self.book.put::<Holds>(&hold.key, &hold.listing(owner));
        if hold.can_expire() {
            self.book.put::<Deadlines>(&(hold.ends_at.into(), hold.key), owner);
        }
        if let Some(queued) = hold.queued {
            self.book.put::<Queue>(&(queued.lane, queued.due.into(), hold.key), owner);
        }
    }

    fn note_ending(&mut self, hold: &Hold, person: &Person) {
        let Hold { campaign, state, reason, recovered_by, .. } = *hold;
        let (message_ids, recipient) = (hold.message_ids(person), hold.recipient.clone());
        let place = self.next_position().into();
        self.book.put::<Endings>(
            &place,
            &Ending { at: self.now, message_ids, recipient, campaign, state, reason, recovered_by },
        );
    }

    /// Opens, changes and closes a person.
    pub(super) fn edit(
        &mut self,
        owner: Option<PersonKey>,
        who: &[Address],
        change: impl FnOnce(&mut Self, &mut Person),
    ) {
        if let Some(mut open) = self.open(owner, who) {
            change(self, &mut open.person);
            self.close(open);
        }
    }

    /// Changes the hold that a capped message belongs to.
    pub(super) fn edit_hold<R>(
        &mut self,
        message: Key,
        change: impl FnOnce(&mut Self, &mut Open, Hold) -> Result<R, Reason>,
    ) -> Result<R, Reason> {
        let owner = self.book.get::<Messages>(&message).map(|registered| registered.owner);
        let mut open = self.open(owner, &[]).ok_or(Reason::NotFound)?;
        let hold = open.person.hold(message).cloned().ok_or(Reason::NotFound)?;
        let result = change(self, &mut open, hold);
        self.close(open);
        result
    }

    /// Applies `change` to the person of each hold that `wanted` picks.
    pub(super) fn each_hold(
        &mut self,
        wanted: impl Fn(&Listing) -> bool,
        mut change: impl FnMut(&mut Self, &mut Person, Key),
    ) {
        let mut after = None;
        loop {
            let page = self.book.scan::<Holds>(&(), after.as_ref(), PAGE);
            let Some((last, _)) = page.last() else { return };
            after = Some(*last);
            for (key, listing) in page.into_iter().filter(|(_, listing)| wanted(listing)) {
                self.edit(Some(listing.owner), &[], |fold, person| change(fold, person, key));
            }
        }
    }

    /// Applies `change` to each person that `wanted` picks.
    pub(super) fn each_person(
        &mut self,
        wanted: impl Fn(&Person) -> bool,
        mut change: impl FnMut(&mut Self, &mut Person),
    ) {
        let mut after = None;
        loop {
            let page = self.book.scan::<People>(&(), after.as_ref(), PAGE);
            let Some((last, _)) = page.last() else { return };
            after = Some(last.clone());
            for (key, filed) in page {
                if let Filed::Here(person) = filed
                    && wanted(&person)
                {
                    let mut open = Open::of(key, *person);
                    change(self, &mut open.person);
                    self.close(open);
                }
            }
        }
    }

    /// Ends the approvals of these messages, and returns them.
    pub(super) fn end_approvals(
        &mut self,
        person: &mut Person,
        messages: &[Key],
        why: Reason,
    ) -> Vec<Voided> {
        let ended = person.approvals.extract_if(.., |approval| messages.contains(&approval.message));
        let ended: Vec<_> =
            ended.map(|approval| Voided { message: approval.message, batch: approval.batch, why }).collect();
        ended.iter().for_each(|void| person.decide(self.now, void.message, Decided::ApprovalEnded(why)));
        ended
    }

    /// Ends approvals for a reason that no person chose, which the audit trail must therefore give.
    pub(super) fn void_approvals(&mut self, person: &mut Person, messages: &[Key], why: Reason) {
        for void in self.end_approvals(person, messages, why) {
            self.voided.push((void, person.address().cloned()));
        }
    }
}

impl Open {
    fn of(key: PersonKey, person: Person) -> Self {
        let mut counted = Vec::new();
        tally::counts(&person, &mut counted);
        Self {
            indexed: person.holds.iter().map(|hold| (hold.clone(), key.clone())).collect(),
            counted,
            key,
            person,
        }
    }
}
