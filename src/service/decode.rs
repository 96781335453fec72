//! From a journal record to what the rules take.

use bytes::Bytes;

use crate::{
    domain::{
        apply::RecordInput,
        records::{EventBody, Fact},
        types::ImportId,
    },
    providers::{self, Provider, WebhookNote},
    store::{
        facts,
        journal::{JournalEntry, Record, RecordKind},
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
    let CapturedNote { campaign, import } = CapturedNote::of(entry);
    let mut events: Vec<_> =
        items(entry.kind, &text(&entry.body)).into_iter().map(|item| item.event).collect();
    if entry.kind == RecordKind::Twilio
        && let Some(EventBody::Status(status)) = events.first_mut().map(|event| &mut event.body)
    {
        status.tag = WebhookNote::decode(&entry.note).tag;
    }
    Ok(RecordInput::Events { events, campaign, import })
}

/// What the journal keeps beside a captured webhook: a campaign's name, and after a zero byte its import.
#[derive(Default)]
pub struct CapturedNote {
    pub campaign: Option<String>,
    pub import: Option<ImportId>,
}

impl CapturedNote {
    pub fn of(entry: &JournalEntry) -> Self {
        if entry.kind != RecordKind::Captured {
            return Self::default();
        }
        let note = text(&entry.note);
        let tagged =
            note.rsplit_once('\0').and_then(|(name, import)| Some((name, Some(import.parse().ok()?))));
        let (name, import) = tagged.unwrap_or((&note, None));
        Self { campaign: Some(name.to_owned()).filter(|name| !name.is_empty()), import }
    }

    pub fn encode(self) -> Bytes {
        let import = self.import.map(|import| format!("\0{import}"));
        (self.campaign.unwrap_or_default() + &import.unwrap_or_default()).into()
    }
}

/// Fills in what an earlier release did not record of the sends in a fact.
fn completed(mut fact: Fact) -> Fact {
    match &mut fact {
        Fact::Sends { sends, .. } => {
            for send in sends {
                message_request::complete(send);
            }
        }
        Fact::Report(report) => {
            for send in report.rows.iter_mut().filter_map(|row| row.send.as_mut()) {
                message_request::complete(send);
            }
        }
        _ => {}
    }
    fact
}

pub fn text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    // Checking is many times faster than converting, and nearly always enough.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into)
}
