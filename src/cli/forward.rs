//! `holdover forward`

use serde_json::json;

use super::{Context, Error, Result, decide::ConfirmArgs, format::LocalClock, output, prompt};
use crate::{
    client::time_input::When,
    protocol::{
        client::Client,
        feed::{ReplayWebhooks, ReplayedWebhooks},
    },
    text::{count, counted, listed},
};

#[derive(Debug, clap::Subcommand)]
pub enum ForwardCommand {
    /// Post stored webhooks again to the targets in webhook.forward_to, byte for byte and in order
    Replay {
        /// Those received from this time on
        #[arg(long, value_name = "TIME")]
        since: When,
        /// And up to this time [default: now]
        #[arg(long, value_name = "TIME")]
        until: Option<When>,
        /// Only to this target: its URL, or its name in `holdover status`
        #[arg(long, value_name = "URL")]
        to: Option<String>,
        #[command(flatten)]
        confirm: ConfirmArgs,
    },
}

pub fn run(
    ForwardCommand::Replay { since, until, to, confirm }: ForwardCommand,
    context: &Context,
) -> Result {
    let mut client = context.connect_noting(&confirm.note)?;
    let clock = LocalClock::of(&client);
    let since = since.past(clock.now, &clock.zone);
    let until = until.map_or(clock.now + 1, |until| until.finished(clock.now, &clock.zone));
    let call = ReplayWebhooks { since, until, to, is_dry_run: true, after: None };
    let found = all_parts(&mut client, call.clone())?;
    let webhooks = counted(found.webhooks, "webhook", "webhooks");
    output::remark(format_args!(
        "{webhooks} from {} on, for {}.",
        clock.local(since),
        listed(&found.targets)
    ));

    let mut done = ReplayedWebhooks::default();
    if found.webhooks > 0 && !confirm.dry_run {
        if !confirm.yes {
            prompt::confirm(
                "Post them again? A backend that does not drop repeats may answer customers twice.",
            )?;
        }
        done = all_parts(&mut client, ReplayWebhooks { is_dry_run: false, ..call })?;
    }
    if context.json {
        output::json(
            &json!({ "replayed": done.webhooks, "found": found.webhooks, "dry_run": confirm.dry_run }),
        )?;
    } else {
        output::line(format_args!("Replayed {}.", counted(done.webhooks, "webhook", "webhooks")))?;
    }
    match done.failure {
        Some((at, why)) => {
            Err(Error::failed(format!("stopped at {why}. Fix that target, and carry on with --since {at}.")))
        }
        None => Ok(()),
    }
}

fn all_parts(client: &mut Client, mut call: ReplayWebhooks) -> Result<ReplayedWebhooks> {
    let mut so_far = 0;
    loop {
        let part = client.call(call.clone())?;
        so_far += part.webhooks;
        if part.next.is_none() {
            return Ok(ReplayedWebhooks { webhooks: so_far, ..part });
        }
        output::remark(format_args!("  {} so far", count(so_far)));
        call.after = part.next;
    }
}
