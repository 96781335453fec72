//! A table that formats only the rows on screen, and drops columns when it is narrow.

use std::ops::Range;

use ratatui::layout::Rect;

use super::{Canvas, ListCursor, Text, accent, muted, row, split_left, split_top};
use crate::tui::theme::StyleRole;

const GAP: u16 = 2;

/// A column's title, and how it shares the width.
#[derive(Clone, Copy)]
pub struct Column {
    title: &'static str,
    width: u16,
    /// The most that it grows to, when there is room.
    widest: u16,
    right: bool,
    /// Among the optional columns, the highest goes first.
    optional: u8,
}

impl Column {
    pub const fn new(title: &'static str, width: u16) -> Self {
        Self { title, width, widest: width, right: false, optional: 0 }
    }

    pub const fn number(title: &'static str, width: u16) -> Self {
        Self { right: true, ..Self::new(title, width) }
    }

    pub const fn up_to(self, widest: u16) -> Self {
        Self { widest, ..self }
    }

    pub const fn optional(self, rank: u8) -> Self {
        Self { optional: rank, ..self }
    }

    /// Leaves the column out where it would have nothing to say.
    pub const fn shown_if(self, is_shown: bool) -> Self {
        if is_shown { self } else { Self { width: 0, ..self } }
    }
}

/// The formatted cells of one row.
#[derive(Default)]
pub struct DisplayRow {
    pub cells: Vec<Text>,
    pub marked: bool,
}

impl<const N: usize> From<[Text; N]> for DisplayRow {
    fn from(cells: [Text; N]) -> Self {
        Self { cells: cells.into(), marked: false }
    }
}

/// Returns each column's width, which is zero for those dropped.
fn widths(columns: &[Column], room: u16) -> Vec<u16> {
    let mut widths: Vec<u16> = columns.iter().map(|column| column.width).collect();
    let needed = |widths: &[u16]| {
        widths.iter().filter(|width| **width > 0).map(|width| width + GAP).sum::<u16>().saturating_sub(GAP)
    };
    while needed(&widths) > room {
        let optional = (0..columns.len()).filter(|&index| widths[index] > 0 && columns[index].optional > 0);
        let Some(index) = optional.max_by_key(|&index| columns[index].optional) else { break };
        widths[index] = 0;
    }
    let mut spare = room.saturating_sub(needed(&widths));
    loop {
        let before = spare;
        for (width, column) in widths.iter_mut().zip(columns) {
            if spare > 0 && (1..column.widest).contains(width) {
                *width += 1;
                spare -= 1;
            }
        }
        if spare == before {
            return widths;
        }
    }
}

impl Canvas<'_> {
    /// Draws a table in a panel's inside. The cursor and the marks go in the padding to its left.
    pub fn table(
        &mut self,
        area: Rect,
        columns: &[Column],
        cursor: &ListCursor,
        rows: usize,
        format: impl Fn(usize) -> DisplayRow,
    ) {
        if !area.is_empty() {
            let shown = cursor.visible((area.height - 1).into(), rows);
            self.table_rows(area, columns, shown, Some(cursor.index), format);
        }
    }

    /// Draws these rows of a table, which must fit below its heading.
    pub fn table_rows(
        &mut self,
        area: Rect,
        columns: &[Column],
        shown: Range<usize>,
        selected: Option<usize>,
        format: impl Fn(usize) -> DisplayRow,
    ) {
        let area = Rect { x: area.x.saturating_sub(1), width: area.width + 2, ..area };
        let widths = widths(columns, area.width.saturating_sub(3));
        let line = |canvas: &mut Self, area: Rect, cells: &[Text]| {
            let mut rest = split_left(area, 2).1;
            for ((cell, column), &width) in cells.iter().zip(columns).zip(&widths).filter(|(_, w)| **w > 0) {
                let place = split_left(rest, width).0;
                if column.right {
                    canvas.put_right(place, cell);
                } else {
                    canvas.put(place, cell);
                }
                rest = split_left(rest, width + GAP).1;
            }
        };
        let (header, body) = split_top(area, 1);
        line(self, header, &columns.iter().map(|column| muted(column.title)).collect::<Vec<_>>());
        for (offset, index) in shown.enumerate() {
            let place = row(body, offset);
            let DisplayRow { cells, marked } = format(index);
            let pointer = if Some(index) == selected { "›" } else { "" };
            self.put(place, &accent(format!("{pointer}{}", if marked { "●" } else { "" })));
            line(self, place, &cells);
            if Some(index) == selected {
                self.restyle(place, StyleRole::Selected);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_go_by_rank_and_the_rest_share_the_room() {
        let columns = [
            Column::new("a", 10).up_to(20),
            Column::new("b", 10).optional(2),
            Column::new("c", 10).optional(1),
        ];
        assert_eq!(widths(&columns, 60), [20, 10, 10]);
        assert_eq!(widths(&columns, 30), [18, 0, 10]);
        assert_eq!(widths(&columns, 5), [10, 0, 0]);
    }
}
