//! `holdover batches`

use super::{
    Context, Error, Result,
    format::{FactList, LocalClock},
    output,
};
use crate::{
    client::batches::{self, BatchStatus},
    domain::types::BatchId,
    protocol::holds::{BatchRow, ListBatches},
    text::{count, listed},
    wording::parse_batch_id,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this batch
    #[arg(value_parser = parse_batch_id)]
    batch: Option<BatchId>,
    /// How many to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20, conflicts_with = "batch")]
    limit: usize,
}

pub fn run(args: &Args, context: &Context) -> Result {
    let mut client = context.connect()?;
    let limit = if args.batch.is_some() { usize::MAX } else { args.limit };
    let mut batches = client.call(ListBatches { limit })?;
    if let Some(wanted) = args.batch {
        batches.retain(|batch| batch.batch == wanted);
        if batches.is_empty() {
            return Err(Error::failed(format!("there is no batch {wanted}. `holdover batches` lists them.")));
        }
    }
    if context.json {
        return output::json_lines(&batches);
    }
    if batches.is_empty() {
        output::remark("Nothing has been approved yet.");
    }
    let clock = LocalClock::of(&client);
    output::lines(batches.iter().flat_map(|batch| describe(batch, &clock)))
}

fn describe(batch: &BatchRow, clock: &LocalClock) -> Vec<String> {
    let parts = [
        (batch.waiting, "waiting"),
        (batch.in_flight, "in flight"),
        (batch.delivered, "delivered"),
        (batch.capped, "capped again"),
        (batch.failed, "failed"),
        (batch.dropped, "dropped before leaving"),
    ];
    let progress =
        parts.iter().filter(|(rows, _)| *rows > 0).map(|(rows, what)| format!("{} {what}", count(*rows)));
    let mut facts = FactList::default();
    facts
        .add("Approved", format!("by {}, {}", batch.approved_by, clock.time_and_distance(batch.approved_at)));
    facts.add("Status", BatchStatus::of(batch, clock.now));
    facts.add_optional("Standing", batches::standing(batch, |at| clock.time_and_distance(at)));
    facts.add_list("Progress", progress);
    facts.add_optional("Spent", batches::spending(batch));
    facts.add_optional("Holdout", (batch.held_out > 0).then(|| count(batch.held_out)));
    facts.add_optional("Waits for", batch.waits_for.as_ref());
    facts.add_optional("Until", batch.waits_until.map(|at| clock.time_and_distance(at)));
    facts.add_optional("Lifted by", batch.lifted_by.as_ref());
    facts.add_optional("Finishes", batch.finishes_at.map(|at| clock.time_and_distance(at)));

    let campaigns = listed(&batch.campaigns);
    let mut lines =
        vec![format!("{}  {} of {} from {campaigns}", batch.batch, batch.kind, count(batch.rows))];
    lines.extend(facts.lines().iter().map(|fact| format!("  {fact}")));
    lines
}
