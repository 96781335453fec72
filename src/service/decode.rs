//! From a journal record to what the rules take.

use crate::{
    domain::{apply::RecordInput, records::Fact},
    providers::{self, Provider},
    store::journal::{Kind, Record},
    whatsapp::webhook::Item,
};

/// Returns the items of a webhook's body. A fact has none.
pub fn items(kind: Kind, body: &str) -> Vec<Item<'_>> {
    match Provider::of_record(kind) {
        Some(provider) => (provider.webhook().read)(body),
        None if kind == Kind::Captured => providers::read_captured(body),
        None => Vec::new(),
    }
}

pub fn input(record: &Record) -> RecordInput {
    let entry = &record.entry;
    if entry.kind == Kind::Fact {
        // A decision that cannot be read may be the one that says "already sent".
        return RecordInput::Fact(serde_json::from_slice(&entry.body).unwrap_or_else(|_| Fact::Damaged {
            what: format!(
                "journal record {} is unreadable; a newer release may have written it",
                record.number
            ),
            lost: true,
        }));
    }
    let names_campaign = entry.kind == Kind::Captured && !entry.note.is_empty();
    RecordInput::Events {
        events: items(entry.kind, &text(&entry.body)).into_iter().map(|item| item.event).collect(),
        campaign: names_campaign.then(|| text(&entry.note).into_owned()),
    }
}

pub fn text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    // Checking is many times faster than converting, and nearly always enough.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into)
}
