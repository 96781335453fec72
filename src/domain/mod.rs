//! The rules. Nothing here does I/O or reads a clock: `now` is always an argument.

pub mod address;
pub mod country;
pub mod import;
pub mod text;
pub mod time;
