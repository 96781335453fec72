//! `holdover suppress`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{
    Context, Error, Result,
    file_args::{FLAGS, ReadArgs, show_layout, show_lines},
    format::PagedTable,
    output,
};
use crate::{
    domain::types::Address,
    files::{InputFile, PhoneList, Region, read_address},
    protocol::{
        client::Client,
        intake::{CHUNK, ListSuppressed, Suppress},
    },
    text::{count, counted},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: SuppressCommand,
}

#[derive(Debug, clap::Subcommand)]
enum SuppressCommand {
    /// Put people on the list, so that Holdover sends them nothing
    Add(PeopleArgs),
    /// Take people off the list. Their own opt-outs stay in force
    Remove(PeopleArgs),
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
        reading: ReadArgs,
    },
}

#[derive(Debug, clap::Args)]
struct PeopleArgs {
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

/// Which way the list changes.
#[derive(Clone, Copy, PartialEq)]
enum ListChange {
    Add,
    Remove,
}

pub fn run(args: &Args, context: &Context) -> Result {
    match &args.command {
        SuppressCommand::Add(people) => change_named(ListChange::Add, people, context),
        SuppressCommand::Remove(people) => change_named(ListChange::Remove, people, context),
        SuppressCommand::List => list(context),
        SuppressCommand::Import { file, note, reading } => import(file, note.as_deref(), reading, context),
    }
}

fn change_named(change: ListChange, args: &PeopleArgs, context: &Context) -> Result {
    let mut people = Vec::new();
    for text in &args.people {
        people.push(read_address(text, args.country).map_err(|cause| Error::usage(cause.worded(FLAGS)))?);
    }
    let note = args.note.as_deref().unwrap_or_default();
    let changed = send(&mut context.connect()?, change, &people, note)?;
    report(context, change, changed, people.len(), 0)
}

fn import(path: &Path, note: Option<&str>, reading: &ReadArgs, context: &Context) -> Result {
    let mut client = context.connect()?;
    let input = InputFile::open(path)?;
    let name = input.name().to_owned();
    let list = PhoneList::read(input, &reading.options(&client.welcome.timezone.0))?;
    show_layout(&format!("{name}: a list of people"), &list.layout);
    let rejected = list.rejected.len() as u64;
    show_lines(context, &name, "rejected", &list.rejected, rejected)?;
    let changed = send(&mut client, ListChange::Add, &list.people, note.unwrap_or(&name))?;
    report(context, ListChange::Add, changed, list.people.len(), rejected)?;
    if rejected > 0 {
        return Err(Error::usage(
            "the people on the rejected lines can still be messaged. Correct those lines and import the file again.",
        ));
    }
    if list.people.is_empty() {
        return Err(Error::failed("the file names nobody."));
    }
    Ok(())
}

/// Makes the change, and returns for how many people it was one.
fn send(client: &mut Client, change: ListChange, people: &[Address], note: &str) -> Result<u64> {
    let remove = change == ListChange::Remove;
    let mut changed = 0;
    for chunk in people.chunks(CHUNK) {
        changed += client.call(Suppress { people: chunk.to_vec(), remove, note: note.into() })?;
    }
    Ok(changed)
}

fn report(context: &Context, change: ListChange, changed: u64, named: usize, rejected: u64) -> Result {
    let unchanged = (named as u64).saturating_sub(changed);
    if context.json {
        let key = if change == ListChange::Add { "added" } else { "removed" };
        return output::json(&json!({key: changed, "unchanged": unchanged, "rejected": rejected}));
    }
    let verb = if change == ListChange::Add { "Added" } else { "Removed" };
    let mut sentence = format!("{verb} {}", counted(changed, "person", "people"));
    if unchanged > 0 {
        let state = if change == ListChange::Add { "already" } else { "not" };
        sentence += &format!("; {} {state} on the list", count(unchanged));
    }
    output::line(sentence + ".")
}

fn list(context: &Context) -> Result {
    let mut client = context.connect()?;
    let zone = client.welcome.timezone.0.clone();
    let mut table = PagedTable::new(["PERSON", "SINCE", "BY", "NOTE"]);
    let mut after = None;
    let mut people = 0;
    loop {
        let page = client.call(ListSuppressed { after })?;
        if context.json {
            output::json_lines(&page.rows)?;
        } else {
            people += page.rows.len() as u64;
            let rows = page
                .rows
                .into_iter()
                .map(|row| [row.recipient.to_string(), row.at.local(&zone), row.by, row.note]);
            output::lines(table.page(rows))?;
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
