//! `holdover batches`

use super::{
    Context, Error, Result,
    format::{self, Clock},
    output,
};
use crate::{
    domain::{ids::BatchId, text::count},
    protocol::holds::{Batch, ListBatches},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only this batch
    batch: Option<BatchId>,
    /// How many to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20, conflicts_with = "batch")]
    limit: usize,
}

pub fn run(args: &Args, context: &Context) -> Result {
    let mut client = context.connect()?;
    let mut batches = client.call(ListBatches { limit: args.batch.map_or(args.limit, |_| usize::MAX) })?;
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
    let clock = Clock::of(&client);
    output::lines(batches.iter().flat_map(|batch| describe(batch, &clock)))
}

fn describe(batch: &Batch, clock: &Clock) -> Vec<String> {
    let parts = [
        (batch.waiting, "waiting"),
        (batch.in_flight, "in flight"),
        (batch.delivered, "delivered"),
        (batch.capped, "capped again"),
        (batch.failed, "failed"),
        (batch.dropped, "dropped before leaving"),
    ];
    let parts: Vec<_> = parts
        .iter()
        .filter(|(rows, _)| *rows > 0)
        .map(|(rows, what)| format!("{} {what}", count(*rows)))
        .collect();
    let facts = format::facts([
        ("Approved", Some(format!("by {}, {}", batch.approved_by, clock.both(batch.approved_at)))),
        ("Progress", Some(parts.join(", "))),
        ("Waits for", batch.waits_for.clone()),
        ("Finishes", batch.finishes_at.map(|at| clock.both(at))),
    ]);
    let title = format!(
        "{}  {} of {} from {}",
        batch.batch,
        batch.kind,
        count(batch.rows),
        batch.campaigns.join(", ")
    );
    [title].into_iter().chain(facts.iter().map(|fact| format!("  {fact}"))).collect()
}
