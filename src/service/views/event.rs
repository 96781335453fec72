//! A webhook item in plain words.

use crate::{
    domain::{
        db::Db,
        records::{DeliveryStep, Event, EventBody, Notification, TemplateNotice},
        rules::{
            identity,
            stop_replies::{self, ReplyMeaning},
        },
        types::{Address, Key, Position, Time, error_codes},
    },
    protocol::{
        feed::{EventKind, FeedEvent},
        filter::{Field, Filter, phone_digits},
    },
    text::clip,
};

const LONGEST_TEXT: usize = 400;

/// An event whose campaign is looked up only if it is needed: that costs more than all the rest.
pub struct Described<'a> {
    db: &'a Db,
    who: &'a [Address],
    event: FeedEvent,
    looked_up: bool,
}

impl<'a> Described<'a> {
    pub fn new(db: &'a Db, event: &'a Event, position: Position, received_at: Time) -> Self {
        let (kind, code, text) = describe(db, event);
        let message_id = match &event.body {
            EventBody::Status(status) => Some(status.message_id.clone()),
            EventBody::Notification(..) => None,
        };
        let (at, recipient, text) = (
            event.at.unwrap_or(received_at),
            event.who.first().cloned(),
            clip(&text, LONGEST_TEXT).to_owned(),
        );
        let shown =
            FeedEvent { position, at, received_at, kind, recipient, message_id, campaign: None, code, text };
        Self { db, who: &event.who, event: shown, looked_up: false }
    }

    fn campaign(&mut self) -> Option<&str> {
        if let (false, Some(key)) =
            (std::mem::replace(&mut self.looked_up, true), self.event.message_id.as_deref().map(Key::of))
            && let Some(message) =
                identity::recipient_of(self.db, key).as_ref().and_then(|person| person.message(key))
        {
            self.event.campaign = Some(self.db.text(message.campaign));
            if message.attempt.is_some() {
                self.event.text.insert_str(0, "our second try: ");
            }
        }
        self.event.campaign.as_deref()
    }

    pub fn matches(&mut self, filter: &Filter) -> bool {
        filter.matches(|field, value| {
            let on = |wanted| field == wanted || field == Field::Any;
            let is_them = |address: &Address| {
                let digits = phone_digits(value);
                address.to_string().to_lowercase().contains(digits.as_deref().unwrap_or(value))
                    || Address::parse(value).is_some_and(|sought| sought.same_as(address))
            };
            (on(Field::Kind) && self.event.kind.name().starts_with(value))
                || (on(Field::Code)
                    && self.event.code.is_some_and(|code| error_codes::label(code).starts_with(value)))
                || (on(Field::Person) && self.who.iter().any(is_them))
                || (field == Field::Any && self.event.text.to_lowercase().contains(value))
                || (field == Field::Any
                    && self.event.message_id.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(value)))
                || (on(Field::Campaign)
                    && self.campaign().is_some_and(|campaign| campaign.to_lowercase().contains(value)))
        })
    }

    pub fn finish(mut self) -> FeedEvent {
        self.campaign();
        self.event
    }
}

fn describe(db: &Db, event: &Event) -> (EventKind, Option<u32>, String) {
    let plain = |kind, text: &str| (kind, None, text.to_owned());
    let news = match &event.body {
        EventBody::Notification(_, news) => news,
        EventBody::Status(status) => {
            return match status.step {
                DeliveryStep::Queued => plain(EventKind::Sent, "queued at the provider"),
                DeliveryStep::Sent => plain(EventKind::Sent, "left Meta"),
                DeliveryStep::Delivered => plain(EventKind::Delivered, "reached their phone"),
                DeliveryStep::Read => plain(EventKind::Read, "they read it"),
                DeliveryStep::Played => plain(EventKind::Read, "they played it"),
                DeliveryStep::Failed(error_codes::CAPPED)
                    if event.who.first().is_some_and(|who| who.country().is_us()) =>
                {
                    (
                        EventKind::Capped,
                        Some(error_codes::CAPPED),
                        "131049: Meta delivers no marketing to US numbers".into(),
                    )
                }
                DeliveryStep::Failed(error_codes::CAPPED) => {
                    (EventKind::Capped, Some(error_codes::CAPPED), error_codes::describe(error_codes::CAPPED))
                }
                DeliveryStep::Failed(code) => {
                    let text =
                        format!("{}. {}", error_codes::describe(code), error_codes::meaning(code).advice);
                    (EventKind::Failed, Some(code).filter(|code| *code != error_codes::UNSPECIFIED), text)
                }
            };
        }
    };
    match news {
        Notification::Reply(reply) => match stop_replies::read(reply, &db.policy()) {
            ReplyMeaning::Stop => plain(EventKind::OptOut, &format!("asked to stop: {}", reply.text)),
            ReplyMeaning::Resume => plain(EventKind::OptIn, &format!("asked to start again: {}", reply.text)),
            ReplyMeaning::Ordinary => plain(EventKind::Reply, &reply.text),
        },
        Notification::Preference { stop: true } => {
            plain(EventKind::OptOut, "stopped your marketing in WhatsApp")
        }
        Notification::Preference { stop: false } => {
            plain(EventKind::OptIn, "resumed your marketing in WhatsApp")
        }
        Notification::Moved { .. } => plain(EventKind::Other, "changed number"),
        Notification::Account(news) => plain(EventKind::Account, &news.to_string()),
        Notification::Template { name, language, notice: news } => {
            plain(EventKind::Template, &format!("{name} ({language}) {}", template_news(news)))
        }
        Notification::Error(code) => (
            EventKind::Account,
            Some(*code),
            format!("{}. {}", error_codes::describe(*code), error_codes::meaning(*code).advice),
        ),
        Notification::Other(text) => plain(EventKind::Other, text),
        Notification::Unreadable(why) => {
            plain(EventKind::Unreadable, &format!("kept, but not understood: {why}"))
        }
    }
}

fn template_news(news: &TemplateNotice) -> String {
    match news {
        TemplateNotice::Status { status, category, reason } => {
            let category = category.map(|category| format!(" as {category}")).unwrap_or_default();
            format!(
                "is {status}{category}{}",
                reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default()
            )
        }
        TemplateNotice::Category { now, pending: Some(pending), .. } => {
            format!("is {now}, and will become {pending}")
        }
        TemplateNotice::Category { now, .. } => format!("is now {now}"),
        TemplateNotice::Quality(quality) => format!("has {quality} quality"),
        TemplateNotice::Edited(_) => "was edited".into(),
    }
}
