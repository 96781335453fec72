//! `holdover pause`

use serde_json::json;

use super::{Context, Result, output};
use crate::protocol::{decide::Pause, status::Sending};

pub fn run(context: &Context) -> Result {
    context.connect()?.call(Pause)?;
    if context.json {
        return output::json(&json!({ "sending": Sending::Paused }));
    }
    output::line("Sending is paused. Webhooks and the gateway carry on; `holdover resume` starts it again.")
}
