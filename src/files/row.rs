//! One row of any table.

use std::io;

use super::cell;

pub(super) const MAX_COLUMNS: usize = 1_000;

pub(super) type TableRows = Box<dyn Iterator<Item = io::Result<TableRow>> + Send>;

/// The cells of one row, kept end to end in one string.
#[derive(Clone, Debug, Default)]
pub struct TableRow {
    /// Where the row starts, as an editor or a spreadsheet counts.
    pub line: u64,
    text: String,
    ends: Vec<u32>,
}

impl TableRow {
    pub(super) fn at(line: u64) -> Self {
        Self { line, text: String::with_capacity(64), ends: Vec::with_capacity(8) }
    }

    pub(super) fn push(&mut self, written: &str) {
        self.text.push_str(cell::value(written));
        self.ends.push(self.text.len() as u32);
    }

    /// Returns a cell without the spaces around it. A cell beyond the row's end is empty.
    pub fn get(&self, column: usize) -> &str {
        let Some(&end) = self.ends.get(column) else { return "" };
        let start = if column == 0 { 0 } else { self.ends[column - 1] };
        &self.text[start as usize..end as usize]
    }

    /// Returns how much memory it takes.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + self.text.capacity() + self.ends.capacity() * size_of::<u32>()
    }

    pub(super) fn width(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.get(column))
    }

    pub(super) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }
}
