//! A pane of the latest events. At speed it leaves the routine ones out, so that the others can be read.

use std::collections::VecDeque;

use ratatui::layout::Rect;

use super::event::{columns_for, row};
use crate::{
    domain::types::Position,
    protocol::feed::{FeedEvent, FeedFrom, FeedPage, ReadFeed},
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

#[derive(Default)]
pub struct LatestEvents {
    events: VecDeque<FeedEvent>,
    /// How far the journal has been read.
    read_to: Option<Position>,
    newest: Query<ReadFeed>,
}

/// Returns the events a second over the last ten seconds.
fn rate(session: &ConsoleSession) -> u64 {
    session.status.rate.iter().rev().take(10).map(|&events| u64::from(events)).sum::<u64>() / 10
}

impl LatestEvents {
    pub fn sync(&mut self, cx: &mut Cx) {
        if self.newest.receive(cx) {
            let page = self.newest.value.replace(FeedPage::default()).unwrap_or_default();
            self.read_to = self.read_to.max(Some(page.last));
            self.events.extend(page.events);
            self.events.drain(..self.events.len().saturating_sub(KEPT));
        }
        let filter = if rate(&cx.session) >= FAST { WITHOUT_ROUTINE } else { "" };
        let read =
            ReadFeed { from: FeedFrom::Newest { after: self.read_to }, filter: filter.into(), limit: KEPT };
        self.newest.ask_if_due(cx, cx.session.status.events, read);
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
        if let Err(instead) = self.newest.shown() {
            return canvas.notice(inside, &[instead]);
        }
        let room = usize::from(inside.height.saturating_sub(1));
        let shown = self.events.len().saturating_sub(room)..self.events.len();
        let columns = columns_for(self.events.range(shown.clone()), session);
        canvas.table_rows(inside, &columns, shown, None, |index| row(&self.events[index], session));
    }
}
