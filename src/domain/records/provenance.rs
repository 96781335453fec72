//! Where what is known of a message came from, once a file has told of it.

use serde::{Deserialize, Serialize};

use crate::domain::types::ImportId;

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
