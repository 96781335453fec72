//! Files that are created before their content is known, so that a bad path is found out first.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

/// These files list customers, so only their owner may read them.
const OWNER_ONLY: u32 = 0o600;

/// A drop guard over a file that is open for writing. It removes a file that it created, unless
/// [`Self::keep`] is called.
pub struct OutputFile {
    path: PathBuf,
    file: File,
    remove_on_drop: bool,
}

impl OutputFile {
    /// Creates a file that must not exist yet.
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = File::options().write(true).create_new(true).mode(OWNER_ONLY).open(path)?;
        Ok(Self { path: path.to_owned(), file, remove_on_drop: true })
    }

    /// Creates a file, or opens an empty one or a pipe that a script has made ready.
    /// A file that has content fails with [`io::ErrorKind::AlreadyExists`].
    pub fn create_or_reuse(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| metadata.is_file() && metadata.len() > 0) {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        let file = File::options().append(true).create(true).mode(OWNER_ONLY).open(path)?;
        Ok(Self { path: path.to_owned(), file, remove_on_drop: existing.is_none() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn writer(&self) -> &File {
        &self.file
    }

    /// Marks the file as complete.
    pub fn keep(mut self) {
        self.remove_on_drop = false;
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        if self.remove_on_drop {
            let _ = fs::remove_file(&self.path);
        }
    }
}
