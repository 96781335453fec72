//! Reading the journal: forwards from a record, or a segment at a time for history. Only synced
//! bytes are ever read.

use std::{
    io::{self, ErrorKind, Read},
    ops::Range,
};

use bytes::Bytes;

use super::{
    format::{self, Record},
    segment,
    writer::Tip,
};
use crate::store::disk::{Dir, Stream};

/// What a reader comes to next.
pub enum Found {
    Record(Record),
    /// These records are missing or unreadable.
    Gap(Range<u64>),
}

/// A place in one segment.
struct Cursor {
    segment: u64,
    /// The last record that it has given.
    last: u64,
    /// This stays open for as long as the segment is being written.
    stream: Option<Stream>,
}

impl Cursor {
    fn at(segment: u64) -> Self {
        Self { segment, last: 0, stream: None }
    }

    /// Returns the records from here to the segment's end, or to the tip if that is in it.
    fn read(&mut self, dir: &Dir, tip: Tip) -> io::Result<Vec<Record>> {
        let stream = match self.stream.take() {
            _ if self.segment != tip.segment => None,
            Some(stream) => Some(stream),
            None => dir.find(&segment::plain(self.segment))?,
        };
        let bytes = match stream {
            Some(mut stream) => {
                let mut bytes = vec![0; tip.length.saturating_sub(stream.offset) as usize];
                stream.read_exact(&mut bytes)?;
                self.stream = Some(stream);
                Bytes::from(bytes)
            }
            // A closed segment may have been rewritten, so no offset into it can be trusted.
            None => segment::read(dir, self.segment)?,
        };
        let mut records = format::scan(&bytes, 0)?.records;
        records.retain(|record| (self.last + 1..=tip.record).contains(&record.number));
        self.last = records.last().map_or(self.last, |record| record.number);
        Ok(records)
    }
}

/// Reads the journal forwards.
pub struct JournalReader {
    dir: Dir,
    next: u64,
    cursor: Option<Cursor>,
}

impl JournalReader {
    /// Starts with the record after `last`.
    pub fn after(dir: &Dir, last: u64) -> Self {
        Self { dir: dir.clone(), next: last + 1, cursor: None }
    }

    /// Returns the next records, a segment's worth at most, or none once the tip is reached.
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
            let records = match cursor.read(&self.dir, tip) {
                // Retention took it while this reader was behind.
                Err(error) if error.kind() == ErrorKind::NotFound && cursor.segment < tip.segment => {
                    Vec::new()
                }
                read => read?,
            };
            for record in records {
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
    dir: Dir,
    kept: Vec<CachedSegment>,
}

struct CachedSegment {
    cursor: Cursor,
    records: Vec<Record>,
    closed: bool,
}

impl History {
    pub fn new(dir: &Dir) -> Self {
        Self { dir: dir.clone(), kept: Vec::new() }
    }

    pub fn first_record(&self) -> io::Result<Option<u64>> {
        Ok(segment::list(&self.dir)?.first().copied())
    }

    /// Returns the span of the segment that holds `record`, and its readable records. It is `None` when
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
            || CachedSegment { cursor: Cursor::at(span.start), records: Vec::new(), closed: false },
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
