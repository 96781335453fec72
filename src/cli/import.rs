//! `holdover import`

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;

use super::{
    Context, Error, Result,
    context::NoteArg,
    file_args::{FLAGS, ReadArgs, ReadProgressBar, show_layout, show_lines},
    output, parse, prompt,
};
use crate::{
    client::{
        self,
        import::{
            FileImport, ImportError, ImportOption, ImportOptions, ImportRun, ImportTotals, ImportWording,
            Importer,
        },
        orders::OrderTotals,
        time_input::When,
    },
    domain::{
        records::{ImportChunk, ReportedOutcome},
        types::{BatchId, ImportId, error_codes},
    },
    files::{InputFile, OrderFile, StatedOutcome},
    text::{count, counted},
    wording::{parse_batch_id, parse_import_id},
};

/// The flags that stand for the options of an import.
const WORDING: ImportWording = ImportWording {
    reading: FLAGS,
    name: |option| match option {
        ImportOption::Campaign => "--campaign",
        ImportOption::Outcome => "--outcome",
        ImportOption::FinishedAt => "--finished-at",
        ImportOption::AudienceSize => "--audience-size",
        ImportOption::RetryOf => "--retry-of",
        ImportOption::Replaces => "--replaces",
        ImportOption::Separate => "--separate",
        ImportOption::Account => "--account",
        ImportOption::Template => "--template",
        ImportOption::Language => "--language",
        ImportOption::PhoneNumberId => "--phone-number-id",
        ImportOption::Variables => "--var",
    },
};

impl From<ImportError> for Error {
    fn from(error: ImportError) -> Self {
        error.into_fault(WORDING).into()
    }
}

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
    /// When the send ended, for failures with no time of their own [default: an hour after sending, or else now]
    #[arg(long, value_name = "TIME")]
    finished_at: Option<When>,
    /// How many people the campaign went to, where the report lists only failures
    #[arg(long, value_name = "N", requires = "campaign", value_parser = clap::value_parser!(u64).range(1..))]
    audience_size: Option<u64>,
    /// The retry file that this report answers, so that a second cap opens no new hold
    #[arg(long, value_name = "BATCH", value_parser = parse_batch_id)]
    retry_of: Option<BatchId>,
    /// The import that these files correct. It is taken out once they are in
    #[arg(long, value_name = "IMPORT", value_parser = parse_import_id)]
    replaces: Option<ImportId>,
    /// These are a send of their own, even if they look like an earlier import or the answer to a retry file
    #[arg(long, conflicts_with = "replaces")]
    separate: bool,
    /// Do not ask, even if the files look like something that is known
    #[arg(long, short)]
    yes: bool,
    /// The brand that sent a report's messages: a name from [[accounts]], or "meta" for the first. Without it, the report's opt-outs cover every brand
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// The files are a shop's orders, such as Shopify's or WooCommerce's export
    #[arg(long, conflicts_with_all = ["outcome", "finished_at", "retry_of", "replaces", "template"])]
    orders: bool,
    /// Show how the files would be read, and change nothing. Needs no service
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    note: NoteArg,
    #[command(flatten)]
    reading: ReadArgs,
    #[command(flatten)]
    sent: TemplateArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Making a report's rows sendable through Meta")]
struct TemplateArgs {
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

impl Args {
    fn options(&self, default_zone: &TimeZone) -> ImportOptions {
        ImportOptions {
            reading: self.reading.options(default_zone),
            campaign: self.campaign.clone(),
            outcome: self.outcome,
            finished_at: self.finished_at,
            audience_size: self.audience_size,
            retry_of: self.retry_of,
            replaces: self.replaces,
            is_separate: self.separate,
            account: self.account.clone(),
            template: self.sent.template.clone(),
            language: self.sent.language.clone(),
            phone_number_id: self.sent.phone_number_id.clone(),
            vars: self.sent.vars.clone(),
        }
    }
}

pub fn run(args: &Args, context: &Context) -> Result {
    if args.files.iter().filter(|path| *path == Path::new("-")).count() > 1 {
        return Err(Error::usage("standard input can be read only once. Name - a single time."));
    }
    if args.orders {
        return import_orders(args, context);
    }
    let mut client = None;
    let zone = if args.dry_run {
        // A dry run asks a service only for its time zone, and does without one.
        context.connect().map_or(TimeZone::UTC, |client| client.welcome.timezone.0)
    } else {
        client.insert(context.connect_noting(&args.note)?).welcome.timezone.0.clone()
    };
    let importer = Importer::new(args.options(&zone), client::now())?;

    // Every file is opened first, so that a fault in any header stops the run before it changes anything.
    let mut imports = Vec::new();
    for path in &args.files {
        imports.push(importer.open(InputFile::open(path)?)?);
    }
    let Some(mut client) = client else { return rehearse(imports, context) };

    let plan = importer.plan(&imports, &mut client)?;
    output::remarks(plan.explanation(WORDING));
    if plan.needs_a_yes() && !args.yes && prompt::is_possible() {
        prompt::confirm("Import it?")?;
    }
    let mut run = ImportRun::new(plan);
    for import in &mut imports {
        let sent =
            read_aloud(import, context, |import, bar| Ok(run.send(import, &mut client, || bar.update())?));
        if let (Err(_), rows @ 1..) = (&sent, import.file.counts().imported) {
            let rows = counted(rows, "row", "rows");
            output::remark(format_args!(
                "  Stopped after importing {rows}. Importing the file again is safe."
            ));
        }
        sent?;
    }
    summarise(&run.finish(&mut client)?, context)
}

fn import_orders(args: &Args, context: &Context) -> Result {
    let mut client =
        if args.dry_run { context.connect().ok() } else { Some(context.connect_noting(&args.note)?) };
    let welcome = client.as_ref().map(|client| client.welcome.clone());
    let options = args.reading.options(welcome.as_ref().map_or(&TimeZone::UTC, |it| &it.timezone.0));
    let currency = welcome.map_or("USD".into(), |it| it.currency);
    let mut files = Vec::new();
    for path in &args.files {
        let source = InputFile::open(path)?;
        files.push((source.name().to_owned(), OrderFile::read(source, &options, &currency)?));
    }
    let mut totals = OrderTotals::default();
    for (name, mut file) in files {
        show_layout(&format!("{name}: orders"), &file.layout);
        show_lines(context, &name, "rejected", &file.rejected, file.rejected.len() as u64)?;
        show_lines(context, &name, "counted with no amount", &file.unpriced, file.unpriced.len() as u64)?;
        for order in &mut file.orders {
            order.campaign.clone_from(&args.campaign);
        }
        totals.add(&name, &file, |orders| match &mut client {
            Some(client) if !args.dry_run => Ok(client.call(orders)?.already_known),
            _ => Ok(0),
        })?;
    }
    if context.json { output::json(&totals) } else { output::line(totals.sentence(args.dry_run)) }?;
    if totals.imported + totals.cancelled > 0 {
        Ok(())
    } else if totals.rejected > 0 {
        Err(Error::usage("every row was rejected."))
    } else {
        Err(Error::failed("there are no orders to import. Check the export's filters."))
    }
}

fn rehearse(imports: Vec<FileImport>, context: &Context) -> Result {
    let mut totals = ImportTotals::of_dry_run();
    for mut import in imports {
        read_aloud(&mut import, context, |import, bar| {
            import.rehearse(|chunk| {
                bar.update();
                if context.json { bar.above(|| print_rows(chunk)) } else { Ok(()) }
            })
        })?;
        totals.add(&import);
    }
    summarise(&totals, context)
}

/// Has `read` go through a file, and says how it was understood.
fn read_aloud(
    import: &mut FileImport,
    context: &Context,
    read: impl FnOnce(&mut FileImport, &ReadProgressBar) -> Result,
) -> Result {
    show_layout(&format!("{}: {}", import.file.name, import.file.kind), &import.file.layout());
    let bar = ReadProgressBar::new(import.file.progress.clone());
    let ended = read(import, &bar);
    drop(bar);

    let counts = import.file.counts();
    show_lines(context, &import.file.name, "rejected", &counts.rejections, counts.rejected)?;
    show_lines(context, &import.file.name, "warning", &counts.warnings, counts.warnings.len() as u64)?;
    ended?;
    for each in import.outcomes() {
        output::remark(format_args!("  {:>9}  {}", count(each.rows), describe(each.outcome)));
    }
    for note in import.notes(WORDING) {
        output::remark(format_args!("  {note}"));
    }
    Ok(())
}

fn describe(outcome: ReportedOutcome) -> String {
    match outcome {
        ReportedOutcome::Sent => "sent".into(),
        ReportedOutcome::Delivered => "delivered".into(),
        ReportedOutcome::Read => "read".into(),
        ReportedOutcome::Failed(Some(code)) => format!("failed with {}", error_codes::describe(code)),
        ReportedOutcome::Failed(None) => "failed for no reason that Holdover knows, so not held".into(),
    }
}

fn print_rows(chunk: &ImportChunk) -> Result {
    match chunk {
        ImportChunk::Report { rows, .. } => output::json_lines(rows),
        ImportChunk::Sends(items) | ImportChunk::Webhooks(items) => output::json_lines(items),
    }
}

/// Prints the totals, and fails if nothing was imported.
fn summarise(totals: &ImportTotals, context: &Context) -> Result {
    if context.json {
        output::json(totals)?;
    } else {
        output::line(totals.sentence())?;
        if let Some(import) = totals.import {
            output::remark(format_args!("To take it back: holdover imports undo {import}"));
        }
        output::lines(totals.outcome())?;
    }
    if totals.took_anything() {
        Ok(())
    } else if totals.rejected > 0 {
        Err(Error::usage("every row was rejected."))
    } else {
        Err(Error::failed("there are no rows to import. Check the export's filters."))
    }
}
