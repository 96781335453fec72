//! `holdover completions`

use clap::CommandFactory;

use super::{Cli, Result, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The shell to write for
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Result {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "holdover", &mut script);
    output::bytes(&script)
}
