//! The command line: a file for each command, with its `Args` and its `run`.

mod completions;
mod context;
mod error;
mod export;
mod import;
mod output;
mod preflight;
mod prompt;
mod reading;
mod sandbox;
mod suppress;
mod when;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use context::Context;
use error::{Error, Result};

/// Holds the WhatsApp marketing messages that met Meta's per-person cap (error 131049), for one
/// approved retry or a checked utility re-send.
///
/// With no command, opens the console on a running service. New here? Run `holdover demo`.
#[derive(Debug, Parser)]
#[command(name = "holdover", version, max_term_width = 100, after_help = error::EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Read a provider's report, a send log or captured webhooks
    Import(Box<import::Args>),
    /// Write a campaign's cohort, or a retry file, as CSV
    Export(export::Args),
    /// Say whom to leave out of an audience file, and why
    Preflight(Box<preflight::Args>),
    /// Keep the list of people who must get nothing
    Suppress(suppress::Args),
    /// Run a stand-in Meta on loopback, for rehearsing an integration
    Sandbox(sandbox::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    fn run(self, context: &Context) -> Result {
        match self {
            Self::Import(args) => import::run(&args, context),
            Self::Export(args) => export::run(&args, context),
            Self::Preflight(args) => preflight::run(&args, context),
            Self::Suppress(args) => suppress::run(&args, context),
            Self::Sandbox(args) => sandbox::run(args, context),
            Self::Completions(args) => completions::run(&args),
        }
    }
}

/// Runs the program with this process's arguments.
pub fn run() -> ExitCode {
    let cli = Cli::parse();
    cli.command.run(&cli.context).map_or_else(Error::report, |()| ExitCode::SUCCESS)
}
