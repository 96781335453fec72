//! The feed, read from the journal on demand. A viewer therefore costs the webhooks nothing.

use std::{
    ops::ControlFlow,
    time::{Duration, Instant},
};

use super::session::{ClientSession, RequestContext};
use crate::{
    domain::records::AuditAction,
    domain::{
        db::{Db, tables::Repeats},
        types::Position,
    },
    protocol::{
        Fault,
        feed::{FeedFrom, FeedPage, GetRawEvent, RawEvent, ReadFeed, ReplayWebhooks, ReplayedWebhooks},
        filter::{FEED_FIELDS, Filter},
    },
    service::outbound::replay,
    service::{
        decode,
        views::event::{DescribedEvent, KnownNames},
    },
    store::journal::{Record, RecordKind},
    text::clip,
    text::listed,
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

/// A scan of the journal, in either direction, for one page of matching events.
struct FeedSearch<'a> {
    db: &'a Db,
    filter: Filter,
    names: KnownNames,
    limit: usize,
    forwards: bool,
    /// Only events strictly between these two are looked at.
    after: Position,
    before: Position,
    page: FeedPage,
    /// The last event looked at.
    reached: Option<Position>,
    deadline: Instant,
}

pub fn read(context: &RequestContext, call: &ReadFeed) -> Result<FeedPage, Fault> {
    let filter = Filter::parse(&call.filter, FEED_FIELDS).map_err(Fault::Invalid)?;
    let from = match call.from {
        FeedFrom::Since(time) => {
            let record = context.history.last_before(time, context.journal.tip()).map_err(unreadable)?;
            FeedFrom::After(Position { record, item: u32::MAX })
        }
        from => from,
    };
    context.state.read_current(|db| {
        // Later records are not applied yet, so which of their items are repeats is unknown.
        let end = Position { record: context.state.committed(), item: u32::MAX };
        let (after, before) = match from {
            FeedFrom::Since(_) => (end, end),
            FeedFrom::Newest { after } => (after.unwrap_or_default().min(end), end),
            FeedFrom::Before(before) => (Position::default(), before.min(end)),
            FeedFrom::After(after) => (after.min(end), end),
        };
        let forwards = matches!(from, FeedFrom::After(_));
        let page = FeedPage { first: after, last: before, ..FeedPage::default() };
        let limit = call.limit.clamp(1, MOST_EVENTS);
        FeedSearch {
            db,
            filter,
            names: KnownNames::default(),
            limit,
            forwards,
            after,
            before,
            page,
            reached: None,
            deadline: Instant::now() + WORK,
        }
        .run(context)
    })?
}

impl FeedSearch<'_> {
    fn run(mut self, context: &RequestContext) -> Result<FeedPage, Fault> {
        let low = self.after.record.max(1);
        let high = self.before.record;
        let mut next = if self.forwards { low } else { high };
        while (low..=high).contains(&next) && !self.page.more {
            let mut history = context.history.lock();
            let Some((span, records)) =
                history.segment_of(next, context.journal.tip()).map_err(unreadable)?
            else {
                match history.first_record().map_err(unreadable)? {
                    Some(first) if self.forwards && first > next => next = first,
                    _ => break,
                }
                continue;
            };
            let start = records.partition_point(|record| record.number < low);
            let end = records.partition_point(|record| record.number <= high);
            let within = records[start..end].iter();
            let flow = if self.forwards { self.visit_all(within) } else { self.visit_all(within.rev()) };
            self.page.more = flow.is_break();
            next = if self.forwards { span.end.max(next + 1) } else { span.start.saturating_sub(1) };
        }
        if let Some(reached) = self.reached
            && self.page.more
        {
            if self.forwards {
                self.page.last = reached;
            } else {
                self.page.first = reached;
            }
        }
        if !self.forwards {
            self.page.events.reverse();
        }
        Ok(self.page)
    }

    fn visit_all<'r>(&mut self, records: impl Iterator<Item = &'r Record>) -> ControlFlow<()> {
        for record in records.filter(|record| record.entry.kind != RecordKind::Fact) {
            self.visit(record)?;
        }
        ControlFlow::Continue(())
    }

    /// Adds a webhook's matching events to the page. It breaks once the page is full or the time is up.
    fn visit(&mut self, record: &Record) -> ControlFlow<()> {
        let body = decode::text(&record.entry.body);
        let mut items: Vec<_> = (0..).zip(decode::items(record.entry.kind, &body)).collect();
        if !self.forwards {
            items.reverse();
        }
        let mut repeats = None;
        for (item, found) in items {
            let position = Position { record: record.number, item };
            if position <= self.after || position >= self.before {
                continue;
            }
            if self.page.events.len() >= self.limit
                || (self.reached.is_some() && Instant::now() > self.deadline)
            {
                return ControlFlow::Break(());
            }
            self.reached = Some(position);
            let mut event = DescribedEvent::new(self.db, &found.event, position, record.entry.at);
            if !event.matches(&self.filter, &mut self.names) {
                continue;
            }
            let repeats = repeats
                .get_or_insert_with(|| self.db.get::<Repeats>(&record.number.into()).unwrap_or_default());
            if !repeats.contains(&item) {
                self.page.events.push(event.finish());
            }
        }
        ControlFlow::Continue(())
    }
}

impl ClientSession {
    pub(super) fn replay_webhooks(&self, call: &ReplayWebhooks) -> Result<ReplayedWebhooks, Fault> {
        let context = &*self.context;
        let after = match call.after {
            Some(after) => after,
            None => context.history.last_before(call.since, context.journal.tip()).map_err(unreadable)?,
        };
        let done = context.outbound.wait(async |outbound| replay::part(outbound, call, after).await)?;
        if call.after.is_none() && !call.is_dry_run {
            let detail =
                format!("the webhooks from {} to {}, to {}", call.since, call.until, listed(&done.targets));
            self.audit(AuditAction::Replay, detail);
        }
        Ok(done)
    }
}

/// Returns the post that carried an event.
pub fn raw(
    context: &RequestContext,
    &GetRawEvent { position, is_verbatim }: &GetRawEvent,
) -> Result<RawEvent, Fault> {
    let mut history = context.history.lock();
    let segment = history.segment_of(position.record, context.journal.tip()).map_err(unreadable)?;
    let record = segment.and_then(|(_, records)| {
        records
            .iter()
            .find(|record| record.number == position.record && record.entry.kind != RecordKind::Fact)
    });
    let entry = &record.ok_or_else(|| Fault::Refused("this event is no longer in the journal".into()))?.entry;
    let whole = decode::text(&entry.body);
    if is_verbatim {
        return Ok(RawEvent { body: whole.into_owned(), bytes: entry.body.len() });
    }
    let items = decode::items(entry.kind, &whole);
    let shown = items
        .get(position.item as usize)
        .filter(|_| whole.len() > WHOLE_POST)
        .map_or(&*whole, |item| item.raw);
    let indented =
        serde_json::from_str::<serde_json::Value>(shown).and_then(|json| serde_json::to_string_pretty(&json));
    let body = clip(indented.as_deref().unwrap_or(shown), LONGEST_RAW).to_owned();
    Ok(RawEvent { body, bytes: entry.body.len() })
}
