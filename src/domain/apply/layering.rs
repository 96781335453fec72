//! Changing one message. Once a file has told of it, each source changes only its own layer.

use super::{open_person::OpenPerson, transaction::Transaction};
use crate::domain::{
    db::tables::{Exported, Imports, Messages},
    records::{Layer, LayerSource, Message, MessageContent, Switch, VoidReason},
    rules::{
        layers::{self, Before, Restacked},
        twins::{self, TwinSearch},
    },
    types::{Key, Time},
};

/// A message that is being changed. Until it is closed, its person has only what the record's source said of it.
pub(super) struct OpenMessage {
    key: Key,
    content: MessageContent,
    is_content_stored: bool,
    unstacked: Option<Unstacked>,
}

/// What must be put back when a message is worked out from its layers again.
struct Unstacked {
    before: Before,
    last_cap: Option<Time>,
    undeliverable: Switch,
}

impl OpenMessage {
    pub fn content_mut(&mut self) -> &mut MessageContent {
        self.is_content_stored = false;
        &mut self.content
    }

    /// Returns the message as all its sources had told of it, if it has layers.
    pub fn as_stacked(&self) -> Option<&Message> {
        self.unstacked.as_ref()?.before.message.as_ref()
    }
}

impl Transaction<'_> {
    fn source(&self) -> LayerSource {
        self.import.map_or(LayerSource::Live, LayerSource::Import)
    }

    /// `stored` is the message's row as it is now.
    pub(super) fn open_message(
        &self,
        open: &mut OpenPerson,
        key: Key,
        stored: Option<MessageContent>,
    ) -> OpenMessage {
        let is_content_stored = stored.is_some();
        if is_content_stored {
            open.reach_back_for(key, self.db);
        }
        let mut content = stored.unwrap_or_else(|| MessageContent::unknown(open.key.clone()));
        if self.import.is_none() && content.layers.is_empty() {
            return OpenMessage { key, content, is_content_stored, unstacked: None };
        }
        let person = &mut open.person;
        let before = Before::take(person, key, &mut content);
        let own = content.layers.extract_if(.., |layer| layer.source == self.source()).next();
        content.fingerprint = own.as_ref().and_then(|layer| layer.fingerprint);
        content.request = own.as_ref().and_then(|layer| layer.request.clone());
        content.data = own.as_ref().map(|layer| layer.data.clone()).unwrap_or_default();
        person.messages.extend(own.map(|layer| layer.message));
        let unstacked =
            Unstacked { before, last_cap: person.last_cap, undeliverable: person.consent.undeliverable };
        OpenMessage { key, content, is_content_stored: false, unstacked: Some(unstacked) }
    }

    /// Stores a message. Returns whether a message with layers is any different for it.
    pub(super) fn close_message(&mut self, open: &mut OpenPerson, message: OpenMessage) -> bool {
        let OpenMessage { key, mut content, is_content_stored, unstacked } = message;
        let mut has_changed = false;
        if let Some(Unstacked { before, last_cap, undeliverable }) = unstacked {
            let own = open.person.take_message(key).map(|own| Layer::new(self.source(), own, &mut content));
            content.layers.extend(own);
            // One layer's times may be outranked, so the person learns only from the whole.
            open.person.last_cap = last_cap;
            open.person.consent.undeliverable = undeliverable;
            has_changed = self.restack(open, key, &mut content, &before) != Restacked::Same;
        }
        // A delivered message's content cannot be needed again.
        let is_delivered = open.person.message(key).is_some_and(|message| message.delivered_at.is_some());
        let is_emptied = is_delivered && (content.request.is_some() || !content.data.is_empty());
        if is_emptied {
            content.request = None;
            content.data.clear();
        }
        if is_emptied || !is_content_stored {
            self.db.put::<Messages>(&key, &content);
        }
        open.reach_back_for(key, self.db);
        if open.person.messages.iter().any(Message::is_from_files_only) {
            self.absorb_twin(open, key, content);
        }
        has_changed
    }

    fn restack(
        &mut self,
        open: &mut OpenPerson,
        key: Key,
        content: &mut MessageContent,
        before: &Before,
    ) -> Restacked {
        let change = layers::restack(&mut open.person, key, content, before);
        if change == Restacked::Corrected {
            self.void_approvals(&mut open.person, &[key], VoidReason::ImportChanged);
        }
        self.relearn(open, key, before.message.as_ref());
        change
    }

    /// Brings what the person's record has learnt in line with a message that was `old`.
    fn relearn(&self, open: &mut OpenPerson, key: Key, old: Option<&Message>) {
        if let Some(old) = old.filter(|old| layers::has_withdrawn(old, open.person.message(key))) {
            open.read_archive(self.db);
            layers::unlearn(self.db, &mut open.person, old);
        }
        let person = &mut open.person;
        if let Some(message) = person.messages.iter().find(|message| message.key == key) {
            person.last_cap = person.last_cap.max(message.capped_by_meta_at());
            layers::learn_reach(&mut person.consent.undeliverable, message);
        }
    }

    /// Takes over the layers of a message that files told of under a lesser id, if this is that message.
    fn absorb_twin(&mut self, open: &mut OpenPerson, key: Key, mut content: MessageContent) {
        let import = self.import.and_then(|id| Some((id, self.db.get::<Imports>(&id)?.terms)));
        let Some(told) = open.person.message(key) else { return };
        let search =
            TwinSearch { db: self.db, told, import: import.as_ref().map(|(id, terms)| (*id, terms)) };
        let Some(twin) = twins::absorbed_by(&search, &open.person.messages) else { return };
        let Some(mut twins_content) = self.db.get::<Messages>(&twin) else { return };
        open.read_archive(self.db);

        let person = &mut open.person;
        let own = Before::take(person, key, &mut content);
        let before = Before::take(person, twin, &mut twins_content);
        content.layers.splice(..0, twins_content.layers);
        person.pass_on(twin, key);
        for attempt in person.attempts.iter().filter(|attempt| attempt.covers.contains(&key)) {
            if let Some(to) = self.db.get::<Exported>(&(attempt.batch, twin)) {
                self.db.remove::<Exported>(&(attempt.batch, twin));
                self.db.put::<Exported>(&(attempt.batch, key), &to);
            }
        }
        open.passed_on.push((twin, key));
        self.restack(open, key, &mut content, &before);
        self.relearn(open, key, own.message.as_ref());
        self.db.remove::<Messages>(&twin);
        self.db.put::<Messages>(&key, &content);
    }
}
