//! An import as a whole: what its files look like, its beginning and end, and taking it back.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{ImportTerms, ReportRow},
    reports::{PeopleCounts, UndoEffects},
    rules::import_likeness::Likeness,
    types::{BatchId, ImportId, Time},
};

/// Asks what these files look like, and changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InspectImport {
    pub terms: ImportTerms,
    /// The first rows of the reports among them.
    pub sample: Vec<ReportRow>,
    /// When the send ended, where the user said so.
    pub finished_at: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    pub likeness: Option<Likeness>,
    /// The import that the likeness names, with the terms that it was made on.
    pub earlier: Option<(ImportRow, ImportTerms)>,
    /// The first campaign of the retry file that the files answer.
    pub retried_campaign: Option<String>,
    /// An unanswered retry file with the same people, for files that are in already.
    pub retry_file: Option<BatchId>,
}

/// Begins an import, or with `again` runs an earlier one again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BeginImport {
    pub terms: ImportTerms,
    pub again: Option<ImportId>,
}

/// Ends an import, and takes out the one that it replaces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FinishImport {
    pub import: ImportId,
}

/// How things stand after an import.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImportResult {
    pub campaign: Option<(String, PeopleCounts)>,
    /// The retry file that it answered.
    pub retries: Option<RetryResults>,
    pub replaced: Option<ImportRow>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RetryResults {
    pub recovered: u64,
    pub capped_again: u64,
    pub failed: u64,
    pub awaited: u64,
}

/// Asks for every import that is within retention, newest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListImports;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportRow {
    pub import: ImportId,
    pub at: Time,
    pub by: String,
    pub files: Vec<String>,
    pub campaign: Option<String>,
    pub retry_of: Option<BatchId>,
    pub rows: u64,
    pub state: ImportState,
    pub replaced_by: Option<ImportId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ImportState {
    Unfinished,
    Imported,
    Undone,
    Replaced,
}

/// Asks what undoing an import would change, and changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreviewUndo {
    pub import: ImportId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UndoPreview {
    #[serde(flatten)]
    pub import: ImportRow,
    #[serde(flatten)]
    pub effects: UndoEffects,
    /// The import that this one replaced, which comes back in its place.
    pub restores: Option<ImportRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UndoImport {
    pub import: ImportId,
}
