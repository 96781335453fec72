//! `holdover approve`

use std::path::{Path, PathBuf};

use serde_json::{Map, json};

use super::{
    Context, Result,
    decide::{ConfirmArgs, DecisionRun, RetryArgs, SelectionArgs},
    retry_file::RetryFileOutput,
};
use crate::{
    client::{time_input::When, verbs::Verb},
    protocol::decide::{HoldAction, RetryOptions, Selection},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// Send no earlier than this: 18, 6pm, "2026-11-09 18:30" or RFC 3339
    #[arg(long, value_name = "TIME")]
    not_before: Option<When>,
    /// Only the first N eligible holds, soonest due first
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    /// Send nothing; write the phones that are due to a CSV for your provider, or - for stdout.
    /// This spends their one retry
    #[arg(long, value_name = "PATH", conflicts_with = "not_before")]
    to_file: Option<PathBuf>,
    #[command(flatten)]
    confirm: ConfirmArgs,
    #[command(flatten)]
    retry: RetryArgs,
}

pub fn run(args: Args, context: &Context) -> Result {
    let selection = args.selection.limited_to(args.limit);
    let options = args.retry.options()?;
    if let Some(path) = args.to_file {
        return by_file(selection, options, &path, args.confirm, context);
    }
    let mut decision = DecisionRun::connect(context, Verb::Retry, args.confirm)?;
    decision.options = options;
    let not_before = args.not_before.map(|when| when.upcoming(decision.clock.now, &decision.clock.zone));
    decision.run(selection, HoldAction::Retry { not_before })
}

fn by_file(
    selection: Selection,
    options: RetryOptions,
    path: &Path,
    confirm: ConfirmArgs,
    context: &Context,
) -> Result {
    // The commit spends the retry, so a bad path must be found out first.
    let output = RetryFileOutput::open(path, context)?;
    let mut decision = DecisionRun::connect(context, Verb::RetryByFile, confirm)?;
    decision.options = options;
    if matches!(output, RetryFileOutput::Stdout) {
        decision.leave_stdout_free();
    }
    let Some(outcome) = decision.decide(selection, HoldAction::RetryByFile)? else { return Ok(()) };
    let mut extra_fields = Map::new();
    if outcome.done > 0 {
        let file = output.fill(&mut decision.client, outcome.batch)?;
        extra_fields.insert("upload_by".into(), json!(file.upload_by));
        extra_fields.insert("warnings".into(), json!(file.warnings));
    }
    decision.conclude(&outcome, extra_fields)
}
