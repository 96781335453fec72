//! `holdover tail`

use std::{
    io,
    os::fd::AsFd,
    time::{Duration, Instant},
};

use jiff::tz::TimeZone;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::{Context, Error, Result, format, output, parse};
use crate::{
    domain::types::Position,
    protocol::{
        client::Client,
        feed::{FeedEvent, FeedFrom, ReadFeed},
        status::Watch,
    },
};

const PAGE: usize = 1000;
const PROGRESS_EVERY: Duration = Duration::from_secs(2);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only events that match, such as "kind:capped campaign:diwali" or code:131026
    #[arg(long, visible_alias = "where", value_parser = parse::feed_filter)]
    filter: Option<String>,
    /// How many past events to start with
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    lines: usize,
    /// Stop after the past events
    #[arg(long)]
    no_follow: bool,
}

pub fn run(args: Args, context: &Context) -> Result {
    let mut client = context.connect()?;
    let zone = client.welcome.timezone.0.clone();
    let print = |events: &[FeedEvent]| {
        if context.json {
            output::json_lines(events)
        } else {
            output::lines(events.iter().map(|event| describe(event, &zone)))
        }
    };
    let filter = args.filter.unwrap_or_default();
    let (past, mut last) = latest(&mut client, &filter, args.lines)?;
    print(&past)?;
    if args.no_follow {
        return Ok(());
    }
    let mut revision = 0;
    while !reader_has_gone() {
        let page =
            client.call(ReadFeed { from: FeedFrom::After(last), filter: filter.clone(), limit: PAGE })?;
        print(&page.events)?;
        last = last.max(page.last);
        if !page.more {
            revision = client.call(Watch { revision })?.revision;
        }
    }
    Err(Error::ClosedPipe)
}

/// Returns the newest matches, oldest first, and the place to follow from.
fn latest(client: &mut Client, filter: &str, wanted: usize) -> Result<(Vec<FeedEvent>, Position)> {
    let mut read =
        |from| client.call(ReadFeed { from, filter: filter.to_owned(), limit: wanted.clamp(1, PAGE) });
    let mut page = read(FeedFrom::Newest { after: None })?;
    let last = page.last;
    let mut events = Vec::new();
    let mut told_at = Instant::now();
    loop {
        events.extend(page.events.into_iter().rev());
        if events.len() >= wanted || !page.more {
            events.truncate(wanted);
            events.reverse();
            return Ok((events, last));
        }
        if told_at.elapsed() >= PROGRESS_EVERY {
            let percent = 100 - page.first.record * 100 / last.record.max(1);
            output::remark(format_args!(
                "Searched {percent}% of the past events; {} found so far.",
                events.len()
            ));
            told_at = Instant::now();
        }
        page = read(FeedFrom::Before(page.first))?;
    }
}

/// Polls for a closed pipe, which on a quiet feed no write would ever find.
fn reader_has_gone() -> bool {
    let stdout = io::stdout();
    poll(&mut [PollFd::new(stdout.as_fd(), PollFlags::empty())], PollTimeout::ZERO) == Ok(1)
}

fn describe(event: &FeedEvent, zone: &TimeZone) -> String {
    format!(
        "{}  {:<10}  {:<14}  {:<12}  {}",
        event.at.in_zone(zone).strftime("%d %b %H:%M:%S"),
        event.kind.name(),
        format::or_dash(event.recipient.as_ref()),
        format::or_dash(event.campaign.as_ref()),
        event.text,
    )
}
