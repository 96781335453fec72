//! `holdover campaign`

use serde_json::json;

use super::{
    Context, Error, Result,
    format::{self, Clock},
    output, parse, report,
};
use crate::{
    client::time_input::When,
    domain::{policy::Zone, text::count},
    protocol::{
        intake::{MoveCampaign, SetCampaign},
        report::ListCampaigns,
    },
};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// List the campaigns, newest first, with their reach and the trend
    List,
    /// Set a campaign's end, time zone, note or audience size, even before it starts
    Set(Set),
    /// Give a campaign a new name
    Rename(Move),
    /// Fold one campaign into another
    Merge(Move),
    /// Move a campaign's later messages under a new name
    Split {
        #[command(flatten)]
        names: Move,
        /// Move the messages sent from this time on
        #[arg(long, value_name = "TIME")]
        since: When,
    },
}

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("setting").required(true).multiple(true))]
pub struct Set {
    /// The campaign's name
    #[arg(value_parser = parse::not_blank)]
    campaign: String,
    /// When the offer ends; nothing is sent after it. A bare date includes that whole day
    #[arg(long, value_name = "TIME", group = "setting")]
    expires_at: Option<When>,
    /// Go back to the default length of an offer
    #[arg(long, group = "setting", conflicts_with = "expires_at")]
    clear_expiry: bool,
    /// The zone of its quiet hours, such as America/Sao_Paulo
    #[arg(long, value_name = "ZONE", group = "setting")]
    timezone: Option<Zone>,
    /// A note for whoever reads its report
    #[arg(long, value_name = "TEXT", group = "setting")]
    note: Option<String>,
    /// How many people it went to, when only its failures are known
    #[arg(long, value_name = "N", group = "setting", value_parser = clap::value_parser!(u64).range(1..))]
    audience_size: Option<u64>,
}

#[derive(Debug, clap::Args)]
pub struct Move {
    /// The campaign's name now
    #[arg(value_parser = parse::not_blank)]
    from: String,
    /// The name that its messages go under, past and future
    #[arg(value_parser = parse::not_blank)]
    to: String,
}

pub fn run(command: Command, context: &Context) -> Result {
    match command {
        Command::List => report::run(&report::Args::default(), context),
        Command::Set(args) => set(args, context),
        Command::Rename(names) => relocate(names, Target::New, None, context),
        Command::Merge(names) => relocate(names, Target::Existing, None, context),
        Command::Split { names, since } => relocate(names, Target::Either, Some(since), context),
    }
}

fn set(args: Set, context: &Context) -> Result {
    let mut client = context.connect()?;
    let clock = Clock::of(&client);
    let set = SetCampaign {
        campaign: args.campaign,
        expires_at: args.expires_at.map(|when| when.deadline(clock.now, &clock.zone)),
        clear_expiry: args.clear_expiry,
        timezone: args.timezone,
        note: args.note,
        audience_size: args.audience_size,
    };
    client.call(set.clone())?;
    if context.json {
        return output::json(&set);
    }
    let default_end = set.clear_expiry.then(|| "the default time after each hold's first cap".to_owned());
    output::lines(format::facts([
        ("Campaign", Some(set.campaign)),
        ("Offer ends", set.expires_at.map(|at| clock.both(at)).or(default_end)),
        ("Time zone", set.timezone.map(String::from)),
        ("Note", set.note),
        ("Audience", set.audience_size.map(count)),
    ]))
}

/// What the second name must be. The service treats them alike, so a slip would merge two campaigns.
enum Target {
    New,
    Existing,
    Either,
}

fn relocate(Move { from, to }: Move, target: Target, since: Option<When>, context: &Context) -> Result {
    let mut client = context.connect()?;
    let exists = client.call(ListCampaigns)?.campaigns.iter().any(|known| known.campaign == to.trim());
    match (target, exists) {
        (Target::New, true) => {
            return Err(Error::failed(format!(
                "there is a campaign called {to} already. To join the two, use `campaign merge`."
            )));
        }
        (Target::Existing, false) => {
            return Err(Error::failed(format!(
                "there is no campaign called {to}. To give a new name, use `campaign rename`."
            )));
        }
        _ => {}
    }
    let clock = Clock::of(&client);
    let since = since.map(|when| when.past(clock.now, &clock.zone));
    client.call(MoveCampaign { from: from.clone(), to: to.clone(), since })?;
    if context.json {
        return output::json(&json!({ "from": from, "to": to, "since": since }));
    }
    let part = since.map(|at| format!(" since {}", clock.local(at))).unwrap_or_default();
    output::line(format_args!("The messages of {from}{part} now count under {to}."))
}
