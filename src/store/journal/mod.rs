//! The append-only journal. A record is acknowledged only once it is synced.

mod format;
mod reader;
pub mod segment;
mod writer;

pub use format::{JournalEntry, Record, RecordKind};
pub use reader::{Found, History, JournalReader};
pub use writer::{Journal, OpenError, Tip};
