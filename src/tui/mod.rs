//! The console: a thin client of the service's protocol.
//!
//! [`app::App`] turns each message into new state and effects, and draws from state alone.
//! Every screen and dialog is a [`view::View`]. Only [`runtime`] waits, or touches the terminal.

mod account;
mod app;
mod audit;
mod campaigns;
mod chrome;
mod context;
mod dialogs;
mod feed;
mod filter_values;
mod held;
mod keymap;
mod places;
mod query;
mod resend;
mod runtime;
mod session;
mod templates;
#[cfg(test)]
mod tests;
mod theme;
mod tour;
mod ui;
mod view;

use std::{
    env,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

pub use tour::Tour;

/// How the console was started.
#[derive(Clone, Debug, Default)]
pub struct ConsoleOptions {
    pub socket: PathBuf,
    /// Who is at the keyboard of a shared login, for the audit trail.
    pub name: Option<String>,
    /// A built-in theme's name, or the path of a theme file.
    pub theme: Option<String>,
    pub ascii: bool,
    /// Switches off everything that reads or writes a file, for logins that have no shell.
    pub no_files: bool,
    pub tour: Option<Tour>,
}

/// Why the console could not start.
#[derive(Debug, thiserror::Error)]
pub enum ConsoleError {
    #[error(
        "the console needs a terminal. Run it in one (over SSH, use `ssh -t`), or use a command such as `holdover status`."
    )]
    NoTerminal,
    #[error("{0}")]
    Theme(String),
    #[error("{0}")]
    Unreachable(String),
}

/// Runs the console until the person quits. It returns at once on SIGHUP, SIGTERM or a dead terminal.
pub fn run(mut options: ConsoleOptions) -> Result<(), ConsoleError> {
    let variable = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    let own_folder = |name: &str, in_home: &str| {
        let base =
            variable(name).map(PathBuf::from).or_else(|| Some(Path::new(&variable("HOME")?).join(in_home)));
        base.map(|base| base.join("holdover"))
    };
    let folder = own_folder("XDG_CONFIG_HOME", ".config").map(|config| config.join("themes"));
    let wanted = options.theme.as_deref().or(variable("NO_COLOR").map(|_| "monochrome"));
    let themes = theme::load(folder.as_deref(), wanted).map_err(ConsoleError::Theme)?;
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err(ConsoleError::NoTerminal);
    }
    // An unset locale says nothing: SSH often drops it.
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable);
    options.ascii |= locale.is_some_and(|locale| !locale.to_lowercase().contains("utf"));
    // The demo leaves nothing behind.
    let state = own_folder("XDG_STATE_HOME", ".local/state").filter(|_| options.tour.is_none());
    runtime::run(&options, themes, state.map(|state| state.join("country")))
}
