//! From a journal record to what the rules take.

use crate::{
    domain::{apply::RecordInput, records::Fact},
    providers::{self, Provider},
    store::{
        facts,
        journal::{Record, RecordKind},
        version::NewerData,
    },
    whatsapp::{message_request, webhook::Item},
};

/// Returns the items of a webhook's body. A fact has none.
pub fn items(kind: RecordKind, body: &str) -> Vec<Item<'_>> {
    match Provider::of_record(kind) {
        Some(provider) => (provider.webhook().read)(body),
        None if kind == RecordKind::Captured => providers::read_captured(body),
        None => Vec::new(),
    }
}

/// Returns what the rules take of a record, unless a newer release wrote it.
pub fn input(record: &Record) -> Result<RecordInput, NewerData> {
    let entry = &record.entry;
    if entry.kind == RecordKind::Fact {
        return facts::decode(record.number, &entry.body).map(completed).map(RecordInput::Fact);
    }
    let names_campaign = entry.kind == RecordKind::Captured && !entry.note.is_empty();
    Ok(RecordInput::Events {
        events: items(entry.kind, &text(&entry.body)).into_iter().map(|item| item.event).collect(),
        campaign: names_campaign.then(|| text(&entry.note).into_owned()),
    })
}

/// Fills in what an earlier release did not record of the sends in a fact.
fn completed(mut fact: Fact) -> Fact {
    match &mut fact {
        Fact::Sends { sends, .. } => sends.iter_mut().for_each(message_request::complete),
        Fact::Report(report) => {
            report.rows.iter_mut().filter_map(|row| row.send.as_mut()).for_each(message_request::complete);
        }
        _ => {}
    }
    fact
}

pub fn text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    // Checking is many times faster than converting, and nearly always enough.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into)
}
