//! The options of `approve` that choose whom to retry, and how.

use std::path::{Path, PathBuf};

use crate::{
    cli::{
        Result,
        file_args::{FAULTS_SHOWN, FLAGS},
        output, parse,
    },
    client::amounts,
    domain::{
        records::Endpoint,
        types::{Address, Micros},
    },
    files::{InputFile, PhoneList, RankedList, ReadOptions, Region},
    protocol::decide::RetryOptions,
};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Choosing whom to retry, and how")]
pub struct RetryArgs {
    /// Spend at most this, in your currency, on the likeliest to be delivered
    #[arg(long, value_name = "AMOUNT", value_parser = amounts::amount)]
    budget: Option<Micros>,
    /// With --limit, take the likeliest to be delivered instead of the soonest due
    #[arg(long)]
    best_first: bool,
    /// Only the people in this table of phones
    #[arg(long, value_name = "FILE")]
    only: Option<PathBuf>,
    /// Take the highest number in this column of that table first
    #[arg(long, value_name = "COLUMN", requires = "only")]
    rank_by: Option<String>,
    /// Leave out the people in this table of phones
    #[arg(long, value_name = "FILE")]
    except: Option<PathBuf>,
    /// The country of numbers written without their code in those tables, such as IN
    #[arg(long, value_name = "CC")]
    country: Option<Region>,
    /// Also retry people who have ordered since their cap
    #[arg(long)]
    include_buyers: bool,
    /// Cover the campaign's holds as they fall due, until its offer ends. Needs --budget or --limit
    #[arg(long, requires_all = ["campaign", "template"], conflicts_with_all = ["only", "except"])]
    standing: bool,
    /// The template that a standing approval covers
    #[arg(long, value_name = "NAME", requires = "standing", value_parser = parse::not_blank)]
    template: Option<String>,
    /// Close this share at random with no retry, so that the report can say what the retry earned
    #[arg(long, value_name = "PERCENT", value_parser = amounts::percent)]
    holdout: Option<u8>,
    /// Split the rows at random between two waits in hours, such as 24,48
    #[arg(long, value_name = "H,H", value_parser = amounts::two_waits)]
    compare_waits: Option<[u16; 2]>,
    /// Retry on this API: messages or marketing_messages. The cap applies on both
    #[arg(long, value_name = "API", value_parser = route)]
    route: Option<Endpoint>,
    /// Scale the template's bid on marketing_messages. Meta does not say that this lifts the cap
    #[arg(long, value_name = "X", requires = "route", value_parser = amounts::amount)]
    bid_multiplier: Option<Micros>,
}

fn route(name: &str) -> std::result::Result<Endpoint, &'static str> {
    Endpoint::parse(name).ok_or("write messages or marketing_messages")
}

impl RetryArgs {
    /// Reads the tables.
    pub fn options(self) -> Result<RetryOptions> {
        let reading = ReadOptions { country: self.country, ..ReadOptions::default() };
        let except = self
            .except
            .map(|path| InputFile::open(&path).and_then(|file| PhoneList::read_whole(file, &reading)));
        Ok(RetryOptions {
            only: self.only.map(|path| read_only(&path, self.rank_by.as_deref(), &reading)).transpose()?,
            except: except.transpose()?.unwrap_or_default(),
            budget: self.budget,
            best_first: self.best_first,
            include_buyers: self.include_buyers,
            holdout_percent: self.holdout,
            compare_waits: self.compare_waits,
            route: self.route,
            bid_multiplier: self.bid_multiplier,
            standing_template: self.template.filter(|_| self.standing),
        })
    }
}

fn read_only(
    path: &Path,
    rank_by: Option<&str>,
    reading: &ReadOptions,
) -> Result<Vec<(Address, Option<f64>)>> {
    let list = RankedList::read(InputFile::open(path)?, rank_by, reading)?;
    for rejected in list.rejected.iter().take(FAULTS_SHOWN) {
        output::remark(format_args!("{}, {}", path.display(), rejected.worded(FLAGS)));
    }
    Ok(list.people)
}
