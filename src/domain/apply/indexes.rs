//! Keeping the derived tables in step with people's records.
//!
//! Each person adds a known set of index rows and counts. A change to a person takes their old set
//! out and puts their new one in, so the derived tables never depend on the order of events.

use super::campaign_moves;
use crate::domain::{
    db::{
        Db, Pages,
        tables::{Attempts, Calls, Deadlines, Holds, KeptCounts, People, Queue, Templates},
    },
    records::{CallProgress, Counter, Hold, Person, PersonRow},
    reports::counters,
    rules::{derive_holds, opt_out_words},
    types::{AttemptId, PersonKey},
};

/// What one person adds to the derived tables.
#[derive(Default)]
pub(super) struct IndexEntries {
    holds: Vec<IndexedHold>,
    attempts: Vec<IndexedAttempt>,
    counts: Vec<Counter>,
}

#[derive(PartialEq)]
struct IndexedHold {
    hold: Hold,
    owner: PersonKey,
}

#[derive(PartialEq)]
struct IndexedAttempt {
    id: AttemptId,
    is_calling: bool,
    owner: PersonKey,
}

impl IndexEntries {
    pub fn of(owner: &PersonKey, person: &Person) -> Self {
        let holds = person.holds.iter().map(|hold| IndexedHold { hold: hold.clone(), owner: owner.clone() });
        let attempts = person.attempts.iter().map(|attempt| IndexedAttempt {
            id: attempt.id,
            is_calling: attempt.progress == CallProgress::Calling,
            owner: owner.clone(),
        });
        Self { holds: holds.collect(), attempts: attempts.collect(), counts: counters::of_person(person) }
    }

    /// Takes in the entries of someone who turned out to be the same person.
    pub fn absorb(&mut self, other: Self) {
        self.holds.extend(other.holds);
        self.attempts.extend(other.attempts);
        self.counts.extend(other.counts);
    }

    /// Returns whether the hold was indexed in the state that it has now.
    pub fn has_in_same_state(&self, hold: &Hold) -> bool {
        self.holds.iter().any(|old| old.hold.key == hold.key && old.hold.state == hold.state)
    }

    /// Takes these entries out of the tables and puts `new` in, touching only what differs.
    pub fn replace(self, new: &Self, db: &mut Db) {
        for old in self.holds.iter().filter(|old| !new.holds.contains(old)) {
            old.remove(db);
        }
        for added in new.holds.iter().filter(|added| !self.holds.contains(added)) {
            added.insert(db);
        }
        for old in self.attempts.iter().filter(|old| !new.attempts.contains(old)) {
            old.remove(db);
        }
        for added in new.attempts.iter().filter(|added| !self.attempts.contains(added)) {
            added.insert(db);
        }
        // Older campaigns come first and seldom change, so the shared beginning is skipped.
        let shared = self.counts.iter().zip(&new.counts).take_while(|(old, new)| old == new).count();
        for counter in &self.counts[shared..] {
            db.add(*counter, -1);
        }
        for counter in &new.counts[shared..] {
            db.add(*counter, 1);
        }
    }
}

impl IndexedHold {
    fn insert(&self, db: &mut Db) {
        let Self { hold, owner } = self;
        db.put::<Holds>(&hold.key, &hold.listing(owner));
        if hold.can_expire() {
            db.put::<Deadlines>(&(hold.ends_at.into(), hold.key), owner);
        }
        if let Some(queued) = hold.queued {
            db.put::<Queue>(&(queued.lane, queued.due.into(), hold.key), owner);
        }
    }

    fn remove(&self, db: &mut Db) {
        let hold = &self.hold;
        db.remove::<Holds>(&hold.key);
        if hold.can_expire() {
            db.remove::<Deadlines>(&(hold.ends_at.into(), hold.key));
        }
        if let Some(queued) = hold.queued {
            db.remove::<Queue>(&(queued.lane, queued.due.into(), hold.key));
        }
    }
}

impl IndexedAttempt {
    fn insert(&self, db: &mut Db) {
        db.put::<Attempts>(&self.id, &self.owner);
        if self.is_calling {
            db.put::<Calls>(&self.id, &());
        }
    }

    fn remove(&self, db: &mut Db) {
        db.remove::<Attempts>(&self.id);
        if self.is_calling {
            db.remove::<Calls>(&self.id);
        }
    }
}

/// Works out every hold, index and counter, under today's rules, from durable tables that were just loaded.
///
/// `after_page` is told how many rows of people were handled, and may commit or stop the work.
pub fn rebuild_indexes<E>(
    db: &mut Db,
    mut after_page: impl FnMut(&mut Db, usize) -> Result<(), E>,
) -> Result<(), E> {
    campaign_moves::upgrade_format_1(db);
    // Format 1 kept no opt-out words. Learning them again changes nothing in a later format.
    for ((template, _), entry) in db.all::<Templates>(&()) {
        opt_out_words::learn(db, &entry.current(&db.text(template.name), &db.text(template.language)));
    }
    let mut kept_counts = Pages::<KeptCounts>::new();
    while let Some(page) = kept_counts.next(db) {
        for (counter, amount) in page {
            db.add(counter, amount);
        }
        after_page(db, 0)?;
    }
    let mut people = Pages::<People>::new();
    while let Some(page) = people.next(db) {
        let rows = page.len();
        for (key, row) in page {
            let PersonRow::Person(mut person) = row else { continue };
            derive_holds::restore(&mut person, db);
            IndexEntries::default().replace(&IndexEntries::of(&key, &person), db);
            db.put::<People>(&key, &PersonRow::Person(person));
        }
        after_page(db, rows)?;
    }
    Ok(())
}
