//! Dropping old detail. Consent, addresses, open holds, totals and a summary of engagement stay.

use super::transaction::Transaction;
use crate::domain::{
    db::tables::{Endings, Exported, Imports, Messages, Repeats, Seen},
    records::{Hold, Message, Person, Purchase},
    reports::counters,
    rules::copies,
    types::{Key, Time},
};

impl Transaction<'_> {
    pub(super) fn retire(&mut self, before: Time, first_record: u64) {
        self.finish_sweep();
        let has_old = |person: &Person| {
            person.archived().is_some_and(|archived| archived.first_at < before)
                || person.messages.first().is_some_and(|message| message.at() < before)
                || person.replies.first().is_some_and(|reply| reply.at < before)
        };
        self.edit_people(has_old, |this, person| {
            let kept: Vec<&Hold> =
                person.holds.iter().filter(|hold| !is_over(hold, person, before)).collect();
            let old = person.messages.iter().filter(|message| {
                is_old(message, before) && !kept.iter().any(|hold| belongs(message, hold, person))
            });
            let old: Vec<Key> = old.map(|message| message.key).collect();
            this.summarise(person, &old, before);
        });
        self.remove_rows::<Imports>(|_, import| import.at < before);
        self.remove_rows::<Seen>(|_, at| *at < before);
        self.remove_rows::<Endings>(|_, ending| ending.at < before);
        self.remove_rows::<Repeats>(|record, _| record.number() < first_record);
    }

    /// Drops these messages, with the replies from before `before`, and keeps their share of the totals.
    pub(super) fn summarise(&mut self, person: &mut Person, keys: &[Key], before: Time) {
        let is_gone = |key: &Key| keys.contains(key);
        let counts_before = counters::of_person(person);
        let finished = counters::finished_by(person, |message| is_gone(&message.key));
        person.counted_in.extend(finished);

        let past = person.past.get_or_insert_default();
        for reply in person.replies.extract_if(.., |reply| reply.at < before) {
            past.add_reply(&reply);
        }
        for message in person.messages.extract_if(.., |message| is_gone(&message.key)) {
            past.add_message(&message);
        }
        for key in keys {
            self.db.remove::<Messages>(key);
        }
        for attempt in person.attempts.extract_if(.., |attempt| attempt.covers.iter().all(is_gone)) {
            for key in attempt.covers {
                self.db.remove::<Exported>(&(attempt.batch, key));
            }
        }
        person.holds.retain(|hold| !hold.members.iter().all(is_gone));
        // An absurd time is clamped to the last one, which would otherwise never be old enough.
        let is_recent = |order: &Purchase| order.at >= before && before < Time::MAX;
        person.orders.retain(|order| is_recent(order) && !order.message.as_ref().is_some_and(is_gone));
        person.assignments.retain(|assignment| !is_gone(&assignment.message));
        person.dismissed.retain(|key| !is_gone(key));
        person.decisions.retain(|decision| !is_gone(&decision.message));

        // Closing the person takes away what they no longer count for, so what outlasts is kept for good.
        let counts_after = counters::of_person(person);
        for (counts, amount) in [(counts_before, 1), (counts_after, -1)] {
            for counter in counts.into_iter().filter(|counter| counters::outlasts(*counter, person)) {
                self.db.add_for_good(counter, amount);
            }
        }
    }
}

fn is_old(message: &Message, before: Time) -> bool {
    message.last_event_at().max(message.known_at) < before
}

/// A hold owns its caps, our attempts for it, and whatever else may have closed it.
fn belongs(message: &Message, hold: &Hold, person: &Person) -> bool {
    let Some(capped) = person.message(hold.source) else { return false };
    let is_for_it =
        |id| person.attempts.iter().any(|attempt| attempt.id == id && attempt.covers_any(&hold.members));
    let window = copies::window(person.first_cap_of(hold).unwrap_or_default(), hold.ends_at);
    let same_template = message.template.is_some() && message.template == capped.template;
    let may_be_a_copy = message.known_as == capped.known_as || same_template;
    hold.members.contains(&message.key)
        || message.attempt.is_some_and(is_for_it)
        || (may_be_a_copy && message.last_event_at() >= window.start)
}

/// A closed hold is kept while its offer lasts: it is what stops a new cap from earning a second retry.
fn is_over(hold: &Hold, person: &Person, before: Time) -> bool {
    let mut own = person.messages.iter().filter(|message| {
        belongs(message, hold, person) && message.at() < hold.ends_at.max(hold.capped_at + 1)
    });
    !hold.state.is_open()
        && hold.ends_at.max(hold.capped_at) < before
        && own.all(|message| is_old(message, before))
}
