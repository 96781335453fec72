//! The Feed screen: every event in plain words, newest at the bottom.

use std::collections::VecDeque;

use ratatui::layout::Rect;

use super::{
    context::{Cx, Pending, arrived},
    dialogs::Lookup,
    keymap::{Action, Scope},
    query::Query,
    session::{Millis, Session},
    theme::Role,
    ui::{
        self, Canvas, Column, Cursor, DisplayRow, FilterBox, Text, Typed, accent, danger, muted, ok, strong,
        styled, warn,
        words::{self, fact},
    },
    view::View,
};
use crate::{
    domain::{codes, ids::Position, text::count, time::span},
    protocol::{
        feed::{EventKind, FeedEvent, FeedFrom, FeedPage, GetRawEvent, RawEvent, ReadFeed},
        filter::{FEED_FIELDS, Filter},
    },
};

const PAGE: usize = 200;
/// Scrolling further lets go of the other end, which is fetched again when wanted.
const KEPT: usize = 2000;

const COLUMNS: [Column; 5] = [
    Column::number("TIME", 12).optional(2),
    Column::new("EVENT", 9),
    Column::new("PERSON", 14).optional(1),
    Column::new("CAMPAIGN", 10).up_to(16).optional(3),
    Column::new("WHAT HAPPENED", 26).up_to(500),
];

#[derive(Default)]
pub struct FeedScreen {
    filter: FilterBox,
    /// The filter that `events` were read with.
    read_with: String,
    events: VecDeque<FeedEvent>,
    /// The stretch of the journal that `events` cover, with no gaps.
    covered: Option<(Position, Position)>,
    has_older: bool,
    has_newer: bool,
    cursor: Cursor,
    newest: Query<ReadFeed>,
    /// A page of history on its way.
    scrolling: Option<Pending<FeedPage>>,
    scrolling_back: bool,
    /// When the view was frozen, and how many events the service had then.
    frozen: Option<(Millis, u64)>,
}

impl FeedScreen {
    fn current(&self) -> Option<&FeedEvent> {
        self.events.get(self.cursor.index)
    }

    fn freeze(&mut self, session: &Session) {
        self.frozen.get_or_insert((session.clock, session.status.events));
        self.has_newer = true;
    }

    fn follow(&mut self) {
        (self.frozen, self.scrolling) = (None, None);
        self.newest.invalidate();
    }

    fn take_newest(&mut self, page: FeedPage) {
        let first = match self.covered {
            Some((first, _)) if !page.more => first,
            // Too many arrived to show them all, so what came before is no longer adjacent.
            _ => {
                (self.events, self.has_older) = (VecDeque::new(), page.more);
                page.first
            }
        };
        self.covered = Some((first, self.covered.map_or(page.last, |(_, last)| last.max(page.last))));
        self.events.extend(page.events);
        self.cursor.index = self.events.len().saturating_sub(1);
        self.drop_oldest();
    }

    fn take_history(&mut self, page: FeedPage) {
        let Some((first, last)) = &mut self.covered else { return };
        if !self.scrolling_back {
            (*last, self.has_newer) = (page.last.max(*last), page.more);
            self.events.extend(page.events);
            return self.drop_oldest();
        }
        (self.has_older, *first) = (page.more && page.first < *first, page.first.min(*first));
        let index = self.cursor.index + page.events.len();
        page.events.into_iter().rev().for_each(|event| self.events.push_front(event));
        if self.events.len() > KEPT {
            self.events.truncate(KEPT);
            (*last, self.has_newer) = (self.events[KEPT - 1].position, true);
        }
        self.cursor.follow(Some(index), self.events.len());
    }

    fn drop_oldest(&mut self) {
        if let (excess @ 1.., Some((first, _))) = (self.events.len().saturating_sub(KEPT), &mut self.covered)
        {
            self.events.drain(..excess);
            (*first, self.has_older) = (self.events[0].position, true);
            self.cursor.follow(Some(self.cursor.index.saturating_sub(excess)), KEPT);
        }
    }

    fn read(&self, from: FeedFrom) -> ReadFeed {
        ReadFeed { from, filter: self.read_with.clone(), limit: PAGE }
    }

    fn empty(&self, session: &Session) -> Vec<Text> {
        match (self.newest.shown(), &session.status.webhook) {
            (Err(instead), _) => vec![instead],
            _ if self.covered.is_none() || self.has_older => vec![muted("Searching…")],
            _ if !self.read_with.is_empty() => {
                vec![Text::from("No event matches. ") + accent("Esc") + " clears the filter."]
            }
            (_, Some(address)) => vec![
                strong("No event has arrived yet."),
                format!("Deliveries, failures and replies appear here once Meta's webhook, or a mirror of it, reaches /webhook on {address}. `holdover doctor` checks the set-up.").into(),
            ],
            (_, None) => vec![
                strong("This service takes no webhooks."),
                "It works from imported reports, whose holds are on the Held screen. To see events as they happen, set [webhook] in its config.".into(),
            ],
        }
    }
}

fn kind(kind: EventKind) -> Text {
    let role = match kind {
        EventKind::Sent | EventKind::Other => Role::Muted,
        EventKind::Delivered | EventKind::Read | EventKind::OptIn => Role::Ok,
        EventKind::Capped | EventKind::OptOut => Role::Warn,
        EventKind::Failed | EventKind::Unreadable => Role::Danger,
        EventKind::Reply | EventKind::Template | EventKind::Account => Role::Accent,
    };
    styled(role, if kind == EventKind::Unreadable { "unknown" } else { kind.name() })
}

fn row(event: &FeedEvent, session: &Session) -> DisplayRow {
    DisplayRow::from([
        muted(session.stamp(event.at)),
        kind(event.kind),
        event.recipient.as_ref().map(ToString::to_string).unwrap_or_default().into(),
        muted(event.campaign.as_deref().unwrap_or_default()),
        Text::from(&event.text),
    ])
}

fn describe(event: &FeedEvent, raw: &RawEvent, session: &Session) -> Vec<Text> {
    let late = muted(format!(" · arrived {} later", span(event.received_at - event.at)));
    let mut lines = vec![
        fact("Event", words::labelled(kind(event.kind), &event.text)),
        fact("When", session.local(event.at)) + late,
    ];
    lines.extend(event.recipient.iter().map(|person| fact("Person", person.to_string())));
    lines.extend(event.campaign.iter().map(|campaign| fact("Campaign", campaign)));
    lines.extend(event.code.map(|code| fact("Advice", codes::meaning(code).advice)));
    lines.extend([
        Text::default(),
        strong("Raw body") + muted(format!(" of a {}-byte post", count(raw.bytes as u64))),
    ]);
    lines.extend(raw.body.lines().take(2000).map(Text::from));
    lines
}

impl View for FeedScreen {
    fn scope(&self) -> Scope {
        if self.filter.editing { Scope::Filter } else { Scope::Feed }
    }

    fn sync(&mut self, cx: &mut Cx) {
        if self.read_with != self.filter.text() {
            (self.read_with, self.covered) = (self.filter.text().to_owned(), None);
            self.events.clear();
            self.follow();
        }
        if self.frozen.is_none() {
            if self.newest.receive(cx) {
                let page = self.newest.value.replace(FeedPage::default()).unwrap_or_default();
                self.scrolling = self.scrolling.take().filter(|_| !page.more);
                self.take_newest(page);
            }
            let after = self.covered.map(|(_, last)| last);
            self.newest.ask_if_due(cx, cx.session.status.events, self.read(FeedFrom::Newest { after }));
        }
        match arrived(&mut self.scrolling) {
            Some(Ok(page)) => self.take_history(page),
            Some(Err(fault)) => {
                (self.has_older, self.has_newer) = (false, false);
                cx.refuse(words::sentence(&fault.to_string()));
            }
            None => {}
        }
        let idle = self.scrolling.is_none() && cx.session.outage.is_none();
        if let Some((first, last)) = self.covered.filter(|_| idle) {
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

    fn unavailable(&self, action: Action, _: &Session) -> Option<String> {
        let why = match action {
            _ if self.filter.editing => return None,
            Action::Open | Action::Copy if self.current().is_none() => "There is no event here.",
            Action::Back if self.frozen.is_none() && self.read_with.is_empty() => {
                "There is nothing to clear."
            }
            _ => return None,
        };
        Some(why.into())
    }

    fn act(&mut self, action: Action, cx: &mut Cx) {
        if self.filter.act(action) {
            return;
        }
        match (action, self.current().cloned()) {
            (Action::Freeze, _) if self.frozen.is_none() => {
                self.freeze(&cx.session);
                self.has_newer = false;
            }
            (Action::Freeze | Action::Bottom | Action::Back, _) => self.follow(),
            (Action::Open, Some(event)) => {
                let call = GetRawEvent { position: event.position };
                cx.open(Lookup::new("Event", call, move |raw, session| describe(&event, raw, session)));
            }
            (Action::Copy, Some(event)) => {
                cx.copy(Text::join(row(&event, &cx.session).cells, " ").to_string())
            }
            (Action::Down | Action::PageDown, _) if self.frozen.is_none() => {}
            (_, Some(_)) if self.cursor.act(action, self.events.len()) => self.freeze(&cx.session),
            _ => {}
        }
    }

    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        self.filter.typed(typed, |text| Filter::parse(text, FEED_FIELDS).map(drop));
    }

    fn advice(&self, session: &Session) -> Option<Text> {
        let rate = &session.status.rate;
        let peak = rate.iter().copied().max().filter(|peak| *peak > 0)?;
        let recent = words::sparkline(&rate[rate.len().saturating_sub(48)..]);
        Some(accent(recent) + muted(format!(" peak {}/s this minute", count(peak.into()))))
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        let area = self.filter.draw(
            canvas,
            area,
            "Any words, or kind:capped code:131026 campaign:diwali person:0101",
        );
        let total = muted(format!(" {} events", count(session.status.events)));
        let inside = canvas.panel(area, strong("Feed") + total + self.filter.title().cut(24));
        canvas.corner(
            area,
            match self.frozen {
                None => match &self.newest.fault {
                    _ if session.outage.is_some() => muted("no news"),
                    Some(fault) => danger(format!("stuck: {fault}")).cut(usize::from(area.width) * 2 / 3),
                    None => ok("following"),
                },
                Some((since, events)) => {
                    let (age, new) = (
                        span(((session.clock - since) / 1000) as i64),
                        session.status.events.saturating_sub(events),
                    );
                    warn(format!("FROZEN {age}, {} new", count(new))) + " · " + accent("G") + " follows"
                }
            },
        );
        if self.events.is_empty() {
            return canvas.notice(inside, &self.empty(session));
        }
        let mut columns = COLUMNS;
        let shown = self.cursor.visible(ui::split_top(inside, 1).1.height.into(), self.events.len());
        if self.events.range(shown).all(|event| session.stamp(event.at).len() <= 8) {
            columns[0] = Column::number("TIME", 8).optional(2);
        }
        canvas.table(inside, &columns, &self.cursor, self.events.len(), |index| {
            row(&self.events[index], session)
        });
    }
}
