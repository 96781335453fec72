//! Putting the state into words and rows for people.

pub mod accounts;
pub mod event;
pub mod hold;
mod sender_problems;
pub mod service_problems;
mod state_problems;
pub mod status;
pub mod timeline;
pub mod warnings;
