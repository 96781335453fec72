//! What is stored of a message apart from its person: its content, and what each source said of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::Message,
    types::{ImportId, Key, PersonKey},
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
