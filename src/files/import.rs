//! Feeds a file of any kind to the service in chunks, for the command and the console alike.

use serde_json::Value;

use super::{
    error::{FileError, Rejected},
    input::{InputFile, ReadProgress},
    json::{FileKind, JsonItems, sniff},
    outcome::StatedOutcome,
    people_table::{FileLayout, ReadOptions},
    report::DeliveryReport,
};
use crate::domain::records::{IMPORT_CHUNK_ROWS, ImportChunk, Imported, ReportRow, ReportedOutcome};

/// A chunk closes early at this much text, to stay well inside one message to the service.
const CHUNK_BYTES: usize = 4 << 20;
/// Lines beyond this many are counted, and not listed.
const LISTED: usize = 10_000;

/// A file whose kind and columns are known, and of which nothing has been imported yet.
pub struct Import {
    pub name: String,
    pub kind: FileKind,
    pub progress: ReadProgress,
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
    /// Failures with no time of their own, whose clock starts at the import unless the user gives one.
    pub untimed_failures: u64,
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
        Ok(Self { name, kind, progress, layout, contents, counts: ImportCounts::default() })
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
                let mut failures_only = true;
                let mut untimed = 0;
                let sized = |(line, row)| SizedItem { line, bytes: size(&row), item: row };
                let rows = report.by_ref().map(|row| Ok(row?.map(sized)));
                counts.feed(rows, |rows| {
                    let failures =
                        rows.iter().filter(|row| matches!(row.outcome, ReportedOutcome::Failed(_)));
                    failures_only &= failures.clone().count() == rows.len();
                    untimed += failures.filter(|row| row.at.is_none()).count() as u64;
                    send(ImportChunk::Report { rows, failures_only })
                })?;
                counts.skipped = report.skipped();
                counts.untimed_failures = untimed;
                Ok(())
            }
            ContentReader::Json(items) => {
                let wrap =
                    if self.kind == FileKind::SendLog { ImportChunk::Sends } else { ImportChunk::Webhooks };
                let values = items.map(|json| {
                    let json = json?;
                    let sized = |item: Value| SizedItem { line: json.line, bytes: json.text.len(), item };
                    Ok(json.parse().map(sized))
                });
                counts.feed(values, |values| send(wrap(values)))
            }
        }
    }
}

/// A usable row or JSON object, with what is needed to put it in a chunk.
struct SizedItem<T> {
    line: u64,
    bytes: usize,
    item: T,
}

fn size(row: &ReportRow) -> usize {
    let texts =
        row.data.iter().flat_map(|(name, value)| [name, value]).chain(&row.message_id).chain(&row.template);
    texts.map(String::len).sum()
}

impl ImportCounts {
    /// Sends the usable items in chunks, and counts the service's answers and the rejected lines.
    fn feed<T, E: From<FileError>>(
        &mut self,
        items: impl Iterator<Item = Result<Result<SizedItem<T>, Rejected>, FileError>>,
        mut send: impl FnMut(Vec<T>) -> Result<Imported, E>,
    ) -> Result<(), E> {
        let mut items = items.peekable();
        while items.peek().is_some() {
            let mut lines = Vec::new();
            let mut chunk = Vec::new();
            let mut bytes = 0;
            while chunk.len() < IMPORT_CHUNK_ROWS && bytes < CHUNK_BYTES {
                match items.next().transpose()? {
                    None => break,
                    Some(Err(rejected)) => self.reject(rejected),
                    Some(Ok(usable)) => {
                        lines.push(usable.line);
                        chunk.push(usable.item);
                        bytes += usable.bytes;
                    }
                }
            }
            if !chunk.is_empty() {
                self.add(send(chunk)?, &lines);
            }
        }
        self.rejections.sort_by_key(|rejected| rejected.line);
        Ok(())
    }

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
