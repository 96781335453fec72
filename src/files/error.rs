//! What can be wrong with a file, or with one row of it.

use std::{fmt, io};

use crate::domain::text::{clip, safe};

/// The file cannot be read any further.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{}: {}", safe(.file), safe(.cause))]
pub struct FileError {
    pub file: String,
    pub cause: String,
}

impl FileError {
    pub fn new(file: &str, cause: impl fmt::Display) -> Self {
        Self { file: file.to_owned(), cause: cause.to_string() }
    }
}

/// One row that cannot be used. The rest of the file still can.
#[derive(Clone, Debug, PartialEq)]
pub struct Rejected {
    pub line: u64,
    pub cause: String,
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, safe(&self.cause))
    }
}

/// A fault found below the level that knows the file's name.
pub(super) fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}

/// A cell as a message shows it.
pub(super) fn quoted(cell: &str) -> String {
    let shown = clip(cell, 60);
    format!("\"{}{}\"", safe(shown), if shown.len() < cell.len() { "…" } else { "" })
}
