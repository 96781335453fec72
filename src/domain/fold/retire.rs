//! Dropping old detail. Consent, names, open holds, totals and a summary of engagement stay.

use super::{Fold, people::PAGE};
use crate::domain::{
    book::Table,
    hold::Hold,
    ids::Key,
    message::Message,
    person::Person,
    report::figure,
    tables::{Attempts, Endings, Exported, Messages, Repeats, Seen},
    tally,
    time::Time,
};

/// A test phone can get more messages than any customer. Past this many, its oldest are summarised
/// early, so that each event costs about the same.
const MOST_MESSAGES: usize = 200;

impl Fold<'_> {
    pub(super) fn retire(&mut self, before: Time, first_record: u64) {
        let has_old = |person: &Person| {
            person.messages.first().is_some_and(|message| message.at() < before)
                || person.replies.first().is_some_and(|reply| reply.at < before)
        };
        self.each_person(has_old, |fold, person| {
            let kept: Vec<&Hold> =
                person.holds.iter().filter(|hold| !is_over(hold, person, before)).collect();
            let old = person.messages.iter().filter(|message| {
                is_old(message, before) && !kept.iter().any(|hold| belongs(message, hold, person))
            });
            let old: Vec<Key> = old.map(|message| message.key).collect();
            fold.summarise(person, &old, before);
        });
        self.sweep::<Seen>(|_, at| *at < before);
        self.sweep::<Endings>(|_, ending| ending.at < before);
        self.sweep::<Repeats>(|record, _| record.number() < first_record);
    }

    pub(super) fn sweep<T: Table<Key: Clone>>(&mut self, is_old: impl Fn(&T::Key, &T::Value) -> bool) {
        let mut after = None;
        loop {
            let page = self.book.scan::<T>(&(), after.as_ref(), PAGE);
            let Some((last, _)) = page.last() else { return };
            after = Some(last.clone());
            page.iter()
                .filter(|(key, value)| is_old(key, value))
                .for_each(|(key, _)| self.book.remove::<T>(key));
            (self.spill)(self.book);
        }
    }

    pub(super) fn shed_excess(&mut self, person: &mut Person) {
        if person.messages.len() <= MOST_MESSAGES {
            return;
        }
        // Whatever decides a hold's id, content, clock or state must stay.
        let decides = |message: &Message| {
            let anchors = |hold: &Hold| {
                [Some(&hold.key), Some(&hold.source), hold.members.first(), hold.members.last()]
                    .contains(&Some(&message.key))
            };
            let closes = |hold: &Hold| {
                hold.campaign == message.campaign && hold.ends_at > self.now && message.delivered_at.is_some()
            };
            message.attempt.is_some()
                || person.holds.iter().any(|hold| anchors(hold) || closes(hold))
                || person.approvals.iter().any(|approval| approval.message == message.key)
        };
        // One with no outcome may yet be capped, so it goes only when there are very many.
        let flooded = person.messages.len() > 10 * MOST_MESSAGES;
        let is_over =
            |message: &Message| flooded || message.delivered_at.is_some() || !message.failures.is_empty();
        let oldest = person.messages.iter().take(person.messages.len() - MOST_MESSAGES / 2);
        let spare = oldest.filter(|message| is_over(message) && !decides(message));
        let spare: Vec<Key> = spare.map(|message| message.key).collect();
        if !spare.is_empty() {
            self.summarise(person, &spare, Time::EPOCH);
            self.settle(person);
        }
    }

    /// Drops these messages, with the replies from before `before`, keeping their share of the totals.
    pub(super) fn summarise(&mut self, person: &mut Person, keys: &[Key], before: Time) {
        let gone = |key: &Key| keys.contains(key);
        let mut lost = Vec::new();
        tally::counts(person, &mut lost);
        let finished = figure::finished_by(person, |message| gone(&message.key));
        person.counted_in.extend(finished);

        let past = person.past.get_or_insert_default();
        person.replies.extract_if(.., |reply| reply.at < before).for_each(|reply| past.add_reply(&reply));
        let messages = person.messages.extract_if(.., |message| gone(&message.key));
        messages.for_each(|message| past.add_message(&message, Time::MAX));
        let attempts: Vec<_> =
            person.attempts.extract_if(.., |attempt| attempt.covers.iter().all(gone)).collect();
        person.holds.retain(|hold| !hold.members.iter().all(gone));
        person.orders.retain(|order| order.at >= before && !order.message.as_ref().is_some_and(gone));
        person.dismissed.retain(|key| !gone(key));
        person.decisions.retain(|decision| !gone(&decision.message));

        // Closing the person takes away what they no longer count for, so what outlasts is put back.
        let mut kept = Vec::new();
        tally::counts(person, &mut kept);
        for (counters, amount) in [(lost, 1), (kept, -1)] {
            let lasting = counters.into_iter().filter(|counter| counter.outlasts(person));
            lasting.for_each(|counter| self.book.add(counter, amount));
        }

        keys.iter().for_each(|key| self.book.remove::<Messages>(key));
        for attempt in &attempts {
            self.book.remove::<Attempts>(&attempt.id);
            attempt.covers.iter().for_each(|key| self.book.remove::<Exported>(&(attempt.batch, *key)));
        }
    }
}

fn is_old(message: &Message, before: Time) -> bool {
    message.last_event_at().max(message.known_at) < before
}

/// Its own caps, our attempts for it, and whatever else of its campaign may have closed it.
fn belongs(message: &Message, hold: &Hold, person: &Person) -> bool {
    let ours = |id| {
        person
            .attempts
            .iter()
            .any(|attempt| attempt.id == id && attempt.covers.iter().any(|key| hold.members.contains(key)))
    };
    let first = person.message(hold.members[0]).map_or(Time::EPOCH, Message::at);
    hold.members.contains(&message.key)
        || message.attempt.is_some_and(ours)
        || (message.campaign == hold.campaign && message.last_event_at() >= first)
}

/// A closed hold is kept while its offer lasts: it is what stops a new cap from earning a second retry.
fn is_over(hold: &Hold, person: &Person, before: Time) -> bool {
    let own = person.messages.iter().filter(|message| {
        belongs(message, hold, person) && message.at() < hold.ends_at.max(hold.capped_at + 1)
    });
    !hold.state.is_open()
        && hold.ends_at.max(hold.capped_at) < before
        && own.into_iter().all(|message| is_old(message, before))
}
