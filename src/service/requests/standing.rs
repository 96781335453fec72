//! The worker that approves holds under standing approvals, as they fall due. It judges each as a preview does.

use std::{sync::Arc, time::Duration};

use tokio::task::block_in_place;

use super::{
    RequestContext,
    exclusions::Exclusions,
    holds,
    preview_builder::{PreviewBuilder, PreviewTerms},
    retry_choice::RetryChoice,
};
use crate::{
    domain::{
        apply::APPROVAL_PART,
        db::Db,
        records::{ApprovedRow, Batch, Fact, StandingApproval},
        rules::{
            eligibility::Verb,
            standing::{self, Allowance},
        },
        types::{BatchId, Key},
    },
    protocol::{Fault, decide::RetryOptions},
    service::hold_index::{HoldQuery, SenderNames},
};

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// Looking takes at most one part in this many of the time, however many holds there are.
const REST_FACTOR: u32 = 5;

/// Runs until the service stops.
pub async fn keep_approving(context: Arc<RequestContext>) {
    let mut rest = LOOK_EVERY;
    while context.shutdown.sleep(rest).await {
        let began = std::time::Instant::now();
        // Whatever stands in the way is a problem in the status already.
        _ = block_in_place(|| approve_what_is_due(&context));
        rest = LOOK_EVERY.max(began.elapsed() * REST_FACTOR);
    }
}

fn approve_what_is_due(context: &RequestContext) -> Result<(), Fault> {
    let in_force = context.state.read_stale(|db| standing::in_force(db, context.now()))?;
    if in_force.is_empty() || context.status.conditions().stopped_by.is_some() {
        return Ok(());
    }
    for (id, batch) in in_force {
        let rows = context.state.read_current(|db| due_rows(context, db, id, &batch))?;
        for part in rows.chunks(APPROVAL_PART) {
            context.journal.append_and_apply(&Fact::StandingRows { batch: id, rows: part.to_vec() })?;
        }
    }
    Ok(())
}

fn due_rows(context: &RequestContext, db: &Db, id: BatchId, batch: &Batch) -> Vec<ApprovedRow> {
    let allowance = Allowance::of(db, id, batch);
    let Some(approval) = batch.terms.standing.as_ref().filter(|_| !allowance.has_run_out(batch)) else {
        return Vec::new();
    };
    let keys = due_holds(context, db, approval);
    if keys.is_empty() {
        return Vec::new();
    }
    let settings = context.settings.get();
    let choice = RetryChoice::new(db, batch.terms.clone(), allowance, RetryOptions::default());
    let ranked = choice.rank(db, &keys, context.now()).unwrap_or(keys);
    let terms =
        PreviewTerms { verb: Verb::Retry, not_before: approval.not_before, limit: None, gives_up: false };
    let mut builder =
        PreviewBuilder::new(context.presenter(db), &settings.rates, terms, Exclusions::default())
            .choosing(choice);
    for (person, hold) in ranked.into_iter().filter_map(|key| holds::listed(db, key)) {
        builder.consider(&person, &hold);
    }
    builder.into_rows()
}

fn due_holds(context: &RequestContext, db: &Db, approval: &StandingApproval) -> Vec<Key> {
    let filter = format!("state:due state:held template:\"{}\"", approval.template);
    let of_campaign = |campaign| {
        let query = HoldQuery::new(Some(&db.text(campaign)), &filter, SenderNames::default(), context.now());
        query.map(|query| context.state.holds().select(&query).keys).unwrap_or_default()
    };
    standing::campaigns(db, approval).into_iter().flat_map(of_campaign).collect()
}
