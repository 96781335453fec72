//! `holdover suppress`

use std::path::PathBuf;

use serde_json::json;

use super::{
    Context, Error, Result,
    file_args::{FLAGS, Reading, show_layout, show_lines},
    output,
};
use crate::{
    domain::{
        address::Address,
        text::{count, counted},
    },
    files::{InputFile, PhoneList, Region, read_address},
    protocol::{
        client::Client,
        intake::{CHUNK, ListSuppressed, Suppress},
    },
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Put people on the list, so that Holdover sends them nothing
    Add(People),
    /// Take people off the list. Their own opt-outs stay in force
    Remove(People),
    /// Show the list
    List,
    /// Put everyone in a file on the list
    Import {
        /// A table with a phone column, or one number a line; - is standard input
        file: PathBuf,
        /// Why, for the list and the audit trail [default: the file's name]
        #[arg(long)]
        note: Option<String>,
        #[command(flatten)]
        reading: Reading,
    },
}

#[derive(Debug, clap::Args)]
struct People {
    /// Phone numbers or BSUIDs
    #[arg(required = true, value_name = "PHONE")]
    people: Vec<String>,
    /// The country of numbers written without their code, such as IN or +91
    #[arg(long, value_name = "CC")]
    country: Option<Region>,
    /// Why, for the list and the audit trail
    #[arg(long)]
    note: Option<String>,
}

pub fn run(args: &Args, context: &Context) -> Result {
    match &args.action {
        Action::Add(named) | Action::Remove(named) => {
            let read = |text: &String| {
                read_address(text, named.country).map_err(|cause| Error::usage(cause.worded(FLAGS)))
            };
            let people = named.people.iter().map(read).collect::<Result<Vec<_>>>()?;
            let remove = matches!(args.action, Action::Remove(_));
            let note = named.note.as_deref().unwrap_or_default();
            let changed = change(&mut context.connect()?, &people, remove, note)?;
            report(context, remove, changed, people.len(), 0)
        }
        Action::List => list(context),
        Action::Import { file, note, reading } => {
            let mut client = context.connect()?;
            let source = InputFile::open(file)?;
            let name = source.name().to_owned();
            let list = PhoneList::read(source, &reading.options(&client.welcome.timezone.0))?;
            show_layout(&format!("{name}: a list of people"), &list.layout);
            let rejected = list.rejected.len() as u64;
            show_lines(context, &name, "rejected", &list.rejected, rejected)?;
            let changed = change(&mut client, &list.people, false, note.as_deref().unwrap_or(&name))?;
            report(context, false, changed, list.people.len(), rejected)?;
            match (list.people.len(), rejected) {
                (0, 0) => Err(Error::failed("the file names nobody.")),
                (_, 0) => Ok(()),
                _ => Err(Error::usage(
                    "the people on the rejected lines can still be messaged. Correct those lines and import the file again.",
                )),
            }
        }
    }
}

fn change(client: &mut Client, people: &[Address], remove: bool, note: &str) -> Result<u64> {
    let send = |people: &[Address]| {
        Ok(client.call(Suppress { people: people.to_vec(), remove, note: note.into() })?)
    };
    people.chunks(CHUNK).map(send).sum()
}

fn report(context: &Context, remove: bool, changed: u64, named: usize, rejected: u64) -> Result {
    let unchanged = (named as u64).saturating_sub(changed);
    let (key, verb, state) =
        if remove { ("removed", "Removed", "not") } else { ("added", "Added", "already") };
    if context.json {
        return output::json(&json!({key: changed, "unchanged": unchanged, "rejected": rejected}));
    }
    let rest =
        if unchanged > 0 { format!("; {} {state} on the list", count(unchanged)) } else { String::new() };
    output::line(format!("{verb} {}{rest}.", counted(changed, "person", "people")))
}

fn list(context: &Context) -> Result {
    let mut client = context.connect()?;
    let zone = client.welcome.timezone.0.clone();
    let mut columns = output::Columns::new();
    let (mut after, mut people) = (None, 0);
    loop {
        let page = client.call(ListSuppressed { after })?;
        if context.json {
            output::json_lines(&page.rows)?;
        } else {
            let is_first = people == 0 && !page.rows.is_empty();
            let heading = is_first.then(|| ["PERSON", "SINCE", "BY", "NOTE"].map(String::from));
            people += page.rows.len() as u64;
            let rows = page
                .rows
                .into_iter()
                .map(|row| [row.recipient.to_string(), row.at.local(&zone), row.by, row.note]);
            output::lines(columns.align(heading.into_iter().chain(rows)))?;
        }
        after = page.next;
        if after.is_none() {
            break;
        }
    }
    if !context.json {
        output::remark(format_args!("{} on the list.", counted(people, "person", "people")));
    }
    Ok(())
}
