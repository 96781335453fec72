//! The summary of an import.

use serde::Serialize;

use super::FileImport;
use crate::text::{count, counted};

/// The rows of all the files of one import. The fields' names are those of the JSON summary.
#[derive(Default, Serialize)]
pub struct ImportTotals {
    /// This includes the rows that were already known.
    pub imported: u64,
    pub rejected: u64,
    pub already_known: u64,
    pub skipped: u64,
    pub dry_run: bool,
}

impl ImportTotals {
    /// Counts a file that has been rehearsed or sent.
    pub fn add(&mut self, import: &FileImport) {
        let counts = import.file.counts();
        self.imported += counts.imported;
        self.rejected += counts.rejected;
        self.already_known += counts.already_known;
        self.skipped += counts.skipped;
    }

    /// Sums the import up, as in `Imported 12 rows, 1 rejected.`
    pub fn sentence(&self) -> String {
        let verb = if self.dry_run { "Would import" } else { "Imported" };
        let mut parts = vec![format!("{verb} {}", counted(self.imported, "row", "rows"))];
        if self.already_known > 0 {
            parts.push(format!("{} of them already known", count(self.already_known)));
        }
        if self.rejected > 0 {
            parts.push(format!("{} rejected", count(self.rejected)));
        }
        if self.skipped > 0 {
            parts.push(format!("{} skipped as replies, SMS, totals or headers", count(self.skipped)));
        }
        parts.join(", ") + "."
    }
}
