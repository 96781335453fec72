//! Working a message out from what each source said of it, so that one source can be taken away again.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{tombstones, twins::SAME_EVENT};
use crate::domain::{
    db::{Db, tables::Messages},
    records::{
        CallProgress, CappedId, Layer, LayerSource, Message, MessageContent, MessageFailure, Person,
        Provenance, Switch, TimeSource,
    },
    types::{CampaignId, ImportId, Key, PersonKey, Time, error_codes},
};

impl Layer {
    /// Makes a layer of a message, and of the content that it takes out of `content`.
    pub fn new(source: LayerSource, message: Message, content: &mut MessageContent) -> Self {
        let is_needed = message.delivered_at.is_none();
        let data = std::mem::take(&mut content.data);
        Self {
            source,
            fingerprint: content.fingerprint.take(),
            request: content.request.take().filter(|_| is_needed),
            data: if is_needed { data } else { Default::default() },
            message: without_derived(message),
        }
    }
}

fn without_derived(message: Message) -> Message {
    let none = CampaignId::default();
    Message { campaign: none, known_as: none, is_after_end: false, attempt: None, ..message }
}

/// What working a message out afresh did to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Restacked {
    Same,
    Changed,
    /// Its cap is gone, or a retry would no longer be what a preview showed.
    Corrected,
}

/// A message and its content as they were, before a source had its say.
pub struct Before {
    pub message: Option<Message>,
    content: MessageContent,
}

impl Before {
    /// Takes the message out of the person's list, until [`restack`] puts it back.
    pub fn take(person: &mut Person, key: Key, content: &mut MessageContent) -> Self {
        let layers = std::mem::take(&mut content.layers);
        let before = Self { message: person.take_message(key), content: content.clone() };
        content.layers = layers;
        if let Some(live) = before.message.clone().filter(|_| content.layers.is_empty()) {
            let layer = Layer::new(LayerSource::Live, live, content);
            content.layers.push(layer);
        }
        before
    }
}

/// Works a message and its content out from `content.layers`, and gives it to the person. With no layers
/// left, the message is gone.
pub fn restack(person: &mut Person, key: Key, content: &mut MessageContent, before: &Before) -> Restacked {
    let is_replaced =
        |layer: &Layer| layer.source != LayerSource::Undone && layer.message.capped_at().is_some();
    if content.layers.iter().any(is_replaced) {
        content.layers.retain(|layer| layer.source != LayerSource::Undone);
    }
    let Some(mut message) = stack(key, content) else {
        person.dismissed.retain(|dismissed| *dismissed != key);
        return Restacked::Corrected;
    };
    if let Some(old) = before.message.as_ref().filter(|old| old.capped_at() == message.capped_at()) {
        message.expired_after = old.expired_after;
    }
    if content.layers.iter().all(|layer| layer.source == LayerSource::Live) {
        content.layers.clear();
        message.provenance = None;
    }
    let change = compare(before, &message, content);
    person.messages.push(message);
    change
}

fn compare(before: &Before, message: &Message, content: &MessageContent) -> Restacked {
    let Some(old) = &before.message else { return Restacked::Changed };
    let facts = |message: &Message| without_derived(Message { provenance: None, ..message.clone() });
    let has_lost_its_cap = old.capped_at().is_some() && message.capped_at().is_none();
    let has_other_data = contradicts(&before.content.data, &content.data);
    let is_another_request = before.content.request.is_some() && before.content.request != content.request;
    let is_another_send =
        is_another_request || has_other_data || old.number.is_some_and(|it| Some(it) != message.number);
    if message.delivered_at.is_none() && (has_lost_its_cap || is_another_send) {
        Restacked::Corrected
    } else if facts(old) != facts(message) || before.content.data != content.data {
        Restacked::Changed
    } else {
        Restacked::Same
    }
}

type Data = BTreeMap<String, String>;

fn contradicts(earlier: &Data, later: &Data) -> bool {
    earlier.iter().any(|(name, value)| later.get(name).is_some_and(|now| now != value))
}

/// What came live outranks any file, and a later file outranks an earlier one.
fn stack(key: Key, content: &mut MessageContent) -> Option<Message> {
    let mut ranked: Vec<&Layer> = content.layers.iter().rev().collect();
    ranked.sort_by_key(|layer| layer.source != LayerSource::Live);
    let messages: Vec<&Message> = ranked.iter().map(|layer| &layer.message).collect();
    let mut data = Data::new();
    for layer in ranked.iter().rev() {
        data.extend(layer.data.clone());
    }
    // A request that was made up from a row is wrong once a later file corrects that row.
    let is_sound = |layer: &&&Layer| layer.message.has_content && !contradicts(&layer.data, &data);
    let sent =
        ranked.iter().find(|layer| layer.fingerprint.is_some()).or_else(|| ranked.iter().find(is_sound));

    let mut message = Message { key, ..sent.or(ranked.first())?.message.clone() };
    message.has_content &= sent.is_some();
    add_details(&mut message, &messages);
    add_outcomes(&mut message, &messages);
    message.provenance = Some(Box::new(provenance(&ranked)));
    let is_needed = message.delivered_at.is_none();
    content.fingerprint = sent.and_then(|layer| layer.fingerprint);
    content.request = sent.and_then(|layer| layer.request.clone()).filter(|_| is_needed);
    content.data = if is_needed { data } else { Data::new() };
    Some(message)
}

fn add_details(message: &mut Message, ranked: &[&Message]) {
    let labels = ranked.iter().filter_map(|layer| layer.label);
    message.label = labels.min_by_key(|label| Reverse(label.named_by));
    for layer in ranked {
        message.template = message.template.or(layer.template);
        message.number = message.number.or(layer.number);
        message.brand = message.brand.or(layer.brand);
        message.tag = message.tag.or(layer.tag);
        message.billing = message.billing.max(layer.billing);
        message.known_at = message.known_at.min(layer.known_at);
        message.ends_at = message.ends_at.into_iter().chain(layer.ends_at).min();
        message.reported_sent |= layer.reported_sent;
        message.paced |= layer.paced;
        message.steps_by_webhook |= layer.steps_by_webhook;
    }
    message.reported_to = ranked.iter().find_map(|layer| layer.reported_to.clone());
}

/// Each time comes from the best source that has one. Of two guesses the earlier is nearer the truth.
fn add_outcomes(message: &mut Message, ranked: &[&Message]) {
    let earliest = |time: fn(&Message) -> Option<Time>| {
        let times = ranked.iter().filter_map(|layer| Some((layer.outcome_time(), time(layer)?)));
        times.min().map(|(_, at)| at)
    };
    message.delivered_at = earliest(|layer| layer.delivered_at);
    message.read_at = earliest(|layer| layer.read_at);
    let starts = ranked.iter().filter_map(|layer| Some((layer.is_undated(), layer.began_at?)));
    message.began_at = starts.min().map(|(_, at)| at);

    let mut codes: Vec<u32> =
        ranked.iter().flat_map(|layer| &layer.failures).map(|failure| failure.code).collect();
    codes.sort_unstable();
    codes.dedup();
    message.failures = codes
        .into_iter()
        .filter_map(|code| Some(MessageFailure { code, at: failed_at(ranked, code)?.1 }))
        .collect();

    let ids = || ranked.iter().filter_map(|layer| layer.capped_as.as_ref());
    let own_id = ids().find(|capped| Key::of(&capped.id) == message.key).map(|capped| capped.id.clone());
    let id = || own_id.unwrap_or_else(|| message.key.as_id().into());
    message.capped_as =
        ids().map(|capped| capped.arrived).min().map(|arrived| CappedId { arrived, id: id() });
}

/// A stated time that is clearly later wins, since a cap taken for older than it is would be retried early.
fn failed_at(ranked: &[&Message], code: u32) -> Option<(TimeSource, Time)> {
    let times = ranked.iter().filter_map(|layer| Some((layer.outcome_time(), layer.failed_at(code)?)));
    times.reduce(|best, other| match (best.0, other.0) {
        (TimeSource::Guess, TimeSource::Guess) => best.min(other),
        (a, b) if b < a || (a == b && other.1 > best.1 + SAME_EVENT) => other,
        _ => best,
    })
}

fn provenance(ranked: &[&Layer]) -> Provenance {
    let messages = || ranked.iter().map(|layer| &layer.message);
    let imports = ranked.iter().filter_map(|layer| match layer.source {
        LayerSource::Import(import) => Some(import),
        LayerSource::Live | LayerSource::Undone => None,
    });
    let is_capped = messages().any(|layer| layer.capped_at().is_some());
    let has_outcome =
        |layer: &&Message| if is_capped { layer.capped_at().is_some() } else { layer.began_at.is_some() };
    let dated = messages().filter(|layer| layer.began_at.is_some());
    Provenance {
        imports: imports.collect(),
        files_only: ranked.iter().all(|layer| layer.source != LayerSource::Live),
        id: messages().map(Message::id_kind).min().unwrap_or_default(),
        sending_time: dated.map(Message::sending_time).min().unwrap_or_default(),
        outcome_time: messages().filter(has_outcome).map(Message::outcome_time).min().unwrap_or_default(),
    }
}

/// Returns whether a message no longer says something that the person's record has learnt from it.
pub fn has_withdrawn(before: &Message, after: Option<&Message>) -> bool {
    let told = |message: &Message| {
        [
            message.capped_at(),
            message.failed_at(error_codes::UNDELIVERABLE),
            message.delivered_at,
            message.read_at,
        ]
    };
    let now = after.map(told).unwrap_or_default();
    told(before).into_iter().zip(now).any(|(old, new)| old.is_some() && old != new)
}

/// Takes back what the person's record learnt from a message. Their archive must have been read.
pub fn unlearn(db: &Db, person: &mut Person, old: &Message) {
    if person.last_cap.is_some() && person.last_cap == old.capped_by_meta_at() {
        let forgotten = person
            .aliases
            .iter()
            .filter_map(|alias| tombstones::recall(db, &PersonKey::from(alias))?.last_cap);
        person.last_cap =
            person.messages.iter().filter_map(Message::capped_by_meta_at).chain(forgotten).max();
    }
    let known = &mut person.consent.undeliverable;
    let times =
        [old.failed_at(error_codes::UNDELIVERABLE), old.delivered_at, old.read_at].into_iter().flatten();
    let was = *known;
    for at in times {
        known.forget(at);
    }
    if *known != was {
        let refused = CallProgress::Refused(error_codes::UNDELIVERABLE);
        for it in person.attempts.iter().filter(|it| it.progress == refused) {
            known.set(true, it.at);
        }
        for reply in &person.replies {
            known.set(false, reply.at);
        }
        for message in &person.messages {
            learn_reach(known, message);
        }
    }
}

/// Notes what a message says of whether its person can be reached.
pub fn learn_reach(undeliverable: &mut Switch, message: &Message) {
    if let Some(at) = message.failed_at(error_codes::UNDELIVERABLE) {
        undeliverable.set(true, at);
    }
    if let Some(at) = message.read_at.or(message.delivered_at) {
        undeliverable.set(false, at);
    }
}

/// One message, after an import has been taken out of it.
pub struct TakenBack {
    pub key: Key,
    /// It is `None` where nothing else told of the message.
    pub content: Option<MessageContent>,
    pub change: Restacked,
    /// Its cap stays, because something was sent for it.
    pub was_sent_for: bool,
}

/// Takes an import out of a person, whose archive must have been read. Their opt-outs stay.
pub fn take_back(db: &Db, person: &mut Person, import: ImportId) -> Vec<TakenBack> {
    person.replies.retain(|reply| reply.imports != [import]);
    for reply in &mut person.replies {
        reply.imports.retain(|other| *other != import);
    }
    let told_of = person.messages.iter().filter(|message| message.imports().contains(&import));
    let keys: Vec<Key> = told_of.map(|message| message.key).collect();
    keys.into_iter().map(|key| take_back_one(db, person, key, import)).collect()
}

fn take_back_one(db: &Db, person: &mut Person, key: Key, import: ImportId) -> TakenBack {
    let mut content =
        db.get::<Messages>(&key).unwrap_or_else(|| MessageContent::unknown(PersonKey::RecipientOf(key)));
    let is_spent = person.attempts.iter().any(|attempt| attempt.covers.contains(&key));
    let before = Before::take(person, key, &mut content);
    content.layers.retain_mut(|layer| {
        if layer.source != LayerSource::Import(import) {
            return true;
        }
        layer.source = LayerSource::Undone;
        is_spent && layer.message.capped_at().is_some()
    });
    let change = restack(person, key, &mut content, &before);
    if let Some(old) = &before.message {
        unlearn(db, person, old);
        if person.name.as_deref() == before.content.data.get("name").map(String::as_str) {
            person.name = content.data.get("name").map(|name| name.as_str().into());
        }
    }
    let was_sent_for = content.layers.iter().any(|layer| layer.source == LayerSource::Undone);
    TakenBack { key, content: person.message(key).map(|_| content), change, was_sent_for }
}
