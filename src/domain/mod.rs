//! The rules. Nothing here does I/O or reads a clock: `now` is always an argument.
//!
//! Each folder may use only those before it in this list, and a test enforces that.
//!
//! 1. [`types`]: ids, time, addresses, countries, money and error codes.
//! 2. [`records`]: what is known and stored, as plain data.
//! 3. [`db`]: typed tables of those records, over a key-value store.
//! 4. [`rules`]: who may be sent what, and when.
//! 5. [`reports`]: what campaigns came to, and whom to message next.
//! 6. [`apply`]: applies one journal record to the tables.

pub mod apply;
pub mod db;
pub mod records;
pub mod reports;
pub mod rules;
#[cfg(test)]
pub mod testing;
pub mod types;
