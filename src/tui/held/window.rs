//! A window onto a list of holds that may be a million long, with a cursor that follows its row.

use std::collections::BTreeSet;

use crate::{
    protocol::holds::{HoldPage, HoldRow, ListHolds, Start},
    tui::{context::Cx, keymap::KeyAction, query::Query, ui::ListCursor},
};

/// Rows fetched on each side of the screen, so that paging seldom waits.
const MARGIN: usize = 60;

/// A virtualised list: only the rows near the cursor are fetched.
#[derive(Default)]
pub struct HoldWindow {
    pub query: Query<ListHolds>,
    pub cursor: ListCursor,
    /// What is listed, apart from where.
    listing: ListHolds,
    /// The row under the cursor, once that has loaded.
    id: Option<String>,
    /// Where the cursor was when it last neared the edge of what is loaded.
    slid_at: Option<usize>,
}

impl HoldWindow {
    pub fn page(&self) -> Option<&HoldPage> {
        self.query.shown().ok()
    }

    /// Counts the holds that match, whether or not they are loaded.
    pub fn rows(&self) -> usize {
        self.page().map_or(0, |page| page.matched as usize)
    }

    pub fn get(&self, index: usize) -> Option<&HoldRow> {
        let page = self.page()?;
        page.rows.get(index.checked_sub(page.offset as usize)?)
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        let page = self.page()?;
        Some(page.offset as usize + page.rows.iter().position(|row| row.id == id)?)
    }

    pub fn current(&self) -> Option<&HoldRow> {
        self.get(self.cursor.index)
    }

    pub fn act(&mut self, action: KeyAction) {
        if self.cursor.act(action, self.rows()) {
            self.id = self.current().map(|row| row.id.clone());
        }
    }

    /// Returns whether new rows have come.
    pub fn sync(&mut self, cx: &mut Cx, listing: ListHolds, marks: &BTreeSet<String>) -> bool {
        if listing != self.listing {
            self.listing = listing;
            self.cursor.index = 0;
            self.id = None;
            self.query.invalidate();
        }
        let received = self.query.receive(cx);
        if received {
            self.cursor.follow(self.id.as_ref().and_then(|id| self.index_of(id)), self.rows());
            self.id = self.current().map(|row| row.id.clone());
        }
        let index = self.cursor.index;
        let screen = self.cursor.height().max(20);
        let edges = [index.saturating_sub(screen), (index + screen).min(self.rows().saturating_sub(1))];
        let is_short = self.rows() > 0 && edges.iter().any(|edge| self.get(*edge).is_none());
        if !is_short {
            self.slid_at = None;
        } else if self.slid_at != Some(index) {
            self.slid_at = Some(index);
            self.query.hurry();
        }
        let before = (screen + MARGIN).min(index) as u64;
        let offset = index as u64 - before;
        let start = match &self.id {
            Some(id) => Start::Around { id: id.clone(), before: (screen + MARGIN) as u64, offset },
            None => Start::Offset(offset),
        };
        let marked = marks.iter().cloned().collect();
        let call = ListHolds { start, marked, limit: 2 * (screen + MARGIN), ..self.listing.clone() };
        self.query.ask_if_due(cx, cx.session.holds_revision(), call);
        received
    }
}
