//! `holdover consent`

use serde_json::json;

use super::{Context, Error, Result, file_args::FLAGS, output};
use crate::{
    domain::records::ConsentVerdict,
    files::{Region, read_address},
    protocol::intake::SettleConsent,
    text::{count, counted},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: ConsentCommand,
}

#[derive(Debug, clap::Subcommand)]
enum ConsentCommand {
    /// Opt people out, as if they had replied STOP
    Stop {
        #[command(flatten)]
        who: PeopleArgs,
        /// Why, for the audit trail
        #[arg(long)]
        note: Option<String>,
    },
    /// Clear a possible stop, a typed stop or a file's "no consent". A stop made in WhatsApp's settings stays
    Allow {
        #[command(flatten)]
        who: PeopleArgs,
        /// Why, for the audit trail
        #[arg(long)]
        note: String,
    },
}

#[derive(Debug, clap::Args)]
struct PeopleArgs {
    /// Phone numbers or BSUIDs
    #[arg(required = true, value_name = "WHO")]
    people: Vec<String>,
    /// The country of numbers written without their code, such as IN or +91
    #[arg(long, value_name = "CC")]
    country: Option<Region>,
    /// Only for this brand: a name from [[accounts]], or "meta" for the first [default: every brand]
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
}

pub fn run(args: &Args, context: &Context) -> Result {
    let (verdict, who, note) = match &args.command {
        ConsentCommand::Stop { who, note } => (ConsentVerdict::Stop, who, note.clone().unwrap_or_default()),
        ConsentCommand::Allow { who, note } => (ConsentVerdict::Allow, who, note.clone()),
    };
    let mut people = Vec::new();
    for text in &who.people {
        people.push(read_address(text, who.country).map_err(|cause| Error::usage(cause.worded(FLAGS)))?);
    }
    let named = people.len() as u64;
    let changed =
        context.connect()?.call(SettleConsent { people, verdict, account: who.account.clone(), note })?;
    let unchanged = named.saturating_sub(changed);
    if context.json {
        return output::json(&json!({"changed": changed, "unchanged": unchanged}));
    }
    let (done, already) = match verdict {
        ConsentVerdict::Stop => ("Opted out", "had opted out already"),
        ConsentVerdict::Allow => ("Allowed", "had nothing to clear"),
    };
    let mut sentence = format!("{done} {}", counted(changed, "person", "people"));
    if unchanged > 0 {
        sentence += &format!("; {} {already}", count(unchanged));
    }
    output::line(sentence + ".")
}
