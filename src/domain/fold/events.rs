//! Webhook items.

use super::{Fold, Receipt, errors::Origin};
use crate::domain::{
    account::{AccountNews, Number},
    address::Address,
    consent,
    event::{Event, Inbound, InboundKind, News, Status, Step, What},
    fact::{Actor, Fact},
    ids::{Key, Name, Position},
    message::{NamedBy, Registered},
    moves::Move,
    person::{Person, PersonKey, Reply},
    tables::{Accounts, Attempts, Messages, Numbers, Repeats, Seen},
    tally::Counter,
    text::clip,
    time::{DAY, Time},
};

const REPLY_CHARS: usize = 500;

impl Fold<'_> {
    pub(super) fn events(&mut self, events: &[Event], campaign: Option<&str>) -> Receipt {
        let mut repeats = Vec::new();
        for (item, event) in (0..).zip(events) {
            let number = event.number.as_deref().map(|number| self.book.name(number));
            // A time far ahead is a relay's mistake, and would shut the person out for good.
            let at = event.at.filter(|&at| at < self.now + 30 * DAY);
            if let (Some(number), Some(waba)) = (number, &event.waba) {
                self.link_number(number, waba, at.unwrap_or(self.now));
            }
            let new = match &event.what {
                What::Status(status) => self.status(status, &event.who, number, at, item, campaign),
                What::News(key, _) if self.book.get::<Seen>(key).is_some() => false,
                What::News(key, news) => {
                    self.book.put::<Seen>(key, &self.now);
                    self.news(news, event, number, at.unwrap_or(self.now));
                    true
                }
            };
            self.book.add(if new { Counter::Events } else { Counter::Duplicates }, 1);
            repeats.extend((!new).then_some(item));
        }
        if !repeats.is_empty() {
            self.book.put::<Repeats>(&self.record.into(), &repeats);
        }
        Receipt::Events { new: (events.len() - repeats.len()) as u64 }
    }

    pub(super) fn link_number(&mut self, number: Name, waba: &str, at: Time) {
        let known = self.book.get::<Numbers>(&number).unwrap_or_default();
        let waba = self.book.name(waba);
        if known.waba.is_none_or(|(since, known)| known != waba && at > since) {
            self.book.put::<Numbers>(&number, &Number { waba: Some((at, waba)), ..known });
        }
    }

    /// Says whether the status is new.
    fn status(
        &mut self,
        status: &Status,
        who: &[Address],
        number: Option<Name>,
        at: Option<Time>,
        item: u32,
        campaign: Option<&str>,
    ) -> bool {
        let key = Key::of(&status.message_id);
        let registered = self.book.get::<Messages>(&key);
        let owners = [
            registered.as_ref().map(|registered| registered.owner.clone()),
            status.tag.and_then(|tag| self.book.get::<Attempts>(&tag)),
            (registered.is_none() && who.is_empty()).then_some(PersonKey::Nameless(key)),
        ];
        let Some(mut open) = self.open(owners.into_iter().flatten(), who) else { return false };

        let message = open.person.message_mut(key, self.now);
        let new = message.first_webhook_of(status.step);
        message.number = message.number.or(number);
        message.tag = message.tag.or(status.tag);
        message.billing = message.billing.max(status.billing);
        who.first().into_iter().for_each(|address| message.report_address(address));
        for (how, name) in [(NamedBy::Import, campaign), (NamedBy::Callback, status.campaign.as_deref())] {
            name.into_iter().for_each(|name| message.name_campaign(how, self.book.name(name)));
        }
        let origin = Origin { number: message.number, template: message.template, called_at: None };
        // A repeat with no time of its own must not move a clock.
        if let Some(at) = at.or(new.then_some(self.now)) {
            self.advance(&mut open.person, key, &status.message_id, status.step, at, item);
        }
        self.file_message(&open.key, &open.person, key, registered, false);
        self.close(open);
        if let (Step::Failed(code), true) = (status.step, new) {
            self.react(code, at.unwrap_or(self.now), origin);
        }
        new
    }

    /// Moves a message on a step, with what that says about the person.
    pub(super) fn advance(
        &mut self,
        person: &mut Person,
        key: Key,
        id: &str,
        step: Step,
        at: Time,
        item: u32,
    ) {
        let message = person.message_mut(key, self.now);
        message.reach(step, at);
        if message.capped_at().is_some() {
            message.capped_as.get_or_insert_with(|| (Position { record: self.record, item }, id.into()));
        }
        match step {
            Step::Failed(code) => super::errors::learn(person, code, at),
            Step::Delivered | Step::Read | Step::Played => person.consent.undeliverable.set(false, at),
            Step::Queued | Step::Sent => {}
        }
    }

    /// Stores whose message this is, and lets go of its content once it is delivered.
    pub(super) fn file_message(
        &mut self,
        owner: &PersonKey,
        person: &Person,
        key: Key,
        known: Option<Registered>,
        changed: bool,
    ) {
        let mut changed = changed || known.is_none();
        let mut registered = known.unwrap_or_else(|| Registered::to(owner.clone()));
        if person.message(key).is_some_and(|message| message.delivered_at.is_some()) {
            changed |= registered.request.take().is_some() | !std::mem::take(&mut registered.data).is_empty();
        }
        if changed {
            self.book.put::<Messages>(&key, &registered);
        }
    }

    fn news(&mut self, news: &News, event: &Event, number: Option<Name>, at: Time) {
        match news {
            News::Reply(reply) => self.reply(reply, &event.who, number, at),
            News::Preference { stop } => self.edit(None, &event.who, |_, person| {
                let consent = &mut person.consent;
                consent.stopped_at_meta.set(*stop, at);
                consent.chose_to_stop_at = consent.chose_to_stop_at.max(stop.then_some(at));
            }),
            News::Moved { to } => self.edit(None, &[&event.who[..], to].concat(), |_, person| {
                person.moves.add(Move { at, from: event.who.clone(), to: to.clone() });
            }),
            News::Account(news) => self.account_news(news, event.waba.as_deref().unwrap_or_default(), at),
            News::Template { name, language, news } => {
                let waba = self.book.name(event.waba.as_deref().unwrap_or_default());
                self.template_news(waba, name, language, news, at);
            }
            News::Error(code) => self.react(*code, at, Origin { number, template: None, called_at: None }),
            News::Other(_) => {}
            News::Unreadable(_) => self.book.add(Counter::Unreadable, 1),
        }
    }

    fn reply(&mut self, reply: &Inbound, who: &[Address], number: Option<Name>, at: Time) {
        let says_stop = consent::says_stop(reply, &self.book.policy());
        if let (Some(true), Some(who)) = (says_stop, who.first()) {
            self.conclusions.push(Fact::StopRead { who: who.clone(), at });
        }
        self.edit(None, who, |_, person| {
            says_stop.into_iter().for_each(|stop| person.consent.said_stop.set(stop, at));
            person.consent.undeliverable.set(false, at);
            person.add_replies([Reply {
                at,
                number,
                opens_window: reply.kind != InboundKind::Gesture,
                stop: says_stop == Some(true),
                answers: reply.answers.as_deref().map(Key::of),
                text: clip(&reply.text, REPLY_CHARS).into(),
            }]);
        });
    }

    fn account_news(&mut self, news: &AccountNews, waba: &str, at: Time) {
        let name = self.book.name(waba);
        self.book.update::<Accounts, _>(&name, |account| account.hear(news, at));
        if matches!(news, AccountNews::Restricted(_) | AccountNews::Lifted(_)) {
            self.audit(Actor::service(), "account", format!("account {waba}: {news}"), None, Vec::new());
        }
    }
}
