//! A webhook item in plain words.

use rustc_hash::FxHashMap;

use crate::{
    domain::{
        db::{Db, tables::Names},
        records::{
            DeliveryStep, Event, EventBody, HoldState, Notification, TemplateNotice, UNREGISTERED, Wish,
        },
        rules::{identity, stop_replies},
        types::{Address, Key, Position, Time, error_codes},
    },
    protocol::{
        feed::{EventKind, FeedEvent},
        filter::{Field, Filter, phone_digits},
    },
    text::clip,
    wording::error_advice,
};

const LONGEST_TEXT: usize = 400;

/// Remembers which of a filter's words are part of any name. The others need no event's campaign looked up.
#[derive(Default)]
pub struct KnownNames(FxHashMap<String, bool>);

impl KnownNames {
    fn any_contains(&mut self, db: &Db, value: &str) -> bool {
        if !self.0.contains_key(value) {
            let mut names = db.all::<Names>(&()).into_iter().map(|(_, name)| name.to_lowercase());
            self.0.insert(
                value.to_owned(),
                UNREGISTERED.contains(value) || names.any(|name| name.contains(value)),
            );
        }
        self.0[value]
    }
}

/// An event whose campaign is looked up only if it is needed, since that costs more than all the rest.
pub struct DescribedEvent<'a> {
    db: &'a Db,
    who: &'a [Address],
    event: FeedEvent,
    looked_up: bool,
}

impl<'a> DescribedEvent<'a> {
    pub fn new(db: &'a Db, event: &'a Event, position: Position, received_at: Time) -> Self {
        let EventWords { kind, code, text } = describe(db, event);
        let message_id = match &event.body {
            EventBody::Status(status) => Some(status.message_id.clone()),
            EventBody::Notification(..) => None,
        };
        let at = event.at.unwrap_or(received_at);
        let recipient = event.who.first().cloned();
        let text = clip(&text, LONGEST_TEXT).to_owned();
        let shown = FeedEvent {
            position,
            at,
            received_at,
            kind,
            recipient,
            name: None,
            message_id,
            campaign: None,
            code,
            text,
        };
        Self { db, who: &event.who, event: shown, looked_up: false }
    }

    fn look_up_campaign(&mut self) {
        if self.looked_up {
            return;
        }
        self.looked_up = true;
        let Some(key) = self.event.message_id.as_deref().map(Key::of) else { return };
        let Some(person) = identity::recipient_of(self.db, key) else { return };
        let Some(message) = person.message(key) else { return };
        self.event.name = person.name.as_deref().map(String::from);
        self.event.campaign = Some(self.db.text(message.campaign));
        let is_capped = self.event.kind == EventKind::Capped;
        let held = person.hold(key).filter(|hold| is_capped && hold.state == HoldState::Held);
        if message.attempt.is_some() && is_capped {
            self.event.text = format!("{}: our second try was capped", error_codes::CAPPED);
        } else if message.attempt.is_some() {
            // This comes last, so that a narrow screen cuts it and not the cause.
            self.event.text.push_str(" (our second try)");
        } else if let Some(hold) = held {
            let due = hold.retry_at.in_zone(&self.db.policy().timezone.0).strftime("%-d %b %H:%M");
            self.event.text = format!("{}: held, retry due {due}", error_codes::CAPPED);
        }
    }

    pub fn matches(&mut self, filter: &Filter, names: &mut KnownNames) -> bool {
        filter.matches(|field, value| self.has(field, value, names))
    }

    fn has(&mut self, field: Field, value: &str, names: &mut KnownNames) -> bool {
        match field {
            Field::Kind => self.event.kind.name().starts_with(value),
            Field::Code => self.event.code.is_some_and(|code| error_codes::label(code).starts_with(value)),
            Field::Person => self.who.iter().any(|address| is_sought(address, value)),
            Field::Campaign if !names.any_contains(self.db, value) => false,
            Field::Campaign => {
                self.look_up_campaign();
                self.event.campaign.as_ref().is_some_and(|campaign| campaign.to_lowercase().contains(value))
            }
            // The campaign comes last, because it is the dearest to test.
            Field::Any => {
                self.has(Field::Kind, value, names)
                    || self.has(Field::Code, value, names)
                    || self.has(Field::Person, value, names)
                    || self.event.text.to_lowercase().contains(value)
                    || self.event.message_id.as_ref().is_some_and(|id| id.eq_ignore_ascii_case(value))
                    || self.has(Field::Campaign, value, names)
            }
            Field::Template
            | Field::Country
            | Field::State
            | Field::Reason
            | Field::Batch
            | Field::Account
            | Field::Number => false,
        }
    }

    /// Returns the event with its campaign and its person's name filled in.
    pub fn finish(mut self) -> FeedEvent {
        self.look_up_campaign();
        if self.event.message_id.is_none() {
            let writer = self.who.first().and_then(|who| identity::person_at(self.db, who));
            self.event.name = writer.and_then(|person| person.name).map(String::from);
        }
        self.event
    }
}

/// Returns whether a filter's value is part of this address, or another spelling of it.
fn is_sought(address: &Address, value: &str) -> bool {
    let digits = phone_digits(value);
    address.to_string().to_lowercase().contains(digits.as_deref().unwrap_or(value))
        || Address::parse(value).is_some_and(|sought| sought.same_as(address))
}

struct EventWords {
    kind: EventKind,
    code: Option<u32>,
    text: String,
}

fn plain(kind: EventKind, text: impl Into<String>) -> EventWords {
    EventWords { kind, code: None, text: text.into() }
}

fn with_advice(code: u32) -> String {
    format!("{}. {}", error_codes::describe(code), error_advice(code))
}

fn describe(db: &Db, event: &Event) -> EventWords {
    match &event.body {
        EventBody::Status(status) => describe_step(status.step, event.who.first()),
        EventBody::Notification(_, notification) => describe_notification(db, notification),
    }
}

fn describe_step(step: DeliveryStep, recipient: Option<&Address>) -> EventWords {
    match step {
        DeliveryStep::Queued => plain(EventKind::Sent, "queued at the provider"),
        DeliveryStep::Sent => plain(EventKind::Sent, "left Meta"),
        DeliveryStep::Delivered => plain(EventKind::Delivered, "reached their phone"),
        DeliveryStep::Read => plain(EventKind::Read, "they read it"),
        DeliveryStep::Played => plain(EventKind::Read, "they played it"),
        DeliveryStep::Failed(error_codes::CAPPED) => {
            let text = if recipient.is_some_and(|who| who.country().is_us()) {
                "131049: a US number, to which Meta delivers no marketing".into()
            } else {
                "131049: Meta's per-person cap".into()
            };
            EventWords { kind: EventKind::Capped, code: Some(error_codes::CAPPED), text }
        }
        DeliveryStep::Failed(code @ error_codes::UNSPECIFIED) => plain(EventKind::Failed, with_advice(code)),
        DeliveryStep::Failed(code) => {
            EventWords { kind: EventKind::Failed, code: Some(code), text: with_advice(code) }
        }
    }
}

fn describe_notification(db: &Db, notification: &Notification) -> EventWords {
    match notification {
        Notification::Reply(reply) => match stop_replies::wish_in(db, reply) {
            Some(Wish::Stop) => plain(EventKind::OptOut, format!("asked to stop: {}", reply.text)),
            Some(Wish::PossibleStop) => plain(EventKind::Reply, format!("a stop? {}", reply.text)),
            Some(Wish::Resume) => plain(EventKind::OptIn, format!("asked to start again: {}", reply.text)),
            None | Some(Wish::StopAtMeta | Wish::ResumeAtMeta) => plain(EventKind::Reply, &reply.text),
        },
        Notification::Preference { stop: true } => {
            plain(EventKind::OptOut, "stopped your marketing in WhatsApp")
        }
        Notification::Preference { stop: false } => {
            plain(EventKind::OptIn, "resumed your marketing in WhatsApp")
        }
        Notification::OptOutAtProvider => plain(EventKind::OptOut, "opted out at your provider"),
        Notification::Moved { .. } => plain(EventKind::Other, "changed number"),
        Notification::Account(notice) => plain(EventKind::Account, notice.to_string()),
        Notification::Template { name, language, notice } => {
            plain(EventKind::Template, format!("{name} ({language}) {}", describe_template_notice(notice)))
        }
        Notification::Error(code) => {
            EventWords { kind: EventKind::Account, code: Some(*code), text: with_advice(*code) }
        }
        Notification::Other(text) => plain(EventKind::Other, text),
        Notification::Unreadable(why) => {
            plain(EventKind::Unreadable, format!("kept, but not understood: {why}"))
        }
    }
}

fn describe_template_notice(notice: &TemplateNotice) -> String {
    match notice {
        TemplateNotice::Status { status, category, reason } => {
            let category = category.map(|category| format!(" as {category}")).unwrap_or_default();
            let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            format!("is {status}{category}{reason}")
        }
        TemplateNotice::Category { now, pending: Some(pending), .. } => {
            format!("is {now}, and will become {pending}")
        }
        TemplateNotice::Category { now, .. } => format!("is now {now}"),
        TemplateNotice::Quality(quality) => format!("has {quality} quality"),
        TemplateNotice::Edited(_) => "was edited".into(),
    }
}
