//! Segment files, each named by its first record: `….log` while plain, `….zst` once compressed.

use std::{
    io::{self, ErrorKind, Read, Write},
    ops::Range,
};

use bytes::Bytes;

use super::format::{self, HEADER_LENGTH, Record, RecordKind};
use crate::store::{
    disk::{Dir, UNFINISHED},
    facts,
    version::NewerData,
};

pub fn plain(first: u64) -> String {
    format!("{first:020}.log")
}

pub fn compressed(first: u64) -> String {
    format!("{first:020}.zst")
}

/// Returns each segment's first record, in order.
pub fn list(dir: &Dir) -> io::Result<Vec<u64>> {
    let first = |name: &String| name.strip_suffix(".log").or(name.strip_suffix(".zst"))?.parse().ok();
    let mut firsts: Vec<u64> = dir.list()?.iter().filter_map(first).collect();
    firsts.sort_unstable();
    firsts.dedup();
    Ok(firsts)
}

/// Returns the records that each segment should hold, in a journal that has reached `last`.
pub fn spans(dir: &Dir, last: u64) -> io::Result<Vec<Range<u64>>> {
    let firsts = list(dir)?;
    let ends = firsts.iter().skip(1).copied().chain([last + 1]);
    Ok(firsts.iter().zip(ends).map(|(first, end)| *first..end.max(*first)).collect())
}

/// Reads a whole segment. Of a damaged compressed one it reads as much as decodes, and the missing records show as a gap.
pub fn read(dir: &Dir, first: u64) -> io::Result<Bytes> {
    if let Some(bytes) = dir.read(&plain(first))? {
        return Ok(bytes.into());
    }
    let packed = dir.read(&compressed(first))?.ok_or(ErrorKind::NotFound)?;
    let mut bytes = Vec::new();
    _ = zstd::Decoder::new(&packed[..])?.read_to_end(&mut bytes);
    Ok(bytes.into())
}

/// Refuses a journal whose last segment a newer release has written to. Every start writes there.
pub fn refuse_newer(dir: &Dir) -> io::Result<()> {
    let Some(last) = list(dir)?.pop() else { return Ok(()) };
    let bytes = read(dir, last)?;
    NewerData::check_format(format::version(&bytes).unwrap_or_default())?;
    for record in format::scan(&bytes, HEADER_LENGTH)?.records {
        if record.entry.kind == RecordKind::Fact {
            facts::decode(record.number, &record.entry.body)?;
        }
    }
    Ok(())
}

/// What can be read of one segment.
pub struct Contents {
    pub records: Vec<Record>,
    /// Every byte belongs to a readable record.
    pub is_clean: bool,
}

impl Contents {
    pub fn of(dir: &Dir, first: u64) -> io::Result<Self> {
        let bytes = read(dir, first)?;
        let scan = format::scan(&bytes, HEADER_LENGTH)?;
        Ok(Self {
            is_clean: scan.damaged.is_empty() && scan.sound_until == bytes.len(),
            records: scan.records,
        })
    }

    /// Returns the stretches of `span` that cannot be read.
    pub fn missing(&self, span: &Range<u64>) -> Vec<Range<u64>> {
        let present = self.records.iter().map(|record| record.number).filter(|number| span.contains(number));
        let mut gaps = Vec::new();
        let mut expected = span.start;
        for number in present.chain([span.end]) {
            if number > expected {
                gaps.push(expected..number);
            }
            expected = number + 1;
        }
        gaps
    }
}

/// Returns the last readable record in the segments before this one. If there is none, retention took them.
pub fn last_record_before(dir: &Dir, first: u64) -> io::Result<u64> {
    let mut end = first - 1;
    for earlier in list(dir)?.into_iter().rev().filter(|earlier| *earlier < first) {
        match Contents::of(dir, earlier)?.records.last() {
            Some(record) => return Ok(record.number),
            None => end = earlier.saturating_sub(1),
        }
    }
    Ok(end)
}

/// Compresses a closed segment, if it is still plain.
pub fn compress(dir: &Dir, first: u64) -> io::Result<()> {
    match dir.read(&plain(first))? {
        Some(bytes) => store(dir, first, &bytes),
        None => Ok(()),
    }
}

/// Replaces a closed segment with these records.
pub fn rewrite(dir: &Dir, first: u64, records: &[Record]) -> io::Result<()> {
    /// A damaged byte costs its whole frame.
    const FRAME_RECORDS: usize = 64;
    let mut bytes = format::header();
    for frame in records.chunk_by(|a, b| a.number + 1 == b.number).flat_map(|run| run.chunks(FRAME_RECORDS)) {
        format::write_frame(&mut bytes, frame[0].number, frame.iter().map(|record| &record.entry));
    }
    store(dir, first, &bytes)
}

fn store(dir: &Dir, first: u64, bytes: &[u8]) -> io::Result<()> {
    dir.replace(&compressed(first), |file| file.write_all(&zstd::bulk::compress(bytes, 1)?))?;
    dir.remove(&plain(first))
}

/// Drops the segments that start before `first_kept`: oldest first, so that a crash leaves no hole.
pub fn drop_before(dir: &Dir, first_kept: u64) -> io::Result<()> {
    for first in list(dir)?.into_iter().filter(|first| *first < first_kept) {
        dir.remove(&plain(first))?;
        dir.remove(&compressed(first))?;
    }
    Ok(())
}

/// Removes the spare copies that a crash during compression leaves.
pub fn tidy(dir: &Dir) -> io::Result<()> {
    let names = dir.list()?;
    let is_spare = |name: &&String| {
        name.ends_with(UNFINISHED)
            || name.strip_suffix(".zst").is_some_and(|stem| names.contains(&format!("{stem}.log")))
    };
    for name in names.iter().filter(is_spare) {
        dir.remove(name)?;
    }
    Ok(())
}
