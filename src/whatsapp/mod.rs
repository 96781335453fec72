//! Meta's wire formats, webhook signatures, and the Graph client.

mod account;
pub mod callback;
pub mod graph;
pub mod lenient_json;
pub mod message_request;
pub mod messages;
pub mod passcode;
pub mod signature;
pub mod signed_link;
pub mod templates;
pub mod visible_text;
pub mod webhook;
