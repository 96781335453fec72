//! `holdover person`

use super::{
    Context, Result,
    format::{self, Clock},
    held,
    output::{self, Columns},
};
use crate::protocol::holds::GetPerson;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A phone number in any spelling, or a BSUID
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
    let clock = Clock::of(&client);
    let list = |items: Vec<String>| (!items.is_empty()).then(|| items.join(", "));
    let bars = [
        (person.opted_out, "opted out"),
        (person.suppressed, "suppressed"),
        (person.undeliverable, "undeliverable"),
    ];
    let bars = bars.into_iter().filter(|(applies, _)| *applies).map(|(_, bar)| bar.to_owned());
    let aliases = person.aliases.iter().filter(|alias| person.recipient.as_ref() != Some(alias));
    let facts = format::facts([
        ("Person", Some(format::person(person.recipient.as_ref()))),
        ("Also known as", list(aliases.map(ToString::to_string).collect())),
        ("Do not send", list(bars.collect())),
        ("Last capped", Some(person.last_cap.map_or("never".into(), |at| clock.both(at)))),
        ("Reply until", person.window_until.map(|at| clock.both(at))),
    ]);
    let heading = (!person.holds.is_empty()).then(held::heading);
    let holds = heading.into_iter().chain(person.holds.iter().map(|row| held::cells(row, &clock)));
    output::lines(
        [facts, format::titled("Holds", Columns::new().align(holds)), clock.timeline(&person.timeline)]
            .concat(),
    )
}
