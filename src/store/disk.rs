//! The file operations that durability rests on, behind a trait so that tests can cut the power.

use std::{
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, ErrorKind, Read, Write},
    os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt},
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Serialize, de::DeserializeOwned};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// The file is opened for writing, and is empty whether or not it existed.
    Create,
}

pub trait Disk: Send + Sync {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn Handle>>;
    fn list(&self, dir: &Path) -> io::Result<Vec<String>>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn remove(&self, path: &Path) -> io::Result<()>;
    fn create_dir(&self, path: &Path) -> io::Result<()>;
    /// Until this is done, a power cut can undo a folder's new, renamed and removed entries.
    fn sync_dir(&self, path: &Path) -> io::Result<()>;
}

pub trait Handle: Send + Sync {
    fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize>;
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
    fn length(&self) -> io::Result<u64>;
    fn set_length(&self, length: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
}

struct Real;

impl Disk for Real {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn Handle>> {
        let writes = access != Access::Read;
        let creates = access == Access::Create;
        let mut options = OpenOptions::new();
        options.read(true).write(writes).create(creates).truncate(creates).mode(0o600);
        Ok(Box::new(options.open(path)?))
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        DirBuilder::new().mode(0o700).create(path)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        File::open(path)?.sync_all()
    }
}

impl Handle for File {
    fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        FileExt::read_at(self, into, offset)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.write_all_at(bytes, offset)
    }

    fn length(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    fn set_length(&self, length: u64) -> io::Result<()> {
        self.set_len(length)
    }

    fn sync(&self) -> io::Result<()> {
        self.sync_data()
    }
}

/// An open file, and a place in it.
pub struct Stream {
    pub file: Box<dyn Handle>,
    pub offset: u64,
}

impl Read for Stream {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(into, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_at(bytes, self.offset)?;
        self.offset += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// How the name of a file ends until it is complete.
pub const UNFINISHED: &str = ".tmp";

/// A folder on a disk. What it creates is for its owner alone.
#[derive(Clone)]
pub struct Dir {
    disk: Arc<dyn Disk>,
    path: PathBuf,
}

impl Dir {
    pub fn at(path: &Path) -> Self {
        Self::on(Arc::new(Real), path)
    }

    pub fn on(disk: Arc<dyn Disk>, path: &Path) -> Self {
        Self { disk, path: path.to_owned() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn inner(&self, name: &str) -> Self {
        Self::on(self.disk.clone(), &self.path.join(name))
    }

    /// The parent is synced even if the folder exists, since whoever made it may have died first.
    pub fn make(&self) -> io::Result<()> {
        match self.disk.create_dir(&self.path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
            _ => self.disk.sync_dir(&self.path.join("..")),
        }
    }

    pub fn list(&self) -> io::Result<Vec<String>> {
        self.disk.list(&self.path)
    }

    pub fn open(&self, name: &str, access: Access) -> io::Result<Stream> {
        Ok(Stream { file: self.disk.open(&self.path.join(name), access)?, offset: 0 })
    }

    /// Opens a file for reading. Returns `None` when there is no such file.
    pub fn find(&self, name: &str) -> io::Result<Option<Stream>> {
        match self.open(name, Access::Read) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some),
        }
    }

    pub fn read(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let Some(mut stream) = self.find(name)? else { return Ok(None) };
        let mut bytes = Vec::with_capacity(stream.file.length()? as usize);
        stream.read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// Replaces a file atomically. After a crash the file is either as it was or complete.
    pub fn replace<T>(&self, name: &str, write: impl FnOnce(&mut Stream) -> io::Result<T>) -> io::Result<T> {
        let unfinished = format!("{name}{UNFINISHED}");
        let written = self.open(&unfinished, Access::Create).and_then(|mut stream| {
            let result = write(&mut stream)?;
            stream.file.sync()?;
            self.disk.rename(&self.path.join(&unfinished), &self.path.join(name))?;
            Ok(result)
        });
        if written.is_err() {
            _ = self.remove(&unfinished);
        }
        let result = written?;
        self.sync()?;
        Ok(result)
    }

    /// Reads a small JSON file. Returns `None` if it is missing or unreadable.
    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&self.read(name).ok()??).ok()
    }

    pub fn save(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        self.replace(name, |file| file.write_all(&serde_json::to_vec(value)?))
    }

    /// The move is not durable until both folders are synced.
    pub fn move_to(&self, other: &Self, name: &str) -> io::Result<()> {
        self.disk.rename(&self.path.join(name), &other.path.join(name))
    }

    /// Removes a file durably, if it exists.
    pub fn remove(&self, name: &str) -> io::Result<()> {
        match self.disk.remove(&self.path.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.and_then(|()| self.sync()),
        }
    }

    pub fn sync(&self) -> io::Result<()> {
        self.disk.sync_dir(&self.path)
    }
}
