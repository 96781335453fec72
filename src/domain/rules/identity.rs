//! Finding the one person behind an address or a message.

use super::tombstones;
use crate::domain::{
    db::{
        Db,
        tables::{Messages, People},
    },
    records::{Person, PersonRow},
    types::{Address, Key, PersonKey},
};

/// Follows aliases to the person, and returns the key that they are stored under.
///
/// A forgotten person comes back as what their tombstone keeps of them.
pub fn find(db: &Db, key: &PersonKey) -> Option<(PersonKey, Person)> {
    let mut key = key.clone();
    loop {
        match db.get::<People>(&key) {
            Some(PersonRow::Person(person)) => return Some((key, *person)),
            Some(PersonRow::AliasOf(other)) => key = other,
            None => return tombstones::recall(db, &key).map(|person| (key, person)),
        }
    }
}

pub fn person_at(db: &Db, address: &Address) -> Option<Person> {
    find(db, &address.into()).map(|(_, person)| person)
}

pub fn recipient_of(db: &Db, message: Key) -> Option<Person> {
    let owner = db.get::<Messages>(&message)?.owner;
    find(db, &owner).map(|(_, person)| person)
}
