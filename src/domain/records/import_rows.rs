//! The rows of imported files, and what became of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::types::{Address, Time};

/// How many rows a request should carry.
pub const IMPORT_CHUNK_ROWS: usize = 2000;

/// A part of an imported file.
#[derive(Clone, Debug, PartialEq)]
pub enum ImportChunk {
    /// `failures_only` holds while every row of the file so far is a failure.
    Report {
        rows: Vec<ReportRow>,
        words: Vec<ReportedWord>,
        failures_only: bool,
    },
    Sends(Vec<Value>),
    Webhooks(Vec<Value>),
}

/// What became of an [`ImportChunk`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    /// Rows taken, including those already known.
    pub imported: u64,
    pub already_known: u64,
    /// The rows that were not taken, by index in the request, each with its cause.
    pub rejected: Vec<(usize, String)>,
    /// Rows taken with a caveat, such as a value missing for the named template.
    pub warnings: Vec<(usize, String)>,
}

/// What a provider's report says about one message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReportRow {
    pub recipient: Address,
    pub outcome: ReportedOutcome,
    /// Meta's or the provider's id for the message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent_at: Option<Time>,
    /// When the outcome happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// The row's other columns, by header in lower snake case, for `{field}` in a template's values.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub data: BTreeMap<String, String>,
}

/// How far a message got, by a provider's report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReportedOutcome {
    Sent,
    Delivered,
    Read,
    /// It carries Meta's code, where the reason could be matched to one.
    Failed(Option<u32>),
}

/// What a report says that a person wrote or chose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReportedWord {
    pub who: Address,
    pub said: Said,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Said {
    /// A message of theirs, in a row of its own.
    Message(String),
    /// Their answer to the message in the same row. It is empty where the report says only that they replied.
    Answer(String),
    NoConsent,
}

/// One row of an audience file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AudienceRow {
    /// This is `None` when the cell is not a usable number.
    pub recipient: Option<Address>,
    /// This comes from a column such as `Opted In`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consent: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_purchase: Option<Time>,
}
