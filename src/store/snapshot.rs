//! Every row of the state as of one journal record. It stands in for the journal up to that record.
//! All numbers are big-endian.
//!
//! ```text
//! snapshot = "HOLDSNAP" format:u32 state_version:u32 record:u64 crc32:u32  zstd(row* end)
//! row      = key_length:u32 key value_length:u32 value
//! end      = 0:u32 rows:u64 sum:u64
//! ```

use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Write};

use bytes::{Buf, BufMut};

use super::{
    digest::Digest,
    disk::{Dir, Stream},
};
use crate::domain::db::tables::STATE_VERSION;

pub const FILE: &str = "snapshot";
const FORMAT: u32 = 1;
const SIGNATURE: &[u8; 8] = b"HOLDSNAP";
const HEADER_LENGTH: usize = 28;
const BUFFER: usize = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    #[error("cannot read the snapshot: {0}")]
    Io(io::Error),
    #[error("the snapshot is damaged: {0}")]
    Damaged(String),
    #[error(
        "the snapshot has format {0}.{1}, and this release reads {FORMAT}.{STATE_VERSION}. Run the newer release that wrote it."
    )]
    OtherFormat(u32, u32),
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

pub type Sink<'a> = dyn FnMut(&[u8], &[u8]) -> io::Result<()> + 'a;

/// Replaces the snapshot with what `rows` feeds it. `rows` gives the record that they reach, and so does this.
pub fn write(dir: &Dir, rows: impl FnOnce(&mut Sink<'_>) -> io::Result<u64>) -> io::Result<u64> {
    dir.replace(FILE, |stream| {
        stream.offset = HEADER_LENGTH as u64;
        let mut packer = zstd::Encoder::new(&mut *stream, 1)?;
        packer.include_checksum(true)?;
        let (mut out, mut digest) = (BufWriter::with_capacity(BUFFER, packer), Digest::default());
        let record = rows(&mut |key, value| {
            digest.add(key, value);
            [key, value].into_iter().try_for_each(|part| {
                out.write_all(&(part.len() as u32).to_be_bytes()).and_then(|()| out.write_all(part))
            })
        })?;
        out.write_all(&[&[0; 4][..], &digest.rows.to_be_bytes(), &digest.sum.to_be_bytes()].concat())?;
        out.into_inner()?.finish()?;

        let mut header = SIGNATURE.to_vec();
        header.put_u32(FORMAT);
        header.put_u32(STATE_VERSION);
        header.put_u64(record);
        header.put_u32(crc32fast::hash(&header));
        stream.file.write_at(&header, 0).map(|()| record)
    })
}

pub struct Snapshot {
    /// The last journal record that it includes.
    pub record: u64,
    length: u64,
    input: BufReader<zstd::Decoder<'static, BufReader<Stream>>>,
    digest: Digest,
}

impl Snapshot {
    /// `None` when there is none. Only the header is checked so far.
    pub fn open(dir: &Dir) -> Result<Option<Self>, SnapshotError> {
        let Some(mut stream) = dir.find(FILE)? else { return Ok(None) };
        let mut header = [0; HEADER_LENGTH];
        stream.read_exact(&mut header)?;
        let mut fields = &header[SIGNATURE.len()..];
        let (versions, record) = ((fields.get_u32(), fields.get_u32()), fields.get_u64());
        if fields.get_u32() != crc32fast::hash(&header[..HEADER_LENGTH - 4]) {
            return Err(SnapshotError::Damaged("its header fails its checksum".into()));
        }
        if versions != (FORMAT, STATE_VERSION) {
            return Err(SnapshotError::OtherFormat(versions.0, versions.1));
        }
        let length = stream.file.length()?;
        let input = BufReader::with_capacity(BUFFER, zstd::Decoder::new(stream)?);
        Ok(Some(Self { record, length, input, digest: Digest::default() }))
    }

    /// A key and its value. None of them can be trusted until the end has come without an error.
    pub fn next_row(&mut self) -> Result<Option<[Vec<u8>; 2]>, SnapshotError> {
        let key = self.part()?;
        if !key.is_empty() {
            let value = self.part()?;
            self.digest.add(&key, &value);
            return Ok(Some([key, value]));
        }
        // Asking for more than is left makes the decoder reach its own checksum.
        let mut end = Vec::new();
        self.input.by_ref().take(17).read_to_end(&mut end)?;
        if end != [self.digest.rows.to_be_bytes(), self.digest.sum.to_be_bytes()].concat() {
            return Err(SnapshotError::Damaged("its rows fail their checksum".into()));
        }
        Ok(None)
    }

    fn part(&mut self) -> io::Result<Vec<u8>> {
        let mut length = [0; 4];
        self.input.read_exact(&mut length)?;
        let length = u32::from_be_bytes(length) as usize;
        // Grows with what is there, so a false length allocates little.
        let mut part = Vec::with_capacity(length.min(BUFFER));
        let read = self.input.by_ref().take(length as u64).read_to_end(&mut part)?;
        if read == length { Ok(part) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }

    /// How much has been read, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.input.get_ref().get_ref().get_ref().offset as f64 / self.length as f64
    }

    /// Reads all of a folder's snapshot. Gives its record, or 0 when there is none.
    pub fn check(dir: &Dir) -> Result<u64, SnapshotError> {
        let Some(mut snapshot) = Self::open(dir)? else { return Ok(0) };
        while snapshot.next_row()?.is_some() {}
        Ok(snapshot.record)
    }
}
