//! Replays a festival send against the release binary, from outside. See `docs/performance.md`.

mod ceiling;
mod load;
mod meta;
mod process;
mod scenarios;
mod service;
mod table;
mod terminal;
mod traffic;

use std::{path::PathBuf, process::ExitCode, time::Instant};

use clap::Parser;

use self::{scenarios::SCENARIOS, table::ResultsTable};

/// The service's allocator, so that the ceiling differs from it only in storing nothing.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
struct Options {
    /// The scenarios to run; all of them if none is named
    #[arg(value_parser = SCENARIOS.map(|scenario| scenario.0))]
    scenarios: Vec<String>,
    /// Multiplies every size and duration; 0.02 gives a quick look
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// Another build to measure
    #[arg(long, default_value = env!("CARGO_BIN_EXE_holdover"))]
    binary: PathBuf,
    /// Passed by `cargo bench`, and not by `cargo test`.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn scaled(&self, full: u64) -> u64 {
        ((full as f64 * self.scale) as u64).max(1)
    }
}

fn main() -> ExitCode {
    if std::env::args().any(|argument| argument == ceiling::FLAG) {
        return ceiling::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let options = Options::parse();
    let mut table = ResultsTable::begin(options.scale);
    let mut code = ExitCode::SUCCESS;
    for (name, run) in SCENARIOS {
        if options.scenarios.is_empty() || options.scenarios.iter().any(|wanted| wanted == name) {
            let began = Instant::now();
            table.section(name);
            if let Err(why) = run(&options, &mut table) {
                eprintln!("{name} failed: {why}");
                code = ExitCode::FAILURE;
            }
            eprintln!("({name} took {:.0?})", began.elapsed());
        }
    }
    code
}
