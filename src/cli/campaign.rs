//! `holdover campaign`

use serde_json::json;

use super::{
    Context, Error, Result,
    context::NoteArg,
    format::{FactList, LocalClock},
    output, parse, report,
};
use crate::{
    client::time_input::When,
    domain::types::Zone,
    protocol::{
        intake::{MoveCampaign, SetCampaign},
        report::ListCampaigns,
    },
    text::count,
};

#[derive(Debug, clap::Subcommand)]
pub enum CampaignCommand {
    /// List the campaigns, newest first, with their reach and the trend
    List,
    /// Set a campaign's end, time zone, note or audience size, even before it starts
    Set(SettingArgs),
    /// Give a campaign a new name
    Rename(MoveArgs),
    /// Fold one campaign into another
    Merge(MoveArgs),
    /// Move a campaign's later messages under a new name
    Split {
        #[command(flatten)]
        names: MoveArgs,
        /// Move the messages sent from this time on
        #[arg(long, value_name = "TIME")]
        since: When,
    },
}

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("setting").required(true).multiple(true))]
pub struct SettingArgs {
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
pub struct MoveArgs {
    /// The campaign's name now
    #[arg(value_parser = parse::not_blank)]
    from: String,
    /// The name that its messages go under, past and future
    #[arg(value_parser = parse::not_blank)]
    to: String,
    #[command(flatten)]
    note: NoteArg,
}

pub fn run(command: CampaignCommand, context: &Context) -> Result {
    match command {
        CampaignCommand::List => report::run(&report::Args::default(), context),
        CampaignCommand::Set(args) => set(args, context),
        CampaignCommand::Rename(names) => relocate(names, NameRule::New, None, context),
        CampaignCommand::Merge(names) => relocate(names, NameRule::Existing, None, context),
        CampaignCommand::Split { names, since } => relocate(names, NameRule::Either, Some(since), context),
    }
}

fn set(args: SettingArgs, context: &Context) -> Result {
    let mut client = context.connect()?;
    let clock = LocalClock::of(&client);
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
    let mut facts = FactList::default();
    facts.add("Campaign", set.campaign);
    if let Some(at) = set.expires_at {
        facts.add("Offer ends", clock.time_and_distance(at));
    } else if set.clear_expiry {
        facts.add("Offer ends", "the default time after each hold's first cap");
    }
    facts.add_optional("Time zone", set.timezone);
    facts.add_optional("Note", set.note);
    facts.add_optional("Audience", set.audience_size.map(count));
    output::lines(facts.lines())
}

/// What the second name must be. The service treats them alike, so a slip would merge two campaigns.
enum NameRule {
    New,
    Existing,
    Either,
}

fn relocate(
    MoveArgs { from, to, note }: MoveArgs,
    rule: NameRule,
    since: Option<When>,
    context: &Context,
) -> Result {
    let mut client = context.connect_noting(&note)?;
    let exists = client.call(ListCampaigns)?.campaigns.iter().any(|known| known.campaign == to.trim());
    match (rule, exists) {
        (NameRule::New, true) => {
            return Err(Error::failed(format!(
                "there is a campaign called {to} already. To join the two, use `campaign merge`."
            )));
        }
        (NameRule::Existing, false) => {
            return Err(Error::failed(format!(
                "there is no campaign called {to}. To give a new name, use `campaign rename`."
            )));
        }
        _ => {}
    }
    let clock = LocalClock::of(&client);
    let since = since.map(|when| when.past(clock.now, &clock.zone));
    client.call(MoveCampaign { from: from.clone(), to: to.clone(), since })?;
    if context.json {
        return output::json(&json!({ "from": from, "to": to, "since": since }));
    }
    let part = since.map(|at| format!(" since {}", clock.local(at))).unwrap_or_default();
    output::line(format_args!("The messages of {from}{part} now count under {to}."))
}
