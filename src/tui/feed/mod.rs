//! The Feed screen: every event in plain words, newest at the bottom.

mod event;
mod latest;

use std::collections::VecDeque;

use ratatui::layout::Rect;

use self::event::{columns_for, describe, row};
pub use self::latest::LatestEvents;
use super::{
    context::{Cx, Pending, arrived},
    dialogs::Lookup,
    filter_values::FilterValues,
    keymap::{KeyAction, KeyScope},
    places::Links,
    query::Query,
    session::{ConsoleSession, Millis},
    ui::{self, Canvas, FilterBox, ListCursor, Text, Typed, accent, danger, muted, ok, strong, warn, words},
    view::View,
};
use crate::{
    domain::types::Position,
    protocol::{
        feed::{FeedEvent, FeedFrom, FeedPage, GetRawEvent, ReadFeed},
        filter::{FEED_FIELDS, Filter},
    },
    text::{count, span},
};

const PAGE: usize = 200;
/// Scrolling further lets go of the other end, which is fetched again when wanted.
const KEPT: usize = 2000;

/// A stretch of the journal, with both ends included.
#[derive(Clone, Copy)]
struct JournalRange {
    first: Position,
    last: Position,
}

/// The moment when the view stopped following new events.
#[derive(Clone, Copy)]
struct Frozen {
    since: Millis,
    /// How many events the service had then.
    events: u64,
}

/// A sliding window over the journal's events, which follows the newest until it is frozen.
#[derive(Default)]
pub struct FeedScreen {
    filter: FilterBox,
    values: FilterValues,
    /// The filter that `events` were read with.
    read_with: String,
    events: VecDeque<FeedEvent>,
    /// The stretch of the journal that `events` cover, with no gaps.
    covered: Option<JournalRange>,
    has_older: bool,
    has_newer: bool,
    cursor: ListCursor,
    newest: Query<ReadFeed>,
    /// A page of history on its way.
    scrolling: Option<Pending<FeedPage>>,
    scrolling_back: bool,
    frozen: Option<Frozen>,
}

impl FeedScreen {
    fn current(&self) -> Option<&FeedEvent> {
        self.events.get(self.cursor.index)
    }

    fn freeze(&mut self, session: &ConsoleSession) {
        if self.frozen.is_none() {
            self.frozen = Some(Frozen { since: session.clock, events: session.status.events });
        }
        self.has_newer = true;
    }

    fn follow(&mut self) {
        self.frozen = None;
        self.scrolling = None;
        self.newest.invalidate();
    }

    fn take_newest(&mut self, page: FeedPage) {
        let first = match self.covered {
            Some(covered) if !page.more => covered.first,
            // Too many arrived to show them all, so what came before is no longer adjacent.
            _ => {
                self.events.clear();
                self.has_older = page.more;
                page.first
            }
        };
        let last = self.covered.map_or(page.last, |covered| covered.last.max(page.last));
        self.covered = Some(JournalRange { first, last });
        self.events.extend(page.events);
        self.cursor.index = self.events.len().saturating_sub(1);
        self.drop_oldest();
    }

    fn take_history(&mut self, page: FeedPage) {
        let Some(covered) = &mut self.covered else { return };
        if !self.scrolling_back {
            covered.last = covered.last.max(page.last);
            self.has_newer = page.more;
            self.events.extend(page.events);
            self.drop_oldest();
            return;
        }
        self.has_older = page.more && page.first < covered.first;
        covered.first = covered.first.min(page.first);
        let index = self.cursor.index + page.events.len();
        for event in page.events.into_iter().rev() {
            self.events.push_front(event);
        }
        if self.events.len() > KEPT {
            self.events.truncate(KEPT);
            covered.last = self.events[KEPT - 1].position;
            self.has_newer = true;
        }
        self.cursor.follow(Some(index), self.events.len());
    }

    fn drop_oldest(&mut self) {
        let excess = self.events.len().saturating_sub(KEPT);
        if excess > 0
            && let Some(covered) = &mut self.covered
        {
            self.events.drain(..excess);
            covered.first = self.events[0].position;
            self.has_older = true;
            self.cursor.follow(Some(self.cursor.index.saturating_sub(excess)), KEPT);
        }
    }

    /// Returns the note on whether the view is following new events. A fault is cut to `width` cells.
    fn corner(&self, session: &ConsoleSession, width: usize) -> Text {
        if let Some(frozen) = self.frozen {
            let age = span(((session.clock - frozen.since) / 1000) as i64);
            let new = count(session.status.events.saturating_sub(frozen.events));
            return warn(format!("FROZEN {age}, {new} new")) + " · " + accent("G") + " follows";
        }
        if session.outage.is_some() {
            return muted("no news");
        }
        match &self.newest.fault {
            Some(fault) => danger(format!("stuck: {fault}")).cut(width),
            None => ok("following"),
        }
    }

    fn read(&self, from: FeedFrom) -> ReadFeed {
        ReadFeed { from, filter: self.read_with.clone(), limit: PAGE }
    }

    fn empty(&self, session: &ConsoleSession) -> Vec<Text> {
        match (self.newest.shown(), &session.status.webhook) {
            (Err(instead), _) => vec![instead],
            _ if self.covered.is_none() || self.has_older => vec![muted("Searching…")],
            _ if !self.read_with.is_empty() => {
                vec![Text::from("No event matches. ") + accent("Esc") + " clears the filter."]
            }
            (_, Some(address)) => vec![
                strong("No event has arrived yet."),
                format!("Deliveries, failures and replies appear here once Meta's webhook, or a mirror of it, reaches /webhook on {address}.").into(),
            ],
            (_, None) => vec![
                strong("This service takes no webhooks."),
                "It works from imported reports, whose holds are on the Held screen. To see events as they happen, set [webhook] in its config.".into(),
            ],
        }
    }
}

impl View for FeedScreen {
    fn scope(&self) -> KeyScope {
        if self.filter.editing { KeyScope::Filter } else { KeyScope::Feed }
    }

    fn sync(&mut self, cx: &mut Cx) {
        self.values.suggest(&mut self.filter, FEED_FIELDS, cx);
        if self.read_with != self.filter.text() {
            self.read_with = self.filter.text().to_owned();
            self.covered = None;
            self.events.clear();
            self.follow();
        }
        if self.frozen.is_none() {
            if self.newest.receive(cx) {
                let page = self.newest.value.replace(FeedPage::default()).unwrap_or_default();
                if page.more {
                    self.scrolling = None;
                }
                self.take_newest(page);
            }
            let after = self.covered.map(|covered| covered.last);
            self.newest.ask_if_due(cx, cx.session.status.events, self.read(FeedFrom::Newest { after }));
        }
        match arrived(&mut self.scrolling) {
            Some(Ok(page)) => self.take_history(page),
            Some(Err(fault)) => {
                self.has_older = false;
                self.has_newer = false;
                cx.refuse(words::sentence(&fault.to_string()));
            }
            None => {}
        }
        let idle = self.scrolling.is_none() && cx.session.outage.is_none();
        if idle && let Some(JournalRange { first, last }) = self.covered {
            self.scrolling_back = self.has_older && self.cursor.index < PAGE / 2;
            if self.scrolling_back {
                self.scrolling = Some(cx.call(self.read(FeedFrom::Before(first))));
            } else if self.frozen.is_some()
                && self.has_newer
                && self.cursor.index + PAGE / 2 >= self.events.len()
            {
                self.scrolling = Some(cx.call(self.read(FeedFrom::After(last))));
            }
        }
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        let why = match action {
            _ if self.filter.editing => return None,
            KeyAction::Open | KeyAction::Copy if self.current().is_none() => "There is no event here.",
            KeyAction::Back if self.frozen.is_none() && self.read_with.is_empty() => {
                "There is nothing to clear."
            }
            _ => return None,
        };
        Some(why.into())
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        if action == KeyAction::Complete {
            return self.filter.complete(|text| Filter::parse(text, FEED_FIELDS).map(drop));
        }
        if self.filter.act(action) {
            return;
        }
        match (action, self.current().cloned()) {
            (KeyAction::Freeze, _) if self.frozen.is_none() => {
                self.freeze(&cx.session);
                self.has_newer = false;
            }
            (KeyAction::Freeze | KeyAction::Bottom | KeyAction::Back, _) => self.follow(),
            (KeyAction::Open, Some(event)) => {
                let call = GetRawEvent { position: event.position, is_verbatim: false };
                let links = self.links();
                let details = Lookup::new("Event", call, move |raw, session| describe(&event, raw, session));
                cx.open(details.linking(move |_| links.clone()));
            }
            (KeyAction::Copy, Some(event)) => {
                cx.copy(Text::join(row(&event, &cx.session).cells, " ").to_string());
            }
            (KeyAction::Down | KeyAction::PageDown, _) if self.frozen.is_none() => {}
            (_, Some(_)) => {
                let has_moved = self.cursor.act(action, self.events.len());
                if has_moved {
                    self.freeze(&cx.session);
                }
            }
            (_, None) => {}
        }
    }

    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        self.filter.typed(typed, |text| Filter::parse(text, FEED_FIELDS).map(drop));
    }

    fn links(&self) -> Links {
        let Some(event) = self.current() else { return Links::default() };
        Links { person: event.recipient.clone(), campaign: event.campaign.clone(), ..Links::default() }
    }

    fn advice(&self, session: &ConsoleSession) -> Option<Text> {
        let rate = &session.status.rate;
        let peak = rate.iter().copied().max().filter(|peak| *peak > 0)?;
        let recent = words::sparkline(&rate[rate.len().saturating_sub(48)..]);
        Some(accent(recent) + muted(format!(" peak {}/s this minute", count(peak.into()))))
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let area = self.filter.draw(
            canvas,
            area,
            "Any words, or kind:capped code:131026 campaign:diwali person:0101",
        );
        let total = muted(format!(" {} events", count(session.status.events)));
        let inside = canvas.panel(area, strong("Feed") + total + self.filter.title().cut(24));
        canvas.corner(area, self.corner(session, usize::from(area.width) * 2 / 3));
        if self.events.is_empty() {
            return canvas.notice(inside, &self.empty(session));
        }
        let shown = self.cursor.visible(ui::split_top(inside, 1).1.height.into(), self.events.len());
        let columns = columns_for(self.events.range(shown), session);
        canvas.table(inside, &columns, &self.cursor, self.events.len(), |index| {
            row(&self.events[index], session)
        });
    }
}
