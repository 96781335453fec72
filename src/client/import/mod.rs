//! Importing reports, send logs and captured webhooks.
//!
//! [`ImportOptions`] are checked into an [`Importer`], which opens each file as a [`FileImport`].
//! Those are rehearsed, or else planned and sent, and [`ImportTotals`] sums up the result.

mod options;
mod plan;
mod totals;
pub mod undo;

pub use options::{ImportError, ImportOption, ImportOptions, ImportWording};
pub use plan::{ImportPlan, describe};
pub use totals::ImportTotals;

use crate::{
    domain::{
        records::{ImportChunk, ReportedOutcome, Said},
        types::{ImportId, Time, error_codes},
    },
    files::{FileError, FileKind, FileOption, Import, InputFile, ReadOptions},
    protocol::{
        Fault,
        client::Caller,
        imports::{BeginImport, FinishImport},
        intake::{ImportReport, ImportSends, ImportWebhooks, Imported},
    },
    text::{counted, span},
};

/// A provider's broadcast is taken to send at least this many messages a second.
const SLOWEST_SEND: u64 = 10;
/// About one message in this many fails.
const SENT_FOR_EACH_FAILURE: u64 = 10;

/// Options that are known to fit together.
#[derive(Clone)]
pub struct Importer {
    options: ImportOptions,
    /// The part of each request that is the same for every chunk of every file.
    request: ImportReport,
}

impl Importer {
    pub fn new(options: ImportOptions, now: Time) -> Result<Self, ImportError> {
        let request = options.request(now)?;
        Ok(Self { options, request })
    }

    /// Reads a file's header, and refuses the options that its kind would ignore.
    pub fn open(&self, input: InputFile) -> Result<FileImport, ImportError> {
        let reading = ReadOptions { campaign: self.options.campaign.clone(), ..self.options.reading.clone() };
        let file = Import::open(input, &reading, self.options.outcome)?;
        if file.kind != FileKind::Table
            && let Some(option) = self.options.first_only_for_reports()
        {
            return Err(ImportError::OnlyForReports { file: file.name, kind: file.kind, option });
        }
        let request = ImportReport {
            source: file.name.clone(),
            has_replies: file.has_replies,
            send_seconds: self.length_of_send(&file),
            ..self.request.clone()
        };
        Ok(FileImport { file, request, outcomes: Vec::new() })
    }

    /// Where every row has the same sending time, that may be only the launch. Returns how long the send may have taken.
    fn length_of_send(&self, file: &Import) -> u32 {
        let mut times = file.sample.iter().filter_map(|row| row.sent_at);
        let Some(first) = times.next() else { return 0 };
        if !times.all(|at| at == first) {
            return 0;
        }
        let lists_failures = file.sample.iter().all(|row| matches!(row.outcome, ReportedOutcome::Failed(_)));
        let sent = file.estimated_rows * if lists_failures { SENT_FOR_EACH_FAILURE } else { 1 };
        (self.options.audience_size.unwrap_or(sent) / SLOWEST_SEND).try_into().unwrap_or(u32::MAX)
    }
}

/// An import that is under way. It begins with its first row, so one with no rows leaves no trace.
pub struct ImportRun {
    plan: ImportPlan,
    pub totals: ImportTotals,
}

impl ImportRun {
    pub fn new(plan: ImportPlan) -> Self {
        Self { plan, totals: ImportTotals::default() }
    }

    /// Sends one whole file to the service, and calls `on_progress` before each chunk.
    pub fn send(
        &mut self,
        import: &mut FileImport,
        service: &mut impl Caller,
        mut on_progress: impl FnMut(),
    ) -> Result<(), ImportError> {
        let FileImport { file, request, outcomes } = import;
        request.campaign = self.plan.terms.campaign.clone().unwrap_or_default();
        request.retry_of = self.plan.terms.retry_of;
        file.run(|chunk| {
            count_outcomes(outcomes, &chunk);
            on_progress();
            request.import = Some(self.begin(service).map_err(ImportError::Service)?);
            send_chunk(service, request, chunk).map_err(ImportError::Service)
        })?;
        self.totals.add(import);
        Ok(())
    }

    fn begin(&mut self, service: &mut impl Caller) -> Result<ImportId, Fault> {
        if let Some(import) = self.totals.import {
            return Ok(import);
        }
        let import = service.call(BeginImport { terms: self.plan.terms.clone(), again: self.plan.again })?;
        Ok(*self.totals.import.insert(import))
    }

    pub fn finish(mut self, service: &mut impl Caller) -> Result<ImportTotals, Fault> {
        if let Some(import) = self.totals.import {
            self.totals.conclude(service.call(FinishImport { import })?, self.plan.terms.retry_of);
        }
        Ok(self.totals)
    }
}

/// The import of one file.
pub struct FileImport {
    pub file: Import,
    request: ImportReport,
    outcomes: Vec<OutcomeCount>,
}

/// How many rows of a report state one outcome.
#[derive(Clone, Copy)]
pub struct OutcomeCount {
    pub outcome: ReportedOutcome,
    pub rows: u64,
}

impl FileImport {
    /// Reads the whole file and changes nothing. `on_chunk` sees what would be sent.
    pub fn rehearse<E: From<FileError>>(
        &mut self,
        mut on_chunk: impl FnMut(&ImportChunk) -> Result<(), E>,
    ) -> Result<(), E> {
        self.file.run(|chunk| {
            count_outcomes(&mut self.outcomes, &chunk);
            on_chunk(&chunk)?;
            let rows = match &chunk {
                ImportChunk::Report { rows, .. } => rows.len(),
                ImportChunk::Sends(items) | ImportChunk::Webhooks(items) => items.len(),
            };
            Ok(Imported { imported: rows as u64, ..Imported::default() })
        })
    }

    /// Returns the outcomes of the rows read so far, commonest first.
    pub fn outcomes(&self) -> Vec<OutcomeCount> {
        let mut outcomes = self.outcomes.clone();
        outcomes.sort_by_key(|counted| std::cmp::Reverse(counted.rows));
        outcomes
    }

    /// Returns how many of the rows read so far met the cap.
    pub fn capped(&self) -> u64 {
        let capped = ReportedOutcome::Failed(Some(error_codes::CAPPED));
        self.outcomes.iter().find(|counted| counted.outcome == capped).map_or(0, |counted| counted.rows)
    }

    /// Says what was assumed of the failures that have been read, and warns if none gives a cause.
    pub fn notes(&self, wording: ImportWording) -> Vec<String> {
        let counts = self.file.counts();
        let finished_at = (wording.name)(ImportOption::FinishedAt);
        let have = |failures| counted(failures, "failure has", "failures have");
        let mut notes = Vec::new();
        if counts.untimed_failures > 0 && self.request.finished_at.is_none() {
            notes.push(format!(
                "{} no time, so the wait starts now; {finished_at} changes that.",
                have(counts.untimed_failures)
            ));
        }
        if counts.failures_by_sending > 0 && self.request.finished_at.is_none() {
            let launch = match i64::from(self.request.send_seconds) {
                ..60 => String::new(),
                length => format!(
                    " Every row has the same time, so {} more is allowed for the send itself.",
                    span(length)
                ),
            };
            let failures = have(counts.failures_by_sending);
            notes.push(format!("{failures} only a sending time, so the cap is assumed an hour after that; {finished_at} changes that.{launch}"));
        }
        let mut failures =
            self.outcomes.iter().filter(|it| matches!(it.outcome, ReportedOutcome::Failed(_))).peekable();
        if failures.peek().is_some() && failures.all(|it| it.outcome == ReportedOutcome::Failed(None)) {
            notes.push(format!(
                "Warning: no failure gives a cause that Holdover knows, so nothing is held. Name the column with {} reason=COLUMN, \
                 or if they were all capped, say {} capped.",
                (wording.reading.name)(FileOption::Columns),
                (wording.name)(ImportOption::Outcome),
            ));
        }
        notes
    }
}

fn count_outcomes(outcomes: &mut Vec<OutcomeCount>, chunk: &ImportChunk) {
    let ImportChunk::Report { rows, .. } = chunk else { return };
    for row in rows {
        match outcomes.iter_mut().find(|counted| counted.outcome == row.outcome) {
            Some(counted) => counted.rows += 1,
            None => outcomes.push(OutcomeCount { outcome: row.outcome, rows: 1 }),
        }
    }
}

/// Sends one chunk of a file in the request that suits its kind. `settings` is a report with no rows.
fn send_chunk(
    service: &mut impl Caller,
    settings: &ImportReport,
    chunk: ImportChunk,
) -> Result<Imported, Fault> {
    let source = settings.source.clone();
    let campaign = Some(settings.campaign.clone()).filter(|name| !name.is_empty());
    match chunk {
        ImportChunk::Report { rows, words, failures_only } => {
            let has_replies = settings.has_replies || words.iter().any(|word| word.said != Said::NoConsent);
            service.call(ImportReport { rows, words, has_replies, failures_only, ..settings.clone() })
        }
        ImportChunk::Sends(sends) => {
            service.call(ImportSends { source, import: settings.import, campaign, sends })
        }
        ImportChunk::Webhooks(bodies) => {
            service.call(ImportWebhooks { source, import: settings.import, campaign, bodies })
        }
    }
}
