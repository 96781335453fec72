//! The append-only journal. A record is acknowledged only once it is synced.

mod format;
mod reader;
pub mod segment;
mod writer;

pub use format::{Entry, Kind, Record};
pub use reader::{Found, History, Reader};
pub use writer::{Journal, OpenError, Tip};
