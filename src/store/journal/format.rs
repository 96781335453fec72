//! The bytes of a segment. All numbers are big-endian.
//!
//! ```text
//! segment = "HOLDOVER" version:u32 frame*
//! frame   = F5 'H' 'O' FA  crc32:u32  length:u32  first:u64  record*     crc32 covers all that follows it
//! record  = kind:u8  time:i64  note_length:u16  body_length:u32  note  body
//! ```
//!
//! A frame is one synced write, so a power cut can spoil only the last.

use std::ops::Range;

use bytes::{Buf, BufMut, Bytes, TryGetError};

use crate::{
    domain::types::Time,
    store::version::{FORMAT, NewerData},
};

pub const HEADER_LENGTH: usize = 12;
const SIGNATURE: &[u8; 8] = b"HOLDOVER";
/// Not valid UTF-8, so no customer's text can imitate the start of a frame.
const MARKER: [u8; 4] = [0xf5, b'H', b'O', 0xfa];
const FRAME_HEADER: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::VariantArray)]
#[repr(u8)]
pub enum RecordKind {
    /// A webhook's body as it came. The note is its signature.
    Meta = 1,
    Twilio = 2,
    Dialog360 = 3,
    Gupshup = 4,
    /// A webhook's body from a file. The note is the campaign for messages that have none.
    Captured = 5,
    Interakt = 6,
    /// A `domain::fact::Fact`, as JSON.
    Fact = 16,
}

/// What is appended.
#[derive(Clone, Debug, PartialEq)]
pub struct JournalEntry {
    pub kind: RecordKind,
    pub at: Time,
    pub note: Bytes,
    pub body: Bytes,
}

/// An entry with its number. Numbers start at 1 and have no gaps, unless records were lost.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub number: u64,
    pub entry: JournalEntry,
}

pub fn header() -> Vec<u8> {
    [&SIGNATURE[..], &FORMAT.to_be_bytes()].concat()
}

/// Returns a segment's format, or `None` when these bytes do not start a segment.
pub fn version(segment: &[u8]) -> Option<u32> {
    segment.strip_prefix(SIGNATURE)?.first_chunk().map(|version| u32::from_be_bytes(*version))
}

pub fn write_frame<'a>(out: &mut Vec<u8>, first: u64, entries: impl IntoIterator<Item = &'a JournalEntry>) {
    let start = out.len();
    out.put_slice(&MARKER);
    out.put_u64(0);
    out.put_u64(first);
    for JournalEntry { kind, at, note, body } in entries {
        let note = &note[..note.len().min(u16::MAX.into())];
        out.put_u8(*kind as u8);
        out.put_i64(at.seconds());
        out.put_u16(note.len() as u16);
        out.put_u32(body.len() as u32);
        out.put_slice(note);
        out.put_slice(body);
    }
    let length = (out.len() - start - FRAME_HEADER) as u32;
    out[start + 8..start + 12].copy_from_slice(&length.to_be_bytes());
    let crc = crc32fast::hash(&out[start + 8..]);
    out[start + 4..start + 8].copy_from_slice(&crc.to_be_bytes());
}

#[derive(Debug, Default, PartialEq)]
pub struct Scan {
    pub records: Vec<Record>,
    /// Where the last sound frame ends.
    pub sound_until: usize,
    /// Unreadable stretches that have a sound frame after them.
    pub damaged: Vec<Range<usize>>,
}

/// Reads every sound frame from `start` on.
pub fn scan(bytes: &Bytes, start: usize) -> Result<Scan, NewerData> {
    let mut scan = Scan { sound_until: start, ..Scan::default() };
    let mut at = start;
    while let Some(offset) = bytes.get(at..).and_then(find_marker) {
        at += offset;
        let count = scan.records.len();
        match read_frame(&bytes.slice(at..), &mut scan.records) {
            Ok(length) => {
                if at > scan.sound_until {
                    scan.damaged.push(scan.sound_until..at);
                }
                at += length;
                scan.sound_until = at;
            }
            Err(BadFrame::Damaged) => {
                scan.records.truncate(count);
                at += 1;
            }
            Err(BadFrame::UnknownKind(kind)) => {
                return Err(NewerData::UnknownName(format!("a record of kind {kind}")));
            }
        }
    }
    Ok(scan)
}

fn find_marker(bytes: &[u8]) -> Option<usize> {
    if bytes.starts_with(&MARKER) { Some(0) } else { memchr::memmem::find(bytes, &MARKER) }
}

enum BadFrame {
    Damaged,
    /// Its checksum is good, so a newer release wrote it.
    UnknownKind(u8),
}

impl From<TryGetError> for BadFrame {
    fn from(_: TryGetError) -> Self {
        Self::Damaged
    }
}

/// Adds the frame's records to `records`, and returns its length.
fn read_frame(frame: &Bytes, records: &mut Vec<Record>) -> Result<usize, BadFrame> {
    let mut header = frame.get(4..FRAME_HEADER).ok_or(BadFrame::Damaged)?;
    let crc = header.get_u32();
    let length = FRAME_HEADER + header.get_u32() as usize;
    let mut number = header.get_u64();
    if frame.get(8..length).map(crc32fast::hash) != Some(crc) {
        return Err(BadFrame::Damaged);
    }
    let mut rest = frame.slice(FRAME_HEADER..length);
    while rest.has_remaining() {
        let kind = rest.try_get_u8()?;
        let at = Time::from_seconds(rest.try_get_i64()?);
        let note_length = usize::from(rest.try_get_u16()?);
        let body_length = rest.try_get_u32()? as usize;
        if rest.remaining() < note_length + body_length {
            return Err(BadFrame::Damaged);
        }
        let kind = RecordKind::from_repr(kind).ok_or(BadFrame::UnknownKind(kind))?;
        let entry =
            JournalEntry { kind, at, note: rest.split_to(note_length), body: rest.split_to(body_length) };
        records.push(Record { number, entry });
        number = number.checked_add(1).ok_or(BadFrame::Damaged)?;
    }
    Ok(length)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_bytes_under_a_good_checksum_read_back_the_same_or_not_at_all(first: u64, noise in vec(prop_oneof![4 => Just(0u8), 2 => 1..6u8, 1 => any::<u8>()], 0..60)) {
            let covered = [&(noise.len() as u32 + 1).to_be_bytes()[..], &first.to_be_bytes(), &[1], &noise].concat();
            let frame = Bytes::from([&MARKER[..], &crc32fast::hash(&covered).to_be_bytes(), &covered].concat());
            let Ok(found) = scan(&frame, 0) else { return Ok(()) };
            let mut again = Vec::new();
            write_frame(&mut again, first, found.records.iter().map(|record| &record.entry));
            prop_assert_eq!(found.sound_until, if found.records.is_empty() { 0 } else { again.len() });
            prop_assert_eq!(scan(&again.into(), 0).unwrap().records, found.records);
        }

        #[test]
        fn a_changed_byte_costs_its_frame_and_is_never_missed(bodies in vec(vec(any::<u8>(), 0..50), 1..6), at: usize, flip in 1..=255u8) {
            let entry = |body: &Vec<u8>| JournalEntry { kind: RecordKind::Meta, at: Time::from_seconds(7), note: "n".into(), body: body.clone().into() };
            let mut bytes = Vec::new();
            let mut ends = Vec::new();
            for (number, body) in (1..).zip(&bodies) {
                write_frame(&mut bytes, number, [&entry(body)]);
                ends.push(bytes.len());
            }
            let mut expected: Vec<_> = (1..).zip(&bodies).map(|(number, body)| Record { number, entry: entry(body) }).collect();
            prop_assert_eq!(&scan(&bytes.clone().into(), 0).unwrap().records, &expected);

            let at = at % bytes.len();
            bytes[at] ^= flip;
            let spoiled = ends.iter().position(|end| at < *end).unwrap();
            expected.remove(spoiled);
            let found = scan(&bytes.into(), 0).unwrap();
            prop_assert_eq!(found.records, expected);
            prop_assert_eq!(found.damaged.is_empty(), spoiled == bodies.len() - 1);
        }
    }
}
