//! Writes CSV in which phones stay text and customers' words never become a formula.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use csv::{Terminator, WriterBuilder};

use super::cell::{all_digits, needs_guard, trim};
use crate::{domain::types::Address, text::safe};

/// What a CSV file is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A byte-order mark, so that Excel shows every script, and phones as `="+91…"`, so that it keeps every digit.
    Spreadsheet,
    /// For a provider's upload form or a script: no mark, and phones as `+91…`.
    Plain,
    /// Plain, with control characters made visible.
    Terminal,
}

/// One cell to write.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    Text(&'a str),
    Address(&'a Address),
}

/// A CSV writer that guards against formula injection.
pub struct CsvWriter<W: Write> {
    out: csv::Writer<W>,
    style: Style,
}

impl<W: Write> CsvWriter<W> {
    pub fn new<'a>(mut out: W, style: Style, headers: impl IntoIterator<Item = &'a str>) -> io::Result<Self> {
        let mut ending = Terminator::Any(b'\n');
        if style == Style::Spreadsheet {
            out.write_all("\u{feff}".as_bytes())?;
            ending = Terminator::CRLF;
        }
        let mut writer = Self { out: WriterBuilder::new().terminator(ending).from_writer(out), style };
        writer.row(headers.into_iter().map(Cell::Text))?;
        Ok(writer)
    }

    pub fn row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> io::Result<()> {
        let style = self.style;
        let fields = cells.into_iter().map(|cell| match cell {
            Cell::Text(text) => written(text, style).into_owned(),
            Cell::Address(address) => written(&address.to_string(), style).into_owned(),
        });
        // The crate's own conversion would hide a closed pipe.
        self.out.write_record(fields).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("cannot write the row: {other:?}")),
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Returns a cell's text, wrapped or guarded as `style` needs.
fn written(text: &str, style: Style) -> Cow<'_, str> {
    let text = if style == Style::Terminal { safe(trim(text)) } else { Cow::Borrowed(trim(text)) };
    // Excel would turn these into a sum, drop a leading zero, or round them.
    let is_phone =
        text.strip_prefix('+').is_some_and(|rest| all_digits(&rest.replace([' ', '-', '(', ')'], "")));
    let is_code = all_digits(&text) && (text.len() > 9 || (text.len() > 1 && text.starts_with('0')));
    let is_negative = text.strip_prefix('-').is_some_and(|rest| all_digits(&rest.replacen('.', "", 1)));
    if style == Style::Spreadsheet && (is_phone || is_code) {
        Cow::Owned(format!("=\"{text}\""))
    } else if needs_guard(&text) && !is_phone && !is_negative {
        Cow::Owned(format!("'{text}"))
    } else {
        text
    }
}
