//! Keeping the derived tables in step with people's records.
//!
//! Each person adds a known set of index rows and counts. A change to a person takes their old set
//! out and puts their new one in, so the derived tables never depend on the order of events.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::domain::{
    db::{
        Db, Table,
        tables::{Attempts, Audiences, Calls, Deadlines, Holds, ImportPeople, Queue, Quoting},
    },
    records::{CallProgress, Counter, HoldEnd, HoldListing, Message, Person, Queued},
    reports::counters,
    rules::person_in_text::may_name_someone,
    types::{AttemptId, CampaignId, ImportId, Key, PersonKey},
};

/// What one person adds to the derived tables, leaving their archive aside.
#[derive(Default)]
pub(super) struct IndexEntries {
    holds: FxHashMap<Key, IndexedHold>,
    attempts: FxHashMap<AttemptId, IndexedAttempt>,
    audiences: FxHashSet<(CampaignId, PersonKey)>,
    imports: FxHashSet<(ImportId, PersonKey)>,
    quoting: FxHashSet<PersonKey>,
    counts: Vec<Counter>,
}

#[derive(PartialEq)]
struct IndexedHold {
    listing: HoldListing,
    can_expire: bool,
    end: Option<HoldEnd>,
    queued: Option<Queued>,
}

#[derive(PartialEq)]
struct IndexedAttempt {
    is_calling: bool,
    owner: PersonKey,
}

impl IndexEntries {
    pub fn of(owner: &PersonKey, person: &Person) -> Self {
        let holds = person.holds.iter().map(|hold| {
            (
                hold.key,
                IndexedHold {
                    listing: hold.listing(owner),
                    can_expire: hold.can_expire(),
                    end: hold.end(),
                    queued: hold.queued,
                },
            )
        });
        let attempts = person.attempts.iter().map(|attempt| {
            (
                attempt.id,
                IndexedAttempt {
                    is_calling: attempt.progress == CallProgress::Calling,
                    owner: owner.clone(),
                },
            )
        });
        let labels =
            person.orders.iter().filter_map(|order| order.label).chain(person.counted_in.iter().copied());
        let note = person.consent.suppressed.as_ref().map(|suppression| &*suppression.note);
        let mut texts = person.replies.iter().map(|reply| &*reply.text).chain(note);
        let campaigns = person.messages.iter().map(Message::sent_under).chain(labels);
        let imports = person
            .messages
            .iter()
            .flat_map(Message::imports)
            .chain(person.replies.iter().flat_map(|reply| &reply.imports));
        Self {
            imports: imports.map(|import| (*import, owner.clone())).collect(),
            holds: holds.collect(),
            attempts: attempts.collect(),
            audiences: campaigns.map(|campaign| (campaign, owner.clone())).collect(),
            quoting: texts.any(may_name_someone).then(|| owner.clone()).into_iter().collect(),
            counts: counters::of_person(person),
        }
    }

    /// Takes in the entries of someone who turned out to be the same person.
    pub fn absorb(&mut self, other: Self) {
        self.holds.extend(other.holds);
        self.attempts.extend(other.attempts);
        self.audiences.extend(other.audiences);
        self.imports.extend(other.imports);
        self.quoting.extend(other.quoting);
        self.counts.extend(other.counts);
    }

    /// Returns how a hold had ended when it was indexed.
    pub fn end_of(&self, hold: Key) -> Option<HoldEnd> {
        self.holds.get(&hold)?.end
    }

    /// Takes these entries out of the tables and puts `new` in, touching only what differs.
    pub fn replace(self, new: &Self, db: &mut Db) {
        for (key, old) in missing_from(&new.holds, &self.holds) {
            old.remove(*key, db);
        }
        for (key, added) in missing_from(&self.holds, &new.holds) {
            added.insert(*key, db);
        }
        for (id, old) in missing_from(&new.attempts, &self.attempts) {
            old.remove(id, db);
        }
        for (id, added) in missing_from(&self.attempts, &new.attempts) {
            added.insert(id, db);
        }
        replace_keys::<Audiences>(&self.audiences, &new.audiences, db);
        replace_keys::<ImportPeople>(&self.imports, &new.imports, db);
        replace_keys::<Quoting>(&self.quoting, &new.quoting, db);
        // Most counts are where they were, counting from one end of the list or from the other.
        let is_same = |(old, new): &(&Counter, &Counter)| old == new;
        let start = self.counts.iter().zip(&new.counts).take_while(is_same).count();
        let (old, new) = (&self.counts[start..], &new.counts[start..]);
        let end = old.iter().rev().zip(new.iter().rev()).take_while(is_same).count();
        for counter in &old[..old.len() - end] {
            db.add(*counter, -1);
        }
        for counter in &new[..new.len() - end] {
            db.add(*counter, 1);
        }
    }
}

fn replace_keys<T: Table<Key: Eq + Hash, Value = ()>>(
    old: &FxHashSet<T::Key>,
    new: &FxHashSet<T::Key>,
    db: &mut Db,
) {
    for gone in old.difference(new) {
        db.remove::<T>(gone);
    }
    for added in new.difference(old) {
        db.put::<T>(added, &());
    }
}

/// Returns the entries of `those` that `these` lack, or have with another value.
fn missing_from<'a, K: Eq + Hash, V: PartialEq>(
    these: &'a FxHashMap<K, V>,
    those: &'a FxHashMap<K, V>,
) -> impl Iterator<Item = (&'a K, &'a V)> {
    those.iter().filter(|(key, value)| these.get(key) != Some(value))
}

impl IndexedHold {
    fn insert(&self, key: Key, db: &mut Db) {
        let HoldListing { owner, ends_at, .. } = &self.listing;
        db.put::<Holds>(&key, &self.listing);
        if self.can_expire {
            db.put::<Deadlines>(&((*ends_at).into(), key), owner);
        }
        if let Some(queued) = self.queued {
            db.put::<Queue>(&(queued.lane, queued.due.into(), key), owner);
        }
    }

    fn remove(&self, key: Key, db: &mut Db) {
        db.remove::<Holds>(&key);
        if self.can_expire {
            db.remove::<Deadlines>(&(self.listing.ends_at.into(), key));
        }
        if let Some(queued) = self.queued {
            db.remove::<Queue>(&(queued.lane, queued.due.into(), key));
        }
    }
}

impl IndexedAttempt {
    fn insert(&self, id: &AttemptId, db: &mut Db) {
        db.put::<Attempts>(id, &self.owner);
        if self.is_calling {
            db.put::<Calls>(id, &());
        }
    }

    fn remove(&self, id: &AttemptId, db: &mut Db) {
        db.remove::<Attempts>(id);
        if self.is_calling {
            db.remove::<Calls>(id);
        }
    }
}
