//! `holdover preflight`

use std::{
    io::{self},
    path::PathBuf,
};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use strum::VariantArray;

use super::{
    Context, Error, Result,
    file_args::{FAULTS_SHOWN, FLAGS, ReadArgs, ReadProgressBar, StyleArgs, show_layout},
    output,
};
use crate::{
    client::audience::{self, AudienceWriter},
    domain::reports::audience::{PreflightRules, RowAdvice, SkipReason},
    files::{Audience, AudienceEntry, InputFile, Rejected, Style},
    protocol::audience::PreflightSummary,
    text::count,
};

const FAULTS_KEPT: usize = 10_000;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "The score, from 0 to 100, rises with a person's reads and replies. It is empty for someone \
    with no history. People can switch read receipts off, so a low score is a hint and no more."
)]
pub struct Args {
    /// The audience, as CSV, TSV or xlsx; - is standard input
    file: PathBuf,
    /// Write only these rows. With send, the file keeps its own columns and is ready to upload
    #[arg(long, value_name = "VERDICT")]
    only: Option<RowVerdict>,
    #[command(flatten)]
    styling: StyleArgs,
    #[command(flatten)]
    rules: RuleArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum RowVerdict {
    Send,
    Skip,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Rules, for this run")]
struct RuleArgs {
    /// Switch rules off
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_names(), ignore_case = true)]
    off: Vec<SkipReason>,
    /// capped_recently: skip people capped this recently
    #[arg(long, value_name = "HOURS", default_value_t = PreflightRules::default().capped_within_hours)]
    capped_within_hours: u32,
    /// capped_repeatedly: skip people capped this often since their last delivery
    #[arg(long, value_name = "N", default_value_t = PreflightRules::default().capped_times)]
    capped_times: u32,
    /// marketed_recently: skip people who got your marketing this recently
    #[arg(long, value_name = "DAYS", default_value_t = PreflightRules::default().marketed_within_days)]
    marketed_within_days: u32,
    /// inactive: skip people with no read or reply for this long
    #[arg(long, value_name = "DAYS", default_value_t = PreflightRules::default().inactive_days)]
    inactive_days: u32,
    /// inactive: but only after this many deliveries
    #[arg(long, value_name = "N", default_value_t = PreflightRules::default().inactive_deliveries)]
    inactive_deliveries: u32,
    /// not_a_buyer: keep only people whose last-purchase column is this recent
    #[arg(long, value_name = "DAYS")]
    bought_within_days: Option<u32>,
}

fn rule_names() -> impl TypedValueParser<Value = SkipReason> {
    let optional = SkipReason::VARIANTS.iter().filter(|rule| **rule != SkipReason::Invalid);
    PossibleValuesParser::new(optional.map(|rule| rule.name())).try_map(|name| name.parse::<SkipReason>())
}

impl From<&RuleArgs> for PreflightRules {
    fn from(rules: &RuleArgs) -> Self {
        Self {
            off: rules.off.clone(),
            capped_within_hours: rules.capped_within_hours,
            capped_times: rules.capped_times,
            marketed_within_days: rules.marketed_within_days,
            inactive_days: rules.inactive_days,
            inactive_deliveries: rules.inactive_deliveries,
            bought_within_days: rules.bought_within_days,
        }
    }
}

pub fn run(args: &Args, context: &Context) -> Result {
    let mut client = context.connect()?;
    let rules = PreflightRules::from(&args.rules);
    let [source, copy] = InputFile::open_twice(&args.file)?;
    let name = source.name().to_owned();
    let progress = source.progress();
    let options = args.reading.options(&client.welcome.timezone.0);
    let mut audience = Audience::open(source, &options, rules.bought_within_days.is_some())?;
    show_layout(&format!("{name}: an audience"), &audience.layout());
    audience.read_ahead(copy)?;

    let bar = ReadProgressBar::new(progress);
    let is_for_upload = args.only == Some(RowVerdict::Send);
    let style = args.styling.style(if is_for_upload { Style::Plain } else { Style::Spreadsheet });
    let mut table = if context.json {
        None
    } else {
        Some(
            AudienceWriter::new(io::stdout().lock(), &audience, style, !is_for_upload)
                .map_err(output::write_error)?,
        )
    };
    let mut problems = Vec::new();
    let summary = audience::check(&mut audience, &rules, &mut client, |entries, advice| -> Result {
        let wanted = |(_, advice): &(_, &RowAdvice)| args.only.is_none_or(|only| only == verdict(advice));
        let judged = entries.iter().zip(advice).filter(wanted);
        bar.update();
        bar.above(|| match &mut table {
            Some(table) => {
                for (entry, advice) in judged {
                    table.row(entry, advice).map_err(output::write_error)?;
                }
                Ok(())
            }
            None => output::json_lines(judged.map(|(entry, advice)| object(entry, advice))),
        })?;
        let faults = entries
            .into_iter()
            .filter_map(|entry| Some(Rejected { line: entry.cells.line, cause: entry.problem? }));
        problems.extend(faults.take(FAULTS_KEPT - problems.len()));
        Ok(())
    })?;
    drop(bar);
    match table {
        Some(table) => table.finish().map_err(output::write_error)?,
        None => output::json(&summary)?,
    }
    for fault in Rejected::grouped(&problems, FLAGS).iter().take(FAULTS_SHOWN) {
        output::remark(format_args!("  invalid, {fault}"));
    }
    summarise(&summary)
}

fn verdict(advice: &RowAdvice) -> RowVerdict {
    if advice.skip.is_some() { RowVerdict::Skip } else { RowVerdict::Send }
}

fn object(entry: &AudienceEntry, advice: &RowAdvice) -> serde_json::Value {
    json!({
        "line": entry.cells.line,
        "recipient": entry.person.recipient,
        "verdict": audience::verdict(advice),
        "reason": advice.skip,
        "score": advice.score,
        "cause": entry.problem.as_ref().map(|problem| problem.worded(FLAGS)),
    })
}

fn summarise(summary: &PreflightSummary) -> Result {
    if summary.rows == 0 {
        return Err(Error::failed("the file has no rows."));
    }
    let mut skipped: Vec<_> = summary.skipped.iter().collect();
    skipped.sort_by(|a, b| b.1.cmp(a.1));
    for (reason, rows) in skipped {
        // Leaving out those who refused is not a matter of taste, so no way round it is offered.
        let is_advice = matches!(
            reason.parse(),
            Ok(SkipReason::Duplicate
                | SkipReason::Undeliverable
                | SkipReason::CappedRecently
                | SkipReason::CappedRepeatedly
                | SkipReason::CappedAgain
                | SkipReason::MarketedRecently
                | SkipReason::Inactive
                | SkipReason::NotABuyer)
        );
        let switch = if is_advice { format!("; to keep them, pass --off {reason}") } else { String::new() };
        output::remark(format_args!("  {:>9}  {reason}{switch}", count(*rows)));
    }
    output::remarks(audience::conclusions(summary));
    Ok(())
}
