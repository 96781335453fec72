//! `holdover report`

mod html;
mod text;

use std::{
    fs,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    time::Duration,
};

use super::{Context, Error, Result, format, output, parse};
use crate::{
    domain::report::{Overview, Report},
    protocol::{
        client::Client,
        report::{GetReport, ListCampaigns},
        status::Watch,
    },
};

/// The least time between two printings of a watched report.
const PACE: Duration = Duration::from_secs(1);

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
    by: Vec<By>,
    /// Write one self-contained web page, with no phone numbers, to FILE or to standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    html: Option<PathBuf>,
    /// Print it again whenever it changes, until interrupted
    #[arg(long, conflicts_with = "html")]
    watch: bool,
}

/// In the order of [`crate::domain::report::Breakdowns::all`].
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum By {
    Template,
    Number,
    Country,
    Route,
    Hour,
}

/// What was asked for. One campaign has no comparison, and the list of all has no reports.
struct Answer {
    comparison: Option<Overview>,
    reports: Vec<Report>,
}

pub fn run(args: &Args, context: &Context) -> Result {
    if context.json && args.html.is_some() {
        return Err(Error::usage("--json and --html are two forms of one report; pass one of them."));
    }
    let mut client = context.connect()?;
    let zone = client.welcome.timezone.0.clone();
    if let Some(path) = &args.html {
        return save(&html::page(&ask(&mut client, &args.campaign)?, &zone, crate::client::now()), path);
    }
    let (mut shown, mut revision) = (None, 0);
    loop {
        let answer = ask(&mut client, &args.campaign)?;
        let lines = text::lines(&answer, &args.by, &zone, format::width());
        if shown.as_ref() != Some(&lines) {
            print(&answer, &lines, args.watch, context)?;
            shown = Some(lines);
        }
        if !args.watch {
            return Ok(());
        }
        std::thread::sleep(PACE);
        revision = client.call(Watch { revision })?.revision;
    }
}

fn ask(client: &mut Client, campaigns: &[String]) -> Result<Answer> {
    let mut reports: Vec<Report> = Vec::new();
    for campaign in campaigns {
        let report = client.call(GetReport { campaign: campaign.clone() })?;
        if reports.iter().all(|known| known.summary.campaign != report.summary.campaign) {
            reports.push(report);
        }
    }
    let comparison = match &reports[..] {
        [] => Some(client.call(ListCampaigns)?),
        [_] => None,
        several => Some(Overview::of(several.iter().map(|report| report.summary.clone()).collect())),
    };
    Ok(Answer { comparison, reports })
}

fn print(answer: &Answer, lines: &[String], is_watched: bool, context: &Context) -> Result {
    match &answer.comparison {
        Some(all) if context.json && answer.reports.is_empty() => output::json_lines(&all.campaigns),
        _ if context.json => output::json_lines(&answer.reports),
        _ => {
            if is_watched {
                output::bytes(if io::stdout().is_terminal() { b"\x1b[H\x1b[2J" } else { b"\n" })?;
            }
            output::lines(lines)
        }
    }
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
