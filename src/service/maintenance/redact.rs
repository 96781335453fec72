//! Taking one person out of a journal record, and leaving everyone else's items in it.

use std::sync::Arc;

use bytes::Bytes;
use rustc_hash::FxHashSet;
use secrecy::ExposeSecret;
use serde_json::Value;

use crate::{
    domain::{
        records::{EventBody, Fact},
        rules::person_in_text::Mentions,
        types::{Address, Key},
    },
    providers::{AuthScheme, Provider},
    service::{decode, journal_writer::fact_entry, settings::Settings},
    store::journal::{JournalEntry, RecordKind},
    whatsapp::signature,
};

/// The lists that wrap a webhook's items.
const ENVELOPE: [&str; 2] = ["entry", "changes"];
/// The fields of a fact that hold a message's id.
const FACT_ID_FIELDS: [&str; 2] = ["id", "message_id"];

/// A captured body may be any provider's, so each provider's fields count in every record.
fn holds_message_id(field: &str) -> bool {
    FACT_ID_FIELDS.contains(&field)
        || Provider::all().any(|provider| provider.webhook().message_id_fields.contains(&field))
}

/// Finds one person in journal records, by their addresses and the ids of their messages.
pub struct Redactor {
    mentions: Mentions,
    messages: FxHashSet<Key>,
    settings: Arc<Settings>,
}

impl Redactor {
    pub fn new(names: &[Address], messages: Vec<Key>, settings: Arc<Settings>) -> Self {
        Self { mentions: Mentions::of(names), messages: messages.into_iter().collect(), settings }
    }

    /// Returns whether the entry changed.
    pub fn redact(&self, entry: &mut JournalEntry) -> bool {
        let text = decode::text(&entry.body);
        let Ok(mut json) = serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}')) else {
            let is_theirs = self.is_in_other_than_json(entry.kind, &text);
            return is_theirs && replace(entry, &Fact::Erased);
        };
        if entry.kind == RecordKind::Fact {
            // The snapshot has each draft's last version. Earlier ones may have anyone's values as examples.
            if json.get("draft_saved").is_some() {
                return replace(entry, &Fact::Erased);
            }
            if json.get("forgot").is_some()
                && let Ok(Fact::Forgot { by, who, salt, .. }) = serde_json::from_slice(&entry.body)
            {
                return who.is_some()
                    && replace(entry, &Fact::Forgot { by, who: None, others: Vec::new(), salt });
            }
        }
        if !self.is_in("", &json) {
            return false;
        }
        if self.prune(&mut json) == 0 || self.is_in("", &json) {
            return replace(entry, &Fact::Erased);
        }
        entry.body = json.to_string().into();
        if let Some(provider) = Provider::of_record(entry.kind) {
            self.sign_again(provider, entry);
        }
        true
    }

    /// A forward target may still be owed the other items, and it checks their signature.
    fn sign_again(&self, provider: Provider, entry: &mut JournalEntry) {
        match provider.webhook().auth {
            AuthScheme::MetaSignature => {
                let secret =
                    self.settings.config.webhook.as_ref().and_then(|webhook| webhook.app_secrets.first());
                let signed = secret.map(|secret| signature::sign(secret.expose_secret(), &entry.body));
                entry.note = signed.map_or_else(Bytes::new, Bytes::from);
            }
            // A post of one event is erased whole, and a token leaves no signature.
            AuthScheme::TwilioSignature { .. } | AuthScheme::InteraktSignature | AuthScheme::Token { .. } => {
            }
        }
    }

    /// Looks for the person in a form, or in a body too broken to take apart.
    fn is_in_other_than_json(&self, kind: RecordKind, text: &str) -> bool {
        self.mentions.are_in(&text.replace("\\/", "/"))
            || decode::items(kind, text).iter().any(|item| match &item.event.body {
                EventBody::Status(status) => self.messages.contains(&Key::of(&status.message_id)),
                EventBody::Notification(..) => false,
            })
    }

    fn is_in(&self, field: &str, json: &Value) -> bool {
        match json {
            Value::String(text) => {
                self.mentions.are_in(text)
                    || (holds_message_id(field) && self.messages.contains(&Key::of(text)))
                    || (text.len() == 24 && text.parse().is_ok_and(|key| self.messages.contains(&key)))
            }
            Value::Number(number) => self.mentions.are_in(&number.to_string()),
            Value::Array(items) => items.iter().any(|item| self.is_in(field, item)),
            Value::Object(fields) => {
                fields.iter().any(|(name, value)| self.mentions.are_in(name) || self.is_in(name, value))
            }
            Value::Null | Value::Bool(_) => false,
        }
    }

    /// Drops their items from the outermost lists, and the envelopes that this empties. Counts the items left.
    fn prune(&self, json: &mut Value) -> usize {
        let Value::Object(fields) = json else { return 0 };
        let prune_field = |(name, value): (&String, &mut Value)| match value {
            Value::Array(items) if ENVELOPE.contains(&&**name) => {
                items.retain_mut(|wrapper| !self.is_in("", wrapper) || self.prune(wrapper) > 0);
                items.len()
            }
            Value::Array(items) => {
                items.retain(|item| !self.is_in("", item));
                items.len()
            }
            other => self.prune(other),
        };
        fields.iter_mut().map(prune_field).sum()
    }
}

fn replace(entry: &mut JournalEntry, fact: &Fact) -> bool {
    *entry = JournalEntry { at: entry.at, ..fact_entry(fact) };
    true
}
