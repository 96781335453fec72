//! The console: a thin client of the service's protocol.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use crate::protocol::client::Client;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub socket: PathBuf,
    /// Who is at the keyboard of a shared login, for the audit trail.
    pub name: Option<String>,
    /// A built-in theme's name, or the path of a theme file.
    pub theme: Option<String>,
    pub ascii: bool,
    /// Switches off everything that reads or writes a file, for logins that have no shell.
    pub no_files: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the console needs a terminal. Run it in one (over SSH, use `ssh -t`), or use a command such as `holdover status`."
    )]
    NoTerminal,
    #[error("{0}")]
    Theme(String),
    #[error("{0}")]
    Unreachable(String),
}

/// Returns when the person quits, and at once on SIGHUP, SIGTERM or a dead terminal.
pub fn run(options: Options) -> Result<(), Error> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(Error::NoTerminal);
    }
    Client::connect(&options.socket, options.name.as_deref())
        .map(drop)
        .map_err(|fault| Error::Unreachable(fault.to_string()))
}
