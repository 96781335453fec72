//! `holdover audit`

use clap::builder::PossibleValuesParser;
use strum::VariantNames;

use super::{
    Context, Error, Result,
    format::{self, LocalClock, PagedTable},
    output, parse,
};
use crate::{
    domain::{records::AuditAction, types::Address},
    protocol::{
        client::Client,
        feed::{AuditRow, ReadAudit},
        holds::GetPerson,
    },
    text::count,
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only what touched this person: a phone number or a BSUID
    #[arg(long, value_name = "WHO")]
    person: Option<String>,
    /// Only what this Unix user, or someone who gave this name, did
    #[arg(long, value_name = "WHO")]
    operator: Option<String>,
    /// Only this kind of entry
    #[arg(long, value_parser = PossibleValuesParser::new(AuditAction::VARIANTS))]
    action: Option<String>,
    /// Only what concerned this campaign
    #[arg(long, value_name = "NAME", value_parser = parse::not_blank)]
    campaign: Option<String>,
    /// Only the newest N entries
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let mut client = context.connect()?;
    let clock = LocalClock::of(&client);
    let person = args.person.map(|who| identify(&mut client, who)).transpose()?;
    // An entry may list a million people, and a page must fit in a frame.
    let page = if context.json { 3 } else { 200 };
    let recipients = if context.json { usize::MAX } else { 1 };
    let mut table = PagedTable::new(["WHEN", "WHO", "DID", "TO", "BATCH", "DETAIL"]);
    let Args { operator, action, campaign, .. } = args;
    let filters = ReadAudit { person, operator, action, campaign, recipients, ..ReadAudit::default() };
    let mut before = None;
    let mut left = args.limit.unwrap_or(usize::MAX);
    while left > 0 {
        let entries = client.call(ReadAudit { before, limit: left.min(page), ..filters.clone() })?;
        let Some(oldest) = entries.last() else { break };
        if context.json {
            output::json_lines(&entries)?;
        } else {
            output::lines(table.page(entries.iter().map(|entry| cells(entry, &clock))))?;
        }
        before = Some(oldest.position);
        left = left.saturating_sub(entries.len());
    }
    if before.is_none() && !context.json {
        output::remark("No decisions on record.");
    }
    Ok(())
}

/// Finds the address that `who` means. The service knows local spellings, but only of the people
/// whom it still has on record, so an address in full is taken as it is.
fn identify(client: &mut Client, who: String) -> Result<Address> {
    let literal = Address::parse(&who);
    let unreadable = format!("{who:?} is not a phone number or a BSUID. Write it like +919000000101.");
    match client.call(GetPerson { who }) {
        Ok(person) => person.recipient.or(literal).ok_or(Error::Usage(unreadable)),
        Err(fault) => literal.ok_or(fault.into()),
    }
}

fn cells(entry: &AuditRow, clock: &LocalClock) -> [String; 6] {
    let whom = match (entry.count, entry.recipients.first()) {
        (0, _) => None,
        (1, Some(person)) => Some(person.to_string()),
        (people, _) => Some(count(people)),
    };
    [
        clock.local(entry.at),
        entry.name.as_ref().map_or(entry.user.clone(), |name| format!("{} ({name})", entry.user)),
        entry.action.clone(),
        format::or_dash(whom),
        format::or_dash(entry.batch),
        entry.detail.clone(),
    ]
}
