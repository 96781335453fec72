//! The feed, read from the journal on demand. A viewer therefore costs the webhooks nothing.

use std::time::{Duration, Instant};

use super::session::RequestContext;
use crate::{
    domain::{
        db::{Db, tables::Repeats},
        types::Position,
    },
    protocol::{
        Fault,
        feed::{FeedFrom, FeedPage, RawEvent, ReadFeed},
        filter::{FEED_FIELDS, Filter},
    },
    service::{decode, views::event::Described},
    store::journal::{Kind, Record},
};

const MOST_EVENTS: usize = 5000;
/// A search stops after this long, and says where to go on from.
const WORK: Duration = Duration::from_millis(60);
/// A longer post is shown only in the part that concerns the event.
const WHOLE_POST: usize = 16 << 10;
const LONGEST_RAW: usize = 64 << 10;

fn unreadable(error: std::io::Error) -> Fault {
    Fault::Refused(format!("cannot read the journal: {error}"))
}

struct Search<'a> {
    db: &'a Db,
    filter: Filter,
    limit: usize,
    forwards: bool,
    /// Only events strictly between these.
    between: (Position, Position),
    page: FeedPage,
    /// The last event looked at.
    reached: Option<Position>,
    deadline: Instant,
}

pub fn read(context: &RequestContext, call: &ReadFeed) -> Result<FeedPage, Fault> {
    let filter = Filter::parse(&call.filter, FEED_FIELDS).map_err(Fault::Invalid)?;
    context.state.read_current(|db| {
        // Later records are not applied yet, so which of their items are repeats is unknown.
        let end = Position { record: context.state.committed(), item: u32::MAX };
        let (between, forwards) = match call.from {
            FeedFrom::Newest { after } => ((after.unwrap_or_default().min(end), end), false),
            FeedFrom::Before(before) => ((Position::default(), before.min(end)), false),
            FeedFrom::After(after) => ((after.min(end), end), true),
        };
        let page = FeedPage { first: between.0, last: between.1, ..FeedPage::default() };
        let limit = call.limit.clamp(1, MOST_EVENTS);
        Search { db, filter, limit, forwards, between, page, reached: None, deadline: Instant::now() + WORK }
            .run(context)
    })?
}

impl Search<'_> {
    fn run(mut self, context: &RequestContext) -> Result<FeedPage, Fault> {
        let (low, high) = (self.between.0.record.max(1), self.between.1.record);
        let mut next = if self.forwards { low } else { high };
        while (low..=high).contains(&next) && !self.page.more {
            let mut history = context.history.lock();
            let Some((span, records)) =
                history.segment_of(next, context.journal.tip()).map_err(unreadable)?
            else {
                match history
                    .first_record()
                    .map_err(unreadable)?
                    .filter(|first| self.forwards && *first > next)
                {
                    Some(first) => next = first,
                    None => break,
                }
                continue;
            };
            let within = &records[records.partition_point(|record| record.number < low)
                ..records.partition_point(|record| record.number <= high)];
            self.page.more = if self.forwards {
                !within.iter().all(|record| self.visit(record))
            } else {
                !within.iter().rev().all(|record| self.visit(record))
            };
            next = if self.forwards { span.end.max(next + 1) } else { span.start.saturating_sub(1) };
        }
        match (self.reached.filter(|_| self.page.more), self.forwards) {
            (Some(reached), true) => self.page.last = reached,
            (Some(reached), false) => self.page.first = reached,
            (None, _) => {}
        }
        if !self.forwards {
            self.page.events.reverse();
        }
        Ok(self.page)
    }

    /// Says whether to go on.
    fn visit(&mut self, record: &Record) -> bool {
        if record.entry.kind == Kind::Fact {
            return true;
        }
        let body = decode::text(&record.entry.body);
        let mut items: Vec<_> = (0..).zip(decode::items(record.entry.kind, &body)).collect();
        if !self.forwards {
            items.reverse();
        }
        let mut repeats = None;
        for (item, found) in items {
            let position = Position { record: record.number, item };
            if position <= self.between.0 || position >= self.between.1 {
                continue;
            }
            if self.page.events.len() >= self.limit
                || (self.reached.is_some() && Instant::now() > self.deadline)
            {
                return false;
            }
            self.reached = Some(position);
            let mut event = Described::new(self.db, &found.event, position, record.entry.at);
            if event.matches(&self.filter)
                && !repeats
                    .get_or_insert_with(|| self.db.get::<Repeats>(&record.number.into()).unwrap_or_default())
                    .contains(&item)
            {
                self.page.events.push(event.finish());
            }
        }
        true
    }
}

pub fn raw(context: &RequestContext, position: Position) -> Result<RawEvent, Fault> {
    let mut history = context.history.lock();
    let segment = history.segment_of(position.record, context.journal.tip()).map_err(unreadable)?;
    let record = segment.and_then(|(_, records)| {
        records.iter().find(|record| record.number == position.record && record.entry.kind != Kind::Fact)
    });
    let entry = &record.ok_or_else(|| Fault::Refused("this event is no longer in the journal".into()))?.entry;
    let whole = decode::text(&entry.body);
    let items = decode::items(entry.kind, &whole);
    let shown = items
        .get(position.item as usize)
        .filter(|_| whole.len() > WHOLE_POST)
        .map_or(&*whole, |item| item.raw);
    let indented =
        serde_json::from_str::<serde_json::Value>(shown).and_then(|json| serde_json::to_string_pretty(&json));
    let body = crate::text::clip(indented.as_deref().unwrap_or(shown), LONGEST_RAW).to_owned();
    Ok(RawEvent { body, bytes: entry.body.len() })
}
