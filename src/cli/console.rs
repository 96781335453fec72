//! `holdover` with no command.

use super::{Context, Error, Result};
use crate::tui;

#[derive(Debug, clap::Args)]
#[group(id = "console")]
#[command(next_help_heading = "Console options")]
pub struct Args {
    /// A built-in theme's name, or a theme file
    #[arg(long, env = "HOLDOVER_THEME", hide_env_values = true)]
    pub theme: Option<String>,
    /// Draw with ASCII characters only
    #[arg(long)]
    pub ascii: bool,
    /// Switch off import and export, for logins that have no shell
    #[arg(long)]
    pub no_files: bool,
}

pub fn run(Args { theme, ascii, no_files }: Args, tour: Option<tui::Tour>, context: &Context) -> Result {
    if context.json {
        return Err(Error::usage(
            "the console has no JSON. Name a command, such as `holdover status --json`.",
        ));
    }
    Ok(tui::run(tui::ConsoleOptions {
        socket: context.socket()?,
        name: context.name.clone(),
        theme,
        ascii,
        no_files,
        tour,
    })?)
}

impl From<tui::ConsoleError> for Error {
    fn from(error: tui::ConsoleError) -> Self {
        match error {
            tui::ConsoleError::NoTerminal | tui::ConsoleError::Theme(_) => Self::usage(error),
            tui::ConsoleError::Unreachable(why) => Self::Unreachable(why),
        }
    }
}
