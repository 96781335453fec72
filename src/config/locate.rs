//! Where the config is when nobody says.

use std::{env, path::PathBuf};

pub const SYSTEM_FILE: &str = "/etc/holdover/config.toml";
pub const DEFAULT_SOCKET: &str = "/run/holdover/holdover.sock";

/// The place in the user's config folder, whether or not a file is there.
pub fn user_file() -> Option<PathBuf> {
    let folder = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(folder.or_else(|| Some(env::home_dir()?.join(".config")))?.join("holdover/config.toml"))
}

/// The user's file, else the system's.
pub fn find() -> Option<PathBuf> {
    user_file().into_iter().chain([SYSTEM_FILE.into()]).find(|path| path.exists())
}
