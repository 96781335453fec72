//! While the time is in doubt, records bear the earliest time that it can be. Nothing then ends or leaves too
//! soon, but a wait that begins would be too short. Those waits begin again when the time is known.

use super::transaction::Transaction;
use crate::domain::{
    db::tables::{Controls, Messages, UndatedCaps},
    records::{ClockDoubt, DeliveryStep, HoldState},
    types::{Key, Time, error_codes, keep_latest},
};

impl Transaction<'_> {
    pub(super) fn clock_doubted(&mut self) {
        self.db.update::<Controls, _>(&(), |controls| _ = controls.clock_doubt.get_or_insert_default());
    }

    /// Notes a step that was given the time of its record. Only a cap's time starts a wait.
    pub(super) fn note_undated(&mut self, message: Key, step: DeliveryStep) {
        if step == DeliveryStep::Failed(error_codes::CAPPED) && self.db.controls().clock_doubt.is_some() {
            self.db.put::<UndatedCaps>(&message, &());
        }
    }

    pub(super) fn clock_confirmed(&mut self, went_back: bool) {
        let doubt = self.db.update::<Controls, _>(&(), |controls| controls.clock_doubt.take());
        let ClockDoubt { had_outage, lost_records } = doubt.unwrap_or_default();
        if went_back {
            self.undo_the_future();
        }
        if had_outage {
            self.wait_for_redeliveries();
        }
        if lost_records {
            self.assume_sent();
        }
        for (message, ()) in self.db.all::<UndatedCaps>(&()) {
            self.db.remove::<UndatedCaps>(&message);
            self.date_cap_now(message);
        }
    }

    /// The cap happened no later than now, so its 24 h surely end a day from now.
    fn date_cap_now(&mut self, key: Key) {
        let Some(mut open) = self.open_recipient(key) else { return };
        let person = &mut open.person;
        let message = person.messages.iter_mut().find(|message| message.key == key);
        let cap =
            message.and_then(|it| it.failures.iter_mut().find(|failure| failure.code == error_codes::CAPPED));
        if let Some(cap) = cap {
            self.date_layers_now(key, cap.at);
            person.last_cap.take_if(|last| *last == cap.at);
            keep_latest(&mut person.last_cap, self.now);
            cap.at = self.now;
        }
        self.close(open);
    }

    fn date_layers_now(&mut self, key: Key, guessed: Time) {
        let Some(mut content) = self.db.get::<Messages>(&key) else { return };
        let failures = content.layers.iter_mut().flat_map(|layer| &mut layer.message.failures);
        for cap in failures.filter(|failure| failure.code == error_codes::CAPPED && failure.at == guessed) {
            cap.at = self.now;
        }
        self.db.put::<Messages>(&key, &content);
    }

    /// Cuts each wait to its usual length from now, and reopens the holds whose offers have not ended after all.
    fn undo_the_future(&mut self) {
        let now = self.now;
        let redeliveries_until = self.end_of_redeliveries();
        let no_retry_before = self.end_of_wait_for_lost_caps();
        self.db.update::<Controls, _>(&(), |controls| {
            controls.redeliveries_until = controls.redeliveries_until.min(redeliveries_until);
            controls.no_retry_before = controls.no_retry_before.min(no_retry_before);
            controls.resumed_at = controls.resumed_at.min(now);
            controls.back_offs.clear();
        });
        self.refresh_holds(|listing| listing.state == HoldState::Expired && listing.ends_at > now);
    }
}
