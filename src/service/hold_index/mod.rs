//! An in-memory index of every hold, because filtering a million rows on disk takes seconds.

mod digits;
mod index;
mod order;
mod query;
#[cfg(test)]
mod tests;

pub use self::{
    index::HoldIndex,
    order::PageStart,
    query::{HoldQuery, HoldVisibility, SelectedHolds, SenderNames},
};
