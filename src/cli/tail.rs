//! `holdover tail`

use std::{
    io,
    io::IsTerminal,
    os::fd::AsFd,
    time::{Duration, Instant},
};

use jiff::tz::TimeZone;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::{Context, Error, Result, format, format::LocalClock, output, parse};
use crate::{
    client::time_input::When,
    domain::types::Position,
    protocol::{
        client::Client,
        feed::{FeedEvent, FeedFrom, GetRawEvent, ReadFeed},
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
    /// Start with every event received from this time on
    #[arg(long, value_name = "TIME", conflicts_with = "lines")]
    since: Option<When>,
    /// Print the body of each webhook as it came, in place of its events
    #[arg(long)]
    raw: bool,
}

pub fn run(args: Args, context: &Context) -> Result {
    let mut client = context.connect()?;
    let clock = LocalClock::of(&client);
    let mut printer =
        Printer { zone: clock.zone.clone(), is_json: context.json, is_raw: args.raw, last_record: 0 };
    let filter = args.filter.unwrap_or_default();
    let mut from = if let Some(since) = args.since {
        FeedFrom::Since(since.past(clock.now, &clock.zone))
    } else {
        let (past, last) = latest(&mut client, &filter, args.lines)?;
        printer.print(&mut client, &past)?;
        if args.no_follow {
            return Ok(());
        }
        FeedFrom::After(last)
    };
    let mut revision = 0;
    while !reader_has_gone() {
        let page = client.call(ReadFeed { from, filter: filter.clone(), limit: PAGE })?;
        printer.print(&mut client, &page.events)?;
        from =
            FeedFrom::After(if let FeedFrom::After(last) = from { last.max(page.last) } else { page.last });
        if !page.more {
            if args.no_follow {
                return Ok(());
            }
            revision = client.call(Watch { revision })?.revision;
        }
    }
    Err(Error::ClosedPipe)
}

struct Printer {
    zone: TimeZone,
    is_json: bool,
    is_raw: bool,
    /// One webhook can carry many events, and its body is printed once.
    last_record: u64,
}

impl Printer {
    fn print(&mut self, client: &mut Client, events: &[FeedEvent]) -> Result {
        if self.is_raw {
            events.iter().try_for_each(|event| self.print_body(client, event.position))
        } else if self.is_json {
            output::json_lines(events)
        } else {
            output::lines(events.iter().map(|event| describe(event, &self.zone)))
        }
    }

    fn print_body(&mut self, client: &mut Client, position: Position) -> Result {
        if std::mem::replace(&mut self.last_record, position.record) == position.record {
            return Ok(());
        }
        let body = client.call(GetRawEvent { position, is_verbatim: true })?.body;
        if io::stdout().is_terminal() {
            output::lines(body.lines())
        } else {
            output::bytes((body + "\n").as_bytes())
        }
    }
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
