//! `holdover export`

use std::io;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde_json::json;

use super::{Context, Error, Result, file_args::Styling, output};
use crate::{
    domain::{audience::Cohort, ids::BatchId, text::counted},
    files::{write_cohort, write_retry_file},
    protocol::{audience::ReadCohort, decide::GetRetryFile},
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
    #[arg(long, value_name = "ID", conflicts_with_all = ["campaign", "cohort"])]
    batch: Option<BatchId>,
    #[command(flatten)]
    styling: Styling,
}

fn cohorts() -> impl TypedValueParser<Value = Cohort> {
    let values = Cohort::ALL.map(|(_, name, who)| PossibleValue::new(name).help(format!("People who {who}")));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<Cohort>())
}

pub fn run(args: &Args, context: &Context) -> Result {
    match (args.batch, &args.campaign, args.cohort) {
        (Some(batch), ..) => retry_file(batch, &args.styling, context),
        (None, Some(campaign), Some(which)) => cohort(campaign, which, &args.styling, context),
        _ => Err(Error::usage("name --campaign and --cohort, or --batch.")),
    }
}

fn cohort(campaign: &str, cohort: Cohort, styling: &Styling, context: &Context) -> Result {
    let mut client = context.connect()?;
    let mut fetch = |after| client.call(ReadCohort { campaign: campaign.to_owned(), cohort, after });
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
    let people =
        write_cohort(io::stdout().lock(), styling.style(false), fetch)?.map_err(output::write_error)?;
    output::remark(format_args!("{} in {cohort} of {campaign}.", counted(people, "person", "people")));
    Ok(())
}

fn retry_file(batch: BatchId, styling: &Styling, context: &Context) -> Result {
    let mut client = context.connect()?;
    let file = client.call(GetRetryFile { batch })?;
    if context.json {
        let object = |(recipient, data): &_| json!({"recipient": recipient, "data": data, "upload_by": file.upload_by});
        output::json_lines(file.rows.iter().map(object))?;
    } else {
        write_retry_file(io::stdout().lock(), styling.style(true), &file.rows)
            .map_err(output::write_error)?;
    }
    file.warnings.iter().for_each(output::remark);
    output::remark(format_args!(
        "{}. Upload the file by {}, then import its report with --retry-of {batch}.",
        counted(file.rows.len() as u64, "person", "people"),
        file.upload_by.local(&client.welcome.timezone.0),
    ));
    Ok(())
}
