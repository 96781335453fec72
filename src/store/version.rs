//! The version of the durable data, and the refusal of data from a newer release.

use std::io;

/// The journal, the snapshot and backups all carry this number. Adding a field, a variant or a kind
/// of record does not change it. Changing how bytes are framed does.
pub const FORMAT: u32 = 2;

/// The data is sound, but this release cannot understand all of it. That is never damage.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NewerData {
    #[error("it has format {0}, and this release reads up to {FORMAT}. Run the newer release that wrote it.")]
    Format(u32),
    #[error("it holds {0}, which this release does not know. Run the newer release that wrote it.")]
    UnknownName(String),
}

impl NewerData {
    pub fn check_format(format: u32) -> Result<(), Self> {
        if format > FORMAT { Err(Self::Format(format)) } else { Ok(()) }
    }

    /// Returns the refusal inside an I/O error, if that is what the error is.
    pub fn within(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }
}

impl From<NewerData> for io::Error {
    fn from(newer: NewerData) -> Self {
        Self::other(newer)
    }
}
