//! What is on disk. The journal is the truth; the state is an index that can be rebuilt from it.

pub mod folder;
pub mod journal;
pub mod state;
