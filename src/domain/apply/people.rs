//! Every change to a person goes through here: open them, change their facts, and close them.
//!
//! Opening merges those who turn out to be one person. Closing works out their holds afresh, and
//! corrects the indexes.

use std::collections::{BTreeMap, BTreeSet};

use super::{open_person::OpenPerson, transaction::Transaction};
use crate::domain::{
    db::{
        Pages,
        tables::{Endings, Holds, Messages, People, Sweeps},
    },
    records::{
        Arm, Decided, Hold, HoldEnd, HoldEnding, HoldListing, Message, Person, PersonRow, Refusal,
        VoidReason, Voided,
    },
    rules::{derive_holds, identity, misfiled},
    types::{Address, Key, PersonKey, Time},
};

/// A test phone has more recent messages than this, and a customer seldom does.
const MANY_MESSAGES: usize = 32;

/// Whom an operator's or a file's word about a number is taken to mean.
#[derive(Clone, Copy)]
pub(super) enum Owners {
    /// A stop binds everyone who has had the number, since it may be meant for any of them.
    All,
    /// A permission counts only for whoever has the number now.
    Present,
}

impl Transaction<'_> {
    /// Opens the one person behind all these keys. It returns `None` if given none.
    pub(super) fn open(&mut self, keys: impl IntoIterator<Item = PersonKey>) -> Option<OpenPerson> {
        self.open_at(keys, &[], self.now)
    }

    /// Opens the one person behind these keys, who had these addresses at `at`. It returns `None` if
    /// given neither.
    pub(super) fn open_at(
        &mut self,
        keys: impl IntoIterator<Item = PersonKey>,
        who: &[Address],
        at: Time,
    ) -> Option<OpenPerson> {
        let mut open = self.open_recent(keys, who, at)?;
        open.read_archive(self.db);
        Some(open)
    }

    /// Does the same, and leaves their archive unread. The caller must reach back for whatever it changes.
    pub(super) fn open_recent(
        &mut self,
        keys: impl IntoIterator<Item = PersonKey>,
        who: &[Address],
        at: Time,
    ) -> Option<OpenPerson> {
        self.keep_open_only_for(who);
        let mut open: Option<OpenPerson> = self.kept_open.take();
        for key in keys {
            if !open.as_ref().is_some_and(|open| open.is_known_by(&key)) {
                self.join(&mut open, identity::find(self.db, &key).unwrap_or((key, Person::default())));
            }
        }
        for address in who {
            let is_known = open.as_ref().is_some_and(|open| open.is_known_by(&address.into()));
            if (is_known || self.join(&mut open, identity::owner_at(self.db, address, at)))
                && let Some(open) = &mut open
            {
                open.person.add_alias(address);
            }
        }
        open
    }

    /// Makes this person and the open one a single person, unless they are known to be two. Returns whether they are one.
    fn join(&mut self, open: &mut Option<OpenPerson>, (key, person): (PersonKey, Person)) -> bool {
        match open {
            None => *open = Some(OpenPerson::new(key, person)),
            Some(open) if open.key == key => {}
            Some(open) if identity::are_successive_owners(&open.person, &person) => return false,
            Some(open) => open.merge(OpenPerson::new(key, person), self.db),
        }
        true
    }

    /// Works out the person's holds afresh, and voids the approvals that no longer stand.
    pub(super) fn update_holds(&mut self, person: &mut Person) {
        loop {
            let voided = derive_holds::update(person, self.db, self.now);
            self.note_voided(person, voided);
            // Each of these adds facts, from which the holds must be worked out again.
            if self.dismiss_revived_holds(person) {
                continue;
            }
            if !self.spend_holds_from_missing_time(person) {
                return;
            }
        }
    }

    pub(super) fn close(&mut self, open: OpenPerson) {
        let key = open.key.clone();
        let misfiled = misfiled::among(&open.person);
        self.store(open);
        self.refile(key, &misfiled);
    }

    /// Closes a person after one item of a record. One with many messages is kept open instead, since working
    /// out all their holds after every item would cost the square of their number.
    pub(super) fn close_after_item(&mut self, open: OpenPerson) {
        if open.person.messages.len() > MANY_MESSAGES && !open.person.shares_a_number() {
            self.kept_open = Some(open);
        } else {
            self.close(open);
        }
    }

    /// Closes the person who was kept open, unless all of these addresses are theirs.
    pub(super) fn keep_open_only_for(&mut self, who: &[Address]) {
        let is_for = |open: &OpenPerson| !who.is_empty() && who.iter().all(|it| open.person.has_address(it));
        if !self.kept_open.as_ref().is_some_and(is_for) {
            self.close_kept();
        }
    }

    pub(super) fn close_kept(&mut self) {
        if let Some(open) = self.kept_open.take() {
            self.close(open);
        }
    }

    /// Moves each misfiled message to whoever had its number when it was sent.
    fn refile(&mut self, under: PersonKey, messages: &[Message]) {
        let mut by_owner: BTreeMap<PersonKey, Vec<&Message>> = BTreeMap::new();
        for message in messages {
            let Some(address) = message.address() else { continue };
            by_owner.entry(identity::owner_at(self.db, address, message.at()).0).or_default().push(message);
        }
        by_owner.remove(&under);
        for messages in by_owner.into_values() {
            let Some(mut holder) = self.open([under.clone()]) else { return };
            let moved = misfiled::take_messages(
                &mut holder.person,
                messages.iter().map(|message| message.key).collect(),
            );
            self.store(holder);

            let address: Vec<Address> = messages[0].address().into_iter().cloned().collect();
            let Some(mut owner) = self.open_at(None, &address, messages[0].at()) else { return };
            for message in &moved.messages {
                if let Some(mut content) = self.db.get::<Messages>(&message.key) {
                    content.owner = owner.key.clone();
                    self.db.put::<Messages>(&message.key, &content);
                }
            }
            owner.person.absorb(moved);
            self.store(owner);
        }
    }

    /// Closes a person, without asking whether all their messages are theirs.
    pub(super) fn store(&mut self, mut open: OpenPerson) {
        self.update_holds(&mut open.person);
        if !open.can_leave_archive_unread() {
            open.read_archive(self.db);
            self.update_holds(&mut open.person);
        }
        for hold in &open.person.holds {
            // A fallback by SMS would spoil the holdout.
            let is_held_out = open.person.assignment(&hold.members).is_some_and(|it| it.arm == Arm::HeldOut);
            if hold.end().is_some() && !open.had_same_end(hold) && !is_held_out {
                self.note_ending(hold, &open.person);
            }
        }
        open.write(self.db);
        self.spill();
    }

    fn note_ending(&mut self, hold: &Hold, person: &Person) {
        let ending = HoldEnding {
            at: self.now,
            message_ids: person.message_ids(hold),
            recipient: hold.recipient.clone(),
            campaign: hold.campaign,
            state: hold.state,
            reason: hold.reason,
            recovered_by: hold.recovered_by,
            is_unknown: hold.end() == Some(HoldEnd::Unknown),
        };
        let place = self.next_place();
        self.db.put::<Endings>(&place, &ending);
    }

    /// Opens, changes and closes a person.
    pub(super) fn edit(&mut self, key: PersonKey, change: impl FnOnce(&mut Self, &mut Person)) {
        if let Some(mut open) = self.open([key]) {
            change(self, &mut open.person);
            self.close(open);
        }
    }

    /// Changes the person who had these addresses at `at`.
    pub(super) fn edit_at(&mut self, who: &[Address], at: Time, change: impl FnOnce(&mut Person)) {
        if let Some(mut open) = self.open_at(None, who, at) {
            change(&mut open.person);
            self.close(open);
        }
    }

    /// Changes whoever has this address now, and with [`Owners::All`] those who had it before.
    /// `change` returns whether it changed anything, and so does this.
    pub(super) fn edit_owners(
        &mut self,
        who: &Address,
        which: Owners,
        mut change: impl FnMut(&mut Self, &mut Person) -> bool,
    ) -> bool {
        let present = identity::owner_at(self.db, who, Time::MAX);
        let mut owners = match which {
            Owners::All => identity::owners(self.db, who),
            Owners::Present => Vec::new(),
        };
        owners.retain(|(key, _)| *key != present.0);
        owners.push(present);
        let mut has_changed = false;
        for (key, person) in owners {
            let mut open = OpenPerson::new(key, person);
            open.read_archive(self.db);
            open.person.add_alias(who);
            has_changed |= change(self, &mut open.person);
            self.store(open);
        }
        has_changed
    }

    /// Opens the person whom a message went to.
    pub(super) fn open_recipient(&mut self, message: Key) -> Option<OpenPerson> {
        let owner = self.db.get::<Messages>(&message)?.owner;
        self.open([owner])
    }

    /// Opens the person of the hold that a capped message belongs to, in order to decide on it or to send it.
    pub(super) fn open_holder(&mut self, message: Key) -> Option<OpenPerson> {
        let owner = self.db.get::<Messages>(&message)?.owner;
        let mut open = self.open_recent([owner], &[], self.now)?;
        let first_cap = open.person.hold(message).map_or(message, |hold| hold.members[0]);
        open.reach_back_for(first_cap, self.db);
        if open.person.archived().is_some_and(|archived| self.now < archived.settled_at) {
            open.read_archive(self.db);
        }
        Some(open)
    }

    /// Changes the person of the hold that a capped message belongs to.
    pub(super) fn edit_hold<R>(
        &mut self,
        message: Key,
        change: impl FnOnce(&mut Self, &mut Person, Hold) -> Result<R, Refusal>,
    ) -> Result<R, Refusal> {
        let mut open = self.open_holder(message).ok_or(Refusal::NotFound)?;
        if self.db.get::<Sweeps>(&()).is_some() {
            // The sweep may not have reached them yet.
            open.read_archive(self.db);
            self.update_holds(&mut open.person);
        }
        let hold = open.person.hold(message).cloned().ok_or(Refusal::NotFound)?;
        let result = change(self, &mut open.person, hold);
        self.close(open);
        result
    }

    /// Works out a person's holds afresh, because something other than their own facts has changed.
    pub(super) fn refresh(&mut self, key: PersonKey) {
        self.edit(key, |_, _| {});
    }

    /// Does the same for a change that only their unsent holds can feel, such as the passing of time.
    pub(super) fn refresh_unsent(&mut self, key: PersonKey) {
        if let Some(open) = self.open_recent([key], &[], self.now) {
            self.close(open);
        }
    }

    /// Refreshes the person of each hold that `is_affected` picks, once for each page of holds.
    pub(super) fn refresh_holds(&mut self, is_affected: impl Fn(&HoldListing) -> bool) {
        let mut pages = Pages::<Holds>::new();
        while let Some(page) = pages.next(self.db) {
            let affected = page.into_iter().map(|(_, listing)| listing).filter(&is_affected);
            for owner in affected.map(|listing| listing.owner).collect::<BTreeSet<_>>() {
                self.refresh(owner);
            }
        }
    }

    /// Applies `change` to each person that `is_affected` picks, going by what is outside their archive.
    pub(super) fn edit_people(
        &mut self,
        is_affected: impl Fn(&Person) -> bool,
        mut change: impl FnMut(&mut Self, &mut Person),
    ) {
        let mut pages = Pages::<People>::new();
        while let Some(page) = pages.next(self.db) {
            for (key, row) in page {
                if let PersonRow::Person(person) = row
                    && is_affected(&person)
                {
                    let mut open = OpenPerson::new(key, *person);
                    open.read_archive(self.db);
                    change(self, &mut open.person);
                    self.close(open);
                }
            }
        }
    }

    /// Ends the approvals of these messages, and returns them.
    pub(super) fn end_approvals(
        &self,
        person: &mut Person,
        messages: &[Key],
        why: VoidReason,
    ) -> Vec<Voided> {
        let ended = person.approvals.extract_if(.., |approval| messages.contains(&approval.message));
        let ended: Vec<Voided> =
            ended.map(|approval| Voided { message: approval.message, batch: approval.batch, why }).collect();
        for void in &ended {
            person.decide(self.now, void.message, Decided::ApprovalEnded(why));
        }
        ended
    }

    /// Ends the approvals of these messages for a reason that no person chose.
    pub(super) fn void_approvals(&mut self, person: &mut Person, messages: &[Key], why: VoidReason) {
        let ended = self.end_approvals(person, messages, why);
        self.note_voided(person, ended);
    }
}
