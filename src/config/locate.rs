//! Finds the config file when no path is given.

use std::{env, path::PathBuf};

pub const SYSTEM_FILE: &str = "/etc/holdover/config.toml";
pub const DEFAULT_SOCKET: &str = "/run/holdover/holdover.sock";

/// Returns the path in the user's config folder, whether or not a file is there.
pub fn user_file() -> Option<PathBuf> {
    let folder = match env::var_os("XDG_CONFIG_HOME").map(PathBuf::from) {
        Some(folder) if folder.is_absolute() => folder,
        _ => env::home_dir()?.join(".config"),
    };
    Some(folder.join("holdover/config.toml"))
}

/// Returns the user's file if it exists, and otherwise the system's.
pub fn find() -> Option<PathBuf> {
    user_file().into_iter().chain([SYSTEM_FILE.into()]).find(|path| path.exists())
}
