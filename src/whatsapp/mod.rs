//! Meta's and the relays' wire formats, signatures, and the Graph client.

mod account;
pub mod callback;
pub mod graph;
mod lenient_json;
mod messages;
pub mod passcode;
pub mod relays;
pub mod send;
pub mod signature;
pub mod templates;
pub mod webhook;
