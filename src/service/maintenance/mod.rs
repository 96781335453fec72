//! Keeping the data over time: rebuilding, retention, scrubbing, backups, checks and erasure.

pub mod backup;
mod context;
mod file_names;
#[cfg(test)]
mod fixture;
pub mod forget;
pub mod recovery;
mod redact;
pub mod replay;
mod retention;
mod schedule;
pub mod scrub;
pub mod verify;

pub use self::{context::Maintenance, schedule::run};
