//! What is on disk. The journal is the truth; the state is an index that can be rebuilt from it.

pub mod backup;
pub mod digest;
pub mod disk;
pub mod folder;
pub mod journal;
pub mod mark;
pub mod snapshot;
pub mod state;
pub mod swap;
#[cfg(test)]
mod tests;
