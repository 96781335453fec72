//! Changes of number: keeping the person who left a number apart from whoever has it next.

use super::transaction::Transaction;
use crate::domain::{
    records::{NumberChange, Person},
    types::{Address, Time},
};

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
            if person.number_changes.are_of_two_people() {
                person.consent.renew_stops();
            }
        });
        if let (Some(number), Some(words)) = (given_up, later_words) {
            self.edit_at(std::slice::from_ref(number), at + 1, |next| next.absorb(words));
        }
    }
}

/// Takes out what was said after `at`, as a record of its own. Returns `None` if nothing was.
fn take_words_after(person: &mut Person, at: Time) -> Option<Person> {
    let replies = person.replies.extract_if(.., |reply| reply.at > at).collect();
    let words = Person { replies, consent: person.consent.take_after(at), ..Person::default() };
    (words != Person::default()).then_some(words)
}
