//! What the business tells us: its sends, its orders, and its records of consent.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{errors::ErrorOrigin, events::FiledMessage, people::Owners, transaction::Transaction};
use crate::{
    domain::{
        apply::Receipt,
        db::tables::Messages,
        records::{
            AuditAction, BusinessSend, DeliveryStep, ImportedFile, ListedConsent, MessageContent, NamedBy,
            Order, Person, Purchase, SentTo, StatedConsent,
        },
        rules::{gateway_guard, identity, still_true},
        types::{
            Category, Key, NumberId, PersonKey,
            error_codes::{self, Reach, Reaction},
            keep_earliest,
        },
    },
    text::{clip, counted},
};

/// This much of a person's name is kept.
const NAME_CHARS: usize = 100;

impl Transaction<'_> {
    pub(super) fn sends(&mut self, sends: &[BusinessSend], file: Option<ImportedFile>) -> Receipt {
        self.import = file.as_ref().and_then(|file| file.import);
        let mut fingerprints: FxHashMap<Key, Option<Key>> = FxHashMap::default();
        let mut conflicts = Vec::new();
        let mut already_known = 0;
        for (index, send) in sends.iter().enumerate().filter(|(_, send)| !send.through_gateway) {
            let key = Key::of(&send.message_id);
            let stored = || self.db.get::<Messages>(&key).and_then(|content| content.fingerprint);
            let known = fingerprints.entry(key).or_insert_with(stored);
            match (*known, send.fingerprint) {
                (Some(known), Some(new)) if known != new => conflicts.push(index),
                (Some(_), _) => already_known += 1,
                (None, new) => *known = new,
            }
        }
        // A request is taken whole or not at all. A file's other rows are taken in any case.
        if file.is_some() || conflicts.is_empty() {
            for (index, send) in sends.iter().enumerate() {
                if conflicts.binary_search(&index).is_err() {
                    self.send(send, index as u32);
                }
            }
        }
        let taken = (sends.len() - conflicts.len()) as u64;
        match file {
            Some(ImportedFile { import: Some(import), .. }) => self.count_imported(import, taken, |_| {}),
            Some(file) if taken > already_known => {
                let detail =
                    format!("{} from {}", counted(taken - already_known, "send", "sends"), file.name);
                self.audit(file.by, AuditAction::Import, detail);
            }
            _ => {}
        }
        Receipt::Taken { already_known, conflicts }
    }

    pub(super) fn send(&mut self, send: &BusinessSend, item: u32) {
        let mut who = identity::believable(&send.who);
        self.keep_open_only_for(who);
        let FiledMessage { id, key, content: stored } = self.look_up_message(&send.message_id, who.first());
        if id != send.message_id {
            // A fixed answer may repeat the same addresses too.
            who = &who[..1];
        }
        if send.through_gateway && stored.as_ref().is_some_and(|content| content.fingerprint.is_some()) {
            // An answer that repeats an id tells no more than silence does.
            let message_id = format!("{id}#{}", self.record);
            let who = who.iter().take(1).cloned().collect();
            return self.send(
                &BusinessSend { message_id, who, unanswered: true, through_gateway: false, ..send.clone() },
                item,
            );
        }
        let owner = match &stored {
            Some(content) => Some(content.owner.clone()),
            None if send.who.is_empty() => Some(PersonKey::RecipientOf(key)),
            None => None,
        };
        let Some(mut open) = self.open_recent(owner, who, send.sent_at.unwrap_or(self.now)) else { return };
        let mut opened = self.open_message(&mut open, key, stored);
        let origin = self.register(&mut open.person, key, send, opened.content_mut());
        if let Some(code) = send.refused {
            self.advance(&mut open.person, key, &id, DeliveryStep::Failed(code), self.now, item);
            if !send.withheld {
                self.note_undated(key, DeliveryStep::Failed(code));
            }
        }
        self.close_message(&mut open, opened);
        self.close_after_item(open);
        if let Some(code) = send.refused
            && !send.withheld
            && self.concerns_us(code, origin.number)
        {
            self.react(code, self.now, origin);
        }
    }

    /// Returns whether Meta's refusal of the business's own send says anything about ours.
    fn concerns_us(&self, code: u32, number: Option<NumberId>) -> bool {
        // A caller's token and app are not ours, so their troubles are not ours either.
        let is_the_callers_own = matches!(
            error_codes::meaning(code).reaction,
            Reaction::Halt(Reach::Everything) | Reaction::SlowDown(Reach::Everything, _)
        );
        // Nor are the troubles of a number that nothing else has shown to be the business's.
        let is_our_number = number.is_some_and(|number| self.db.waba_of(number).is_some());
        is_our_number && !is_the_callers_own
    }

    /// Gives a message its content, and returns where an error about it would come from.
    pub(super) fn register(
        &mut self,
        person: &mut Person,
        key: Key,
        send: &BusinessSend,
        content: &mut MessageContent,
    ) -> ErrorOrigin {
        let message = person.message_mut(key, self.now);
        if let Some(template) = &send.template {
            message.name_campaign(NamedBy::Template, self.db.intern(&template.name));
        }
        if let Some(name) = &send.callback_campaign {
            message.name_campaign(NamedBy::Callback, self.db.intern(name));
        }
        if let Some(name) = &send.campaign {
            message.name_campaign(NamedBy::Sender, self.db.intern(name));
        }
        message.template = send.template.as_ref().map(|it| self.db.intern_template(&it.name, &it.language));
        message.category = message.category.or_else(|| gateway_guard::category(self.db, send));
        message.values = send.values;
        message.shown = send.shown.or(message.shown);
        if message.references.is_empty() {
            let may_be_marketing = message.category != Some(Category::Utility);
            message.references = still_true::references_of(send, may_be_marketing);
        }
        message.unanswered |= send.unanswered;
        message.withheld |= send.withheld;
        message.has_content |= send.request.is_some();
        message.paced |= send.paced;
        if let Some(at) = send.sent_at {
            keep_earliest(&mut message.began_at, at);
        }
        if let Some(at) = send.expires_at {
            keep_earliest(&mut message.ends_at, at);
        }
        // A repeat may add data, but an approval was given for the number, route and request as they were.
        if content.fingerprint.is_none() {
            // A call to 360dialog names no number. Its statuses do.
            if !send.number.is_empty() {
                message.number = Some(self.db.intern(&send.number));
            }
            message.endpoint = Some(send.endpoint);
            message.to = send.who.first().map(|to| SentTo { address: to.clone(), lacked_plus: send.bare });
            content.fingerprint = send.fingerprint;
        }
        if content.request.is_none() {
            content.request.clone_from(&send.request);
        }
        let origin = ErrorOrigin::of(message);
        remember_data(person, content, &send.data);
        origin
    }

    pub(super) fn orders(&mut self, orders: &[Order]) -> Receipt {
        let mut already_known = 0;
        let mut conflicts = Vec::new();
        for (index, order) in orders.iter().enumerate() {
            let message = order.message_id.as_deref().map(Key::of);
            let label = order.campaign.as_deref().map(|campaign| self.db.intern(campaign));
            let label = label.map(|label| self.db.part_named(label).reported_as);
            let purchase = Purchase {
                at: order.at.unwrap_or(self.now),
                key: Key::of(&order.id),
                message,
                label,
                total: order.total,
            };
            // The message says whose order it is. A phone beside it is no proof that two people are one.
            let by_message = message.and_then(|message| self.open_recipient(message));
            let Some(mut open) = by_message.or_else(|| self.open_at(None, order.who.as_slice(), purchase.at))
            else {
                conflicts.push(index);
                continue;
            };
            let known = open.person.orders.iter_mut().find(|known| known.key == purchase.key);
            match known {
                _ if order.cancelled => open.person.orders.retain(|known| known.key != purchase.key),
                Some(known) => {
                    already_known += 1;
                    known.total = purchase.total.or(known.total);
                }
                None => open.person.orders.push(purchase),
            }
            self.close(open);
        }
        Receipt::Taken { already_known, conflicts }
    }

    pub(super) fn consent(&mut self, people: &[StatedConsent]) {
        for StatedConsent { who, consents } in people {
            let listed = ListedConsent { at: self.now, consents: *consents };
            let owners = if *consents { Owners::Present } else { Owners::All };
            self.edit_owners(who, owners, |_, person| person.consent.listed.replace(listed) != Some(listed));
        }
    }
}

/// Keeps a send's data for filling a re-send, and takes the person's name from it.
pub(super) fn remember_data(
    person: &mut Person,
    content: &mut MessageContent,
    data: &BTreeMap<String, String>,
) {
    content.data.extend(data.clone());
    if let Some(name) = data.get("name") {
        person.name = Some(clip(name, NAME_CHARS).into());
    }
}
