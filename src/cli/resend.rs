//! `holdover resend`

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    Context, Error, Result,
    decide::{ConfirmArgs, DecisionRun, SelectionArgs},
    file_args::FLAGS,
    output, parse,
};
use crate::{
    client::{time_input::When, verbs::Verb},
    domain::types::Address,
    files::{InputFile, ReadOptions, Region, Values},
    protocol::decide::{HoldAction, Resend},
    text::counted,
};

/// How many of a values file's bad rows are spelt out.
const REJECTS_SHOWN: usize = 10;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// An approved utility template, as `holdover templates` lists them
    #[arg(long, value_name = "NAME", value_parser = parse::not_blank)]
    template: String,
    /// Its language, such as en or pt_BR
    #[arg(long, value_name = "CODE", value_parser = parse::not_blank)]
    language: String,
    /// A variable's value. KEY is its number or name, header.1, header.image or button.0. In VALUE,
    /// {field} reads the values file or the send's data, and {original.1} the capped message
    #[arg(long = "var", value_name = "KEY=VALUE", value_parser = parse::key_value)]
    vars: Vec<(String, String)>,
    /// A table with a phone column and each person's own values, or - for stdin
    #[arg(long, value_name = "FILE")]
    values: Option<PathBuf>,
    /// The country of local phone spellings in that table, such as IN
    #[arg(long, value_name = "CC", requires = "values")]
    country: Option<Region>,
    /// Also send messages that the check finds unclear. The reason is audited
    #[arg(long, value_name = "REASON", value_parser = parse::not_blank)]
    accept_unclear: Option<String>,
    /// Send no earlier than this: 18, 6pm, "2026-11-09 18:30" or RFC 3339
    #[arg(long, value_name = "TIME")]
    not_before: Option<When>,
    /// Only the first N eligible holds
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    #[command(flatten)]
    confirm: ConfirmArgs,
}

pub fn run(args: Args, context: &Context) -> Result {
    let values = args.values.map(|path| read_values(&path, args.country)).transpose()?;
    let decision = DecisionRun::connect(context, Verb::Resend, args.confirm)?;
    let resend = Resend {
        template: args.template,
        language: args.language,
        vars: args.vars,
        values: values.unwrap_or_default(),
        accept_unclear: args.accept_unclear,
        not_before: args.not_before.map(|when| when.upcoming(decision.clock.now, &decision.clock.zone)),
    };
    decision.run(args.selection.limited_to(args.limit), HoldAction::Resend(resend))
}

fn read_values(path: &Path, country: Option<Region>) -> Result<Vec<(Address, BTreeMap<String, String>)>> {
    let source = InputFile::open(path)?;
    let name = source.name().to_owned();
    let values = Values::read(source, &ReadOptions { country, ..ReadOptions::default() })?;
    for note in &values.notes {
        output::remark(format_args!("{name}: {}", note.worded(FLAGS)));
    }
    for rejected in values.rejected.iter().take(REJECTS_SHOWN) {
        output::remark(format_args!("{name}, {}", rejected.worded(FLAGS)));
    }
    if !values.rejected.is_empty() {
        output::remark(format_args!(
            "{name}: {} not used.",
            counted(values.rejected.len() as u64, "row", "rows")
        ));
    }
    if values.by_person.is_empty() {
        return Err(Error::usage(format!(
            "{name} has no usable row. It needs a phone column, and a column for each value."
        )));
    }
    Ok(values.by_person.into_iter().collect())
}
