//! Every hold's place in the lists, kept in memory: filtering a million rows on disk takes seconds.

mod digits;
mod index;
mod order;
mod query;
#[cfg(test)]
mod tests;

pub use self::{index::HoldIndex, order::PageStart, query::HoldQuery};
