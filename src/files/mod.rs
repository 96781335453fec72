//! Reading and writing users' files. `docs/files.md` says what is accepted.
//!
//! An [`InputFile`] gives bytes. `table` turns them into rows under a header, whatever the format, and
//! [`Import`], [`Audience`], [`PhoneList`] and [`Values`] give the rows their meaning.
//! A fault in the file as a whole is a [`FileError`]; a fault in one row is a [`Rejected`].

mod amount;
mod audience;
mod cell;
mod columns;
mod consent;
mod consent_words;
mod date;
mod decode;
mod delimited;
mod error;
mod explanation;
mod export;
mod fields;
mod header;
mod import;
mod input;
mod json;
mod lists;
mod numbering;
mod orders;
mod outcome;
mod people_table;
mod phone;
mod rates;
mod records;
mod report;
mod report_columns;
mod report_scope;
mod report_words;
mod row;
mod table;
#[cfg(test)]
mod tests;
mod workbook;
mod writer;

pub use amount::WrittenAmount;
pub use audience::{Audience, AudienceEntry};
pub use columns::ColumnChoice;
pub use date::DateOrder;
pub use error::{FileError, Rejected};
pub use explanation::{FileOption, OptionWording};
pub use export::{write_cohort, write_retry_file};
pub use import::Import;
pub use input::{InputFile, ReadProgress};
pub use json::{FileKind, JsonItems};
pub use lists::{PhoneList, RankedList, Values};
pub use orders::OrderFile;
pub use outcome::{StatedOutcome, failure_code};
pub use people_table::{FileLayout, ReadOptions};
pub use phone::{Region, read_address};
pub use rates::read_rates;
pub use writer::{Cell, CsvWriter, Style};
