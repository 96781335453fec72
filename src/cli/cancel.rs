//! `holdover cancel` and `holdover dismiss`. They send nothing, so they ask only a person at a
//! terminal who has not named each hold.

use super::{
    Context, Result,
    decide::{Consent, Decision, Select, Verb},
    prompt,
};
use crate::{domain::ids::BatchId, protocol::decide::Action};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    select: Select,
    /// The holds of this batch, as `holdover batches` lists them
    #[arg(long, group = "selection", conflicts_with = "all")]
    batch: Option<BatchId>,
    #[command(flatten)]
    consent: Consent,
}

pub fn cancel(args: Args, context: &Context) -> Result {
    run(args, Verb::Cancel, Action::Cancel, context)
}

pub fn dismiss(args: Args, context: &Context) -> Result {
    run(args, Verb::Dismiss, Action::Dismiss, context)
}

fn run(args: Args, verb: Verb, action: Action, context: &Context) -> Result {
    let mut selection = args.select.limited_to(None);
    if let Some(batch) = args.batch {
        selection.filter = format!("batch:{batch} {}", selection.filter);
    }
    let yes = args.consent.yes || !selection.ids.is_empty() || !prompt::is_possible();
    Decision::begin(context, verb, Consent { yes, ..args.consent })?.run(selection, action)
}
