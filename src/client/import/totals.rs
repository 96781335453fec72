//! The summary of an import.

use serde::Serialize;

use super::{FileImport, describe};
use crate::{
    domain::types::{BatchId, ImportId},
    protocol::imports::ImportResult,
    text::{count, counted},
};

/// The rows of all the files of one import. The fields' names are those of the JSON summary.
#[derive(Default, Serialize)]
pub struct ImportTotals {
    /// This includes the rows that were already known.
    pub imported: u64,
    pub rejected: u64,
    pub already_known: u64,
    pub skipped: u64,
    /// What people wrote, and those whom the files mark as not consenting.
    pub replies: u64,
    pub no_consent: u64,
    pub dry_run: bool,
    pub import: Option<ImportId>,
    pub replaced: Option<ImportId>,
    pub retry_of: Option<BatchId>,
    /// How that retry file has fared, or else the campaign.
    pub recovered: Option<u64>,
    #[serde(skip)]
    result: ImportResult,
}

impl ImportTotals {
    pub fn of_dry_run() -> Self {
        Self { dry_run: true, ..Self::default() }
    }

    /// Counts a file that has been rehearsed or sent.
    pub fn add(&mut self, import: &FileImport) {
        let counts = import.file.counts();
        self.imported += counts.imported;
        self.rejected += counts.rejected;
        self.already_known += counts.already_known;
        self.skipped += counts.skipped;
        self.replies += counts.replies;
        self.no_consent += counts.no_consent;
    }

    pub(super) fn conclude(&mut self, result: ImportResult, retry_of: Option<BatchId>) {
        self.replaced = result.replaced.as_ref().map(|old| old.import);
        self.retry_of = retry_of;
        // What the replaced import said is gone, so no row is known from it.
        if self.replaced.is_some() {
            self.already_known = 0;
        }
        let of_campaign = result.campaign.as_ref().map(|(_, counts)| counts.recovered);
        self.recovered = result.retries.map(|retries| retries.recovered).or(of_campaign);
        self.result = result;
    }

    /// Returns whether anything was read from the files.
    pub fn took_anything(&self) -> bool {
        self.imported + self.replies + self.no_consent > 0
    }

    /// Says how things stand now. The result comes last.
    pub fn outcome(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(old) = &self.result.replaced {
            lines.push(format!(
                "It replaced {}, which had {}.",
                describe(old),
                counted(old.rows, "row", "rows")
            ));
        }
        if let Some(it) = self.result.retries {
            let others = [
                (it.capped_again, "capped again"),
                (it.failed, "failed"),
                (it.awaited, "with no outcome yet"),
            ];
            lines.push(format!("The retry: {} recovered{}.", count(it.recovered), figures(&others)));
        }
        if let Some((name, it)) = &self.result.campaign {
            let others = [
                (it.delivered, "delivered"),
                (it.capped, "capped"),
                (it.recovered, "recovered"),
                (it.held, "still held or being retried"),
            ];
            lines.push(format!("{name}: {}{}.", counted(it.sent, "person", "people"), figures(&others)));
        }
        lines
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
            parts.push(format!("{} not about an outgoing message", count(self.skipped)));
        }
        if self.replies > 0 {
            parts.push(format!("{} read", counted(self.replies, "reply", "replies")));
        }
        if self.no_consent > 0 {
            parts.push(format!("{} marked as not consenting", count(self.no_consent)));
        }
        parts.join(", ") + "."
    }
}

/// Lists the figures that are not zero, each after a comma.
fn figures(figures: &[(u64, &str)]) -> String {
    figures
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, what)| format!(", {} {what}", count(*number)))
        .collect()
}
