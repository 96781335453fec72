//! Draws the list of holds and the pane beside it.

use ratatui::layout::Rect;

use super::{PeopleList, SORTS, Subset};
use crate::{
    text::count,
    tui::{
        held::detail,
        session::ConsoleSession,
        ui::{self, Canvas, DisplayRow, Text, accent, muted, strong, warn, words},
    },
};

impl PeopleList {
    fn title(&self) -> Text {
        let name = match self.subset {
            Subset::All => strong(self.campaign.as_deref().unwrap_or("All campaigns")).cut(24),
            Subset::Batch(batch) => strong(format!("Batch {batch}")),
            Subset::PossibleStops => strong("Replies that may be stops"),
        };
        let figures = self.window.page().map(|page| match self.filter.text() {
            "" => {
                format!(
                    " · {}{}",
                    count(page.matched),
                    if self.with_closed { ", open or closed" } else { " open" }
                )
            }
            _ => format!(" {}/{}", count(page.matched), count(page.total)),
        });
        muted("Held › ") + name + self.filter.title().cut(24) + figures.unwrap_or_default()
    }

    fn corner(&self) -> Text {
        let hidden = self.hidden_marks();
        match (self.marks.len() as u64, hidden) {
            _ if self.all_marked => accent("all marked"),
            (0, _) if self.sort == 0 && !self.descending => Text::default(),
            (0, _) => muted(format!("by {} {}", SORTS[self.sort].1, if self.descending { '↓' } else { '↑' })),
            (marked, 0) => accent(format!("{} marked", count(marked))),
            (marked, _) => {
                accent(format!("{} marked, ", count(marked))) + warn(format!("{} hidden", count(hidden)))
            }
        }
    }

    pub(super) fn draw_list(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let area =
            self.filter.draw(canvas, area, "Part of a number, or state:due reason:opted_out !country:IN");
        let (list, pane) = canvas.with_detail(area, if self.filter.editing { ui::ONLY_BESIDE } else { 9 });
        let list = if self.window.rows() == 0 { area } else { list };
        let inside = canvas.panel(list, self.title());
        canvas.corner(list, self.corner());
        match self.window.query.shown() {
            Err(instead) => return canvas.notice(inside, &[instead]),
            Ok(page) if page.matched == 0 => {
                let why = match self.filter.text() {
                    "" if self.subset == Subset::PossibleStops => {
                        Text::from("No reply is waiting to be read. ") + accent("Esc") + " goes back."
                    }
                    "" => {
                        Text::from("No hold is open here. Press ") + accent(".") + " to see the closed ones."
                    }
                    _ => Text::from("No hold matches. ") + accent("Esc") + " clears the filter.",
                };
                return canvas.notice(inside, &[why]);
            }
            Ok(_) => {}
        }
        let has_names = self.window.page().is_some_and(|page| page.rows.iter().any(|row| row.name.is_some()));
        let columns = detail::columns(self.campaign.is_none(), has_names && !session.is_masked);
        canvas.table(inside, &columns, &self.window.cursor, self.window.rows(), |index| {
            match self.window.get(index) {
                Some(row) => DisplayRow {
                    cells: detail::cells(row, session),
                    marked: self.all_marked || self.marks.contains(&row.id),
                },
                None => DisplayRow::from([muted("…")]),
            }
        });
        let person = self
            .window
            .current()
            .map(|row| words::named(row.recipient.as_ref(), session.name(row.name.as_deref())));
        let inside = canvas.panel(pane, person.unwrap_or_default());
        canvas.corner(pane, accent("Enter") + " for more");
        // The row's own facts show at once, so that moving the cursor does not flicker.
        let lines = match (self.current_detail(), self.window.current()) {
            (Some(detail), _) => detail::brief(detail, session),
            (None, Some(row)) => detail::facts(row, session),
            (None, None) => Vec::new(),
        };
        canvas.paragraphs(inside, &lines);
    }
}
