//! `holdover pause`

use serde_json::json;

use super::{Context, Result, context::NoteArg, output, parse};
use crate::{
    domain::{records::PauseTarget, types::BatchId},
    protocol::{
        decide::{Pause, PauseOnly},
        status::{GetStatus, SendingStatus},
    },
    wording::parse_batch_id,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    note: NoteArg,
}

#[derive(Debug, clap::Args)]
#[group(id = "target", multiple = false)]
pub struct TargetArgs {
    /// Only this batch
    #[arg(long, value_name = "ID", value_parser = parse_batch_id)]
    batch: Option<BatchId>,
    /// Only this campaign's holds, in every batch
    #[arg(long, value_name = "NAME", value_parser = parse::not_blank)]
    campaign: Option<String>,
}

impl TargetArgs {
    pub fn target(&self) -> Option<PauseTarget> {
        self.batch.map(PauseTarget::Batch).or(self.campaign.clone().map(PauseTarget::Campaign))
    }
}

pub fn run(args: &Args, context: &Context) -> Result {
    let mut client = context.connect_noting(&args.note)?;
    let Some(target) = args.target.target() else {
        client.call(Pause)?;
        if context.json {
            return output::json(&json!({ "sending": SendingStatus::Paused }));
        }
        return output::line(
            "Sending is paused. Webhooks and the gateway carry on; `holdover resume --pause-only` starts it again.",
        );
    };
    client.call(PauseOnly { target: target.clone() })?;
    if context.json {
        return output::json(&json!({ "sending": client.call(GetStatus)?.sending, "paused": target }));
    }
    output::line(format_args!(
        "Paused {target}. The rest carries on; `holdover resume --{target}` starts it again."
    ))
}
