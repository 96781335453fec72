//! The workflows and the wording that the commands and the console share.
//!
//! Each is written here once, and `cli` and `tui` only present it. Nothing here touches a terminal.

pub mod report;
pub mod time_input;

use crate::domain::time::Time;

/// Reads this machine's clock, which is the service's too.
pub fn now() -> Time {
    jiff::Timestamp::now().into()
}
