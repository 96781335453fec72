//! Reading the journal: forwards from a record, or a segment at a time for history. Only synced
//! bytes are ever read.

use std::{
    fs::File,
    io,
    ops::Range,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use bytes::Bytes;

use super::{
    format::{self, HEADER_LENGTH, Record},
    segment,
    writer::Tip,
};

pub enum Found {
    Record(Record),
    /// These records are missing or unreadable.
    Gap(Range<u64>),
}

/// A place in one segment.
struct Cursor {
    segment: u64,
    offset: u64,
    file: Option<File>,
}

impl Cursor {
    fn at(segment: u64) -> Self {
        Self { segment, offset: HEADER_LENGTH as u64, file: None }
    }

    /// The records from here to the segment's end, or to the tip if that is in it.
    fn read(&mut self, dir: &Path, tip: Tip) -> io::Result<Vec<Record>> {
        let (bytes, start) = if self.segment != tip.segment {
            (segment::read(dir, self.segment)?, self.offset as usize)
        } else if self.offset >= tip.length {
            return Ok(Vec::new());
        } else if let Some(file) =
            self.file.take().or_else(|| File::open(segment::plain(dir, self.segment)).ok())
        {
            let mut bytes = vec![0; (tip.length - self.offset) as usize];
            file.read_exact_at(&mut bytes, self.offset)?;
            self.file = Some(file);
            (Bytes::from(bytes), 0)
        } else {
            // It was closed and compressed since the tip was taken.
            let whole = segment::read(dir, self.segment)?;
            (whole.slice(..whole.len().min(tip.length as usize)), self.offset as usize)
        };
        self.offset += bytes.len().saturating_sub(start) as u64;
        Ok(format::scan(&bytes, start).records)
    }
}

pub struct Reader {
    dir: PathBuf,
    next: u64,
    cursor: Option<Cursor>,
}

impl Reader {
    /// Starts with the record after `last`.
    pub fn after(dir: &Path, last: u64) -> Self {
        Self { dir: dir.to_owned(), next: last + 1, cursor: None }
    }

    /// The next records, a segment's worth at most. Empty once the tip is reached.
    pub fn read(&mut self, tip: Tip) -> io::Result<Vec<Found>> {
        let mut found = Vec::new();
        while found.is_empty() && self.next <= tip.record {
            let mut cursor = match self.cursor.take() {
                Some(cursor) => cursor,
                None => {
                    let segments = segment::list(&self.dir)?;
                    Cursor::at(
                        *segments
                            .iter()
                            .rfind(|first| **first <= self.next)
                            .or(segments.first())
                            .unwrap_or(&tip.segment),
                    )
                }
            };
            for record in cursor.read(&self.dir, tip)? {
                if record.number >= self.next {
                    self.skip_to(record.number, &mut found);
                    self.next += 1;
                    found.push(Found::Record(record));
                }
            }
            if cursor.segment >= tip.segment {
                self.skip_to(tip.record + 1, &mut found);
            } else if self.next == tip.segment {
                cursor = Cursor::at(tip.segment);
            } else {
                cursor = Cursor::at(
                    segment::list(&self.dir)?
                        .into_iter()
                        .find(|first| *first > cursor.segment)
                        .unwrap_or(tip.segment),
                );
            }
            self.cursor = Some(cursor);
        }
        Ok(found)
    }

    fn skip_to(&mut self, number: u64, found: &mut Vec<Found>) {
        if number > self.next {
            found.push(Found::Gap(self.next..number));
            self.next = number;
        }
    }
}

/// Random access for the feed. It keeps the last two segments that it was asked for.
pub struct History {
    dir: PathBuf,
    kept: Vec<Kept>,
}

struct Kept {
    cursor: Cursor,
    records: Vec<Record>,
    closed: bool,
}

impl History {
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), kept: Vec::new() }
    }

    pub fn first_record(&self) -> io::Result<Option<u64>> {
        Ok(segment::list(&self.dir)?.first().copied())
    }

    /// The numbers that the segment holding `record` spans, and its readable records. `None` when
    /// the record is older than the journal.
    pub fn segment_of(&mut self, record: u64, tip: Tip) -> io::Result<Option<(Range<u64>, &[Record])>> {
        let span = if record >= tip.segment {
            tip.segment..tip.record + 1
        } else {
            let segments = segment::list(&self.dir)?;
            let after = segments.partition_point(|first| *first <= record);
            let Some(first) = segments[..after].last() else { return Ok(None) };
            *first..segments.get(after).copied().unwrap_or(tip.segment)
        };
        let known = self.kept.iter().position(|kept| kept.cursor.segment == span.start);
        let mut kept = known.map_or_else(
            || Kept { cursor: Cursor::at(span.start), records: Vec::new(), closed: false },
            |index| self.kept.remove(index),
        );
        if !kept.closed {
            kept.records.extend(kept.cursor.read(&self.dir, tip)?);
            kept.closed = span.start != tip.segment;
        }
        self.kept.truncate(1);
        self.kept.insert(0, kept);
        Ok(Some((span, &self.kept[0].records)))
    }
}
