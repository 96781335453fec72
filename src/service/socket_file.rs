//! Making the Unix socket's file, with the right permissions.

use std::{
    fs::{self, Permissions},
    os::unix::{
        fs::{FileTypeExt, PermissionsExt},
        net::{UnixListener, UnixStream},
    },
};

use super::{access, error::SocketError};
use crate::config::Config;

/// Listens on the configured socket, in place of one that a dead service left behind.
pub fn bind(config: &Config) -> Result<UnixListener, SocketError> {
    let path = &config.socket;
    let failed = |error| SocketError::Listen { path: path.clone(), error };
    if let Ok(existing) = fs::symlink_metadata(path) {
        if !existing.file_type().is_socket() {
            return Err(SocketError::NotASocket(path.clone()));
        }
        if UnixStream::connect(path).is_ok() {
            return Err(SocketError::InUse(path.clone()));
        }
        fs::remove_file(path).map_err(failed)?;
    }
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent).map_err(failed)?;
    }
    let listener = UnixListener::bind(path).map_err(failed)?;
    set_mode(config)?;
    listener.set_nonblocking(true).map_err(failed)?;
    Ok(listener)
}

/// Sets the socket's permissions. With roles set, anyone may connect, and the service decides.
pub fn set_mode(config: &Config) -> Result<(), SocketError> {
    let mode = if access::is_open(&config.access) { 0o660 } else { 0o666 };
    fs::set_permissions(&config.socket, Permissions::from_mode(mode)).map_err(SocketError::Permissions)
}
