//! Gupshup's self-serve product. It hands back no tag of ours, so a send whose answer is lost stays unknown.

mod api;
mod webhook;

pub use self::{
    api::{Gupshup, GupshupAccess, SEND_PATH, read_form},
    webhook::WEBHOOK,
};
use crate::domain::types::error_codes;

/// Returns Meta's code for one of Gupshup's own, which have four digits. Other codes pass unchanged.
fn metas_code(code: u32) -> u32 {
    match code {
        1012 => error_codes::OPTED_OUT,
        1002 => error_codes::UNDELIVERABLE,
        other => other,
    }
}

/// Returns the name by which the config knows an app, from the app's name or its id.
fn alias(app: &str) -> String {
    format!("gupshup:{}", app.to_lowercase())
}
