//! The items that concern people: statuses, their messages, and their preferences.

use super::{
    callback,
    lenient_json::{self, Object},
    webhook::{ChangeContext, Item},
};
use crate::domain::{
    records::{Billing, DeliveryStep, EventBody, Inbound, InboundKind, Notification, StatusUpdate},
    types::{Address, Category, Key, Money, error_codes},
};

/// Adds an item for each status, message, preference and error in a change's value.
pub fn read<'a>(context: &ChangeContext, value: &Object<'a>, items: &mut Vec<Item<'a>>) {
    let contacts: Vec<Vec<Address>> = value
        .list("contacts")
        .into_iter()
        .map(|contact| Object::of(contact).addresses(&["wa_id", "user_id", "parent_user_id"]))
        .collect();
    let reader = ItemReader { context, contacts };
    for raw in value.list("statuses") {
        reader.status(raw, items);
    }
    for raw in value.list("messages") {
        items.push(reader.inbound(raw));
    }
    for thread in value.list("history").into_iter().flat_map(|chunk| Object::of(chunk).list("threads")) {
        reader.synced_thread(&Object::of(thread), items);
    }
    for raw in value.list("user_preferences") {
        items.push(reader.preference(raw));
    }
    for raw in value.list("user_id_update") {
        items.push(reader.new_user_id(raw));
    }
    for raw in value.list("message_echoes") {
        let echo = Object::of(raw);
        let news = Notification::Other("staff wrote from the WhatsApp Business app".into());
        items.push(context.news(raw, echo.time("timestamp"), echo.addresses(&["to"]), news));
    }
    for raw in value.list("errors") {
        items.push(match Object::of(raw).code("code") {
            Some(code) => context.news(raw, None, Vec::new(), Notification::Error(code)),
            None => context.unreadable(raw, "an error with no code"),
        });
    }
}

/// Reads a status word. `code` is asked only for a failure.
pub fn step(word: &str, code: impl FnOnce() -> Option<u32>) -> Option<DeliveryStep> {
    Some(match word.to_ascii_lowercase().as_str() {
        "queued" | "enqueued" | "accepted" | "sending" => DeliveryStep::Queued,
        "sent" => DeliveryStep::Sent,
        "delivered" => DeliveryStep::Delivered,
        "read" => DeliveryStep::Read,
        "played" => DeliveryStep::Played,
        "failed" | "undelivered" => DeliveryStep::Failed(code().unwrap_or(error_codes::UNSPECIFIED)),
        _ => return None,
    })
}

/// Meta reuses a message's id for its edit, its deletion and a second try at reading it, so the id
/// alone would drop those, and a stop word with them.
pub fn inbound_key(message_id: &str, content: &str) -> Key {
    lenient_json::fingerprint(message_id, content)
}

/// Reads the items of one change, which share its contact cards.
struct ItemReader<'c> {
    context: &'c ChangeContext,
    contacts: Vec<Vec<Address>>,
}

impl ItemReader<'_> {
    /// Returns the item's own addresses for the person, and any more that their contact card gives.
    fn who(&self, item: &Object<'_>, fields: &[&str]) -> Vec<Address> {
        let mut who = item.addresses(fields);
        let card = self.contacts.iter().find(|card| card.iter().any(|address| who.contains(address)));
        if let Some(card) = card {
            for address in card {
                if !who.contains(address) {
                    who.push(address.clone());
                }
            }
        }
        who.sort_by_key(|address| address.phone().is_none());
        who
    }

    fn status<'a>(&self, raw: &'a str, items: &mut Vec<Item<'a>>) {
        let status = Object::of(raw);
        let relay_id = if self.context.by_relay_id { status.string("gs_id") } else { None };
        let message_id = relay_id.or_else(|| status.string("id"));
        let (Some(message_id), Some(word)) = (message_id, status.text("status")) else {
            items.push(self.context.unreadable(raw, "a status with no id or no status"));
            return;
        };
        let at = status.time("timestamp");
        let in_group = status.text("recipient_type").is_some_and(|kind| kind == "group");
        let mut errors: Vec<u32> =
            status.list("errors").into_iter().filter_map(|error| Object::of(error).code("code")).collect();
        let protects = |code: &u32| {
            [error_codes::CAPPED, error_codes::OPTED_OUT, error_codes::UNDELIVERABLE].contains(code)
        };
        errors.sort_by_key(|code| (!protects(code), *code));
        errors.dedup();
        let other_kind = status.text("type").filter(|kind| matches!(&**kind, "call" | "payment"));
        let step =
            if in_group || other_kind.is_some() { None } else { step(&word, || errors.first().copied()) };
        let Some(step) = step else {
            let participant = status
                .text("recipient_participant_id")
                .or(status.text("recipient_participant_user_id"))
                .unwrap_or_default();
            let key = Key::of_parts(&[message_id.as_bytes(), word.as_bytes(), participant.as_bytes()]);
            let text = match other_kind {
                Some(kind) => format!("{kind}: {word}"),
                None if in_group => format!("{word} in a group"),
                None => format!("status {word}"),
            };
            items.push(self.context.item(
                raw,
                at,
                Vec::new(),
                EventBody::Notification(key, Notification::Other(text)),
            ));
            return;
        };
        let data = status.text("biz_opaque_callback_data").unwrap_or_default();
        let what = StatusUpdate {
            message_id,
            step,
            tag: callback::tag(&data),
            campaign: callback::campaign(&data),
            billing: billing(&status.object("pricing")),
            send: None,
        };
        let who = self.who(&status, &["recipient_id", "recipient_user_id", "recipient_parent_user_id"]);
        // Each further code that protects the person is an item of its own.
        if matches!(step, DeliveryStep::Failed(_)) {
            for code in errors.into_iter().skip(1).filter(protects) {
                let further = StatusUpdate { step: DeliveryStep::Failed(code), ..what.clone() };
                items.push(self.context.item(raw, at, who.clone(), EventBody::Status(further)));
            }
        }
        items.push(self.context.item(raw, at, who, EventBody::Status(what)));
    }

    fn inbound<'a>(&self, raw: &'a str) -> Item<'a> {
        let message = Object::of(raw);
        let kind = message.text("type").unwrap_or_default();
        let mut who = self.who(&message, &["from", "from_user_id", "from_parent_user_id"]);
        let system = message.object("system");
        let to = system.addresses(&["wa_id", "new_wa_id", "user_id"]);
        if who.is_empty() {
            return self.context.unreadable(raw, "a message from nobody");
        }
        let is_change_of_address = system
            .text("type")
            .is_some_and(|kind| kind.contains("changed_number") || kind == "user_changed_user_id");
        let news = match &*kind {
            "system" if is_change_of_address && !to.is_empty() => {
                who.extend(system.addresses(&["previous_user_id"]));
                Notification::Moved { to }
            }
            "system" => {
                Notification::Other(system.string("body").unwrap_or_else(|| "a system message".into()))
            }
            _ if message.raw("group_id").is_some() => Notification::Other("wrote in a group".into()),
            kind => Notification::Reply(reply(kind, &message)),
        };
        match message.text("id") {
            Some(id) => self.context.item(
                raw,
                message.time("timestamp"),
                who,
                EventBody::Notification(inbound_key(&id, raw), news),
            ),
            None => self.context.news(raw, message.time("timestamp"), who, news),
        }
    }

    /// Reads what the person wrote in a chat that was synced from the WhatsApp Business app. The thread
    /// is named after them, and holds the business's own messages too.
    fn synced_thread<'a>(&self, thread: &Object<'a>, items: &mut Vec<Item<'a>>) {
        let person =
            [thread.addresses(&["id"]), thread.object("context").addresses(&["wa_id", "user_id"])].concat();
        for raw in thread.list("messages") {
            let from = Object::of(raw).addresses(&["from", "from_user_id"]);
            if from.iter().any(|from| person.iter().any(|known| known.same_as(from))) {
                items.push(self.inbound(raw));
            }
        }
    }

    fn preference<'a>(&self, raw: &'a str) -> Item<'a> {
        let preference = Object::of(raw);
        let mut who = self.who(&preference, &["wa_id", "user_id", "parent_user_id"]);
        if let ([], [only]) = (&who[..], &self.contacts[..]) {
            who.clone_from(only);
        }
        if who.is_empty() {
            return self.context.unreadable(raw, "a preference of nobody");
        }
        let about_marketing =
            preference.text("category").is_none_or(|category| category == "marketing_messages");
        let news = match &*preference.text("value").unwrap_or_default().to_lowercase() {
            "stop" => Notification::Preference { stop: true },
            "resume" if about_marketing => Notification::Preference { stop: false },
            other => Notification::Other(format!("preference: {other}")),
        };
        self.context.news(raw, preference.time("timestamp"), who, news)
    }

    fn new_user_id<'a>(&self, raw: &'a str) -> Item<'a> {
        let update = Object::of(raw);
        let ids = update.object("user_id");
        let who = ids.addresses(&["previous"]);
        let to = [update.addresses(&["wa_id"]), ids.addresses(&["current"])].concat();
        if to.is_empty() {
            return self.context.unreadable(raw, "a change of id with no new id");
        }
        self.context.news(raw, update.time("timestamp"), who, Notification::Moved { to })
    }
}

fn billing(pricing: &Object<'_>) -> Option<Billing> {
    let category = pricing.text("category")?;
    let free = pricing.raw("billable") == Some("false")
        || ["type", "subtype"]
            .iter()
            .filter_map(|name| pricing.text(name))
            .any(|kind| kind.starts_with("free") || kind == "paid_exempt");
    let cost = pricing.object("cost");
    let cost = cost
        .text("amount")
        .zip(cost.text("currency"))
        .and_then(|(amount, currency)| Money::parse(&amount, &currency));
    Some(Billing { free, category: Category::parse(&category), lite: category == "marketing_lite", cost })
}

fn reply(kind: &str, message: &Object<'_>) -> Inbound {
    let content = message.object(kind);
    let answers = message.object("context").string("id").or(content.string("message_id"));
    let inbound = |kind, text, payload| Inbound { kind, text, payload, answers };
    match kind {
        "text" => inbound(InboundKind::Words, content.string("body").unwrap_or_default(), None),
        "button" => {
            inbound(InboundKind::Words, content.string("text").unwrap_or_default(), content.string("payload"))
        }
        "interactive" => {
            let choice = content.object(&content.text("type").unwrap_or_default());
            let title = choice.string("title").unwrap_or_else(|| "(a form)".into());
            inbound(InboundKind::Menu, title, choice.string("id"))
        }
        "reaction" => {
            let text = match content.text("emoji") {
                Some(emoji) => format!("(reacted {emoji})"),
                None => "(took a reaction back)".into(),
            };
            inbound(InboundKind::Gesture, text, None)
        }
        "image" | "video" | "audio" | "document" | "sticker" | "location" | "contacts" | "order" => {
            let text = format!("({kind}) {}", content.text("caption").unwrap_or_default());
            inbound(InboundKind::Media, text.trim_end().to_owned(), None)
        }
        "edit" => {
            let edited = content.object("message");
            let edited = edited.object(&edited.text("type").unwrap_or("text".into()));
            let words = edited.text("body").or_else(|| edited.text("caption")).unwrap_or_default();
            inbound(InboundKind::Gesture, format!("(edit) {words}").trim_end().to_owned(), None)
        }
        other => inbound(InboundKind::Gesture, format!("({other})"), None),
    }
}
