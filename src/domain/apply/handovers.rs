//! Changes of number: keeping the person who left a number apart from whoever has it next.

use std::collections::BTreeMap;

use super::{people::OpenPerson, transaction::Transaction};
use crate::domain::{
    db::tables::Messages,
    records::{Message, NumberChange, Person},
    rules::identity,
    types::{Address, Key, PersonKey, Time},
};

/// Messages that are filed under one person, and went to a number while it was another's.
pub(super) struct Misfiled {
    under: PersonKey,
    messages: Vec<Message>,
}

pub(super) fn misfiled(open: &OpenPerson) -> Option<Misfiled> {
    let person = &open.person;
    if person.took_over.is_empty() && person.number_changes.last_at().is_none() {
        return None;
    }
    let messages = person.messages.iter().filter(|message| identity::is_misfiled(person, message));
    Some(Misfiled { under: open.key.clone(), messages: messages.cloned().collect() })
}

impl Transaction<'_> {
    /// Applies Meta's notice that whoever had `from` has `to` from now on.
    pub(super) fn number_changed(&mut self, from: &[Address], to: &[Address], at: Time) {
        let is_given_up = |old: &&Address| old.phone().is_some() && !to.iter().any(|new| new.same_as(old));
        let given_up = from.iter().find(is_given_up);
        // A late notice finds the next owner's words filed under the one who left.
        let mut later_words = None;
        if let Some(number) = given_up {
            self.edit_at(from, at, |person| {
                if person.number_changes.handover(number, Time::MAX).is_none() {
                    later_words = take_words_after(person, at);
                }
            });
        }
        self.edit_at(&[from, to].concat(), at, |person| {
            for address in to {
                person.add_alias(address);
            }
            person.number_changes.add(NumberChange { at, from: from.to_vec(), to: to.to_vec() });
        });
        if let (Some(number), Some(words)) = (given_up, later_words) {
            self.edit_at(std::slice::from_ref(number), at + 1, |next| next.absorb(words));
        }
    }

    /// Moves each misfiled message to whoever had its number when it was sent.
    pub(super) fn refile(&mut self, Misfiled { under, messages }: Misfiled) {
        let mut by_owner: BTreeMap<PersonKey, Vec<&Message>> = BTreeMap::new();
        for message in &messages {
            let Some(address) = message.address() else { continue };
            by_owner.entry(identity::owner_at(self.db, address, message.at()).0).or_default().push(message);
        }
        by_owner.remove(&under);
        for messages in by_owner.into_values() {
            let Some(mut holder) = self.open([under.clone()]) else { return };
            let moved =
                take_messages(&mut holder.person, messages.iter().map(|message| message.key).collect());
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
}

/// Takes out what was said after `at`, as a record of its own. Returns `None` if nothing was.
fn take_words_after(person: &mut Person, at: Time) -> Option<Person> {
    let replies = person.replies.extract_if(.., |reply| reply.at > at).collect();
    let words = Person { replies, consent: person.consent.take_after(at), ..Person::default() };
    (words != Person::default()).then_some(words)
}

/// Takes out these messages and all that was decided or sent for them, as a record of its own.
fn take_messages(person: &mut Person, keys: Vec<Key>) -> Person {
    let is_taken = |key: &Key| keys.contains(key);
    let mut taken = Person {
        attempts: person.attempts.extract_if(.., |attempt| attempt.covers.iter().all(is_taken)).collect(),
        approvals: person.approvals.extract_if(.., |approval| is_taken(&approval.message)).collect(),
        dismissed: person.dismissed.extract_if(.., |key| is_taken(key)).collect(),
        decisions: person.decisions.extract_if(.., |decision| is_taken(&decision.message)).collect(),
        ..Person::default()
    };
    let is_our_attempt = |message: &Message| taken.attempts.iter().any(|it| message.attempt == Some(it.id));
    taken.messages = person.messages.extract_if(.., |it| is_taken(&it.key) || is_our_attempt(it)).collect();
    // An attempt that also covers a message that stays was spent on both.
    let shared = person.attempts.iter().flat_map(|attempt| &attempt.covers);
    taken.dismissed.extend(shared.filter(|key| is_taken(key)));

    let latest_cap = |person: &Person| person.messages.iter().filter_map(Message::capped_by_meta_at).max();
    taken.last_cap = latest_cap(&taken);
    if person.last_cap == taken.last_cap {
        person.last_cap = latest_cap(person);
    }
    taken
}
