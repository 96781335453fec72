//! Finding the one person behind an address or a message.
//!
//! A number that someone leaves goes to someone else, so an address names a person only together with a time.

use super::{tombstones, twins::REPORTS_COME_WITHIN};
use crate::domain::{
    db::{
        Db,
        tables::{Archives, Messages, People, Suppressed},
    },
    records::{ArchivePage, Person, PersonRow},
    types::{Address, Handover, Key, PersonKey, Time},
};

/// Follows aliases to the person, and returns the key that they are stored under. Their archive is not
/// read, here or by anything in this file that does not say so.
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

/// Returns a person with their archive read back in.
pub fn whole(db: &Db, (key, mut person): (PersonKey, Person)) -> Person {
    let Some(archive) = person.archive.take() else { return person };
    let mut old = ArchivePage::default();
    for number in 0..archive.pages {
        let Some(page) = db.get::<Archives>(&(key.clone(), u64::from(number).into())) else {
            db.report_damage("a page of a person's archive is missing");
            continue;
        };
        old.messages.extend(page.messages);
        old.attempts.extend(page.attempts);
        old.holds.extend(page.holds);
    }
    person.messages.splice(..0, old.messages);
    person.attempts.splice(..0, old.attempts);
    person.holds.splice(..0, old.holds);
    person
}

/// Finds a message's owner, and reads their archive if the message is in it.
pub fn with_message(db: &Db, owner: &PersonKey, message: Key) -> Option<Person> {
    let found = find(db, owner)?;
    Some(if found.1.message(message).is_some() { found.1 } else { whole(db, found) })
}

/// Returns who had an address at `at`, and the key to store them under. Where nothing is known of them
/// yet, the person is as their record should begin.
pub fn owner_at(db: &Db, address: &Address, at: Time) -> (PersonKey, Person) {
    let (Owner::Known(key, person) | Owner::New(key, person)) = follow_handovers(db, address, at, |_, _| {});
    (key, person)
}

enum Owner {
    Known(PersonKey, Person),
    New(PersonKey, Person),
}

/// Goes from an address's first owner to the one at `at`, and shows each former one to `on_former`.
fn follow_handovers(
    db: &Db,
    address: &Address,
    at: Time,
    mut on_former: impl FnMut(PersonKey, Person),
) -> Owner {
    let mut key = PersonKey::from(address);
    let mut blank = Person::default();
    let mut since = None;
    loop {
        let Some((stored_under, person)) = find(db, &key) else { return Owner::New(key, blank) };
        let handover = person.number_changes.handover(address, at);
        let Some(handover) = handover.filter(|handover| Some(handover.at) > since) else {
            return Owner::Known(stored_under, person);
        };
        since = Some(handover.at);
        blank = next_owner(db, &person, &handover);
        key = PersonKey::NextOwner(handover);
        on_former(stored_under, person);
    }
}

/// The suppression list names numbers, so an entry for this one holds for its next owner too.
fn next_owner(db: &Db, former: &Person, handover: &Handover) -> Person {
    let mut next = Person { took_over: vec![handover.clone()], ..Person::default() };
    let mut spellings = former.aliases.iter().filter(|alias| alias.same_as(&handover.number));
    if spellings.any(|spelling| db.get::<Suppressed>(spelling).is_some()) {
        next.consent.suppressed.clone_from(&former.consent.suppressed);
    }
    next
}

/// Returns everyone who is known to have had an address, the first owner first.
pub fn owners(db: &Db, address: &Address) -> Vec<(PersonKey, Person)> {
    let mut owners = Vec::new();
    let last = follow_handovers(db, address, Time::MAX, |key, person| owners.push((key, person)));
    if let Owner::Known(key, person) = last {
        owners.push((key, person));
    }
    owners
}

/// Returns the latest person who is known to have had an address, with their archive.
pub fn person_at(db: &Db, address: &Address) -> Option<Person> {
    owners(db, address).pop().map(|found| whole(db, found))
}

/// Returns the owners of an address, and everyone who has shared a number with any of them. Former
/// owners come first, and each comes with their archive.
pub fn sharing_numbers_with(db: &Db, address: &Address) -> Vec<(PersonKey, Person)> {
    let mut found: Vec<(PersonKey, Person)> = Vec::new();
    let mut addresses = vec![address.clone()];
    while let Some(address) = addresses.pop() {
        for (key, person) in owners(db, &address) {
            if found.iter().all(|(known, _)| *known != key) {
                addresses.extend(person.aliases.iter().cloned());
                found.push((key.clone(), whole(db, (key, person))));
            }
        }
    }
    found.sort_by_key(|(_, person)| person.took_over.iter().map(|handover| handover.at).max());
    found
}

/// Returns whether a number changed hands so lately that a message with no time could be for either owner.
pub fn changed_hands_lately(db: &Db, address: &Address, now: Time) -> bool {
    let (_, present) = owner_at(db, address, now);
    present.took_over.iter().any(|it| it.number.same_as(address) && now - it.at < REPORTS_COME_WITHIN)
}

/// Returns whether one of the two took a number over from the other, which proves them to be two people.
pub fn are_successive_owners(a: &Person, b: &Person) -> bool {
    let follows = |next: &Person, former: &Person| {
        let is_theirs =
            |it: &Handover| former.number_changes.handover(&it.number, it.at + 1).as_ref() == Some(it);
        next.took_over.iter().any(is_theirs)
    };
    follows(a, b) || follows(b, a)
}

/// See [`with_message`].
pub fn recipient_of(db: &Db, message: Key) -> Option<Person> {
    with_message(db, &db.get::<Messages>(&message)?.owner, message)
}

/// Returns an id of its own for a message to `to`, if `id` is already that of a message to another phone.
/// A file or a relay can give many messages one id, and that must never make their people one.
pub fn unshared_id(db: &Db, id: &str, owner: &PersonKey, to: &Address) -> Option<String> {
    let phone = to.phone()?;
    if *owner == PersonKey::from(to) {
        return None;
    }
    let person = whole(db, find(db, owner).filter(|(_, person)| !person.has_address(to))?);
    let message = person.message(Key::of(id))?;
    let mut known: Vec<&Address> = message.addresses().collect();
    if message.tag.is_some() {
        known.extend(&person.aliases);
    }
    let mut phones = known.into_iter().filter_map(Address::phone).peekable();
    let is_shared = phones.peek().is_some() && !phones.any(|known| known.may_spell(phone));
    is_shared.then(|| format!("{id}#{}", phone.canonical().digits()))
}

/// Returns those of a send's addresses that can be believed. An answer that names another phone than
/// the one that was written to, as a relay's fixed answer does, is not about this person.
pub fn believable(who: &[Address]) -> &[Address] {
    let mut phones = who.iter().filter_map(Address::phone);
    let is_one_person = phones.next().is_none_or(|first| phones.all(|other| other.may_spell(first)));
    if is_one_person { who } else { &who[..1] }
}
