//! `holdover audit`

use super::{
    Context, Result,
    format::{self, Clock},
    output::{self, Columns},
};
use crate::{
    domain::{address::Address, text::count},
    protocol::{
        Fault,
        client::Client,
        feed::{AuditEntry, ReadAudit},
        holds::GetPerson,
    },
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only what touched this person: a phone number or a BSUID
    #[arg(long, value_name = "WHO")]
    person: Option<String>,
    /// Only the newest N entries
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let mut client = context.connect()?;
    let clock = Clock::of(&client);
    let person = args.person.map(|who| identify(&mut client, who)).transpose()?;
    // An entry may list a million people, and a page must fit in a frame.
    let (page, recipients) = if context.json { (3, usize::MAX) } else { (200, 1) };
    let (mut before, mut left, mut columns) = (None, args.limit.unwrap_or(usize::MAX), Columns::new());
    while left > 0 {
        let entries =
            client.call(ReadAudit { before, limit: left.min(page), person: person.clone(), recipients })?;
        let Some(oldest) = entries.last() else { break };
        if context.json {
            output::json_lines(&entries)?;
        } else {
            let heading =
                before.is_none().then(|| ["WHEN", "WHO", "DID", "TO", "BATCH", "DETAIL"].map(String::from));
            output::lines(
                columns.align(heading.into_iter().chain(entries.iter().map(|entry| cells(entry, &clock)))),
            )?;
        }
        before = Some(oldest.position);
        left = left.saturating_sub(entries.len());
    }
    if before.is_none() && !context.json {
        output::remark("No decisions on record.");
    }
    Ok(())
}

/// The service knows local spellings, but only of people whom it still has on record.
fn identify(client: &mut Client, who: String) -> Result<Address> {
    let literal = Address::parse(&who);
    let unreadable =
        Fault::Invalid(format!("{who:?} is not a phone number or a BSUID. Write it like +919000000101."));
    let known = client.call(GetPerson { who }).and_then(|person| person.recipient.ok_or(unreadable));
    Ok(known.or_else(|fault| literal.ok_or(fault))?)
}

fn cells(entry: &AuditEntry, clock: &Clock) -> [String; 6] {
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
