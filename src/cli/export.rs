//! `holdover export`

use std::io;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde_json::json;
use strum::VariantArray;

use super::{Context, Error, Result, file_args::StyleArgs, output};
use crate::{
    client::retry_file::{self, RetryFileError},
    domain::{reports::audience::Cohort, types::BatchId},
    files::{Style, write_cohort},
    protocol::{audience::ReadCohort, decide::GetRetryFile},
    text::counted,
    wording::{Explained, parse_batch_id},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The campaign whose people to write
    #[arg(long, value_name = "NAME", required_unless_present = "batch", requires = "cohort")]
    campaign: Option<String>,
    /// Which of them
    #[arg(long, requires = "campaign", value_parser = cohorts(), ignore_case = true)]
    cohort: Option<Cohort>,
    /// Instead, the people of a retry by file, ready to upload
    #[arg(long, value_name = "ID", conflicts_with_all = ["campaign", "cohort"], value_parser = parse_batch_id)]
    batch: Option<BatchId>,
    #[command(flatten)]
    styling: StyleArgs,
}

fn cohorts() -> impl TypedValueParser<Value = Cohort> {
    let values = Cohort::VARIANTS
        .iter()
        .map(|cohort| PossibleValue::new(cohort.name()).help(cohort.meaning().into_owned()));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<Cohort>())
}

pub fn run(args: &Args, context: &Context) -> Result {
    match (args.batch, &args.campaign, args.cohort) {
        (Some(batch), ..) => export_batch(batch, &args.styling, context),
        (None, Some(campaign), Some(cohort)) => export_cohort(campaign, cohort, &args.styling, context),
        _ => Err(Error::usage("name --campaign and --cohort, or --batch.")),
    }
}

fn export_cohort(campaign: &str, cohort: Cohort, styling: &StyleArgs, context: &Context) -> Result {
    let mut client = context.connect()?;
    let zone = client.welcome.timezone.0.clone();
    let mut fetch =
        |after| client.call(ReadCohort { campaign: campaign.to_owned(), cohort, after, is_export: true });
    if context.json {
        let mut after = None;
        loop {
            let page = fetch(after)?;
            output::json_lines(&page.rows)?;
            after = page.next;
            if after.is_none() {
                return Ok(());
            }
        }
    }
    let people = write_cohort(io::stdout().lock(), styling.style(Style::Spreadsheet), &zone, fetch)?
        .map_err(output::write_error)?;
    output::remark(format_args!("{} in {cohort} of {campaign}.", counted(people, "person", "people")));
    Ok(())
}

fn export_batch(batch: BatchId, styling: &StyleArgs, context: &Context) -> Result {
    let mut client = context.connect()?;
    let file = if context.json {
        let file = client.call(GetRetryFile { batch, is_another_copy: true })?;
        let object = |(recipient, data): &_| json!({"recipient": recipient, "data": data, "upload_by": file.upload_by});
        output::json_lines(file.rows.iter().map(object))?;
        file
    } else {
        let written = retry_file::write(
            &mut client,
            GetRetryFile { batch, is_another_copy: true },
            io::stdout().lock(),
            styling.style(Style::Plain),
        );
        written.map_err(|error| match error {
            RetryFileError::Fetch(fault) => fault.into(),
            RetryFileError::Write(error) => output::write_error(error),
        })?
    };
    output::remarks(&file.warnings);
    output::remark(format_args!(
        "{}. Upload the file by {}, then import its report with --retry-of {batch}.",
        retry_file::people(&file),
        file.upload_by.local(&client.welcome.timezone.0),
    ));
    Ok(())
}
