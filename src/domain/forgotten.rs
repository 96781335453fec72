//! What is kept of a forgotten person: enough to keep protecting them, under keyed hashes alone.

use hmac::{Hmac, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use super::{
    address::Address,
    attempt::Kind,
    book::Book,
    consent::Consent,
    hold::Hold,
    ids::{Key, Name},
    person::{Person, PersonKey},
    state::State,
    tables::{Forgotten, Salts},
    time::Time,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Remains {
    consent: Consent,
    /// Their latest cap or retry, from which the 24 h run.
    clock: Option<Time>,
    /// The keyed hash of each message's key. None of these gets a retry if it is heard of again.
    messages: Vec<Key>,
    /// Each campaign in which their hold was settled, and until when a new cap would have joined it.
    offers: Vec<(Name, Time)>,
}

fn keyed(salt: Key, bytes: &[u8]) -> Key {
    let mac = Hmac::<Sha256>::new_from_slice(&salt.0).expect("any key length will do");
    let hash = mac.chain_update(bytes).finalize().into_bytes();
    Key(std::array::from_fn(|i| hash[i]))
}

fn name(salt: Key, address: &Address) -> Key {
    keyed(salt, address.canonical().to_string().as_bytes())
}

impl Remains {
    /// Stores what is to be kept of this person, under each of their addresses.
    pub fn keep(book: &mut Book, salt: Key, person: &Person) {
        let earlier: Vec<Self> = Self::of(book, person).1;
        let mut consent = person.consent.clone();
        consent.suppressed.iter_mut().for_each(|suppression| suppression.note.clear());
        let retries = person.attempts.iter().filter(|attempt| attempt.kind == Kind::Retry);
        let is_settled = |hold: &&Hold| {
            hold.resend_spent || !matches!(hold.state, State::Held | State::Blocked | State::Approved)
        };
        let is_spent = |hold: &&Hold| hold.retry_spent || is_settled(hold);
        let mut remains = Self {
            consent,
            clock: retries.map(|attempt| attempt.at).chain(person.last_cap).max(),
            messages: person.messages.iter().map(|message| keyed(salt, &message.key.0)).collect(),
            offers: person.holds.iter().filter(is_spent).map(|hold| (hold.campaign, hold.ends_at)).collect(),
        };
        for earlier in earlier {
            remains.messages.extend(earlier.messages);
            remains.offers.extend(earlier.offers);
        }
        remains.messages.sort();
        remains.messages.dedup();
        remains.offers.sort();
        remains.offers.dedup();
        person.aliases.iter().for_each(|alias| book.put::<Forgotten>(&name(salt, alias), &remains));
    }

    /// With the key of their hashes, if anyone was ever forgotten.
    fn of(book: &Book, person: &Person) -> (Option<Key>, Vec<Self>) {
        let salt = book.get::<Salts>(&());
        let found = person.aliases.iter().filter_map(|alias| book.get::<Forgotten>(&name(salt?, alias)));
        (salt, found.collect())
    }

    fn covers(&self, salt: Key, person: &Person, hold: &Hold) -> bool {
        let first_cap = person.message(hold.members[0]).and_then(|first| first.capped_at());
        hold.members.iter().any(|member| self.messages.binary_search(&keyed(salt, &member.0)).is_ok())
            || self
                .offers
                .iter()
                .any(|(campaign, until)| *campaign == hold.campaign && first_cap < Some(*until))
    }
}

/// The person that a forgotten address stands for when it is heard of again.
pub fn recall(book: &Book, key: &PersonKey) -> Option<Person> {
    let PersonKey::Named(address) = key else { return None };
    let remains = book.get::<Forgotten>(&name(book.get::<Salts>(&())?, address))?;
    Some(Person {
        aliases: vec![address.clone()],
        consent: remains.consent,
        last_cap: remains.clock,
        ..Person::default()
    })
}

/// The holds of a person who came back that are for offers from before they were forgotten.
pub fn revived<'a>(book: &Book, person: &'a Person) -> Vec<&'a Hold> {
    let is_undecided = |hold: &&Hold| matches!(hold.state, State::Held | State::Blocked | State::Approved);
    if !person.holds.iter().any(|hold| is_undecided(&hold)) {
        return Vec::new();
    }
    let (Some(salt), remains) = Remains::of(book, person) else { return Vec::new() };
    let is_covered = |hold: &&Hold| remains.iter().any(|remains| remains.covers(salt, person, hold));
    person.holds.iter().filter(is_undecided).filter(is_covered).collect()
}
