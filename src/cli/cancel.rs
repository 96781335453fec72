//! `holdover cancel` and `holdover dismiss`. They send nothing, so they ask only a person at a
//! terminal who has not named each hold.

use super::{
    Context, Result,
    decide::{ConfirmArgs, DecisionRun, SelectionArgs},
    prompt,
};
use crate::{client::batches, domain::types::BatchId, protocol::decide::HoldAction, wording::parse_batch_id};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// The holds of this batch, as `holdover batches` lists them
    #[arg(long, group = "selection", conflicts_with = "all", value_parser = parse_batch_id)]
    batch: Option<BatchId>,
    #[command(flatten)]
    confirm: ConfirmArgs,
}

pub fn cancel(args: Args, context: &Context) -> Result {
    run(args, HoldAction::Cancel, context)
}

pub fn dismiss(args: Args, context: &Context) -> Result {
    run(args, HoldAction::Dismiss, context)
}

fn run(args: Args, action: HoldAction, context: &Context) -> Result {
    let mut selection = args.selection.limited_to(None);
    if let Some(batch) = args.batch {
        selection.filter = format!("{} {}", batches::filter(batch), selection.filter);
    }
    let yes = args.confirm.yes || !selection.ids.is_empty() || !prompt::is_possible();
    DecisionRun::connect(context, action.verb(), ConfirmArgs { yes, ..args.confirm })?.run(selection, action)
}
