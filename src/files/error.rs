//! What can be wrong with a file, or with one row of it.

use std::io;

use indexmap::IndexMap;

use super::explanation::{Explanation, OptionWording};
use crate::text::{clip, listed, safe};

/// A fault after which the file cannot be read any further.
#[derive(Debug, PartialEq)]
pub struct FileError {
    pub file: String,
    pub cause: Explanation,
}

impl FileError {
    pub(super) fn new(file: &str, cause: impl Into<Explanation>) -> Self {
        Self { file: file.to_owned(), cause: cause.into() }
    }

    /// Returns the file's name and the cause, safe to print.
    pub fn worded(&self, wording: OptionWording) -> String {
        format!("{}: {}", safe(&self.file), safe(&self.cause.worded(wording)))
    }
}

/// One row that cannot be used. The rest of the file still can.
#[derive(Clone, Debug, PartialEq)]
pub struct Rejected {
    pub line: u64,
    pub cause: Explanation,
}

impl Rejected {
    /// Returns the line and the cause, safe to print.
    pub fn worded(&self, wording: OptionWording) -> String {
        format!("line {}: {}", self.line, safe(&self.cause.worded(wording)))
    }

    /// Returns a line for each kind of fault: its first example, and where else it comes.
    pub fn grouped(faults: &[Self], wording: OptionWording) -> Vec<String> {
        let mut kinds: IndexMap<String, Vec<&Self>> = IndexMap::new();
        for fault in faults {
            // What is quoted, and any figure, is the row's own.
            let kind: String = fault.cause.worded(wording).split('"').step_by(2).collect();
            kinds.entry(kind.replace(char::is_numeric, "")).or_default().push(fault);
        }
        let describe = |faults: Vec<&Self>| {
            let others: Vec<String> = faults[1..].iter().map(|fault| fault.line.to_string()).collect();
            match others.len() {
                0 => faults[0].worded(wording),
                1 => format!("{}. Line {} is like it.", faults[0].worded(wording), others[0]),
                _ => format!("{}. Lines {} are like it.", faults[0].worded(wording), listed(&others)),
            }
        };
        kinds.into_values().map(describe).collect()
    }
}

/// Makes the error of a stream of bytes or rows, which does not know its file's name.
pub(super) fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}

/// Quotes a cell for a message, and shortens it if it is long.
pub(super) fn quoted(cell: &str) -> String {
    let shown = clip(cell, 60);
    format!("\"{}{}\"", safe(shown), if shown.len() < cell.len() { "…" } else { "" })
}
