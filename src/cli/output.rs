//! Data goes to standard output and remarks to standard error. Each call prints one line, in which
//! nothing that a stranger wrote can act on the terminal.

use std::{
    fmt::{Display, Write as _},
    io::{self, Write},
};

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::{Error, Result};
use crate::domain::text::{is_unsafe, safe};

pub fn line(text: impl Display) -> Result {
    bytes(format!("{}\n", safe(&text.to_string())).as_bytes())
}

pub fn lines(lines: impl IntoIterator<Item = impl Display>) -> Result {
    bytes(
        lines
            .into_iter()
            .map(|line| safe(&line.to_string()).into_owned() + "\n")
            .collect::<String>()
            .as_bytes(),
    )
}

pub fn remark(text: impl Display) {
    // With standard error gone, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", safe(&text.to_string()));
}

pub fn json(value: &impl Serialize) -> Result {
    json_lines([value])
}

pub fn json_lines(values: impl IntoIterator<Item = impl Serialize>) -> Result {
    let lines = values.into_iter().map(|value| json_line(&value));
    bytes(lines.collect::<Result<String>>()?.as_bytes())
}

/// JSON escapes only C0 controls by itself; the other unsafe characters get the same treatment.
fn json_line(value: &impl Serialize) -> Result<String> {
    let text = serde_json::to_string(value).map_err(Error::failed)?;
    let mut line = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        if is_unsafe(c) {
            _ = write!(line, "\\u{:04x}", c as u32);
        } else {
            line.push(c);
        }
    }
    Ok(line + "\n")
}

/// Exactly these bytes: for files and scripts, not for strangers' text.
pub fn bytes(data: &[u8]) -> Result {
    let mut out = io::stdout().lock();
    out.write_all(data).and_then(|()| out.flush()).map_err(write_error)
}

/// What a failed write to standard output means.
pub fn write_error(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Error::ClosedPipe,
        _ => Error::failed(format!("cannot write the output: {error}")),
    }
}

/// For output that comes before a decision or a verdict, which a reader who left must not change.
pub fn even_if_unread(written: Result) -> Result {
    if written == Err(Error::ClosedPipe) { Ok(()) } else { written }
}

/// Prints rows in aligned columns. A heading is just the first row.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Result {
    lines(Columns::new().align(rows))
}

/// Remembers its widths, so that the pages of a long listing line up.
pub struct Columns<const N: usize>([usize; N]);

impl<const N: usize> Columns<N> {
    pub fn new() -> Self {
        Self([0; N])
    }

    pub fn align(&mut self, rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
        let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| safe(&cell).into_owned())).collect();
        for (column, width) in self.0.iter_mut().enumerate() {
            *width = rows.iter().map(|row| row[column].width()).fold(*width, usize::max);
        }
        let padded =
            |(cell, width): (&String, usize)| format!("{cell}{}", " ".repeat(width + 2 - cell.width()));
        rows.iter()
            .map(|row| row.iter().zip(self.0).map(padded).collect::<String>().trim_end().into())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_its_value_and_loses_its_controls() {
        let text = "a\u{9b}2J\u{202e}\n";
        let line = json_line(&text).unwrap();
        assert_eq!(line, "\"a\\u009b2J\\u202e\\n\"\n");
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), text);
    }

    #[test]
    fn columns_align_by_cells_on_screen() {
        let rows = [["你好", "a"], ["x", "\x1b"]].map(|row| row.map(String::from));
        assert_eq!(Columns::new().align(rows), ["你好  a", "x     \\u001b"]);
    }
}
