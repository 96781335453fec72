//! Posting stored webhooks again, for a backend that lost them.

use std::time::{Duration, Instant};

use super::{
    forward::forward,
    target::{OutboundContext, PostTarget},
};
use crate::{
    protocol::{
        Fault,
        feed::{ReplayWebhooks, ReplayedWebhooks},
    },
    providers::Provider,
    store::journal::{Found, JournalReader, Record},
    text::listed,
};

/// One part ends after about this long, so that the command can show its progress, and be stopped.
const PART: Duration = Duration::from_secs(2);

/// Posts the next part of the webhooks that follow the record `after`. They go one at a time, in their order.
pub async fn part(
    context: &OutboundContext,
    call: &ReplayWebhooks,
    after: u64,
) -> Result<ReplayedWebhooks, Fault> {
    let targets = targets(context, call.to.as_deref())?;
    let mut done = ReplayedWebhooks {
        targets: targets.iter().map(|it| it.shown.clone()).collect(),
        ..Default::default()
    };
    let began = Instant::now();
    let mut reader = JournalReader::after(context.journal.dir(), after);
    loop {
        let found = reader
            .read(context.journal.tip())
            .map_err(|error| Fault::Refused(format!("cannot read the journal: {error}")))?;
        if found.is_empty() {
            return Ok(done);
        }
        for found in found {
            let Found::Record(Record { number, entry }) = found else { continue };
            if entry.at > call.until {
                return Ok(done);
            }
            if let Some(provider) = Provider::of_record(entry.kind) {
                for target in targets.iter().filter(|_| !call.is_dry_run) {
                    if let Err(why) = forward(target, provider, &entry).await {
                        done.failure = Some((entry.at, format!("{}: {why}", target.shown)));
                        return Ok(done);
                    }
                }
                done.webhooks += 1;
            }
            if began.elapsed() > PART {
                return Ok(ReplayedWebhooks { next: Some(number), ..done });
            }
        }
    }
}

/// Webhooks go only where the config already sends them, since they hold customers' numbers and words.
fn targets(context: &OutboundContext, wanted: Option<&str>) -> Result<Vec<PostTarget>, Fault> {
    let mut targets =
        PostTarget::for_forwarding(context).map_err(|error| Fault::Refused(error.to_string()))?;
    if targets.is_empty() {
        return Err(Fault::Refused("webhook.forward_to is empty, so there is nowhere to replay to".into()));
    }
    let names: Vec<String> = targets.iter().map(|target| target.shown.clone()).collect();
    targets.retain(|target| wanted.is_none_or(|name| target.is_named(name)));
    if targets.is_empty() {
        return Err(Fault::Invalid(format!(
            "that is not in webhook.forward_to. Name one of: {}",
            listed(&names)
        )));
    }
    Ok(targets)
}
