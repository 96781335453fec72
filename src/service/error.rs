//! Why the service cannot start, or cannot take a new config. Each message names the cause and the cure.

use std::{io, net::SocketAddr, path::PathBuf};

use super::journal_writer::AppendError;
use crate::store::{journal::OpenError, lsm::StateError, snapshot::SnapshotError};

/// Why the service did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    /// The data folder is locked, or cannot be written to.
    #[error("{0}")]
    DataFolder(String),
    #[error(transparent)]
    UnusableFolder(#[from] UnusableFolder),
    #[error(transparent)]
    OpenJournal(#[from] OpenError),
    #[error("cannot create the state in {}: {error}", folder.display())]
    CreateState { folder: PathBuf, error: StateError },
    #[error("{0}. Make room on the disk of data_dir.")]
    RecordStart(#[from] AppendError),
    #[error("cannot write to data_dir: {0}")]
    SaveCursor(io::Error),
    /// The config names something that cannot be used, such as a rates file or a URL.
    #[error("{0}")]
    Settings(String),
    #[error("{section}.listen {address} is already in use. Stop what is using it, or pick another port.")]
    AddressInUse { section: &'static str, address: SocketAddr },
    #[error(
        "cannot listen on {address}: {error}. Set {section}.listen to an address of this machine, with a port above 1023."
    )]
    Listen { section: &'static str, address: SocketAddr, error: io::Error },
    #[error(transparent)]
    Socket(#[from] SocketError),
    #[error("cannot start threads: {0}")]
    Threads(io::Error),
}

/// Why this release must not start on a data folder.
#[derive(Debug, thiserror::Error)]
pub enum UnusableFolder {
    #[error("a restore into {} was interrupted. Run `holdover restore --replace` again.", .0.display())]
    HalfRestored(PathBuf),
    #[error("cannot remove {}: {cause}", path.display())]
    Leftover { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Journal(OpenError),
    #[error("{}: {cause}", folder.display())]
    Snapshot { folder: PathBuf, cause: SnapshotError },
}

/// Why the Unix socket cannot be served.
#[derive(Debug, thiserror::Error)]
pub enum SocketError {
    #[error("{} exists and is not a socket. Move it, or set `socket` to another path.", .0.display())]
    NotASocket(PathBuf),
    #[error(
        "another service is already running on the socket {}. Stop it, or set `socket` to another path.",
        .0.display()
    )]
    InUse(PathBuf),
    #[error(
        "cannot listen on the socket {}: {error}. Set `socket` to a short path in a folder that the service's user can write to.",
        path.display()
    )]
    Listen { path: PathBuf, error: io::Error },
    #[error("cannot set the socket's permissions: {0}")]
    Permissions(io::Error),
}

/// Why a new config was not taken.
#[derive(Debug, thiserror::Error)]
pub enum ReloadError {
    #[error("this service was not started from a config file")]
    NoFile,
    #[error("{key} changed, which takes a restart")]
    NeedsRestart { key: &'static str },
    #[error("{0}")]
    Settings(String),
    #[error(transparent)]
    RecordPolicy(#[from] AppendError),
    #[error(transparent)]
    Socket(#[from] SocketError),
}
