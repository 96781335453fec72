//! The snapshot file: every durable row as of one journal record. It stands in for the journal up to
//! that record. All numbers are big-endian.
//!
//! ```text
//! snapshot = "HOLDSNAP" format:u32 1:u32 record:u64 crc32:u32  zstd(row* end)
//! row      = table_length:u32 table json_length:u32 json
//! end      = 0:u32 rows:u64 sum:u64
//! ```
//!
//! Format 1 had the same frame, with a positional key and value in place of the table and the JSON.

use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Write};

use bytes::{Buf, BufMut};

use super::{
    digest::Digest,
    disk::{Dir, Stream},
    format1,
    version::{FORMAT, NewerData},
};
use crate::domain::db::named_rows::NamedRow;

pub const FILE: &str = "snapshot";
const SIGNATURE: &[u8; 8] = b"HOLDSNAP";
/// The header has a second version number, which no format has used yet.
const REVISION: u32 = 1;
const HEADER_LENGTH: usize = 28;
const END_LENGTH: u64 = 16;
const BUFFER: usize = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    #[error("cannot read the snapshot: {0}")]
    Io(io::Error),
    #[error("the snapshot is damaged: {0}")]
    Damaged(String),
    #[error("cannot use the snapshot: {0}")]
    Newer(#[from] NewerData),
}

/// Only the disk's errors carry the system's code. The others are the decoder's.
impl From<io::Error> for SnapshotError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            _ if error.raw_os_error().is_some() => Self::Io(error),
            ErrorKind::UnexpectedEof => Self::Damaged("it is cut short".into()),
            _ => Self::Damaged(error.to_string()),
        }
    }
}

impl From<format1::UpgradedRow> for NamedRow {
    fn from((table, json): format1::UpgradedRow) -> Self {
        Self { table: table.to_owned(), json }
    }
}

pub type RowSink<'a> = dyn FnMut(&NamedRow) -> io::Result<()> + 'a;

/// Replaces the snapshot with the rows that `feed` gives to its sink, unless `feed` fails.
/// `feed` returns the record that its rows reach, and so does this.
pub fn write(dir: &Dir, feed: impl FnOnce(&mut RowSink<'_>) -> io::Result<u64>) -> io::Result<u64> {
    dir.replace(FILE, |stream| {
        stream.offset = HEADER_LENGTH as u64;
        let mut packer = zstd::Encoder::new(&mut *stream, 1)?;
        packer.include_checksum(true)?;
        let mut out = BufWriter::with_capacity(BUFFER, packer);
        let mut digest = Digest::default();
        let record = feed(&mut |row| {
            digest.add(row.table.as_bytes(), &row.json);
            write_part(&mut out, row.table.as_bytes())?;
            write_part(&mut out, &row.json)
        })?;
        write_part(&mut out, &[])?;
        out.write_all(&end_of(digest))?;
        out.into_inner()?.finish()?;

        let mut header = SIGNATURE.to_vec();
        header.put_u32(FORMAT);
        header.put_u32(REVISION);
        header.put_u64(record);
        header.put_u32(crc32fast::hash(&header));
        stream.file.write_at(&header, 0)?;
        Ok(record)
    })
}

fn write_part(out: &mut impl Write, part: &[u8]) -> io::Result<()> {
    out.write_all(&(part.len() as u32).to_be_bytes())?;
    out.write_all(part)
}

fn end_of(digest: Digest) -> Vec<u8> {
    [digest.rows.to_be_bytes(), digest.sum.to_be_bytes()].concat()
}

/// A snapshot that is being read.
pub struct Snapshot {
    /// The last journal record that it includes.
    pub record: u64,
    format: u32,
    length: u64,
    input: BufReader<zstd::Decoder<'static, BufReader<Stream>>>,
    digest: Digest,
}

impl Snapshot {
    /// Returns `None` when the folder has none. Only the header is checked so far.
    pub fn open(dir: &Dir) -> Result<Option<Self>, SnapshotError> {
        let Some(mut stream) = dir.find(FILE)? else { return Ok(None) };
        let mut header = [0; HEADER_LENGTH];
        stream.read_exact(&mut header)?;
        let mut fields = &header[SIGNATURE.len()..];
        let format = fields.get_u32();
        let revision = fields.get_u32();
        let record = fields.get_u64();
        if fields.get_u32() != crc32fast::hash(&header[..HEADER_LENGTH - 4]) {
            return Err(SnapshotError::Damaged("its header fails its checksum".into()));
        }
        NewerData::check_format(format)?;
        if revision > REVISION {
            return Err(NewerData::UnknownName(format!("rows of format {format}.{revision}")).into());
        }
        let length = stream.file.length()?;
        let input = BufReader::with_capacity(BUFFER, zstd::Decoder::new(stream)?);
        Ok(Some(Self { record, format, length, input, digest: Digest::default() }))
    }

    /// Checks all of a folder's snapshot against its checksums. Returns its record, or 0 when there is none.
    pub fn check(dir: &Dir) -> Result<u64, SnapshotError> {
        let Some(mut snapshot) = Self::open(dir)? else { return Ok(0) };
        while snapshot.next_pair()?.is_some() {}
        Ok(snapshot.record)
    }

    /// Gives each row, in format 2, to `visit`, with how much has been read so far, from 0 to 1.
    /// No row can be trusted unless this ends without an error.
    pub fn read_rows<E: From<SnapshotError>>(
        mut self,
        mut visit: impl FnMut(NamedRow, f64) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut upgrader = format1::Upgrader::default();
        while let Some([first, second]) = self.next_pair()? {
            let row = if self.format == 1 {
                let upgraded = upgrader.upgrade(&first, &second);
                upgraded.map_err(|error| SnapshotError::Damaged(error.to_string()))?.map(NamedRow::from)
            } else {
                Some(NamedRow { table: String::from_utf8_lossy(&first).into_owned(), json: second })
            };
            if let Some(row) = row {
                visit(row, self.progress())?;
            }
        }
        for row in upgrader.finish() {
            visit(row.into(), 1.0)?;
        }
        Ok(())
    }

    /// Reads a row's two parts. At the end it checks them all, and returns `None`.
    pub(super) fn next_pair(&mut self) -> Result<Option<[Vec<u8>; 2]>, SnapshotError> {
        let first = self.next_part()?;
        if !first.is_empty() {
            let second = self.next_part()?;
            self.digest.add(&first, &second);
            return Ok(Some([first, second]));
        }
        // Asking for more than is left makes the decoder reach its own checksum.
        let mut end = Vec::new();
        self.input.by_ref().take(END_LENGTH + 1).read_to_end(&mut end)?;
        if end != end_of(self.digest) {
            return Err(SnapshotError::Damaged("its rows fail their checksum".into()));
        }
        Ok(None)
    }

    fn next_part(&mut self) -> io::Result<Vec<u8>> {
        let mut length = [0; 4];
        self.input.read_exact(&mut length)?;
        let length = u32::from_be_bytes(length) as usize;
        // The buffer grows with what is there, so a false length allocates little.
        let mut part = Vec::with_capacity(length.min(BUFFER));
        let read = self.input.by_ref().take(length as u64).read_to_end(&mut part)?;
        if read == length { Ok(part) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }

    fn progress(&self) -> f64 {
        let file = self.input.get_ref().get_ref().get_ref();
        file.offset as f64 / self.length as f64
    }
}
