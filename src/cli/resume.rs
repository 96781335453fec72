//! `holdover resume`

use serde_json::json;

use super::{Context, Result, format, output};
use crate::protocol::{decide::Resume, status::GetStatus};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Also end the wait for Meta's redeliveries after an outage. Opt-outs may still be on their way
    #[arg(long)]
    skip_wait: bool,
    /// Also declare over a utility restriction whose end Meta never announced
    #[arg(long)]
    utility: bool,
}

pub fn run(args: &Args, context: &Context) -> Result {
    let mut client = context.connect()?;
    let waits_for = client.call(Resume { skip_wait: args.skip_wait, utility: args.utility })?;
    if context.json {
        return output::json(&json!({ "sending": client.call(GetStatus)?.sending, "waits_for": waits_for }));
    }
    output::line("Sending is resumed.")?;
    output::lines(format::titled("Still holding it back", waits_for))
}
