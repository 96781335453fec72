//! Checksums of sets of rows, which do not depend on the rows' order.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// A count of rows, and the sum of their CRC-32s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    pub rows: u64,
    pub sum: u64,
}

impl Digest {
    pub fn add(&mut self, key: &[u8], value: &[u8]) {
        let mut crc = crc32fast::Hasher::new_with_initial(key.len() as u32);
        crc.update(key);
        crc.update(value);
        self.rows = self.rows.wrapping_add(1);
        self.sum = self.sum.wrapping_add(crc.finalize().into());
    }
}

/// A digest of each table, as of one journal record.
#[derive(Default)]
pub struct TableDigests {
    pub record: u64,
    tables: BTreeMap<String, Digest>,
}

/// A table whose rows are not the same on both sides of a comparison.
pub struct TableDifference {
    pub table: String,
    pub our_rows: u64,
    pub their_rows: u64,
}

impl TableDigests {
    pub fn add(&mut self, table: &str, key: &[u8], value: &[u8]) {
        match self.tables.get_mut(table) {
            Some(digest) => digest.add(key, value),
            None => self.tables.entry(table.to_owned()).or_default().add(key, value),
        }
    }

    pub fn has_table(&self, table: &str) -> bool {
        self.tables.contains_key(table)
    }

    pub fn rows(&self) -> u64 {
        self.tables.values().map(|digest| digest.rows).sum()
    }

    pub fn differences(&self, other: &Self) -> Vec<TableDifference> {
        let tables: BTreeSet<&String> = self.tables.keys().chain(other.tables.keys()).collect();
        let mut differences = Vec::new();
        for table in tables {
            let ours = self.tables.get(table).copied().unwrap_or_default();
            let theirs = other.tables.get(table).copied().unwrap_or_default();
            if ours != theirs {
                differences.push(TableDifference {
                    table: table.clone(),
                    our_rows: ours.rows,
                    their_rows: theirs.rows,
                });
            }
        }
        differences
    }
}
