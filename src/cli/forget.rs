//! `holdover forget`

use super::{Context, Error, Result, output, prompt};
use crate::{domain::types::Address, protocol::storage::Forget, text::counted};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A phone number with its country code, or a BSUID
    #[arg(required = true, value_name = "PHONE")]
    who: Vec<String>,
    /// Go ahead without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn run(args: &Args, context: &Context) -> Result {
    // A pasted number often has spaces in it.
    let who: Address = args.who.join(" ").parse().map_err(Error::Usage)?;
    let mut client = context.connect()?;
    if !args.yes {
        prompt::confirm(&format!("Erase every message, reply and hold of {who}? This cannot be undone."))?;
    }
    let forgotten = client.call(Forget { who })?;
    for folder in &forgotten.untouched {
        output::remark(format_args!("Not touched: {folder} in data_dir, which a restore kept. Delete it."));
    }
    if context.json {
        return output::json(&forgotten);
    }
    let records = counted(forgotten.records, "journal record", "journal records");
    output::line(if forgotten.known {
        format!(
            "Erased {} and changed {records}. An opt-out, a suppression and a spent retry still hold.",
            counted(forgotten.messages, "message", "messages")
        )
    } else {
        "Nobody was known by this address; check its country code. Any stray mention of it is erased.".into()
    })?;
    output::line("Backups, exported files and forward targets keep their own copies.")
}
