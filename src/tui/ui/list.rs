//! Places in lists and in long text.
//!
//! How much fits is known only when drawing, so that is kept in cells that drawing may set.

use std::{cell::Cell, ops::Range};

use ratatui::layout::Rect;

use super::{Canvas, Text, muted, row};
use crate::tui::keymap::KeyAction;

/// Returns where an action moves a position to, if it is a movement.
fn moved(from: usize, action: KeyAction, page: usize, last: usize) -> Option<usize> {
    let to = match action {
        KeyAction::Up => from.saturating_sub(1),
        KeyAction::Down => from + 1,
        KeyAction::PageUp => from.saturating_sub(page.max(1)),
        KeyAction::PageDown => from + page.max(1),
        KeyAction::Top => 0,
        KeyAction::Bottom => last,
        _ => return None,
    };
    Some(to.min(last))
}

/// A row of a list, and the stretch of the list around it that shows.
#[derive(Default)]
pub struct ListCursor {
    pub index: usize,
    top: Cell<usize>,
    height: Cell<usize>,
}

impl ListCursor {
    /// Returns whether the action was a movement.
    pub fn act(&mut self, action: KeyAction, rows: usize) -> bool {
        let Some(to) = moved(self.index, action, self.height.get(), rows.saturating_sub(1)) else {
            return false;
        };
        self.index = to;
        true
    }

    /// Moves the cursor to where its row now is, after the list changed. That row keeps its line on the
    /// screen.
    pub fn follow(&mut self, found: Option<usize>, rows: usize) {
        let index = found.unwrap_or(self.index).min(rows.saturating_sub(1));
        self.top.set((self.top.get() + index).saturating_sub(self.index));
        self.index = index;
    }

    pub fn height(&self) -> usize {
        self.height.get()
    }

    /// Returns the rows to draw, scrolling as little as keeps the cursor in view.
    pub fn visible(&self, height: usize, rows: usize) -> Range<usize> {
        let lowest = (self.index + 1).saturating_sub(height.max(1));
        let top = self.top.get().clamp(lowest, self.index).min(rows.saturating_sub(height));
        self.top.set(top);
        self.height.set(height);
        top..rows.min(top + height)
    }
}

/// How far down a long text is scrolled.
#[derive(Default)]
pub struct Scroll {
    top: usize,
    last: Cell<usize>,
    height: Cell<usize>,
}

impl Scroll {
    pub fn act(&mut self, action: KeyAction) {
        let top = self.top.min(self.last.get());
        let page = self.height.get().saturating_sub(1);
        self.top = moved(top, action, page, self.last.get()).unwrap_or(top);
    }

    /// Returns whether the text was too long for its room, when it was last drawn.
    pub fn is_needed(&self) -> bool {
        self.last.get() > 0
    }

    /// Draws lines that are already wrapped. If more follow, the last line says so.
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, lines: &[Text]) {
        let height = usize::from(area.height);
        self.last.set(lines.len().saturating_sub(height));
        self.height.set(height);
        let top = self.top.min(self.last.get());
        canvas.lines(area, &lines[top..]);
        if top < self.last.get() && height > 1 {
            let last = row(area, height - 1);
            canvas.clear(last);
            canvas.put(last, &muted(format!("↓ {} more lines", self.last.get() - top + 1)));
        }
    }
}
