//! `holdover report`

mod text;

use std::{
    fs,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    time::Duration,
};

use super::{Context, Error, Result, format, output, parse};
use crate::{
    client::page::{ReportSet, page},
    protocol::status::Watch,
};

/// The least time between two printings of a watched report.
const PACE: Duration = Duration::from_secs(1);
const CLEAR_SCREEN: &[u8] = b"\x1b[H\x1b[2J";

#[derive(Debug, Default, clap::Args)]
#[command(
    after_help = "Figures count people, not attempts. With no --campaign, lists them all with the trend."
)]
pub struct Args {
    /// The campaign; name several to compare them
    #[arg(long, value_name = "NAME", value_parser = parse::not_blank)]
    campaign: Vec<String>,
    /// Break the figures down. JSON and the page always hold every breakdown
    #[arg(long, value_name = "WHAT", value_delimiter = ',', requires = "campaign")]
    by: Vec<BreakdownBy>,
    /// Write one self-contained web page, with no phone numbers, to FILE or to standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    html: Option<PathBuf>,
    /// Print it again whenever it changes, until interrupted
    #[arg(long, conflicts_with = "html")]
    watch: bool,
}

/// What a breakdown groups by. The variants are in the order of [`crate::domain::report::Breakdowns::all`].
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum BreakdownBy {
    Template,
    Number,
    Country,
    Route,
    Hour,
}

pub fn run(args: &Args, context: &Context) -> Result {
    if context.json && args.html.is_some() {
        return Err(Error::usage("--json and --html are two forms of one report; pass one of them."));
    }
    let mut client = context.connect()?;
    let zone = client.welcome.timezone.0.clone();
    if let Some(path) = &args.html {
        let set = ReportSet::fetch(&mut client, &args.campaign)?;
        return save(&page(&set, &zone, crate::client::now()), path);
    }
    let mut shown = None;
    let mut revision = 0;
    loop {
        let set = ReportSet::fetch(&mut client, &args.campaign)?;
        let lines = text::lines(&set, &args.by, &zone, format::width());
        if shown.as_ref() != Some(&lines) {
            print(&set, &lines, args.watch, context)?;
            shown = Some(lines);
        }
        if !args.watch {
            return Ok(());
        }
        std::thread::sleep(PACE);
        revision = client.call(Watch { revision })?.revision;
    }
}

fn print(set: &ReportSet, lines: &[String], is_watched: bool, context: &Context) -> Result {
    if context.json {
        return match set {
            ReportSet::AllCampaigns(overview) => output::json_lines(&overview.campaigns),
            ReportSet::One(_) | ReportSet::Several(..) => output::json_lines(set.reports()),
        };
    }
    if is_watched {
        output::bytes(if io::stdout().is_terminal() { CLEAR_SCREEN } else { b"\n" })?;
    }
    output::lines(lines)
}

fn save(page: &str, path: &Path) -> Result {
    if path == Path::new("-") {
        return output::bytes(page.as_bytes());
    }
    fs::write(path, page)
        .map_err(|error| Error::usage(format!("cannot write {}: {error}", path.display())))?;
    output::remark(format_args!("Wrote {}.", path.display()));
    Ok(())
}
