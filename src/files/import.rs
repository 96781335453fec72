//! Feeds a file of any kind to the service in chunks, for the command and the console alike.

use serde_json::Value;

use super::{
    error::{FileError, Rejected},
    json::{JsonItems, Kind, sniff},
    outcome::StatedOutcome,
    report::Report,
    sheet::{Layout, ReadOptions},
    source::{Progress, Source},
};
use crate::domain::import::{CHUNK, Chunk, Imported, ReportRow, ReportedOutcome};

/// A chunk closes early at this much text, to stay well inside one message to the service.
const CHUNK_BYTES: usize = 4 << 20;
/// Lines beyond this many are counted, and not listed.
const LISTED: usize = 10_000;

/// A file whose kind and columns are known, and of which nothing has been imported yet.
pub struct Import {
    pub name: String,
    pub kind: Kind,
    pub progress: Progress,
    reader: Reader,
    tally: Tally,
}

enum Reader {
    Report(Box<Report>),
    Json(Box<JsonItems>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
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
        source: Source,
        options: &ReadOptions,
        stated: Option<StatedOutcome>,
    ) -> Result<Self, FileError> {
        let (name, kind, progress) = (source.name().to_owned(), sniff(&source), source.progress());
        let reader = match kind {
            Kind::Table => Reader::Report(Box::new(Report::open(source, options, stated)?)),
            Kind::SendLog | Kind::Webhooks => Reader::Json(Box::new(JsonItems::open(source))),
        };
        Ok(Self { name, kind, progress, reader, tally: Tally::default() })
    }

    pub fn layout(&self) -> Layout {
        match &self.reader {
            Reader::Report(report) => report.layout(),
            Reader::Json(_) => Layout::default(),
        }
    }

    /// What has been done, also after [`Self::run`] fails part way.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    pub fn run<E: From<FileError>>(
        &mut self,
        mut send: impl FnMut(Chunk) -> Result<Imported, E>,
    ) -> Result<(), E> {
        let tally = &mut self.tally;
        match &mut self.reader {
            Reader::Report(report) => {
                let (mut failures_only, mut untimed) = (true, 0);
                let rows = report.by_ref().map(|row| Ok(row?.map(|(line, row)| (line, size(&row), row))));
                tally.feed(rows, |rows| {
                    let failures =
                        rows.iter().filter(|row| matches!(row.outcome, ReportedOutcome::Failed(_)));
                    failures_only &= failures.clone().count() == rows.len();
                    untimed += failures.filter(|row| row.at.is_none()).count() as u64;
                    send(Chunk::Report { rows, failures_only })
                })?;
                (tally.skipped, tally.untimed_failures) = (report.skipped(), untimed);
                Ok(())
            }
            Reader::Json(items) => {
                let wrap = if self.kind == Kind::SendLog { Chunk::Sends } else { Chunk::Webhooks };
                let values = items.map(|item| {
                    item.map(|item| item.parse::<Value>().map(|value| (item.line, item.text.len(), value)))
                });
                tally.feed(values, |values| send(wrap(values)))
            }
        }
    }
}

fn size(row: &ReportRow) -> usize {
    let texts =
        row.data.iter().flat_map(|(name, value)| [name, value]).chain(&row.message_id).chain(&row.template);
    texts.map(String::len).sum()
}

impl Tally {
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
            cause,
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
