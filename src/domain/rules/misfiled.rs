//! Messages that are filed under one person, but went to a number while it was another's. Webhooks come in
//! any order, so this can come to light after a message was filed.

use crate::domain::{
    records::{Message, Person},
    types::Key,
};

pub fn among(person: &Person) -> Vec<Message> {
    if !person.shares_a_number() {
        return Vec::new();
    }
    person.messages.iter().filter(|message| is_misfiled(person, message)).cloned().collect()
}

fn is_misfiled(person: &Person, message: &Message) -> bool {
    let Some(address) = message.address() else { return false };
    let had_left = person.number_changes.handover(address, message.at()).is_some();
    let came_later = person.took_over.iter().any(|it| it.number.same_as(address) && message.at() <= it.at);
    message.tag.is_none() && message.attempt.is_none() && (had_left || came_later)
}

/// Takes out these messages and all that was decided or sent for them, as a record of its own.
pub fn take_messages(person: &mut Person, keys: Vec<Key>) -> Person {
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
