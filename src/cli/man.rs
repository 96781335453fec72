//! `holdover man`

use std::{fs, path::PathBuf};

use clap::CommandFactory;

use super::{Cli, Error, Result, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Write a page for every command into this folder, in place of the main page to stdout
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result {
    let Some(dir) = &args.dir else {
        let page = clap_mangen::Man::new(Cli::command().disable_help_subcommand(true));
        return page.render(&mut std::io::stdout().lock()).map_err(output::write_error);
    };
    fs::create_dir_all(dir).and_then(|()| clap_mangen::generate_to(Cli::command(), dir)).map_err(|error| {
        Error::failed(format!("cannot write to {}: {error}. Choose another folder.", dir.display()))
    })
}
