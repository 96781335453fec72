//! The data folder: its locks, its permissions, and the small files beside the journal.

use std::{
    fs::{self, File, OpenOptions, Permissions, TryLockError},
    io,
    os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};

use super::disk::Dir;

pub const LOCK: &str = "lock";
pub const JOURNAL: &str = "journal";
pub const STATE: &str = "state";

/// The data folder. This holds its lock for as long as it lives. The kernel releases it if the process dies.
pub struct Folder {
    dir: Dir,
    _lock: File,
}

impl Folder {
    pub fn lock(path: &Path) -> Result<Self, String> {
        Self::lock_if_free(path)?.ok_or_else(|| {
            format!(
                "another holdover service is already running on {}. Stop it first, or give this one its own data_dir.",
                path.display()
            )
        })
    }

    /// Returns `None` while a service runs on it.
    pub fn lock_if_free(path: &Path) -> Result<Option<Self>, String> {
        let unusable = |error: io::Error| {
            format!(
                "cannot use data_dir {}: {error}. Give the service's user a folder that it can write to.",
                path.display()
            )
        };
        create_with_parents(path).map_err(unusable)?;
        fs::set_permissions(path, Permissions::from_mode(0o700)).map_err(unusable)?;
        let lock =
            OpenOptions::new().write(true).mode(0o600).create(true).truncate(false).open(path.join(LOCK));
        let lock = lock.map_err(unusable)?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Self { dir: Dir::at(path), _lock: lock })),
            Err(TryLockError::Error(error)) => Err(unusable(error)),
            Err(TryLockError::WouldBlock) => Ok(None),
        }
    }

    pub fn dir(&self) -> &Dir {
        &self.dir
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn journal(&self) -> Dir {
        self.dir.inner(JOURNAL)
    }

    pub fn state(&self) -> PathBuf {
        self.path().join(STATE)
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.dir.load(name)
    }

    pub fn save(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        self.dir.save(name, value)
    }

    /// Returns about how much disk the state takes. Nearly all of that is in sled's one large file.
    pub fn state_bytes(&self) -> u64 {
        const BLOCK: u64 = 512;
        fs::metadata(self.state().join("db")).map_or(0, |file| file.blocks() * BLOCK)
    }

    pub fn free_bytes(&self) -> Option<u64> {
        let disk = nix::sys::statvfs::statvfs(self.path()).ok()?;
        u64::try_from(u128::from(disk.blocks_available()) * u128::from(disk.fragment_size())).ok()
    }
}

/// A file lock that gives the sole right, among all processes, to change closed segments and the snapshot or to rely on
/// their staying as they are. Appending needs no lock.
pub struct MaintenanceLock {
    _lock: File,
}

impl MaintenanceLock {
    pub fn wait(data_dir: &Path) -> io::Result<Self> {
        let lock = File::open(data_dir.join(JOURNAL))?;
        lock.lock().map(|()| Self { _lock: lock })
    }

    pub fn if_free(data_dir: &Path) -> Option<Self> {
        let lock = File::open(data_dir.join(JOURNAL)).ok()?;
        lock.try_lock().ok().map(|()| Self { _lock: lock })
    }
}

pub fn remove_tree(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

fn create_with_parents(path: &Path) -> io::Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    if let Some(parent) = path.parent() {
        create_with_parents(parent)?;
    }
    Dir::at(path).make()
}
