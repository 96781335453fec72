//! Checking and erasing what is stored.

use serde::{Deserialize, Serialize};

use crate::domain::types::Address;

/// Asks the service to check its stored data against a replay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verify;

/// What a check of the stored data found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verified {
    pub segments: u64,
    pub records: u64,
    /// The last record that the snapshot includes, if there is a sound one.
    pub snapshot: Option<u64>,
    /// The record at which the state was compared with a replay, if it could be.
    pub compared_at: Option<u64>,
    pub rows: u64,
    /// Empty when all is well.
    pub problems: Vec<String>,
}

/// Erases people from every file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forget {
    pub who: Address,
    #[serde(default)]
    pub others: Vec<Address>,
}

/// What an erasure removed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Forgotten {
    /// Whether the state knew any of them.
    pub known: bool,
    /// The addresses that it knew nobody by.
    #[serde(default)]
    pub unknown: Vec<Address>,
    pub messages: u64,
    /// Journal records that were erased or rewritten.
    pub records: u64,
    /// Folders of older data, which `restore` kept and this does not touch.
    pub untouched: Vec<String>,
}
