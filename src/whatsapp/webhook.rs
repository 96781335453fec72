//! Meta's webhook envelope. Reading never fails: what is not understood becomes an item that says so.

use serde::Deserialize;

use super::{
    account,
    lenient_json::{self, MOST_ITEMS, Object},
    messages, templates,
};
use crate::domain::{
    records::{Event, EventBody, Notification},
    types::{Address, Time},
};

/// An event, with the JSON that it came from.
pub struct Item<'a> {
    pub event: Event,
    pub raw: &'a str,
}

/// What an entry and a change say about each item inside them.
pub struct ChangeContext {
    pub waba: Option<String>,
    pub number: Option<String>,
    /// A provider's own name for that number.
    pub alias: Option<String>,
    pub at: Option<Time>,
    pub field: String,
    /// Gupshup's statuses are joined by its own id, which is the one that its senders know.
    pub by_relay_id: bool,
}

impl ChangeContext {
    /// Makes the context of an item that came with no account, number or time.
    pub fn bare(field: &str) -> Self {
        Self { waba: None, number: None, alias: None, at: None, field: field.to_owned(), by_relay_id: false }
    }

    pub fn item<'a>(&self, raw: &'a str, at: Option<Time>, who: Vec<Address>, body: EventBody) -> Item<'a> {
        Item {
            event: Event {
                waba: self.waba.clone(),
                number: self.number.clone(),
                alias: self.alias.clone(),
                at: at.or(self.at),
                who,
                body,
            },
            raw,
        }
    }

    /// An item with no id of its own is a repeat when its account, field, time, person and content all are.
    pub fn news<'a>(
        &self,
        raw: &'a str,
        at: Option<Time>,
        who: Vec<Address>,
        news: Notification,
    ) -> Item<'a> {
        let waba = self.waba.as_deref().unwrap_or_default();
        let number = self.number.as_deref().unwrap_or_default();
        let names: String = who.iter().map(Address::to_string).collect();
        let context =
            format!("{waba} {number} {} {} {names}", self.field, self.at.unwrap_or_default().seconds());
        self.item(raw, at, who, EventBody::Notification(lenient_json::fingerprint(&context, raw), news))
    }

    pub fn unreadable<'a>(&self, raw: &'a str, why: &str) -> Item<'a> {
        self.news(raw, None, Vec::new(), Notification::Unreadable(why.to_owned()))
    }
}

/// Returns every item of every change of every entry. There is always at least one.
pub fn read(body: &str) -> Vec<Item<'_>> {
    read_envelope(body, false)
}

pub fn read_envelope(body: &str, by_relay_id: bool) -> Vec<Item<'_>> {
    let body = body.trim_start_matches('\u{feff}');
    let mut items = read_strict(body, by_relay_id).unwrap_or_else(|| read_lenient(body, by_relay_id));
    if items.len() >= MOST_ITEMS {
        items.truncate(MOST_ITEMS);
        items.push(ChangeContext::bare("").unreadable(body, "the rest of a post of over 60,000 items"));
    }
    items
}

/// An envelope that is as Meta documents it, down to each change's value.
#[derive(Deserialize)]
struct StrictEnvelope<'a> {
    #[serde(borrow)]
    entry: Vec<StrictEntry<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StrictEntry<'a> {
    id: &'a str,
    #[serde(borrow)]
    changes: Vec<StrictChange<'a>>,
}

#[derive(Deserialize)]
struct StrictChange<'a> {
    field: &'a str,
    #[serde(borrow)]
    value: Object<'a>,
}

/// Nearly every webhook is a well-formed one about people. This reads those in one pass over the
/// envelope, where [`read_any`] takes one for each level, and leaves all others to that.
fn read_strict(body: &str, by_relay_id: bool) -> Option<Vec<Item<'_>>> {
    let mut items = Vec::new();
    for entry in serde_json::from_str::<StrictEnvelope<'_>>(body).ok()?.entry {
        if entry.id.is_empty() || entry.changes.is_empty() {
            return None;
        }
        for change in entry.changes {
            if items.len() >= MOST_ITEMS {
                return Some(items);
            }
            let mut context = ChangeContext {
                waba: Some(entry.id.into()),
                by_relay_id,
                ..ChangeContext::bare(change.field)
            };
            if !read_people(&mut context, &change.value, &mut items) {
                return None;
            }
        }
    }
    (!items.is_empty()).then_some(items)
}

/// Reads an envelope of any shape, and makes an item of each part that is not understood.
fn read_lenient(body: &str, by_relay_id: bool) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    for raw_entry in Object::of(body).list("entry") {
        let entry = Object::of(raw_entry);
        let context = |field: &str| ChangeContext {
            waba: entry.string("id"),
            at: entry.time("time"),
            by_relay_id,
            ..ChangeContext::bare(field)
        };
        let changes = entry.list("changes");
        if changes.is_empty() {
            items.push(context("").unreadable(raw_entry, "an entry with no changes"));
        }
        for raw_change in changes {
            if items.len() >= MOST_ITEMS {
                return items;
            }
            let change = Object::of(raw_change);
            let context = context(&change.text("field").unwrap_or_default());
            match change.raw("value") {
                Some(value) => read_change(context, value, &mut items),
                None => items.push(context.unreadable(raw_change, "a change with no value")),
            }
        }
    }
    if items.is_empty() {
        items.push(ChangeContext::bare("").unreadable(body, "not a WhatsApp webhook"));
    }
    items
}

/// Adds the value's items that concern people, and returns whether there were any.
fn read_people<'a>(context: &mut ChangeContext, value: &Object<'a>, items: &mut Vec<Item<'a>>) -> bool {
    context.number = value.object("metadata").string("phone_number_id");
    if let Some(affected) = value.object("waba_info").string("waba_id") {
        context.waba = Some(affected);
    }
    let before = items.len();
    messages::read(context, value, items);
    // Under conversation routing, an app that is not the one to answer gets its copies here.
    if context.field == "standby" {
        messages::read(context, &value.object("standby"), items);
    }
    items.len() > before
}

fn read_change<'a>(mut context: ChangeContext, raw: &'a str, items: &mut Vec<Item<'a>>) {
    let value = Object::of(raw);
    if !read_people(&mut context, &value, items) {
        items.push(account_item(&context, raw, &value));
    }
}

/// Reads a change that concerns the account or a template, and no person.
fn account_item<'a>(context: &ChangeContext, raw: &'a str, value: &Object<'_>) -> Item<'a> {
    let field = context.field.as_str();
    if field.is_empty() || field == "messages" {
        return context.unreadable(raw, "a change with nothing in it");
    }
    let news = if let Some(news) = account::read(field, value) {
        Notification::Account(news)
    } else if let Some(news) = templates::read_news(field, value) {
        news
    } else if let Some(gist) = value.text("event").or_else(|| value.text("decision")) {
        Notification::Other(format!("{field}: {gist}"))
    } else {
        Notification::Other(field.to_owned())
    };
    context.news(raw, None, Vec::new(), news)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::domain::records::DeliveryStep;

    const STATUS: &str = include_str!("../../tests/data/webhooks/01_status_sent.json");
    const BATCH: &str = include_str!("../../tests/data/webhooks/15_batch_multi_entry.json");

    fn statuses(items: &str) -> Vec<EventBody> {
        let body = format!(
            r#"{{"entry":[{{"id":1,"changes":[{{"field":"messages","value":{{"statuses":[{items}]}}}}]}}]}}"#
        );
        read(&body).into_iter().map(|item| item.event.body).collect()
    }

    #[test]
    fn a_broken_item_leaves_its_neighbours_whole() {
        let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
        let good = r#"{"id":"wamid.A","status":"failed","errors":[{"code":"131049","title":"\ud83d"}]}"#;
        let read = statuses(&format!(r#"{{"id":[]}},7,{deep},{good}"#));
        assert!(
            read[..3]
                .iter()
                .all(|what| matches!(what, EventBody::Notification(_, Notification::Unreadable(_))))
        );
        assert!(matches!(&read[3], EventBody::Status(status) if status.step == DeliveryStep::Failed(131049)));
    }

    #[test]
    fn a_repeat_has_the_same_key_however_it_is_spaced() {
        assert_eq!(statuses(r#"{"a":1,"b":"@"}"#), statuses(r#"{ "b": "\u0040", "a": 1 }"#));
        assert_ne!(statuses(r#"{"a":1}"#), statuses(r#"{"a":2}"#));
    }

    #[test]
    fn different_items_are_never_taken_for_repeats() {
        let key = |field: &str, value: String| {
            let body = format!(r#"{{"entry":[{{"changes":[{{"field":"{field}","value":{value}}}]}}]}}"#);
            let EventBody::Notification(key, _) = read(&body).remove(0).event.body else { panic!("{body}") };
            key
        };
        let message = |kind: &str| {
            key("messages", format!(r#"{{"messages":[{{"id":"A","from":"919800000001","type":"{kind}"}}]}}"#))
        };
        assert_ne!(message("unsupported"), message("text"));
        let stop = |who: u64| {
            key(
                "user_preferences",
                format!(r#"{{"contacts":[{{"wa_id":{who}}}],"user_preferences":[{{"value":"stop"}}]}}"#),
            )
        };
        assert_ne!(stop(919_800_000_001), stop(919_800_000_002));
    }

    #[test]
    fn a_cap_and_an_opt_out_in_one_status_are_both_heard() {
        let read = statuses(
            r#"{"id":"A","status":"failed","errors":[{"code":100},{"code":131050},{"code":131049}]}"#,
        );
        let steps: Vec<_> = read
            .iter()
            .filter_map(|what| if let EventBody::Status(status) = what { Some(status.step) } else { None })
            .collect();
        assert_eq!(steps, [DeliveryStep::Failed(131050), DeliveryStep::Failed(131049)]);
    }

    fn compared(items: Vec<Item<'_>>) -> Vec<(Event, &str)> {
        items.into_iter().map(|item| (item.event, item.raw)).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_body_gives_at_least_one_item(at in 0..BATCH.len(), cut in 0..40usize, put in r#"[\[\]{}",:0-9a-z\\é-]{0,6}"#) {
            let body = format!("{}{put}{}", &BATCH[..at], &BATCH[(at + cut).min(BATCH.len())..]);
            prop_assert!(!read(&body).is_empty());
        }

        #[test]
        fn the_shortcut_changes_no_answer(at in 0..STATUS.len(), cut in 0..4usize, put in r#"[\[\]{}",:0-9a-z\\ ]{0,2}"#) {
            prop_assert!(read_strict(STATUS, false).is_some());
            let body = format!("{}{put}{}", &STATUS[..at], &STATUS[(at + cut).min(STATUS.len())..]);
            prop_assert_eq!(compared(read(&body)), compared(read_lenient(&body, false)));
        }
    }

    #[test]
    fn a_post_of_countless_items_is_read_only_so_far() {
        let change =
            format!(r#"{{"field":"messages","value":{{"statuses":[{}]}}}}"#, ["1"; 70_000].join(","));
        let body = format!(r#"{{"entry":[{{"id":"1","changes":[{change},{change}]}}]}}"#);
        assert_eq!(read(&body).len(), MOST_ITEMS + 1);
    }
}
