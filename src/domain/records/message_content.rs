//! What is stored of a message apart from its person: its content, and what each source said of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::Message,
    types::{ImportId, Key, PersonKey, Time},
};

/// Whom a message went to, and what it said. It is stored apart from the person because it is large.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MessageContent {
    pub owner: PersonKey,
    /// A hash of the whole request.
    pub fingerprint: Option<Key>,
    /// The request, as JSON. It is dropped on delivery, with `data`: neither can be needed again.
    pub request: Option<String>,
    pub data: BTreeMap<String, String>,
    /// What each source said, oldest first, so that an import can be taken out again. It is empty
    /// unless a file has told of the message.
    #[serde(default)]
    pub layers: Vec<Layer>,
}

impl MessageContent {
    /// Returns the row of a message of which only the recipient is known.
    pub fn unknown(owner: PersonKey) -> Self {
        Self { owner, fingerprint: None, request: None, data: BTreeMap::new(), layers: Vec::new() }
    }
}

/// A message as one source alone tells of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    pub source: LayerSource,
    pub message: Message,
    pub fingerprint: Option<Key>,
    pub request: Option<String>,
    pub data: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LayerSource {
    /// Webhooks, the gateway and the sender's own calls.
    Live,
    Import(ImportId),
    /// An import that was undone after something had been sent for this cap. The cap stays, so that its
    /// retry stays spent.
    Undone,
}

/// How far files account for a message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    pub imports: Vec<ImportId>,
    /// Nothing live has told of it.
    pub files_only: bool,
    pub id: IdKind,
    pub sending_time: TimeSource,
    pub outcome_time: TimeSource,
}

/// Whose id a message is filed under. The most telling comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IdKind {
    /// The one that its webhooks have.
    #[default]
    Webhooks,
    Provider,
    MadeUp,
}

/// Where a time came from. The best comes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeSource {
    #[default]
    Own,
    /// An operator said when the whole send had finished.
    Operator,
    Guess,
}

impl Message {
    pub fn imports(&self) -> &[ImportId] {
        self.provenance.as_ref().map_or(&[], |provenance| &provenance.imports)
    }

    pub fn is_from_files_only(&self) -> bool {
        self.provenance.as_ref().is_some_and(|provenance| provenance.files_only)
    }

    pub fn id_kind(&self) -> IdKind {
        self.provenance.as_ref().map(|provenance| provenance.id).unwrap_or_default()
    }

    pub fn sending_time(&self) -> TimeSource {
        self.provenance.as_ref().map(|provenance| provenance.sending_time).unwrap_or_default()
    }

    pub fn outcome_time(&self) -> TimeSource {
        self.provenance.as_ref().map(|provenance| provenance.outcome_time).unwrap_or_default()
    }

    /// Returns whether its times are all guesses.
    pub fn is_undated(&self) -> bool {
        self.sending_time() == TimeSource::Guess && self.outcome_time() == TimeSource::Guess
    }

    /// Returns a time that Meta's cap surely came no sooner than.
    pub fn surely_capped_from(&self) -> Option<Time> {
        let capped_at = self.capped_by_meta_at()?;
        match (self.outcome_time(), self.sending_time()) {
            (TimeSource::Own, _) => Some(capped_at),
            (_, TimeSource::Own) => self.began_at,
            _ => None,
        }
    }
}
