//! Reads format 1, which release 8e2fe79 wrote. **This module is frozen.**
//!
//! Format 1 stored the snapshot's rows by position. This module has its own copy of those types, and
//! turns each row into the JSON that format 2 first had. That JSON stays readable for ever, so no
//! change to the records or the rules ever needs a change here.
//!
//! It takes nothing from the rest of the program but the small values in `domain::types`. The test
//! of `tests/data/format-1` fails if the compact encoding of one of those changes.

mod conclusions;
mod counters;
mod participation;
mod people;
mod reasons;
mod tables;
#[cfg(test)]
mod tests;
mod totals;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

pub use self::conclusions::Conclusions;
use self::{
    people::{PersonKey, PersonRow},
    reasons::Reason,
    tables::TemplateRef,
    totals::KeptTotals,
};
use crate::domain::types::{Address, BatchId, Key, NameHash, Time};

/// A table's name in format 2, and one row of it as JSON.
pub type UpgradedRow = (&'static str, Vec<u8>);

/// A row is not what format 1 would have written.
#[derive(Debug, thiserror::Error)]
#[error("a row of format 1 is unreadable")]
pub struct UnreadableRow;

/// Takes every row of a format 1 snapshot or state, in any order.
#[derive(Default)]
pub struct Upgrader {
    totals: KeptTotals,
}

impl Upgrader {
    /// Returns the row in format 2, or `None` for a row that format 2 derives.
    pub fn upgrade(&mut self, key: &[u8], value: &[u8]) -> Result<Option<UpgradedRow>, UnreadableRow> {
        let (tag, key) = key.split_first().ok_or(UnreadableRow)?;
        let old = OldRow { key, value };
        let upgraded = match tag {
            b'p' => {
                let (key, mut row): (PersonKey, PersonRow) = old.read()?;
                if let PersonRow::Person(person) = &mut row {
                    self.totals.take_away(person);
                    person.note_expiries();
                }
                named("people", key, row)
            }
            b'Y' => {
                let (counter, total) = old.read()?;
                self.totals.add(counter, total);
                return Ok(None);
            }
            b'S' => {
                let ((), json): ((), String) = old.read()?;
                let policy: serde_json::Value = serde_json::from_str(&json).map_err(|_| UnreadableRow)?;
                named("policy", (), policy)
            }
            b'm' => old.copy::<Key, people::MessageContent>("messages")?,
            b'e' => old.copy::<Key, Time>("seen")?,
            b'r' => old.copy::<tables::BigEndian, Vec<u32>>("repeats")?,
            b's' => old.copy::<Address, ()>("suppressed")?,
            b'o' => old.copy::<tables::Place, tables::Ending>("endings")?,
            b'A' => old.copy::<tables::Place, tables::AuditEntry>("audit")?,
            b'R' => old.copy::<tables::Place, Vec<Address>>("audit_recipients")?,
            b'B' => old.copy::<BatchId, tables::Batch>("batches")?,
            b'X' => old.copy::<(BatchId, Key), Address>("exported")?,
            b'C' => old.copy::<NameHash, tables::Campaign>("campaigns")?,
            b'T' => old.copy::<(TemplateRef, NameHash), tables::CatalogueEntry>("templates")?,
            b'G' => old.copy::<(TemplateRef, NameHash), ()>("recategorised")?,
            b'W' => old.copy::<NameHash, tables::Account>("accounts")?,
            b'U' => old.copy::<NameHash, tables::Number>("numbers")?,
            b'D' => old.copy::<(NameHash, NameHash), tables::Draft>("drafts")?,
            b'N' => old.copy::<NameHash, String>("names")?,
            b'K' => old.copy::<(), tables::Controls>("controls")?,
            b'F' => old.copy::<Key, people::Tombstone>("tombstones")?,
            b'Z' => old.copy::<(), Key>("salt")?,
            // These were the indexes of attempts, calls, holds, the queue and deadlines.
            b't' | b'f' | b'h' | b'q' | b'd' => return Ok(None),
            _ => return Err(UnreadableRow),
        };
        Ok(Some(upgraded))
    }

    /// Returns the rows that could be worked out only once all the others were seen.
    pub fn finish(self) -> Vec<UpgradedRow> {
        self.totals.into_rows().map(|(counter, amount)| named("kept_counts", counter, amount)).collect()
    }
}

struct OldRow<'a> {
    key: &'a [u8],
    value: &'a [u8],
}

impl OldRow<'_> {
    fn read<K: DeserializeOwned, V: DeserializeOwned>(&self) -> Result<(K, V), UnreadableRow> {
        Ok((read_whole(self.key)?, read_whole(self.value)?))
    }

    fn copy<K, V>(&self, table: &'static str) -> Result<UpgradedRow, UnreadableRow>
    where
        K: DeserializeOwned + Serialize,
        V: DeserializeOwned + Serialize,
    {
        let (key, value): (K, V) = self.read()?;
        Ok(named(table, key, value))
    }
}

/// Bytes that are left over would mean that a type here is not the one that wrote them.
fn read_whole<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, UnreadableRow> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        _ => Err(UnreadableRow),
    }
}

fn named(table: &'static str, key: impl Serialize, value: impl Serialize) -> UpgradedRow {
    #[derive(Serialize)]
    struct Row<K, V> {
        key: K,
        value: V,
    }
    (table, serde_json::to_vec(&Row { key, value }).expect("rows are plain data"))
}

/// Rewrites the one fact of the journal that format 2 spells differently. Any other gives `None`.
pub fn upgrade_fact(json: &[u8]) -> Option<Vec<u8>> {
    #[derive(Serialize, Deserialize)]
    enum Fact {
        #[serde(rename(deserialize = "voided", serialize = "approvals_voided"))]
        Voided(Vec<Voided>),
    }
    #[derive(Serialize, Deserialize)]
    struct Voided {
        message: Key,
        batch: BatchId,
        #[serde(serialize_with = "reasons::as_void_reason")]
        why: Reason,
    }

    if !json.starts_with(br#"{"voided""#) {
        return None;
    }
    let fact: Fact = serde_json::from_slice(json).ok()?;
    serde_json::to_vec(&fact).ok()
}
