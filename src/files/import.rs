//! Feeds a file of any kind to the service in chunks, for the command and the console alike.

use serde_json::Value;

use super::{
    error::{FileError, Rejected},
    input::{InputFile, ReadProgress},
    json::{FileKind, JsonItem, JsonItems, sniff, webhook_in},
    outcome::StatedOutcome,
    people_table::{FileLayout, ReadOptions},
    report::{DeliveryReport, ReportItem},
};
use crate::domain::{
    records::{IMPORT_CHUNK_ROWS, ImportChunk, Imported, ReportRow, ReportedOutcome, ReportedWord, Said},
    types::Key,
};

/// A chunk closes early at this much text, to stay well inside one message to the service.
const CHUNK_BYTES: usize = 4 << 20;
/// Lines beyond this many are counted, and not listed.
const LISTED: usize = 10_000;

/// A file whose kind and columns are known, and of which nothing has been imported yet.
pub struct Import {
    pub name: String,
    pub kind: FileKind,
    pub progress: ReadProgress,
    pub fingerprint: Key,
    /// A report's first rows.
    pub sample: Vec<ReportRow>,
    /// About how many rows a report has.
    pub estimated_rows: u64,
    /// A report has a column for replies.
    pub has_replies: bool,
    layout: FileLayout,
    contents: ContentReader,
    counts: ImportCounts,
}

/// The reader for each kind of file.
enum ContentReader {
    Report(Box<DeliveryReport>),
    Json(Box<JsonItems>),
}

/// What an import has done with a file's rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImportCounts {
    /// Rows taken, including those already known.
    pub imported: u64,
    pub already_known: u64,
    pub rejected: u64,
    /// Replies, SMS, totals and repeated headers.
    pub skipped: u64,
    /// Failures with no time at all, and those with only the time of their sending.
    pub untimed_failures: u64,
    pub failures_by_sending: u64,
    /// What people wrote, and those whom the file marks as not consenting.
    pub replies: u64,
    pub no_consent: u64,
    /// The first rejected lines.
    pub rejections: Vec<Rejected>,
    /// The first lines taken with a caveat.
    pub warnings: Vec<Rejected>,
}

impl Import {
    /// Reads a file's start. `stated` is the outcome of a report's rows that state none.
    pub fn open(
        source: InputFile,
        options: &ReadOptions,
        stated: Option<StatedOutcome>,
    ) -> Result<Self, FileError> {
        let name = source.name().to_owned();
        let kind = sniff(&source);
        let progress = source.progress();
        let fingerprint = source.fingerprint();
        let (layout, contents) = match kind {
            FileKind::Table => {
                let report = DeliveryReport::open(source, options, stated)?;
                (report.layout(), ContentReader::Report(Box::new(report)))
            }
            FileKind::SendLog | FileKind::Webhooks => {
                let mut items = JsonItems::open(source);
                let layout =
                    FileLayout { columns: Vec::new(), notes: Vec::from_iter(items.encoding_note()?) };
                (layout, ContentReader::Json(Box::new(items)))
            }
        };
        let report = if let ContentReader::Report(report) = &contents { Some(report) } else { None };
        // Each campaign of one log is an import of its own, which replaces no other's.
        let part = report.and_then(|report| report.chosen_campaign());
        let fingerprint = part.map_or(fingerprint, |name| Key::of_parts(&[&fingerprint.0, name.as_bytes()]));
        let share_read =
            progress.total.map_or(1.0, |total| total.max(1) as f64 / progress.bytes_read().max(1) as f64);
        Ok(Self {
            sample: report.map(|report| report.sample()).unwrap_or_default(),
            estimated_rows: report.map_or(0, |report| (report.rows_known() as f64 * share_read) as u64),
            has_replies: report.is_some_and(|report| report.has_replies()),
            name,
            kind,
            progress,
            fingerprint,
            layout,
            contents,
            counts: ImportCounts::default(),
        })
    }

    pub fn layout(&self) -> FileLayout {
        self.layout.clone()
    }

    /// Returns what has been done, also after [`Self::run`] fails part way.
    pub fn counts(&self) -> &ImportCounts {
        &self.counts
    }

    /// Reads the rest of the file, and passes it to `send` a chunk at a time.
    pub fn run<E: From<FileError>>(
        &mut self,
        mut send: impl FnMut(ImportChunk) -> Result<Imported, E>,
    ) -> Result<(), E> {
        let counts = &mut self.counts;
        match &mut self.contents {
            ContentReader::Report(report) => {
                let mut chunk = ReportChunk { failures_only: true, ..ReportChunk::default() };
                for item in report.by_ref() {
                    chunk.add(item?, counts);
                    if chunk.is_full() {
                        chunk.send(counts, &mut send)?;
                    }
                }
                chunk.send(counts, &mut send)?;
                counts.skipped = report.skipped();
            }
            ContentReader::Json(items) => {
                let mut items = items.peekable();
                while items.peek().is_some() {
                    let (lines, values) = next_values(&mut items, counts)?;
                    if values.is_empty() {
                        continue;
                    }
                    let unwrapped = |value| webhook_in(&value).unwrap_or(value);
                    let chunk = match self.kind {
                        FileKind::SendLog => ImportChunk::Sends(values),
                        _ => ImportChunk::Webhooks(values.into_iter().map(unwrapped).collect()),
                    };
                    counts.add(send(chunk)?, &lines);
                }
            }
        }
        counts.rejections.sort_by_key(|rejected| rejected.line);
        Ok(())
    }
}

/// Reads a chunk's worth of JSON objects, and returns them with their lines.
fn next_values(
    items: &mut impl Iterator<Item = Result<JsonItem, FileError>>,
    counts: &mut ImportCounts,
) -> Result<(Vec<u64>, Vec<Value>), FileError> {
    let (mut lines, mut values, mut bytes) = (Vec::new(), Vec::new(), 0);
    while values.len() < IMPORT_CHUNK_ROWS && bytes < CHUNK_BYTES {
        let Some(item) = items.next().transpose()? else { break };
        match item.parse() {
            Ok(value) => {
                lines.push(item.line);
                values.push(value);
                bytes += item.text.len();
            }
            Err(rejected) => counts.reject(rejected),
        }
    }
    Ok((lines, values))
}

/// The part of a report that has been read and not yet sent.
#[derive(Default)]
struct ReportChunk {
    rows: Vec<ReportRow>,
    lines: Vec<u64>,
    words: Vec<ReportedWord>,
    bytes: usize,
    /// Every row of the file so far is a failure.
    failures_only: bool,
}

impl ReportChunk {
    fn add(&mut self, item: ReportItem, counts: &mut ImportCounts) {
        match item {
            ReportItem::Rejected(rejected) => counts.reject(rejected),
            ReportItem::Word(word) => {
                match &word.said {
                    Said::NoConsent => counts.no_consent += 1,
                    Said::Message(text) | Said::Answer(text) => {
                        counts.replies += 1;
                        self.bytes += text.len();
                    }
                }
                self.words.push(word);
            }
            ReportItem::Row { line, row } => {
                let is_failure = matches!(row.outcome, ReportedOutcome::Failed(_));
                self.failures_only &= is_failure;
                match (is_failure, row.at, row.sent_at) {
                    (true, None, None) => counts.untimed_failures += 1,
                    (true, None, Some(_)) => counts.failures_by_sending += 1,
                    _ => {}
                }
                let texts = row
                    .data
                    .iter()
                    .flat_map(|(name, value)| [name, value])
                    .chain(&row.message_id)
                    .chain(&row.template);
                self.bytes += texts.map(String::len).sum::<usize>();
                self.lines.push(line);
                self.rows.push(row);
            }
        }
    }

    fn is_full(&self) -> bool {
        self.rows.len() + self.words.len() >= IMPORT_CHUNK_ROWS || self.bytes >= CHUNK_BYTES
    }

    fn send<E>(
        &mut self,
        counts: &mut ImportCounts,
        send: &mut impl FnMut(ImportChunk) -> Result<Imported, E>,
    ) -> Result<(), E> {
        let next = Self { failures_only: self.failures_only, ..Self::default() };
        let Self { rows, lines, words, failures_only, .. } = std::mem::replace(self, next);
        if !(rows.is_empty() && words.is_empty()) {
            counts.add(send(ImportChunk::Report { rows, words, failures_only })?, &lines);
        }
        Ok(())
    }
}

impl ImportCounts {
    /// Counts the service's answer to one chunk, whose items came from `lines`.
    fn add(&mut self, answer: Imported, lines: &[u64]) {
        let by_line = |(index, cause): (usize, String)| Rejected {
            line: lines.get(index).copied().unwrap_or(0),
            cause: cause.into(),
        };
        self.imported += answer.imported;
        self.already_known += answer.already_known;
        for fault in answer.rejected {
            self.reject(by_line(fault));
        }
        let room = LISTED - self.warnings.len();
        self.warnings.extend(answer.warnings.into_iter().take(room).map(by_line));
    }

    fn reject(&mut self, rejected: Rejected) {
        self.rejected += 1;
        if self.rejections.len() < LISTED {
            self.rejections.push(rejected);
        }
    }
}
