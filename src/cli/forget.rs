//! `holdover forget`

use super::{Context, Error, Result, context::NoteArg, output, prompt};
use crate::{
    domain::types::Address,
    protocol::{Fault, storage::Forget},
    text::{counted, listed},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Phone numbers with their country codes, or BSUIDs
    #[arg(required = true, value_name = "PHONE")]
    who: Vec<String>,
    /// Go ahead without asking
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    note: NoteArg,
}

pub fn run(args: &Args, context: &Context) -> Result {
    let mut people = read_people(&args.who).map_err(Error::Usage)?;
    let mut client = context.connect_noting(&args.note)?;
    if !args.yes {
        let names: Vec<String> = people.iter().map(Address::to_string).collect();
        prompt::confirm(&format!(
            "Erase every message, reply and hold of {}? This cannot be undone.",
            listed(&names)
        ))?;
    }
    let forgotten =
        client.call(Forget { who: people.remove(0), others: people }).map_err(|fault| match fault {
            Fault::Unreachable(why) => {
                Fault::Unreachable(format!("{why} The erasure may not have begun, so run it again."))
            }
            other => other,
        })?;
    if forgotten.known && !forgotten.unknown.is_empty() {
        let names: Vec<String> = forgotten.unknown.iter().map(Address::to_string).collect();
        output::remark(format_args!("Nobody was known by {}; check the country code.", listed(&names)));
    }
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

/// Reads addresses from the arguments. A pasted number often has spaces in it, and so spans several.
fn read_people(words: &[String]) -> std::result::Result<Vec<Address>, String> {
    let mut people: Vec<String> = Vec::new();
    for word in words {
        let goes_on = |last: &&mut String| {
            !word.starts_with('+')
                && (Address::parse(last).is_none()
                    || Address::parse(&format!("{last}{word}")).is_some_and(|it| it.phone().is_some()))
        };
        match people.last_mut().filter(goes_on) {
            Some(last) => last.push_str(word),
            None => people.push(word.clone()),
        }
    }
    people.iter().map(|person| person.parse()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_person_may_span_several_arguments() {
        let words =
            "+91 98000 00001 919800000002 IN.7001 IN.7002 +1 202 555 0143".split(' ').map(String::from);
        let people = read_people(&words.collect::<Vec<_>>()).unwrap();
        let people: Vec<String> = people.iter().map(Address::to_string).collect();
        assert_eq!(people, ["+919800000001", "+919800000002", "IN.7001", "IN.7002", "+12025550143"]);
    }
}
