//! Splits CSV and its relatives into rows.
//!
//! The `csv` crate writes our files but does not read users': it miscounts lines after blank rows and
//! bare carriage returns, takes `a, "b, c"` for three cells, and lets one unclosed quote swallow
//! the rest of the file without a word.

use std::io::{self, BufRead};

use super::{
    error::invalid,
    row::{MAX_COLUMNS, TableRow},
};

pub(super) const SEPARATORS: [u8; 4] = *b",;\t|";
const MAX_ROW_BYTES: usize = 1 << 20;

/// A streaming CSV parser, which yields rows with their line numbers.
pub(super) struct Delimited<R> {
    input: R,
    separator: u8,
    line: u64,
    after_return: bool,
    cell: Vec<u8>,
}

/// Where in a cell the parser is.
#[derive(Clone, Copy, PartialEq)]
enum CellPosition {
    CellStart,
    Bare,
    Quotes,
    /// The parser has just met a quote inside quotes, which is either doubled or closes them.
    Quote,
    /// The parser is among the spaces after a closing quote.
    Closed,
}

impl<R: BufRead> Delimited<R> {
    pub fn new(input: R, separator: u8) -> Self {
        Self { input, separator, line: 1, after_return: false, cell: Vec::new() }
    }

    fn read(&mut self) -> io::Result<Option<TableRow>> {
        let mut row = TableRow::at(self.line);
        let mut within = CellPosition::CellStart;
        let mut size = 0;
        let mut quote_line = self.line;
        let unclosed = |line| {
            invalid(format!("line {line}: a quote (\") opens and is never closed. Close or remove it"))
        };
        loop {
            let block = self.input.fill_buf()?;
            if block.is_empty() {
                if within == CellPosition::Quotes {
                    return Err(unclosed(quote_line));
                }
                end_cell(&mut row, &mut self.cell);
                return Ok((!row.is_empty()).then_some(row));
            }
            let mut used = 0;
            let mut complete = false;
            for &byte in block {
                used += 1;
                let ends_pair = self.after_return && byte == b'\n';
                self.after_return = byte == b'\r';
                let ends_line = matches!(byte, b'\r' | b'\n') && !ends_pair;
                self.line += u64::from(ends_line);
                match (within, byte) {
                    (CellPosition::Quotes, b'"') => within = CellPosition::Quote,
                    (CellPosition::Quotes, _) => self.cell.push(byte),
                    _ if ends_pair => {}
                    _ if ends_line || byte == self.separator => {
                        end_cell(&mut row, &mut self.cell);
                        within = CellPosition::CellStart;
                        complete = ends_line;
                        if complete {
                            break;
                        }
                    }
                    (CellPosition::CellStart, b' ') => {}
                    (CellPosition::CellStart, b'"') => {
                        within = CellPosition::Quotes;
                        quote_line = self.line;
                    }
                    (CellPosition::Quote, b'"') => {
                        self.cell.push(byte);
                        within = CellPosition::Quotes;
                    }
                    (CellPosition::Quote | CellPosition::Closed, b' ') => {
                        self.cell.push(byte);
                        within = CellPosition::Closed;
                    }
                    // What seemed to close a stray quote, lines later, opens some other cell.
                    (CellPosition::Quote | CellPosition::Closed, _) if quote_line < self.line => {
                        return Err(unclosed(quote_line));
                    }
                    _ => {
                        self.cell.push(byte);
                        within = CellPosition::Bare;
                    }
                }
            }
            self.input.consume(used);
            size += used;
            if size > MAX_ROW_BYTES && within == CellPosition::Quotes {
                return Err(unclosed(quote_line));
            }
            if size > MAX_ROW_BYTES || row.width() > MAX_COLUMNS {
                let limit = "the limit of 1 MiB and 1,000 columns";
                return Err(invalid(format!("line {}: the row is over {limit}. Is this a table?", row.line)));
            }
            if complete {
                return Ok(Some(row));
            }
        }
    }
}

fn end_cell(row: &mut TableRow, cell: &mut Vec<u8>) {
    row.push(&String::from_utf8_lossy(cell));
    cell.clear();
}

impl<R: BufRead> Iterator for Delimited<R> {
    type Item = io::Result<TableRow>;
    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// Returns the separator that a first line such as Excel's `sep=;` names.
pub(super) fn stated_separator(text: &str) -> Option<u8> {
    let (hint, rest) = text.trim_start_matches('"').split_at_checked(4)?;
    let separator = rest.bytes().next().filter(|byte| byte.is_ascii_punctuation() || *byte == b'\t')?;
    hint.eq_ignore_ascii_case("sep=").then_some(separator)
}
