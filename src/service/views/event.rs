//! A webhook item in plain words.

use crate::{
    domain::{
        address::Address,
        book::Book,
        catalogue::TemplateNews,
        codes, consent,
        event::{Event, News, Step, What},
        ids::{Key, Position},
        person::Person,
        text::clip,
        time::Time,
    },
    protocol::{
        feed::{EventKind, FeedEvent},
        filter::{Field, Filter, phone_digits},
    },
};

const LONGEST_TEXT: usize = 400;

/// An event whose campaign is looked up only if it is needed: that costs more than all the rest.
pub struct Described<'a> {
    book: &'a Book,
    who: &'a [Address],
    event: FeedEvent,
    looked_up: bool,
}

impl<'a> Described<'a> {
    pub fn new(book: &'a Book, event: &'a Event, position: Position, received_at: Time) -> Self {
        let (kind, code, text) = describe(book, event);
        let message_id = match &event.what {
            What::Status(status) => Some(status.message_id.clone()),
            What::News(..) => None,
        };
        let (at, recipient, text) = (
            event.at.unwrap_or(received_at),
            event.who.first().cloned(),
            clip(&text, LONGEST_TEXT).to_owned(),
        );
        let shown =
            FeedEvent { position, at, received_at, kind, recipient, message_id, campaign: None, code, text };
        Self { book, who: &event.who, event: shown, looked_up: false }
    }

    fn campaign(&mut self) -> Option<&str> {
        if let (false, Some(key)) =
            (std::mem::replace(&mut self.looked_up, true), self.event.message_id.as_deref().map(Key::of))
            && let Some(message) =
                Person::of_message(self.book, key).as_ref().and_then(|person| person.message(key))
        {
            self.event.campaign = Some(self.book.text(message.campaign));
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
                    && self.event.code.is_some_and(|code| codes::label(code).starts_with(value)))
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

fn describe(book: &Book, event: &Event) -> (EventKind, Option<u32>, String) {
    let plain = |kind, text: &str| (kind, None, text.to_owned());
    let news = match &event.what {
        What::News(_, news) => news,
        What::Status(status) => {
            return match status.step {
                Step::Queued => plain(EventKind::Sent, "queued at the provider"),
                Step::Sent => plain(EventKind::Sent, "left Meta"),
                Step::Delivered => plain(EventKind::Delivered, "reached their phone"),
                Step::Read => plain(EventKind::Read, "they read it"),
                Step::Played => plain(EventKind::Read, "they played it"),
                Step::Failed(codes::CAPPED) if event.who.first().is_some_and(|who| who.country().is_us()) => {
                    (
                        EventKind::Capped,
                        Some(codes::CAPPED),
                        "131049: Meta delivers no marketing to US numbers".into(),
                    )
                }
                Step::Failed(codes::CAPPED) => {
                    (EventKind::Capped, Some(codes::CAPPED), codes::describe(codes::CAPPED))
                }
                Step::Failed(code) => {
                    let text = format!("{}. {}", codes::describe(code), codes::meaning(code).advice);
                    (EventKind::Failed, Some(code).filter(|code| *code != codes::UNSPECIFIED), text)
                }
            };
        }
    };
    match news {
        News::Reply(reply) => match consent::says_stop(reply, &book.policy()) {
            Some(true) => plain(EventKind::OptOut, &format!("asked to stop: {}", reply.text)),
            Some(false) => plain(EventKind::OptIn, &format!("asked to start again: {}", reply.text)),
            None => plain(EventKind::Reply, &reply.text),
        },
        News::Preference { stop: true } => plain(EventKind::OptOut, "stopped your marketing in WhatsApp"),
        News::Preference { stop: false } => plain(EventKind::OptIn, "resumed your marketing in WhatsApp"),
        News::Moved { .. } => plain(EventKind::Other, "changed number"),
        News::Account(news) => plain(EventKind::Account, &news.to_string()),
        News::Template { name, language, news } => {
            plain(EventKind::Template, &format!("{name} ({language}) {}", template_news(news)))
        }
        News::Error(code) => (
            EventKind::Account,
            Some(*code),
            format!("{}. {}", codes::describe(*code), codes::meaning(*code).advice),
        ),
        News::Other(text) => plain(EventKind::Other, text),
        News::Unreadable(why) => plain(EventKind::Unreadable, &format!("kept, but not understood: {why}")),
    }
}

fn template_news(news: &TemplateNews) -> String {
    match news {
        TemplateNews::Status { status, category, reason } => {
            let category = category.map(|category| format!(" as {category}")).unwrap_or_default();
            format!(
                "is {status}{category}{}",
                reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default()
            )
        }
        TemplateNews::Category { now, pending: Some(pending), .. } => {
            format!("is {now}, and will become {pending}")
        }
        TemplateNews::Category { now, .. } => format!("is now {now}"),
        TemplateNews::Quality(quality) => format!("has {quality} quality"),
        TemplateNews::Edited(_) => "was edited".into(),
    }
}
