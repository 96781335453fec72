//! The Audit screen: who decided what, newest first.

use ratatui::layout::Rect;

use super::{
    context::Cx,
    dialogs::Pager,
    keymap::{KeyAction, KeyScope},
    places::Links,
    query::Query,
    session::ConsoleSession,
    ui::{
        Canvas, Column, DisplayRow, FilterBox, ListCursor, Text, Typed, accent, muted, strong,
        words::{self, fact},
    },
    view::View,
};
use crate::{
    domain::types::{Address, Position},
    protocol::feed::{AuditRow, ReadAudit},
    text::count,
};

const PAGE: usize = 200;

const COLUMNS: [Column; 5] = [
    Column::new("WHEN", 12),
    Column::new("WHO", 8).up_to(12),
    Column::new("DID", 9),
    Column::number("PEOPLE", 7).optional(1),
    Column::new("DETAIL", 16).up_to(500).optional(2),
];

/// The audit trail, read a page at a time.
#[derive(Default)]
pub struct AuditScreen {
    entries: Query<ReadAudit>,
    /// Where each page after the newest starts, down to the one that shows.
    pages: Vec<Position>,
    filter: FilterBox,
    cursor: ListCursor,
    chosen: Option<Position>,
}

impl AuditScreen {
    fn rows(&self) -> &[AuditRow] {
        self.entries.shown().map_or(&[], Vec::as_slice)
    }

    fn current(&self) -> Option<&AuditRow> {
        self.rows().get(self.cursor.index)
    }
}

fn who(entry: &AuditRow) -> String {
    entry.name.as_ref().map_or_else(|| entry.user.clone(), |name| format!("{} ({name})", entry.user))
}

fn describe(entry: &AuditRow, session: &ConsoleSession) -> Vec<Text> {
    let mut lines = vec![
        fact("Did", words::labelled(strong(&entry.action), &entry.detail)),
        fact("Who", format!("{}, {}", who(entry), session.local(entry.at))),
    ];
    if let Some(batch) = entry.batch {
        lines.push(fact("Batch", batch.to_string()));
    }
    if !entry.recipients.is_empty() {
        let people = Text::join(entry.recipients.iter().map(|person| person.to_string().into()), " ");
        lines.push(fact(
            "People",
            match entry.count.saturating_sub(entry.recipients.len() as u64) {
                0 => people,
                more => people + muted(format!(" and {} more", count(more))),
            },
        ));
    }
    lines
}

impl View for AuditScreen {
    fn scope(&self) -> KeyScope {
        if self.filter.editing { KeyScope::Filter } else { KeyScope::Audit }
    }

    fn sync(&mut self, cx: &mut Cx) {
        let before = self.pages.last().copied();
        let person = Address::parse(self.filter.text());
        let call = ReadAudit { before, limit: PAGE, person, recipients: 20, ..ReadAudit::default() };
        if self.entries.sync(cx, cx.session.status.revision, call) {
            let found = self.rows().iter().position(|entry| Some(entry.position) == self.chosen);
            self.cursor.follow(found, self.rows().len());
        }
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        let why = match action {
            KeyAction::Complete => "This filter has no fields to complete.",
            _ if self.filter.editing => return None,
            KeyAction::Open if self.current().is_none() => "There is no entry here.",
            KeyAction::Back if self.filter.text().is_empty() => "There is nothing to clear.",
            _ => return None,
        };
        Some(why.into())
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        if self.filter.act(action) {
            self.pages.clear();
            return;
        }
        let index = self.cursor.index;
        let settled = self.entries.is_current();
        match (action, self.current()) {
            (KeyAction::Open, Some(entry)) => {
                cx.open(Pager::new("Audit entry", describe(entry, &cx.session)).linking(self.links()));
            }
            (KeyAction::Down | KeyAction::PageDown, Some(entry)) if settled && index + 1 == PAGE => {
                self.pages.push(entry.position);
                self.cursor.index = 0;
            }
            (KeyAction::Up | KeyAction::PageUp, _) if settled && index == 0 && !self.pages.is_empty() => {
                self.chosen = self.pages.pop();
                return;
            }
            (KeyAction::Top, _) => {
                self.pages.clear();
                self.cursor.index = 0;
            }
            _ => {
                self.cursor.act(action, self.rows().len());
            }
        }
        // At the very top, the cursor stays with whatever is newest.
        self.chosen = if self.cursor.index == 0 { None } else { self.current().map(|entry| entry.position) };
    }

    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        self.filter.typed(typed, |text| text.parse::<Address>().map(drop));
    }

    fn links(&self) -> Links {
        let Some(entry) = self.current() else { return Links::default() };
        let person = if let [person] = &entry.recipients[..] { Some(person.clone()) } else { None };
        Links { person, campaign: entry.campaigns.first().cloned(), batch: entry.batch, shows_person: false }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let area = self.filter.draw(canvas, area, "A whole phone number, with its country code");
        let title = strong("Audit trail") + self.filter.title();
        let Some(current) = self.current() else {
            let why = match self.entries.shown() {
                Err(instead) => instead,
                Ok(_) if !self.pages.is_empty() => Text::from("That is the whole trail. ") + accent("g") + " goes to the top.",
                Ok(_) if !self.filter.text().is_empty() => "No decision has touched that person.".into(),
                Ok(_) => "Nobody has decided anything yet. Every approval, cancellation, import and halt is listed here, with who did it.".into(),
            };
            let inside = canvas.panel(area, title);
            return canvas.notice(inside, &[why]);
        };
        let (list, pane) = canvas.with_detail(area, 7);
        let inside = canvas.panel(list, title);
        if !self.pages.is_empty() {
            canvas.corner(list, muted(format!("page {}", self.pages.len() + 1)));
        }
        canvas.table(inside, &COLUMNS, &self.cursor, self.rows().len(), |index| {
            let entry = &self.rows()[index];
            let people = if entry.count == 0 { muted("-") } else { count(entry.count).into() };
            DisplayRow::from([
                muted(session.stamp(entry.at)),
                who(entry).into(),
                accent(&entry.action),
                people,
                Text::from(&entry.detail),
            ])
        });
        let inside = canvas.panel(pane, strong("Entry"));
        canvas.paragraphs(inside, &describe(current, session));
    }
}
