//! What format 1 concluded, and kept only in its state.

use std::collections::BTreeMap;

use serde_json::json;

use super::{
    UnreadableRow,
    people::{PersonRow, Progress},
    read_whole,
};
use crate::domain::types::{BatchId, Key, Time};

/// Finds the retry files and the dismissals in a state of format 1. Its journal recorded only the
/// requests for them, which newer rules might refuse in a replay.
#[derive(Default)]
pub struct Conclusions {
    /// The key is the batch, its time, and when it had to be uploaded by.
    exported: BTreeMap<(BatchId, Time, Time), Vec<Key>>,
    dismissed: Vec<Key>,
}

impl Conclusions {
    pub fn note(&mut self, key: &[u8], value: &[u8]) -> Result<(), UnreadableRow> {
        if key.first() != Some(&b'p') {
            return Ok(());
        }
        let PersonRow::Person(person) = read_whole(value)? else { return Ok(()) };
        self.dismissed.extend(&person.dismissed);
        for attempt in &person.attempts {
            if let Progress::Exported { upload_by } = attempt.progress {
                self.exported
                    .entry((attempt.batch, attempt.at, upload_by))
                    .or_default()
                    .extend(&attempt.covers);
            }
        }
        Ok(())
    }

    /// Returns them as facts for the journal, in format 2's JSON.
    pub fn into_facts(self) -> Vec<Vec<u8>> {
        const KEYS_A_FACT: usize = 10_000;
        let mut facts = Vec::new();
        for ((batch, at, upload_by), messages) in &self.exported {
            for messages in messages.chunks(KEYS_A_FACT) {
                let exported =
                    json!({ "batch": batch, "at": at, "upload_by": upload_by, "messages": messages });
                facts.push(json!({ "holds_exported": exported }));
            }
        }
        for messages in self.dismissed.chunks(KEYS_A_FACT) {
            facts.push(json!({ "holds_dismissed": messages }));
        }
        facts.iter().map(|fact| fact.to_string().into_bytes()).collect()
    }
}
