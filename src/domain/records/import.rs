//! An import: the files that one command took in, which can be taken back together.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::Actor,
    types::{BatchId, ImportId, Key, Position, Time},
};

/// What a person says of an import before its rows arrive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportTerms {
    pub files: Vec<FileIdentity>,
    /// A hash of every option that changes what the rows mean.
    pub options: Key,
    pub campaign: Option<String>,
    /// The retry file that it answers.
    pub retry_of: Option<BatchId>,
    pub audience_size: Option<u64>,
    /// The import that it corrects, which is taken out once this one is in.
    pub replaces: Option<ImportId>,
    /// Its messages are not another campaign's, however alike they look.
    pub is_separate: bool,
}

/// A file, known by its content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileIdentity {
    pub name: String,
    pub fingerprint: Key,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub terms: ImportTerms,
    pub by: Actor,
    pub at: Time,
    /// Where its entry in the audit trail is. Its rows follow that record in the journal.
    pub audited_at: Position,
    /// How many rows its latest run took in.
    pub rows: u64,
    /// Whether its reports list only failures. It is `None` where it has no report of a first try.
    pub failures_only: Option<bool>,
    /// Its files can tell who replied.
    pub has_replies: bool,
    /// The campaign's audience size before this import stated one.
    pub audience_before: Option<u64>,
    pub stage: ImportStage,
    /// The retry files that were uploaded together with the one that it names.
    #[serde(default)]
    pub also_answers: BTreeSet<BatchId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ImportStage {
    /// Its rows are still coming, or stopped part way.
    Unfinished,
    Finished,
    Undone,
    ReplacedBy(ImportId),
}

impl Import {
    /// Returns whether its rows count.
    pub fn stands(&self) -> bool {
        matches!(self.stage, ImportStage::Unfinished | ImportStage::Finished)
    }

    pub fn file_names(&self) -> Vec<String> {
        self.terms.files.iter().map(|file| file.name.clone()).collect()
    }
}
