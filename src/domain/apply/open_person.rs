//! A person who is being changed, and writing them back.

use super::{
    archive::{self, Standing},
    indexes::IndexEntries,
};
use crate::domain::{
    db::{
        Db,
        tables::{Archives, People},
    },
    records::{ArchivePage, Hold, Person, PersonRow},
    rules::identity,
    types::{Key, PersonKey, Time},
};

pub(super) struct OpenPerson {
    pub key: PersonKey,
    pub person: Person,
    /// What the derived tables say of them so far.
    indexed: IndexEntries,
    /// How many pages their archive has in the store.
    stored_pages: u32,
    /// This is present while their archive is unread, and is as it was when they were opened.
    standing: Option<Standing>,
    /// The messages that have turned out to be others since they were opened, each with that other.
    pub passed_on: Vec<(Key, Key)>,
}

impl OpenPerson {
    /// Opens a person as they were found, without their archive.
    pub fn new(key: PersonKey, person: Person) -> Self {
        let stored_pages = person.archive.as_ref().map_or(0, |archive| archive.pages);
        let standing = person.archive.is_some().then(|| Standing::of(&person));
        Self {
            indexed: IndexEntries::of(&key, &person),
            key,
            person,
            stored_pages,
            standing,
            passed_on: Vec::new(),
        }
    }

    pub fn is_known_by(&self, key: &PersonKey) -> bool {
        self.key == *key || matches!(key, PersonKey::Address(address) if self.person.has_address(address))
    }

    /// Returns whether the hold had ended in this way already when they were opened.
    pub fn had_same_end(&self, hold: &Hold) -> bool {
        let former_keys = self.passed_on.iter().filter(|(_, to)| *to == hold.key).map(|(from, _)| *from);
        former_keys.chain([hold.key]).any(|key| self.indexed.end_of(key) == hold.end())
    }

    /// Reads their archive back in. That may come before or after a change.
    pub fn read_archive(&mut self, db: &Db) {
        if self.standing.take().is_none() {
            return;
        }
        let Some(stored) = identity::find(db, &self.key) else { return };
        let recent = (stored.1.messages.len(), stored.1.attempts.len(), stored.1.holds.len());
        let mut stored = identity::whole(db, stored);
        self.indexed = IndexEntries::of(&self.key, &stored);
        self.person.archive = None;
        self.person.messages.splice(..0, stored.messages.drain(..stored.messages.len() - recent.0));
        self.person.attempts.splice(..0, stored.attempts.drain(..stored.attempts.len() - recent.1));
        self.person.holds.splice(..0, stored.holds.drain(..stored.holds.len() - recent.2));
    }

    /// Reads their archive if a change to something of this time could involve it.
    pub fn reach_back_to(&mut self, at: Time, db: &Db) {
        if !archive::is_clear_of(&self.person, at) {
            self.read_archive(db);
        }
    }

    /// Reads their archive if a message of theirs is in it, or a change to that message could involve it.
    pub fn reach_back_for(&mut self, message: Key, db: &Db) {
        let Some(message) = self.person.message(message) else { return self.read_archive(db) };
        let attempt =
            message.tag.or(message.attempt).map(|id| self.person.attempts.iter().find(|it| it.id == id));
        let called_at =
            attempt.map_or(Time::MAX, |attempt| attempt.map_or(Time::EPOCH, |attempt| attempt.at));
        self.reach_back_to(message.at().min(called_at), db);
    }

    /// Returns whether the archive's summary is still true of them. Their holds must be up to date.
    pub fn can_leave_archive_unread(&self) -> bool {
        let is_as_before = |standing: &Standing| *standing == Standing::of(&self.person);
        self.standing.as_ref().is_none_or(is_as_before) && archive::continues_as_before(&self.person)
    }

    /// Takes in someone who turned out to be the same person. The larger keeps its key, so that chains of
    /// aliases stay short.
    pub fn merge(&mut self, mut other: Self, db: &mut Db) {
        self.read_archive(db);
        other.read_archive(db);
        let size = |open: &Self| (open.person.messages.len(), open.person.aliases.len());
        if size(&other) > size(self) {
            std::mem::swap(self, &mut other);
        }
        write_pages(db, &other.key, 0, &[], other.stored_pages);
        db.put::<People>(&other.key, &PersonRow::AliasOf(self.key.clone()));
        self.person.absorb(other.person);
        self.indexed.absorb(other.indexed);
    }

    /// Writes them and their indexes. Their holds must be up to date.
    pub fn write(self, db: &mut Db) {
        let Self { key, mut person, indexed, stored_pages, .. } = self;
        indexed.replace(&IndexEntries::of(&key, &person), db);
        let unread = person.archive.as_ref().map_or(0, |archive| archive.pages);
        let pages = archive::take_settled(&mut person, db);
        write_pages(db, &key, unread, &pages, stored_pages);
        db.put::<People>(&key, &PersonRow::Person(Box::new(person)));
    }
}

/// Makes these the last pages of an archive that has `stored` so far. They are numbered from `first`.
pub(super) fn write_pages(db: &mut Db, owner: &PersonKey, first: u32, pages: &[ArchivePage], stored: u32) {
    let key = |number: u32| (owner.clone(), u64::from(number).into());
    for (number, page) in (first..).zip(pages) {
        db.put_if_changed::<Archives>(&key(number), page);
    }
    for number in first + pages.len() as u32..stored {
        db.remove::<Archives>(&key(number));
    }
}
