//! Where a file's bytes come from, and how many have been read.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use super::error::FileError;
use crate::domain::types::Key;

/// Files are read in blocks of this size. The first block tells the format and holds the header.
pub(super) const BLOCK_BYTES: usize = 256 << 10;

pub(super) type ByteStream = Box<dyn Read + Send>;

/// An open file or pipe, whose first block has been read so that its format can be told.
pub struct InputFile {
    name: String,
    progress: ReadProgress,
    head: Vec<u8>,
    rest: ByteStream,
}

/// A live view of how far reading has got, for any thread.
#[derive(Clone, Debug)]
pub struct ReadProgress {
    read: Arc<AtomicU64>,
    /// The size in bytes, which is unknown for a pipe.
    pub total: Option<u64>,
}

impl ReadProgress {
    pub fn bytes_read(&self) -> u64 {
        self.read.load(Ordering::Relaxed)
    }
}

impl InputFile {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        if path == Path::new("-") {
            return Self::new("standard input", None, io::stdin());
        }
        let name = path.to_string_lossy();
        let file =
            File::open(path).map_err(|error| FileError::new(&name, format!("cannot open it: {error}")))?;
        let size = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
        Self::new(&name, size, file)
    }

    pub fn new(name: &str, total: Option<u64>, input: impl Read + Send + 'static) -> Result<Self, FileError> {
        let progress = ReadProgress { read: Arc::default(), total };
        let mut rest = Counted { input, read: progress.read.clone() };
        let head = read_block(&mut rest)
            .map_err(|error| FileError::new(name, format!("cannot read it: {error}")))?;
        // The decoder cannot read such a file, and each reader would blame something else.
        if is_unsupported_unicode(&head) {
            let cause = "this looks like UTF-32, or UTF-16 with no byte-order mark. Save it as UTF-8";
            return Err(FileError::new(name, cause));
        }
        Ok(Self { name: name.to_owned(), progress, head, rest: Box::new(rest) })
    }

    /// Opens a file for two readings. What can be read only once, such as a pipe, is kept in memory.
    pub fn open_twice(path: &Path) -> Result<[Self; 2], FileError> {
        let first = Self::open(path)?;
        if path != Path::new("-") && path.is_file() {
            return Ok([first, Self::open(path)?]);
        }
        let name = first.name.clone();
        let mut bytes = Vec::new();
        let read = first.into_bytes().read_to_end(&mut bytes);
        read.map_err(|error| FileError::new(&name, format!("cannot read it: {error}")))?;
        let bytes: Arc<[u8]> = bytes.into();
        let copy = || Self::new(&name, Some(bytes.len() as u64), Cursor::new(bytes.clone()));
        Ok([copy()?, copy()?])
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn progress(&self) -> ReadProgress {
        self.progress.clone()
    }

    /// Returns a hash of its size and its first block, by which the same file is known again.
    pub fn fingerprint(&self) -> Key {
        let size = self.progress.total.filter(|_| self.head.len() == BLOCK_BYTES).unwrap_or_default();
        Key::of_parts(&[&self.head, &size.to_be_bytes()])
    }

    pub(super) fn head(&self) -> &[u8] {
        &self.head
    }

    pub(super) fn into_bytes(self) -> ByteStream {
        Box::new(Cursor::new(self.head).chain(self.rest))
    }
}

/// Returns whether a file starts with the zero bytes of UTF-32, or of UTF-16 that has no byte-order mark.
fn is_unsupported_unicode(head: &[u8]) -> bool {
    matches!(head, [_, 0, _, 0, ..] | [0, _, 0, _, ..] | [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..])
}

/// Reads a whole block, or less only at the end of the input.
pub(super) fn read_block(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut block = Vec::new();
    input.take(BLOCK_BYTES as u64).read_to_end(&mut block)?;
    Ok(block)
}

/// A reader that counts its bytes for a [`ReadProgress`].
struct Counted<R> {
    input: R,
    read: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.read.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
