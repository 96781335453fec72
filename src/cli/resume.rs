//! `holdover resume`

use serde_json::json;

use super::{Context, Result, context::NoteArg, format, output, pause::TargetArgs};
use crate::protocol::{
    decide::{Resume, ResumeOnly},
    problem::Problem,
    status::GetStatus,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,
    /// Lift only this account's halts
    #[arg(long, value_name = "NAME", conflicts_with_all = ["target", "pause_only", "skip_wait", "utility"])]
    account: Option<String>,
    /// Lift only a pause, and no halt or brake
    #[arg(long)]
    pause_only: bool,
    /// Also end the wait for Meta's redeliveries after an outage. Opt-outs may still be on their way
    #[arg(long, conflicts_with_all = ["target", "pause_only"])]
    skip_wait: bool,
    /// Also declare over a utility restriction whose end Meta never announced
    #[arg(long, conflicts_with_all = ["target", "pause_only"])]
    utility: bool,
    #[command(flatten)]
    note: NoteArg,
}

pub fn run(args: &Args, context: &Context) -> Result {
    let mut client = context.connect_noting(&args.note)?;
    let mut before = client.call(GetStatus)?.problems;
    let target = args.target.target();
    let waits_for = if target.is_some() || args.pause_only || args.account.is_some() {
        client.call(ResumeOnly { target, keeps_brakes: args.pause_only, account: args.account.clone() })?
    } else {
        client.call(Resume { skip_wait: args.skip_wait, utility: args.utility })?
    };
    let after = client.call(GetStatus)?;
    let remains =
        |old: &Problem| after.problems.iter().any(|new| (new.kind, &new.subject) == (old.kind, &old.subject));
    before.retain(|old| old.kind.holds_sending_back() && !remains(old));
    let released: Vec<String> = before.into_iter().map(|problem| problem.what).collect();
    if context.json {
        return output::json(
            &json!({ "sending": after.sending, "waits_for": waits_for, "released": released }),
        );
    }
    output::line(if released.is_empty() {
        "Resumed, though there was nothing to release."
    } else {
        "Sending is resumed."
    })?;
    output::lines(format::titled("Released", released))?;
    output::lines(format::titled("Still holding it back", waits_for))
}
