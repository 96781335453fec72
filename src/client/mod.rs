//! The workflows and the wording that the commands and the console share.
//!
//! Each is written here once, and `cli` and `tui` only present it. Nothing here touches a terminal.

pub mod amounts;
pub mod audience;
pub mod batches;
pub mod columns;
pub mod commit;
pub mod draft_parts;
pub mod holds;
pub mod import;
pub mod orders;
pub mod output_file;
pub mod page;
pub mod preview;
pub mod recovery;
pub mod report;
pub mod retry_file;
pub mod time_input;
pub mod verbs;

use crate::domain::types::Time;

/// Reads this machine's clock, which is the service's too.
pub fn now() -> Time {
    jiff::Timestamp::now().into()
}
