//! The command line: a file for each command, with its `Args` and its `run`.

mod account;
mod approve;
mod audit;
mod backup;
mod batches;
mod campaign;
mod cancel;
mod check;
mod completions;
mod consent;
mod console;
mod context;
mod decide;
mod demo;
mod doctor;
mod error;
mod explain;
mod export;
mod file_args;
mod forget;
mod format;
mod forward;
mod held;
mod import;
mod imports;
mod init;
mod man;
mod output;
mod parse;
mod pause;
mod person;
mod preflight;
mod prompt;
mod recovery;
#[cfg(test)]
mod reference;
mod reload;
mod report;
mod resend;
mod restore;
mod resume;
mod retry_file;
mod sandbox;
mod serve;
mod status;
mod suppress;
mod tail;
mod templates;
mod verify;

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
    command: Option<Command>,
    #[command(flatten)]
    console: console::Args,
    #[command(flatten)]
    context: Context,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Try everything on made-up data; needs no account, config or network
    Demo(demo::Args),
    /// Show the service's health at a glance
    Status,
    /// List the open holds, or show one in full
    Held(held::Args),
    /// Approve the one retry, to leave when due
    Approve(Box<approve::Args>),
    /// Check the category, then re-send as a utility template
    Resend(resend::Args),
    /// Take back an approval that has not left yet
    Cancel(cancel::Args),
    /// Close holds without sending anything
    ///
    /// Holds that are `sent` or `unknown` are closed only when named: by id, by a retry file's --batch, or by their state in --where.
    Dismiss(cancel::Args),
    /// Stop Holdover's own sending: all of it, or one batch or campaign
    Pause(pause::Args),
    /// Start sending again after a pause, a halt or a brake
    Resume(resume::Args),
    /// Show how approved batches are getting on
    Batches(batches::Args),
    /// Show all that is known about one person
    Person(person::Args),
    /// Follow the feed of webhook events
    Tail(tail::Args),
    /// Show who decided what, newest first
    Audit(audit::Args),
    /// Judge whether a text is utility; needs no service
    ///
    /// Exits 1 unless every text is utility. The check can refuse a text, but only Meta can approve one.
    Check(check::Args),
    /// List, audit and submit message templates
    Templates(templates::Args),
    /// Show the accounts' standing, numbers and daily limit
    Account,
    /// Show a campaign's reach, cost and diagnosis, or compare campaigns
    Report(report::Args),
    /// Show how your retries have fared, and for whom
    Recovery(recovery::Args),
    /// Say what an error code or its text means, and what helps; needs no service
    Explain(explain::Args),
    /// List, set, rename, merge or split campaigns
    #[command(subcommand)]
    Campaign(campaign::CampaignCommand),
    /// Read a provider's report, a send log, captured webhooks or a shop's orders
    Import(Box<import::Args>),
    /// List the imports, or take one back
    Imports(imports::Args),
    /// Write a campaign's cohort, or a retry file, as CSV
    Export(export::Args),
    /// Say whom to leave out of an audience file, and why
    Preflight(Box<preflight::Args>),
    /// Settle whether someone asked to stop
    Consent(consent::Args),
    /// Keep the list of people who must get nothing
    Suppress(suppress::Args),
    /// Copy all the data into one file, while serving or not
    Backup(backup::Args),
    /// Put a backup's data in place, with the service stopped
    Restore(restore::Args),
    /// Check the journal and the snapshot, and compare them with the state
    Verify,
    /// Erase one person's content and identifiers for good
    Forget(forget::Args),
    /// Run a stand-in Meta on loopback, for rehearsing an integration
    Sandbox(sandbox::Args),
    /// Run the service in the foreground
    ///
    /// SIGTERM finishes what is in flight and stops. SIGHUP reloads the config.
    Serve,
    /// Have the running service read its config again, and say how that went
    Reload,
    /// Post stored webhooks again to your backend
    #[command(subcommand)]
    Forward(forward::ForwardCommand),
    /// Write a config that only its owner can read
    Init(init::Args),
    /// Check the config, this machine and the account, and say how to fix each fault
    ///
    /// Run it as the service's user or as root, since it needs the secrets. Exits 1 when a check fails.
    Doctor(doctor::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Print the manual page
    Man(man::Args),
}

impl Command {
    fn run(self, context: &Context) -> Result {
        match self {
            Self::Demo(args) => demo::run(args, context),
            Self::Status => status::run(context),
            Self::Held(args) => held::run(args, context),
            Self::Approve(args) => approve::run(*args, context),
            Self::Resend(args) => resend::run(args, context),
            Self::Cancel(args) => cancel::cancel(args, context),
            Self::Dismiss(args) => cancel::dismiss(args, context),
            Self::Pause(args) => pause::run(&args, context),
            Self::Reload => reload::run(context),
            Self::Forward(command) => forward::run(command, context),
            Self::Resume(args) => resume::run(&args, context),
            Self::Batches(args) => batches::run(&args, context),
            Self::Person(args) => person::run(&args, context),
            Self::Tail(args) => tail::run(args, context),
            Self::Audit(args) => audit::run(args, context),
            Self::Check(args) => check::run(args, context),
            Self::Templates(args) => templates::run(args, context),
            Self::Account => account::run(context),
            Self::Report(args) => report::run(&args, context),
            Self::Recovery(args) => recovery::run(args, context),
            Self::Explain(args) => explain::run(&args, context),
            Self::Campaign(command) => campaign::run(command, context),
            Self::Import(args) => import::run(&args, context),
            Self::Imports(args) => imports::run(&args, context),
            Self::Export(args) => export::run(&args, context),
            Self::Preflight(args) => preflight::run(&args, context),
            Self::Consent(args) => consent::run(&args, context),
            Self::Suppress(args) => suppress::run(&args, context),
            Self::Backup(args) => backup::run(&args, context),
            Self::Restore(args) => restore::run(&args, context),
            Self::Verify => verify::run(context),
            Self::Forget(args) => forget::run(&args, context),
            Self::Sandbox(args) => sandbox::run(args, context),
            Self::Serve => serve::run(context),
            Self::Init(args) => init::run(&args, context),
            Self::Doctor(args) => doctor::run(&args, context),
            Self::Completions(args) => completions::run(&args),
            Self::Man(args) => man::run(&args),
        }
    }
}

/// Runs the program with this process's arguments.
pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let done = match cli.command {
        Some(command) => command.run(&cli.context),
        None => console::run(cli.console, None, &cli.context),
    };
    done.map_or_else(Error::report, |()| ExitCode::SUCCESS)
}
