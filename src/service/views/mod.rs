//! Putting the state into words and rows for people.

pub mod event;
pub mod hold;
pub mod problems;
pub mod status;
pub mod timeline;
pub mod warnings;
