//! `holdover pause`

use serde_json::json;

use super::{Context, Result, output};
use crate::protocol::{decide::Pause, status::SendingStatus};

pub fn run(context: &Context) -> Result {
    context.connect()?.call(Pause)?;
    if context.json {
        return output::json(&json!({ "sending": SendingStatus::Paused }));
    }
    output::line("Sending is paused. Webhooks and the gateway carry on; `holdover resume` starts it again.")
}
