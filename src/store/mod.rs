//! What is on disk.
//!
//! The journal and the snapshot are the durable data. The state is a cache, which can be rebuilt
//! from the snapshot and the journal after it.

pub mod backup;
pub mod checkpoint;
pub mod digest;
pub mod disk;
pub mod facts;
pub mod folder;
mod format1;
pub mod journal;
pub mod lsm;
pub mod snapshot;
pub mod snapshot_io;
pub mod swap;
#[cfg(test)]
mod tests;
pub mod version;
