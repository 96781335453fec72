//! Protecting a forgotten person from what is kept of them, which is filed under keyed hashes alone.

use hmac::{Hmac, Mac};
use sha2::Sha256;

use crate::domain::{
    db::{
        Db,
        tables::{Salts, Tombstones},
    },
    records::{AttemptKind, Hold, Person, SettledOffer, Tombstone},
    types::{Address, Key, PersonKey},
};

fn keyed_hash(salt: Key, bytes: &[u8]) -> Key {
    let mac = Hmac::<Sha256>::new_from_slice(&salt.0).expect("any key length will do");
    let hash = mac.chain_update(bytes).finalize().into_bytes();
    Key(std::array::from_fn(|i| hash[i]))
}

/// Returns the key of an address's tombstone.
pub fn key_of(salt: Key, address: &Address) -> Key {
    keyed_hash(salt, address.canonical().to_string().as_bytes())
}

/// Format 1 knew of fewer numbers with two spellings, so it may have filed one under its longer spelling.
fn stored_under(db: &Db, salt: Key, address: &Address) -> Option<Tombstone> {
    db.get::<Tombstones>(&key_of(salt, address)).or_else(|| {
        let longer = address.phone()?.canonical().other_spelling()?;
        db.get::<Tombstones>(&keyed_hash(salt, longer.to_string().as_bytes()))
    })
}

fn stored_for(db: &Db, salt: Key, person: &Person) -> Vec<Tombstone> {
    person.aliases.iter().filter_map(|alias| stored_under(db, salt, alias)).collect()
}

/// Works out what to keep of a person who is being forgotten, together with what was kept before.
pub fn make(db: &Db, salt: Key, person: &Person) -> Tombstone {
    // Every field is named, so that a new one does not compile until someone has decided whether
    // it must outlast `forget`.
    let Person {
        assignments: _,
        consent,
        last_cap,
        messages,
        attempts,
        holds,
        aliases: _,
        name: _,
        number_changes: _,
        took_over: _,
        replies: _,
        orders: _,
        approvals: _,
        dismissed: _,
        decisions: _,
        past: _,
        counted_in: _,
        expired_until: _,
        archive: _,
    } = person;
    let mut consent = consent.clone();
    if let Some(suppression) = &mut consent.suppressed {
        suppression.note.clear();
    }
    let retries = attempts.iter().filter(|attempt| attempt.kind == AttemptKind::Retry);
    let settled =
        holds.iter().filter(|hold| hold.retry_spent || hold.resend_spent || !hold.state.is_unsent());
    let mut tombstone = Tombstone {
        consent,
        wait_from: retries.map(|retry| retry.at).chain(*last_cap).max(),
        messages: messages.iter().map(|message| keyed_hash(salt, &message.key.0)).collect(),
        offers: settled.filter_map(|hold| settled_offer(person, hold)).collect(),
    };
    for earlier in stored_for(db, salt, person) {
        tombstone.messages.extend(earlier.messages);
        tombstone.offers.extend(earlier.offers);
    }
    tombstone.messages.sort();
    tombstone.messages.dedup();
    tombstone.offers.sort();
    tombstone.offers.dedup();
    tombstone
}

fn settled_offer(person: &Person, hold: &Hold) -> Option<SettledOffer> {
    Some(SettledOffer { campaign: person.message(hold.key)?.known_as, until: hold.ends_at })
}

/// Returns the person that a forgotten address stands for when it is heard of again.
pub fn recall(db: &Db, key: &PersonKey) -> Option<Person> {
    let PersonKey::Address(address) = key else { return None };
    let salt = db.get::<Salts>(&())?;
    // The messages and offers stay in the tombstone, where `revived_holds` looks for them.
    let Tombstone { consent, wait_from, messages: _, offers: _ } = stored_under(db, salt, address)?;
    Some(Person { aliases: vec![address.clone()], consent, last_cap: wait_from, ..Person::default() })
}

/// Returns the unsent holds, of a person who came back, that are for offers from before they were forgotten.
pub fn revived_holds<'a>(db: &Db, person: &'a Person) -> Vec<&'a Hold> {
    let mut holds: Vec<&Hold> = person.holds.iter().filter(|hold| hold.state.is_unsent()).collect();
    if holds.is_empty() {
        return holds;
    }
    let Some(salt) = db.get::<Salts>(&()) else { return Vec::new() };
    let tombstones = stored_for(db, salt, person);
    holds.retain(|hold| tombstones.iter().any(|tombstone| covers(tombstone, salt, person, hold)));
    holds
}

fn covers(tombstone: &Tombstone, salt: Key, person: &Person, hold: &Hold) -> bool {
    let was_theirs = |member: &Key| tombstone.messages.binary_search(&keyed_hash(salt, &member.0)).is_ok();
    let would_have_joined = |offer: &SettledOffer| {
        let is_same_campaign =
            person.message(hold.key).is_some_and(|capped| capped.known_as == offer.campaign);
        is_same_campaign && person.first_cap_of(hold) < Some(offer.until)
    };
    hold.members.iter().any(was_theirs) || tombstone.offers.iter().any(would_have_joined)
}
