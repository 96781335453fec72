//! The domain's types, put into words for people. The service, the commands and the console share these.

mod reasons;

pub use reasons::{Explained, audit_detail};
