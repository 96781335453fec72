//! `holdover import`

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use serde::Serialize;

use super::{
    Context, Error, Result,
    file_args::{Bar, Reading, show_layout, show_lines},
    output, parse,
};
use crate::{
    client::time_input::When,
    domain::{
        codes,
        ids::BatchId,
        import::{Chunk, ReportRow, ReportedOutcome},
        text::{count, counted},
        time::Time,
    },
    files::{FileKind, Import, InputFile, StatedOutcome},
    protocol::{
        client::Client,
        intake::{ImportReport, Imported, Sendable, SetCampaign},
    },
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Reports (CSV, TSV, xlsx, JSON), send logs or captured webhooks; - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The campaign that the rows belong to. A report needs one
    #[arg(long, value_name = "NAME", value_parser = parse::not_blank)]
    campaign: Option<String>,
    /// For rows that state no outcome: capped, failed, sent, delivered, read, or an error code
    #[arg(long)]
    outcome: Option<StatedOutcome>,
    /// When the send ended, for failures with no time of their own [default: now]
    #[arg(long, value_name = "TIME")]
    finished_at: Option<When>,
    /// How many people the campaign went to, where the report lists only failures
    #[arg(long, value_name = "N", requires = "campaign", value_parser = clap::value_parser!(u64).range(1..))]
    audience_size: Option<u64>,
    /// The retry file that this report answers, so that a second cap opens no new hold
    #[arg(long, value_name = "BATCH")]
    retry_of: Option<BatchId>,
    /// Show how the files would be read, and change nothing. Needs no service
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    sent: Sent,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Making a report's rows sendable through Meta")]
struct Sent {
    /// The template that was sent
    #[arg(long, value_name = "NAME", requires = "language")]
    template: Option<String>,
    /// Its language, such as en
    #[arg(long, value_name = "CODE", requires = "template")]
    language: Option<String>,
    /// The number that sent it, if the account has several
    #[arg(long, value_name = "ID", requires = "template")]
    phone_number_id: Option<String>,
    /// A variable's value, where {column} reads the row, such as 1={name}
    #[arg(long = "var", value_name = "KEY=VALUE", requires = "template", value_parser = parse::key_value)]
    vars: Vec<(String, String)>,
}

#[derive(Default, Serialize)]
struct Summary {
    imported: u64,
    rejected: u64,
    already_known: u64,
    skipped: u64,
    dry_run: bool,
}

pub fn run(args: &Args, context: &Context) -> Result {
    if args.files.iter().filter(|path| *path == Path::new("-")).count() > 1 {
        return Err(Error::usage("standard input can be read only once. Name - a single time."));
    }
    // A dry run asks a service only for its time zone.
    let client = if args.dry_run { context.connect().ok() } else { Some(context.connect()?) };
    let options =
        args.reading.options(client.as_ref().map_or(&TimeZone::UTC, |client| &client.welcome.timezone.0));
    let mut client = client.filter(|_| !args.dry_run);
    let mut settings = args.settings(&options.zone)?;

    // A fault in any file's header stops the run before it has changed anything.
    let open = |path: &PathBuf| Import::open(InputFile::open(path)?, &options, args.outcome);
    let imports = args.files.iter().map(open).collect::<std::result::Result<Vec<_>, _>>()?;
    imports.iter().try_for_each(|import| args.check_fits(import))?;

    let mut summary = Summary { dry_run: args.dry_run, ..Summary::default() };
    for mut import in imports {
        settings.source.clone_from(&import.name);
        import_one(&mut import, &settings, client.as_mut(), context)?;
        let counts = import.counts();
        summary.imported += counts.imported;
        summary.rejected += counts.rejected;
        summary.already_known += counts.already_known;
        summary.skipped += counts.skipped;
    }
    if let (Some(client), Some(_), 1..) = (&mut client, args.audience_size, summary.imported) {
        let (campaign, audience_size) = (settings.campaign, args.audience_size);
        client.call(SetCampaign { campaign, audience_size, ..SetCampaign::default() })?;
    }
    summary.finish(context)
}

impl Args {
    fn settings(&self, zone: &TimeZone) -> Result<ImportReport> {
        let now = crate::client::now();
        let finished_at = self.finished_at.map(|at| at.finished(now, zone));
        if let Some(at) = finished_at.filter(|at: &Time| *at > now) {
            return Err(Error::usage(format!(
                "--finished-at is in the future ({}). Check --timezone.",
                at.local(zone)
            )));
        }
        let Sent { template, language, phone_number_id, vars } = &self.sent;
        let sendable = template.clone().zip(language.clone()).map(|(template, language)| Sendable {
            template,
            language,
            phone_number_id: phone_number_id.clone(),
            vars: vars.clone(),
        });
        let campaign = self.campaign.as_deref().unwrap_or_default().trim().to_owned();
        Ok(ImportReport {
            campaign,
            finished_at,
            retry_of: self.retry_of,
            sendable,
            ..ImportReport::default()
        })
    }

    fn check_fits(&self, import: &Import) -> Result {
        let for_reports = [
            ("--outcome", self.outcome.is_some()),
            ("--finished-at", self.finished_at.is_some()),
            ("--retry-of", self.retry_of.is_some()),
            ("--template", self.sent.template.is_some()),
        ];
        let cause = match (import.kind, for_reports.into_iter().find(|option| option.1)) {
            (FileKind::Table, _) if self.campaign.is_none() && !self.dry_run => {
                "Name its campaign with --campaign".to_owned()
            }
            (FileKind::SendLog | FileKind::Webhooks, Some((option, _))) => {
                format!("{option} is only for reports")
            }
            _ => return Ok(()),
        };
        Err(Error::usage(format!("{} holds {}. {cause}.", import.name, import.kind)))
    }
}

/// With no client, it is a dry run.
fn import_one(
    import: &mut Import,
    settings: &ImportReport,
    mut client: Option<&mut Client>,
    context: &Context,
) -> Result {
    show_layout(&format!("{}: {}", import.name, import.kind), &import.layout());
    let bar = Bar::new(import.progress.clone());
    let mut outcomes = indexmap::IndexMap::<String, u64>::new();
    let ended = import.run(|chunk| {
        bar.update();
        if let Chunk::Report { rows, .. } = &chunk {
            rows.iter().for_each(|row| *outcomes.entry(describe(row)).or_default() += 1);
        }
        match &mut client {
            Some(client) => Ok(client.import(settings, chunk)?),
            None => bar.above(|| rehearse(&chunk, context)),
        }
    });
    drop(bar);
    let counts = import.counts();
    show_lines(context, &import.name, "rejected", &counts.rejections, counts.rejected)?;
    show_lines(context, &import.name, "warning", &counts.warnings, counts.warnings.len() as u64)?;
    if ended.is_err() && client.is_some() && counts.imported > 0 {
        let rows = counted(counts.imported, "row", "rows");
        output::remark(format_args!("  Stopped after importing {rows}. Importing the file again is safe."));
    }
    ended?;
    for (outcome, rows) in outcomes.sorted_by(|_, a, _, b| b.cmp(a)) {
        output::remark(format_args!("  {:>9}  {outcome}", count(rows)));
    }
    if counts.untimed_failures > 0 && settings.finished_at.is_none() {
        let failures = counted(counts.untimed_failures, "failure has", "failures have");
        output::remark(format_args!(
            "  {failures} no time, so the wait starts now; --finished-at changes that."
        ));
    }
    Ok(())
}

fn describe(row: &ReportRow) -> String {
    match row.outcome {
        ReportedOutcome::Sent => "sent".into(),
        ReportedOutcome::Delivered => "delivered".into(),
        ReportedOutcome::Read => "read".into(),
        ReportedOutcome::Failed(Some(code)) => format!("failed with {}", codes::describe(code)),
        ReportedOutcome::Failed(None) => "failed for no reason that Holdover knows, so not held".into(),
    }
}

fn rehearse(chunk: &Chunk, context: &Context) -> Result<Imported> {
    let rows = match chunk {
        Chunk::Report { rows, .. } => {
            output::json_lines(rows.iter().filter(|_| context.json))?;
            rows.len()
        }
        Chunk::Sends(items) | Chunk::Webhooks(items) => {
            output::json_lines(items.iter().filter(|_| context.json))?;
            items.len()
        }
    };
    Ok(Imported { imported: rows as u64, ..Imported::default() })
}

impl Summary {
    fn finish(&self, context: &Context) -> Result {
        if context.json {
            output::json(self)?;
        } else {
            let verb = if self.dry_run { "Would import" } else { "Imported" };
            let parts = [
                (self.already_known, "of them already known"),
                (self.rejected, "rejected"),
                (self.skipped, "skipped as replies, SMS, totals or headers"),
            ];
            let rest = parts
                .iter()
                .filter(|part| part.0 > 0)
                .map(|(rows, what)| format!(", {} {what}", count(*rows)));
            output::line(format!(
                "{verb} {}{}.",
                counted(self.imported, "row", "rows"),
                rest.collect::<String>()
            ))?;
        }
        match (self.imported, self.rejected) {
            (0, 0) => Err(Error::failed("there are no rows to import. Check the export's filters.")),
            (0, _) => Err(Error::usage("every row was rejected.")),
            _ => Ok(()),
        }
    }
}
