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

/// How much of a file is looked at to tell its format and find its header.
pub(super) const HEAD_BYTES: usize = 256 << 10;

pub(super) type ByteStream = Box<dyn Read + Send>;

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
    /// Unknown for a pipe.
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
        let head =
            read_head(&mut rest).map_err(|error| FileError::new(name, format!("cannot read it: {error}")))?;
        Ok(Self { name: name.to_owned(), progress, head, rest: Box::new(rest) })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn progress(&self) -> ReadProgress {
        self.progress.clone()
    }

    pub(super) fn head(&self) -> &[u8] {
        &self.head
    }

    pub(super) fn into_bytes(self) -> ByteStream {
        Box::new(Cursor::new(self.head).chain(self.rest))
    }
}

pub(super) fn read_head(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    input.take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    Ok(head)
}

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
