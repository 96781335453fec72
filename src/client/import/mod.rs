//! Importing reports, send logs and captured webhooks.
//!
//! [`ImportOptions`] are checked into an [`Importer`], which opens each file as a [`FileImport`].
//! That is then rehearsed or sent, and [`ImportTotals`] sums up the result.

mod options;
mod totals;

pub use options::{ImportError, ImportOption, ImportOptions, ImportWording};
pub use totals::ImportTotals;

use crate::{
    domain::{
        records::{ImportChunk, ReportedOutcome},
        types::{Time, error_codes},
    },
    files::{FileError, FileKind, Import, InputFile},
    protocol::{
        Fault,
        client::Caller,
        intake::{ImportReport, ImportSends, ImportWebhooks, Imported, SetCampaign},
    },
    text::counted,
};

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

    /// Returns the campaign's name, which is empty if none was given.
    pub fn campaign(&self) -> &str {
        &self.request.campaign
    }

    /// Reads a file's header, and refuses the options that its kind would ignore.
    pub fn open(&self, input: InputFile) -> Result<FileImport, ImportError> {
        let file = Import::open(input, &self.options.reading, self.options.outcome)?;
        if file.kind != FileKind::Table
            && let Some(option) = self.options.first_only_for_reports()
        {
            return Err(ImportError::OnlyForReports { file: file.name, kind: file.kind, option });
        }
        let request = ImportReport { source: file.name.clone(), ..self.request.clone() };
        Ok(FileImport { file, request, outcomes: Vec::new() })
    }

    /// Records the audience size, if one was given. An import that took no rows changes nothing.
    pub fn finish(&self, totals: &ImportTotals, service: &mut impl Caller) -> Result<(), Fault> {
        if self.options.audience_size.is_none() || totals.imported == 0 {
            return Ok(());
        }
        service.call(SetCampaign {
            campaign: self.request.campaign.clone(),
            audience_size: self.options.audience_size,
            ..SetCampaign::default()
        })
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
    /// Refuses a report that has no campaign. Sends and webhooks can name their own.
    pub fn require_campaign(&self) -> Result<(), ImportError> {
        if self.file.kind == FileKind::Table && self.request.campaign.is_empty() {
            return Err(ImportError::NoCampaign { file: self.file.name.clone(), kind: self.file.kind });
        }
        Ok(())
    }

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

    /// Sends the whole file to the service, and calls `on_progress` before each chunk.
    pub fn send(
        &mut self,
        service: &mut impl Caller,
        mut on_progress: impl FnMut(),
    ) -> Result<(), ImportError> {
        self.require_campaign()?;
        self.file.run(|chunk| {
            count_outcomes(&mut self.outcomes, &chunk);
            on_progress();
            send_chunk(service, &self.request, chunk).map_err(ImportError::Service)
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

    /// Returns a note if any failure was taken to have happened just now.
    pub fn untimed_note(&self, wording: ImportWording) -> Option<String> {
        let untimed = self.file.counts().untimed_failures;
        if untimed == 0 || self.request.finished_at.is_some() {
            return None;
        }
        let failures = counted(untimed, "failure has", "failures have");
        let option = (wording.name)(ImportOption::FinishedAt);
        Some(format!("{failures} no time, so the wait starts now; {option} changes that."))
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
        ImportChunk::Report { rows, failures_only } => {
            service.call(ImportReport { rows, failures_only, ..settings.clone() })
        }
        ImportChunk::Sends(sends) => service.call(ImportSends { source, campaign, sends }),
        ImportChunk::Webhooks(bodies) => service.call(ImportWebhooks { source, campaign, bodies }),
    }
}
