//! `holdover approve`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{
    Context, Result,
    decide::{Consent, Decision, Select, Verb},
    retry_file::Destination,
};
use crate::{
    client::time_input::When,
    protocol::decide::{Action, Selection},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    select: Select,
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
    consent: Consent,
}

pub fn run(args: Args, context: &Context) -> Result {
    let selection = args.select.limited_to(args.limit);
    if let Some(path) = args.to_file {
        return by_file(selection, &path, args.consent, context);
    }
    let decision = Decision::begin(context, Verb::Retry, args.consent)?;
    let not_before = args.not_before.map(|when| when.upcoming(decision.clock.now, &decision.clock.zone));
    decision.run(selection, Action::Retry { not_before })
}

fn by_file(selection: Selection, path: &Path, consent: Consent, context: &Context) -> Result {
    // The retry is spent on commit, so a bad path must be found out first.
    let destination = Destination::prepare(path, context)?;
    let mut decision = Decision::begin(context, Verb::RetryByFile, consent)?;
    if destination.is_stdout() {
        decision.leave_stdout_free();
    }
    let Some(outcome) = decision.settle(selection, Action::RetryByFile)? else { return Ok(()) };
    let mut facts = Vec::new();
    if outcome.done > 0 {
        let file = destination.fill(&mut decision.client, outcome.batch)?;
        facts = vec![("upload_by", json!(file.upload_by)), ("warnings", json!(file.warnings))];
    }
    decision.conclude(&outcome, facts)
}
