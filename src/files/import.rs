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
use crate::domain::import::{CHUNK, Chunk, Imported, ReportRow, ReportedOutcome};

/// A chunk closes early at this much text, to stay well inside one message to the service.
const CHUNK_BYTES: usize = 4 << 20;
/// Lines beyond this many are counted, and not listed.
const LISTED: usize = 10_000;

/// A file whose kind and columns are known, and of which nothing has been imported yet.
pub struct Import {
    pub name: String,
    pub kind: FileKind,
    pub progress: ReadProgress,
    contents: Contents,
    counts: ImportCounts,
}

enum Contents {
    Report(Box<DeliveryReport>),
    Json(Box<JsonItems>),
}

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
    pub fn open(
        source: InputFile,
        options: &ReadOptions,
        stated: Option<StatedOutcome>,
    ) -> Result<Self, FileError> {
        let (name, kind, progress) = (source.name().to_owned(), sniff(&source), source.progress());
        let contents = match kind {
            FileKind::Table => Contents::Report(Box::new(DeliveryReport::open(source, options, stated)?)),
            FileKind::SendLog | FileKind::Webhooks => Contents::Json(Box::new(JsonItems::open(source))),
        };
        Ok(Self { name, kind, progress, contents, counts: ImportCounts::default() })
    }

    pub fn layout(&self) -> FileLayout {
        match &self.contents {
            Contents::Report(report) => report.layout(),
            Contents::Json(_) => FileLayout::default(),
        }
    }

    /// What has been done, also after [`Self::run`] fails part way.
    pub fn counts(&self) -> &ImportCounts {
        &self.counts
    }

    pub fn run<E: From<FileError>>(
        &mut self,
        mut send: impl FnMut(Chunk) -> Result<Imported, E>,
    ) -> Result<(), E> {
        let counts = &mut self.counts;
        match &mut self.contents {
            Contents::Report(report) => {
                let (mut failures_only, mut untimed) = (true, 0);
                let rows = report.by_ref().map(|row| Ok(row?.map(|(line, row)| (line, size(&row), row))));
                counts.feed(rows, |rows| {
                    let failures =
                        rows.iter().filter(|row| matches!(row.outcome, ReportedOutcome::Failed(_)));
                    failures_only &= failures.clone().count() == rows.len();
                    untimed += failures.filter(|row| row.at.is_none()).count() as u64;
                    send(Chunk::Report { rows, failures_only })
                })?;
                (counts.skipped, counts.untimed_failures) = (report.skipped(), untimed);
                Ok(())
            }
            Contents::Json(items) => {
                let wrap = if self.kind == FileKind::SendLog { Chunk::Sends } else { Chunk::Webhooks };
                let values = items.map(|item| {
                    item.map(|item| item.parse::<Value>().map(|value| (item.line, item.text.len(), value)))
                });
                counts.feed(values, |values| send(wrap(values)))
            }
        }
    }
}

fn size(row: &ReportRow) -> usize {
    let texts =
        row.data.iter().flat_map(|(name, value)| [name, value]).chain(&row.message_id).chain(&row.template);
    texts.map(String::len).sum()
}

impl ImportCounts {
    /// Each usable item comes with its line and its size.
    fn feed<T, E: From<FileError>>(
        &mut self,
        items: impl Iterator<Item = Result<Result<(u64, usize, T), Rejected>, FileError>>,
        mut send: impl FnMut(Vec<T>) -> Result<Imported, E>,
    ) -> Result<(), E> {
        let mut items = items.peekable();
        while items.peek().is_some() {
            let (mut lines, mut chunk, mut bytes) = (Vec::new(), Vec::new(), 0);
            while chunk.len() < CHUNK && bytes < CHUNK_BYTES {
                match items.next().transpose()? {
                    None => break,
                    Some(Err(rejected)) => self.reject(rejected),
                    Some(Ok((line, size, item))) => {
                        lines.push(line);
                        chunk.push(item);
                        bytes += size;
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

    fn add(&mut self, answer: Imported, lines: &[u64]) {
        let by_line = |(index, cause): (usize, String)| Rejected {
            line: lines.get(index).copied().unwrap_or(0),
            cause: cause.into(),
        };
        self.imported += answer.imported;
        self.already_known += answer.already_known;
        answer.rejected.into_iter().for_each(|fault| self.reject(by_line(fault)));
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
