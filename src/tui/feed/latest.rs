//! A pane of the latest events. At speed it leaves the routine ones out, and keeps room for the rare ones.

use std::collections::BTreeMap;

use ratatui::layout::Rect;

use super::event::{columns_for, row};
use crate::{
    domain::types::{MINUTE, Position},
    protocol::feed::{EventKind, FeedEvent, FeedFrom, FeedPage, ReadFeed},
    text::count,
    tui::{
        context::Cx,
        query::Query,
        session::ConsoleSession,
        ui::{Canvas, accent, muted, strong},
    },
};

/// This fills the pane of a tall terminal.
const KEPT: usize = 60;
/// From this many events a second, routine ones are left out.
const FAST: u64 = 10;
const WITHOUT_ROUTINE: &str = "!kind:sent,delivered,read";
/// In a large send, caps and undeliverable numbers would push everything else out within a second.
const ONLY_RARE: &str = "!kind:sent,delivered,read,capped !code:131026";
/// A rare event keeps its line for this long, unless others take it.
const RARE_STAYS: i64 = 2 * MINUTE;

/// The newest events that match a filter.
#[derive(Default)]
struct Stream {
    events: BTreeMap<Position, FeedEvent>,
    /// How far the journal has been read.
    read_to: Option<Position>,
    newest: Query<ReadFeed>,
}

impl Stream {
    fn sync(&mut self, filter: &str, cx: &mut Cx) {
        if self.newest.receive(cx) {
            let page = self.newest.value.replace(FeedPage::default()).unwrap_or_default();
            self.read_to = self.read_to.max(Some(page.last));
            self.events.extend(page.events.into_iter().map(|event| (event.position, event)));
            while self.events.len() > KEPT {
                self.events.pop_first();
            }
        }
        let from = FeedFrom::Newest { after: self.read_to };
        self.newest.ask_if_due(
            cx,
            cx.session.status.events,
            ReadFeed { from, filter: filter.into(), limit: KEPT },
        );
    }
}

#[derive(Default)]
pub struct LatestEvents {
    all: Stream,
    /// This is read only at speed.
    rare: Stream,
}

/// Returns the events a second over the last ten seconds.
fn rate(session: &ConsoleSession) -> u64 {
    session.status.rate.iter().rev().take(10).map(|&events| u64::from(events)).sum::<u64>() / 10
}

impl LatestEvents {
    pub fn sync(&mut self, cx: &mut Cx) {
        if rate(&cx.session) >= FAST {
            self.rare.read_to = self.rare.read_to.or(self.all.read_to);
            self.all.sync(WITHOUT_ROUTINE, cx);
            // Until the first answer has come, this would search the whole journal.
            if self.rare.read_to.is_some() {
                self.rare.sync(ONLY_RARE, cx);
            }
        } else {
            self.all.sync("", cx);
            self.rare.read_to = None;
        }
    }

    /// Picks the events for this many lines, oldest first. Rare ones may take half of them.
    fn shown(&self, room: usize, session: &ConsoleSession) -> Vec<&FeedEvent> {
        let is_recent = |event: &&FeedEvent| session.now() - event.received_at <= RARE_STAYS;
        let rare = self.rare.events.values().rev().filter(is_recent).take(room / 2);
        let mut shown: BTreeMap<_, _> = rare.map(|event| (event.position, event)).collect();
        let is_routine = |event: &FeedEvent| {
            matches!(event.kind, EventKind::Sent | EventKind::Delivered | EventKind::Read)
        };
        let is_fast = rate(session) >= FAST;
        for event in self.all.events.values().rev().filter(|event| !(is_fast && is_routine(event))) {
            if shown.len() < room {
                shown.insert(event.position, event);
            }
        }
        shown.into_values().collect()
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let inside = canvas.panel(area, strong("Live"));
        let folded = match rate(session) {
            rate if rate >= FAST => {
                format!("{} a second; deliveries and reads are not listed · ", count(rate))
            }
            _ => String::new(),
        };
        canvas.corner(area, muted(folded) + accent("1") + " for all");
        if let Err(instead) = self.all.newest.shown() {
            return canvas.notice(inside, &[instead]);
        }
        let shown = self.shown(inside.height.saturating_sub(1).into(), session);
        let columns = columns_for(shown.iter().copied(), session);
        canvas.table_rows(inside, &columns, 0..shown.len(), None, |index| row(shown[index], session));
    }
}
