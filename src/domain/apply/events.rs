//! Applying a webhook's items: statuses, replies and Meta's notices.

use std::borrow::Cow;

use super::{errors::ErrorOrigin, transaction::Transaction};
use crate::domain::{
    apply::Receipt,
    db::tables::{Accounts, Attempts, Messages, Repeats, Seen},
    records::{
        AccountNotice, Actor, Addressee, AuditAction, BusinessSend, CappedId, Counter, DeliveryStep, Event,
        EventBody, MessageContent, NamedBy, Notification, Person, StatusUpdate, Wish,
    },
    rules::identity,
    types::{Address, DAY, Key, NumberId, PersonKey, Position, Time, keep_latest},
};

/// A time further ahead than this is a relay's mistake, and would shut the person out for good.
const FURTHEST_AHEAD: i64 = 30 * DAY;

/// What every item of a webhook has, as far as it can be believed.
struct Envelope<'a> {
    /// Its place in the webhook.
    item: u32,
    waba: &'a str,
    number: Option<NumberId>,
    at: Option<Time>,
    who: &'a [Address],
}

/// The id and key that a message is filed under, and its row if it has one yet.
pub(super) struct FiledMessage<'i> {
    pub id: Cow<'i, str>,
    pub key: Key,
    pub content: Option<MessageContent>,
}

impl Transaction<'_> {
    pub(super) fn events(&mut self, events: &[Event], campaign: Option<&str>) -> Receipt {
        let mut repeats = Vec::new();
        for (item, event) in (0..).zip(events) {
            if self.event(item, event, campaign) {
                self.db.add_for_good(Counter::Events, 1);
            } else {
                self.db.add_for_good(Counter::Duplicates, 1);
                repeats.push(item);
            }
        }
        if !repeats.is_empty() {
            self.db.put::<Repeats>(&self.record.into(), &repeats);
        }
        Receipt::Events { new: (events.len() - repeats.len()) as u64 }
    }

    /// Returns whether the item is new.
    fn event(&mut self, item: u32, event: &Event, campaign: Option<&str>) -> bool {
        let policy = self.db.policy();
        let (number, waba) = match event.alias.as_deref().and_then(|alias| policy.provider_number(alias)) {
            Some((number, waba)) => (Some(number), Some(waba)),
            None => (event.number.as_deref(), event.waba.as_deref()),
        };
        let envelope = Envelope {
            item,
            waba: waba.unwrap_or_default(),
            number: number.map(|number| self.db.intern(number)),
            at: event.at.filter(|&at| at < self.now + FURTHEST_AHEAD),
            who: &event.who,
        };
        if let (Some(number), Some(waba)) = (envelope.number, waba) {
            self.link_number(number, waba, envelope.at.unwrap_or(self.now));
        }
        match &event.body {
            EventBody::Status(status) => {
                if let (Some(send), Some(number)) = (&status.send, number) {
                    self.send(&BusinessSend { number: number.to_owned(), ..*send.clone() }, item);
                }
                self.status(status, &envelope, campaign)
            }
            EventBody::Notification(key, _) if self.db.get::<Seen>(key).is_some() => false,
            // An imported reply is known by its time and words, so that it can be imported again after an undo.
            EventBody::Notification(_, Notification::Reply(reply)) if self.import.is_some() => {
                self.close_kept();
                let said_to = Addressee::of_waba(envelope.waba);
                self.reply(reply, envelope.who, envelope.number, said_to, envelope.at)
            }
            EventBody::Notification(key, notification) => {
                self.db.put::<Seen>(key, &self.now);
                self.close_kept();
                self.notification(notification, &envelope);
                true
            }
        }
    }

    /// Returns whether the status is new.
    fn status(&mut self, status: &StatusUpdate, envelope: &Envelope, campaign: Option<&str>) -> bool {
        self.keep_open_only_for(envelope.who);
        let FiledMessage { id, key, content } =
            self.look_up_message(&status.message_id, envelope.who.first());
        let at = envelope.at.unwrap_or(self.now);
        let is_anonymous = content.is_none() && envelope.who.is_empty();
        let owners = [
            content.as_ref().map(|content| content.owner.clone()),
            status.tag.and_then(|tag| self.db.get::<Attempts>(&tag)),
            is_anonymous.then_some(PersonKey::RecipientOf(key)),
        ];
        let Some(mut open) = self.open_recent(owners.into_iter().flatten(), envelope.who, at) else {
            return false;
        };
        let opened = self.open_message(&mut open, key, content);
        let is_news =
            opened.as_stacked().cloned().is_none_or(|mut known| known.first_webhook_of(status.step));
        let message = open.person.message_mut(key, self.now);
        let is_new = message.first_webhook_of(status.step);
        message.number = message.number.or(envelope.number);
        message.tag = message.tag.or(status.tag);
        message.billing = message.billing.max(status.billing);
        if let Some(address) = envelope.who.first() {
            message.report_address(address);
        }
        if let Some(name) = campaign {
            message.name_campaign(NamedBy::Import, self.db.intern(name));
        }
        if let Some(name) = &status.campaign {
            message.name_campaign(NamedBy::Callback, self.db.intern(name));
        }
        let origin = ErrorOrigin::of(message);
        // A repeat with no time of its own must not move the person's 24 h.
        if is_new || envelope.at.is_some() {
            self.advance(&mut open.person, key, &id, status.step, at, envelope.item);
            if envelope.at.is_none() {
                self.note_undated(key, status.step);
            }
        }
        self.close_message(&mut open, opened);
        self.close_after_item(open);

        if is_new && is_news && status.step == DeliveryStep::Read && self.import.is_none() {
            self.db.add_for_good(Counter::ReadsHeard, 1);
        }
        if is_new
            && is_news
            && let DeliveryStep::Failed(code) = status.step
        {
            self.react(code, at, origin);
        }
        is_new && is_news
    }

    /// Finds the row of the message with this id that went to `to`.
    pub(super) fn look_up_message<'i>(&self, id: &'i str, to: Option<&Address>) -> FiledMessage<'i> {
        let filed = |id: Cow<'i, str>| {
            let key = Key::of(&id);
            FiledMessage { id, key, content: self.db.get::<Messages>(&key) }
        };
        let found = filed(id.into());
        let own_id = found.content.as_ref().and_then(|it| identity::unshared_id(self.db, id, &it.owner, to?));
        own_id.map_or(found, |own_id| filed(own_id.into()))
    }

    /// Moves a message on a step, and notes what that says about the person.
    pub(super) fn advance(
        &mut self,
        person: &mut Person,
        key: Key,
        id: &str,
        step: DeliveryStep,
        at: Time,
        item: u32,
    ) {
        let message = person.message_mut(key, self.now);
        message.reach(step, at);
        if message.capped_at().is_some() && message.capped_as.is_none() {
            message.capped_as =
                Some(CappedId { arrived: Position { record: self.record, item }, id: id.into() });
        }
        // The guard's refusal only repeats what is known of the person.
        if message.withheld {
            return;
        }
        let sender = self.db.sender_of(message);
        match step {
            DeliveryStep::Failed(code) => self.learn(person, code, sender, at),
            DeliveryStep::Delivered | DeliveryStep::Read | DeliveryStep::Played => {
                person.consent.undeliverable.set(false, at);
            }
            DeliveryStep::Queued | DeliveryStep::Sent => {}
        }
    }

    fn notification(&mut self, notification: &Notification, envelope: &Envelope) {
        let Envelope { waba, number, who, .. } = *envelope;
        let now = self.now;
        let at = envelope.at.unwrap_or(now);
        let policy = self.db.policy();
        match notification {
            Notification::Reply(reply) => {
                self.db.add_for_good(Counter::RepliesHeard, 1);
                _ = self.reply(reply, who, number, Addressee::of_waba(waba), Some(at));
            }
            Notification::Preference { stop } => self.edit_at(who, at, |person| {
                let wish = if *stop { Wish::StopAtMeta } else { Wish::ResumeAtMeta };
                person.hear(wish, Addressee::of_waba(waba), at, &policy);
                if *stop {
                    keep_latest(&mut person.consent.chose_to_stop_at, at);
                }
            }),
            Notification::OptOutAtProvider => {
                self.edit_at(who, at, |person| {
                    person.hear(Wish::Stop, Addressee::of_waba(waba), at, &policy);
                });
            }
            Notification::Moved { to } => self.number_changed(who, to, at),
            Notification::Account(notice) => self.account_notice(notice, waba, at),
            Notification::Template { name, language, notice } => {
                let waba = self.db.intern(waba);
                self.change_template(waba, name, language, |entry| entry.note(notice, at, now));
            }
            Notification::Error(code) => {
                self.react(*code, at, ErrorOrigin { number, template: None, called_at: None });
            }
            Notification::Other(_) => {}
            Notification::Unreadable(_) => self.db.add_for_good(Counter::Unreadable, 1),
        }
    }

    fn account_notice(&mut self, notice: &AccountNotice, waba: &str, at: Time) {
        let id = self.db.intern(waba);
        self.db.update::<Accounts, _>(&id, |account| account.note(notice, at));
        if matches!(notice, AccountNotice::Restricted(_) | AccountNotice::Lifted(_)) {
            self.audit(Actor::service(), AuditAction::Account, format!("account {waba}: {notice}"));
        }
    }
}
