//! `holdover reload`

use serde_json::json;

use super::{Context, Result, output};
use crate::protocol::status::Reload;

pub fn run(context: &Context) -> Result {
    context.connect()?.call(Reload)?;
    if context.json {
        output::json(&json!({ "reloaded": true }))
    } else {
        output::line("The new config is in force.")
    }
}
