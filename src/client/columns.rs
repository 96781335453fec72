//! A column aligner for tables of plain or styled text.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

/// The spaces between two columns.
const GAP: usize = 2;

/// Text that can be measured and joined.
pub trait Alignable: Default + From<String> {
    /// Returns how many cells of a terminal the text takes.
    fn screen_width(&self) -> usize;

    fn append(&mut self, more: Self);
}

impl Alignable for String {
    fn screen_width(&self) -> usize {
        self.width()
    }

    fn append(&mut self, more: Self) {
        self.push_str(&more);
    }
}

/// Lines rows up in columns. It remembers its widths, so that the pages of a long listing line up too.
#[derive(Default)]
pub struct Aligner {
    widths: Vec<usize>,
    right_aligned: Range<usize>,
}

impl Aligner {
    /// Makes an aligner that sets these columns to the right, and the others to the left.
    pub fn with_figures_in(columns: Range<usize>) -> Self {
        Self { widths: Vec::new(), right_aligned: columns }
    }

    /// Makes an aligner for a column of names followed by columns of figures.
    pub fn for_figures() -> Self {
        Self::with_figures_in(1..usize::MAX)
    }

    /// Joins each row's cells into one line. A row may have fewer cells than the others.
    pub fn align<T: Alignable>(&mut self, rows: Vec<Vec<T>>) -> Vec<T> {
        for row in &rows {
            self.widen_to_fit(row);
        }
        rows.into_iter().map(|row| self.join(row)).collect()
    }

    /// Returns the width that these rows need besides that of their first column.
    pub fn width_after_first_column<T: Alignable>(rows: &[Vec<T>]) -> usize {
        let mut aligner = Self::default();
        for row in rows {
            aligner.widen_to_fit(row);
        }
        aligner.widths.iter().skip(1).map(|width| GAP + width).sum()
    }

    fn widen_to_fit<T: Alignable>(&mut self, row: &[T]) {
        if self.widths.len() < row.len() {
            self.widths.resize(row.len(), 0);
        }
        for (width, cell) in self.widths.iter_mut().zip(row) {
            *width = cell.screen_width().max(*width);
        }
    }

    fn join<T: Alignable>(&self, row: Vec<T>) -> T {
        let mut line = T::default();
        // Spaces are written only in front of a cell that has text, so no line ends in padding.
        let mut spaces_owed = 0;
        for (column, cell) in row.into_iter().enumerate() {
            let padding = self.widths[column] - cell.screen_width();
            let is_right_aligned = self.right_aligned.contains(&column);
            if is_right_aligned {
                spaces_owed += padding;
            }
            if cell.screen_width() > 0 {
                line.append(" ".repeat(spaces_owed).into());
                line.append(cell);
                spaces_owed = 0;
            }
            if !is_right_aligned {
                spaces_owed += padding;
            }
            spaces_owed += GAP;
        }
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_set_right_and_no_line_ends_in_padding() {
        let rows = [vec!["Sent", "1,400", ""], vec!["Capped", "9", "of sent"], vec!["Total"]];
        let rows = rows.map(|row| row.into_iter().map(String::from).collect());
        let lines: Vec<String> = Aligner::with_figures_in(1..2).align(rows.into());
        assert_eq!(lines, ["Sent    1,400", "Capped      9  of sent", "Total"]);
    }
}
