//! Typed tables and counters over a key-value store.

mod buffer;
mod kv_store;
mod lookups;
pub mod named_rows;
mod pages;
pub mod tables;

pub use buffer::{Db, changes_to, encode_key};
#[cfg(test)]
pub use kv_store::MemoryStore;
pub use kv_store::{Changes, KvStore, Visit};
pub use pages::Pages;
pub use tables::Table;
