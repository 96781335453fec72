//! What the business tells us: its sends, its orders, and its records of consent.

use rustc_hash::FxHashMap;

use super::{Fold, Receipt, errors::Origin, people::Open};
use crate::domain::{
    account::Number,
    address::Address,
    campaign::Campaign,
    catalogue::TemplateRef,
    codes::{self, Reach, Reaction},
    event::Step,
    fact::{Order, Send, Source},
    ids::Key,
    message::{NamedBy, Registered},
    person::{Person, PersonKey, Purchase},
    tables::Messages,
    text::{clip, counted},
    time::{Time, keep_earliest},
};

impl Fold<'_> {
    pub(super) fn sends(&mut self, sends: &[Send], file: Option<Source>) -> Receipt {
        let mut fingerprints: FxHashMap<Key, Option<Key>> = FxHashMap::default();
        let (mut conflicts, mut already_known) = (Vec::new(), 0);
        for (index, send) in sends.iter().enumerate() {
            let key = Key::of(&send.message_id);
            let known = fingerprints
                .entry(key)
                .or_insert_with(|| self.book.get::<Messages>(&key).and_then(|known| known.fingerprint));
            match (*known, send.fingerprint) {
                (Some(known), Some(new)) if known != new => conflicts.push(index),
                (Some(_), _) => already_known += 1,
                (None, new) => *known = new,
            }
        }
        if file.is_some() || conflicts.is_empty() {
            for (index, send) in
                sends.iter().enumerate().filter(|(index, _)| conflicts.binary_search(index).is_err())
            {
                self.send(send, index as u32);
            }
        }
        let new = (sends.len() - conflicts.len()) as u64 - already_known;
        if let Some(file) = file.filter(|_| new > 0) {
            self.audit(
                file.by,
                "import",
                format!("{} from {}", counted(new, "send", "sends"), file.name),
                None,
                Vec::new(),
            );
        }
        Receipt::Taken { already_known, conflicts }
    }

    fn send(&mut self, send: &Send, item: u32) {
        let key = Key::of(&send.message_id);
        let known = self.book.get::<Messages>(&key);
        let owner = known
            .as_ref()
            .map(|known| known.owner.clone())
            .or(send.who.is_empty().then_some(PersonKey::Nameless(key)));
        let Some(mut open) = self.open(owner, &send.who) else { return };
        let (registered, origin) = self.register(&mut open, key, send, known);
        if let Some(code) = send.refused {
            self.advance(&mut open.person, key, &send.message_id, Step::Failed(code), self.now, item);
        }
        self.file_message(&open.key, &open.person, key, Some(registered), true);
        self.close(open);
        // A caller's token and app are not ours, so their troubles are not ours either.
        let shared = |code: &u32| {
            !matches!(
                codes::meaning(*code).reaction,
                Reaction::Halt(Reach::Everything) | Reaction::SlowDown(Reach::Everything, _)
            )
        };
        // Nor are those of a number that nothing else has shown to be the business's.
        let is_ours = origin.number.is_some_and(|number| Number::account(self.book, number).is_some());
        if let Some(code) = send.refused.filter(|code| is_ours && shared(code)) {
            self.react(code, self.now, origin);
        }
    }

    /// Gives a message its content.
    pub(super) fn register(
        &mut self,
        open: &mut Open,
        key: Key,
        send: &Send,
        known: Option<Registered>,
    ) -> (Registered, Origin) {
        let message = open.person.message_mut(key, self.now);
        let template_name = send.template.as_ref().map(|(name, _)| name);
        for (how, name) in [
            (NamedBy::Template, template_name),
            (NamedBy::Callback, send.callback_campaign.as_ref()),
            (NamedBy::Sender, send.campaign.as_ref()),
        ] {
            name.into_iter().for_each(|name| message.name_campaign(how, self.book.name(name)));
        }
        message.template =
            send.template.as_ref().map(|(name, language)| TemplateRef::remember(self.book, name, language));
        message.values = send.values;
        message.has_content |= send.request.is_some();
        // A repeat may add data, but an approval was given for the number and route as they were.
        if known.as_ref().is_none_or(|known| known.fingerprint.is_none()) {
            message.number = Some(self.book.name(&send.number));
            message.endpoint = Some(send.endpoint);
            message.to = send.who.first().map(|to| (to.clone(), send.bare));
        }
        message.paced |= send.paced;
        send.sent_at.into_iter().for_each(|at| keep_earliest(&mut message.began_at, at));
        send.expires_at.into_iter().for_each(|at| keep_earliest(&mut message.ends_at, at));
        let origin = Origin { number: message.number, template: message.template, called_at: None };

        let mut registered = known.unwrap_or_else(|| Registered::to(open.key.clone()));
        registered.fingerprint = registered.fingerprint.or(send.fingerprint);
        // An approval was given for the request as it was.
        registered.request = registered.request.take().or_else(|| send.request.clone());
        remember_data(&mut open.person, &mut registered, &send.data);
        (registered, origin)
    }

    pub(super) fn orders(&mut self, orders: &[Order]) -> Receipt {
        let (mut already_known, mut conflicts) = (0, Vec::new());
        for (index, order) in orders.iter().enumerate() {
            let message = order.message_id.as_deref().map(Key::of);
            let owner =
                message.and_then(|message| self.book.get::<Messages>(&message)).map(|known| known.owner);
            let label = order.campaign.as_deref().map(|campaign| self.book.name(campaign));
            let label = label.map(|label| Campaign::resolve(self.book, label, Time::EPOCH));
            let purchase =
                Purchase { at: order.at.unwrap_or(self.now), key: Key::of(&order.id), message, label };
            // The message says whose order it is. A phone beside it is no proof that two people are one.
            let who = order.who.as_slice();
            let Some(mut open) = self.open(owner.clone(), if owner.is_some() { &[] } else { who }) else {
                conflicts.push(index);
                continue;
            };
            if open.person.orders.iter().any(|known| known.key == purchase.key) {
                already_known += 1;
            } else {
                open.person.orders.push(purchase);
            }
            self.close(open);
        }
        Receipt::Taken { already_known, conflicts }
    }

    pub(super) fn consent(&mut self, people: &[(Address, bool)]) {
        for (who, consents) in people {
            self.edit(None, std::slice::from_ref(who), |fold, person| {
                person.consent.listed = Some((fold.now, *consents))
            });
        }
    }
}

pub(super) fn remember_data(
    person: &mut Person,
    registered: &mut Registered,
    data: &std::collections::BTreeMap<String, String>,
) {
    registered.data.extend(data.clone());
    if let Some(name) = data.get("name") {
        person.name = Some(clip(name, 100).into());
    }
}
