//! `holdover person`

use super::{
    Context, Result,
    format::{self, FactList, LocalClock, PagedTable},
    held, output,
};
use crate::{client::holds, protocol::holds::GetPerson};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A phone number in any spelling, a BSUID, or the id of a message
    #[arg(required = true)]
    who: Vec<String>,
}

pub fn run(args: &Args, context: &Context) -> Result {
    let mut client = context.connect()?;
    // A pasted number often has spaces in it.
    let person = client.call(GetPerson { who: args.who.join(" ") })?;
    if context.json {
        return output::json(&person);
    }
    let clock = LocalClock::of(&client);
    let mut facts = FactList::default();
    facts.add("Person", format::person(person.recipient.as_ref()));
    facts.add_list("Also known as", holds::other_addresses(&person));
    facts.add_list("Do not send", holds::reasons_not_to_send(&person));
    facts.add("Last capped", person.last_cap.map_or("never".into(), |at| clock.time_and_distance(at)));
    facts.add_optional("Reply until", person.window_until.map(|at| clock.time_and_distance(at)));
    let hold_lines =
        PagedTable::new(held::HEADING).page(person.holds.iter().map(|row| held::cells(row, &clock)));

    let mut lines = facts.lines();
    lines.extend(format::titled("Holds", hold_lines));
    lines.extend(clock.timeline(&person.timeline));
    output::lines(lines)
}
