//! The domain's types, put into words for people. The service, the commands and the console share these.

pub mod audience;
mod error_advice;
mod input_errors;
mod reasons;
pub mod recovery;
pub mod reports;

pub use error_advice::{error_advice, halt_advice};
pub use input_errors::{parse_batch_id, parse_import_id};
pub use reasons::{Explained, audit_detail, briefly, unheard_stops, what_lifts};
