//! The one reader of tables: any format in, a header and a stream of data rows out.

use std::{
    collections::VecDeque,
    io::{self, Cursor, Read},
};

use super::{
    cell::key,
    decode::{Utf8Reader, preview},
    delimited::{Delimited, SEPARATORS, stated_separator},
    error::{FileError, invalid, quoted},
    explanation::{Explanation, FileOption},
    header::{self, SEARCH_ROWS, TableStart},
    input::{InputFile, read_block},
    json::{JsonItems, is_json},
    records,
    row::{TableRow, TableRows},
    workbook,
};

/// A header and the rows under it, before any column has a meaning.
pub(super) struct RawTable {
    pub name: String,
    /// For a list with no header, these are made up: `phone`, `column_2` and so on.
    pub headers: Vec<String>,
    pub has_header: bool,
    /// This counts any empty cells at the header's end.
    pub header_width: usize,
    /// What the user should know about how the file was read.
    pub notes: Vec<Explanation>,
    ahead: VecDeque<TableRow>,
    rest: TableRows,
}

/// Tells whether a cell is the header of the column that the table must have.
type HeaderTest<'a> = &'a dyn Fn(&str) -> bool;

impl RawTable {
    /// Opens a table. Its header is the row with a cell that `is_key_header`. `sheet` picks a workbook's
    /// sheet by name.
    pub fn open(
        source: InputFile,
        sheet: Option<&str>,
        is_key_header: HeaderTest,
    ) -> Result<Self, FileError> {
        let name = source.name().to_owned();
        let text = preview(source.head());
        let table = if workbook::is_workbook(source.head()) {
            Self::from_workbook(source, sheet, is_key_header)
        } else if let Some(cause) = not_a_table(source.head(), &text) {
            Err(cause.into())
        } else if is_json(&text) {
            let mut items = JsonItems::open(source);
            let notes = Vec::from_iter(items.encoding_note()?);
            let (header, rows) = records::read(items, &name)?;
            let headers = header.cells().map(str::to_owned).collect();
            Ok(Self { notes, ..Self::with_headers(headers, rows.into(), no_rows()) })
        } else {
            Self::from_text(source, is_key_header)
        };
        table.map(|table| Self { name: name.clone(), ..table }).map_err(|error| FileError::new(&name, error))
    }

    fn from_text(source: InputFile, is_key_header: HeaderTest) -> Result<Self, Explanation> {
        let mut text = Utf8Reader::new(source.into_bytes());
        let notes = Vec::from_iter(text.encoding_note()?);
        let head = read_block(&mut text)?;
        let separator = separator_of(&head, is_key_header);
        let rows = Delimited::new(Cursor::new(head).chain(text), separator);
        Ok(Self { notes, ..Self::from_rows(Box::new(rows), is_key_header)? })
    }

    fn from_workbook(
        source: InputFile,
        wanted: Option<&str>,
        is_key_header: HeaderTest,
    ) -> Result<Self, Explanation> {
        let mut sheets = workbook::read(source.into_bytes())?;
        let names = sheets.iter().map(|sheet| quoted(&sheet.name)).collect::<Vec<_>>().join(", ");
        let has_header =
            |rows: &[TableRow]| matches!(header::find(rows, is_key_header), Some(TableStart::Header { .. }));
        let tables: Vec<usize> = (0..sheets.len()).filter(|&index| has_header(&sheets[index].rows)).collect();
        let chosen = match (wanted, &tables[..]) {
            (Some(name), _) => sheets
                .iter()
                .position(|sheet| key(&sheet.name) == key(name))
                .ok_or_else(|| invalid(format!("no sheet is named {}. It has {names}", quoted(name))))?,
            (None, []) => sheets.iter().position(|sheet| !sheet.rows.is_empty()).ok_or_else(empty)?,
            (None, [only]) => *only,
            (None, _) => {
                let cause = format!("several sheets have phone numbers. Pick one of {names} with ");
                return Err(Explanation::new(cause).option(FileOption::Sheet));
            }
        };
        let several = sheets.len() > 1;
        let sheet = sheets.swap_remove(chosen);
        let mut table = Self::from_rows(Box::new(sheet.rows.into_iter().map(Ok)), is_key_header)?;
        if several {
            table.notes.push(format!("Read the sheet {}.", quoted(&sheet.name)).into());
        }
        Ok(table)
    }

    fn from_rows(rows: TableRows, is_key_header: HeaderTest) -> Result<Self, Explanation> {
        let mut rest: TableRows = Box::new(rows.filter(|row| !row.as_ref().is_ok_and(TableRow::is_empty)));
        let mut top = rest.by_ref().take(SEARCH_ROWS).collect::<io::Result<Vec<TableRow>>>()?;
        // With no phone column, the widest row stands in, so that the error can list the columns.
        let widest =
            (0..top.len()).rev().max_by_key(|&index| top[index].filled().count()).ok_or_else(empty)?;
        match header::find(&top, is_key_header).unwrap_or(TableStart::Header { width: 0, row: widest }) {
            TableStart::Header { row, .. } => {
                let data = top.split_off(row + 1);
                let mut headers: Vec<String> = top[row].cells().map(str::to_owned).collect();
                while headers.last().is_some_and(String::is_empty) {
                    headers.pop();
                }
                Ok(Self { header_width: top[row].width(), ..Self::with_headers(headers, data.into(), rest) })
            }
            TableStart::Data { row, column, .. } => {
                let data = top.split_off(row);
                let width = data.iter().map(TableRow::width).max().unwrap_or_default();
                let title =
                    |at: usize| if at == column { "phone".into() } else { format!("column_{}", at + 1) };
                Ok(Self {
                    has_header: false,
                    ..Self::with_headers((0..width).map(title).collect(), data.into(), rest)
                })
            }
        }
    }

    fn with_headers(headers: Vec<String>, ahead: VecDeque<TableRow>, rest: TableRows) -> Self {
        let header_width = headers.len();
        Self { name: String::new(), headers, header_width, has_header: true, notes: Vec::new(), ahead, rest }
    }

    /// Returns up to `count` coming rows, which stay to be read.
    pub fn peek(&mut self, count: usize) -> Result<impl Iterator<Item = &TableRow> + Clone, FileError> {
        while self.ahead.len() < count {
            let Some(row) = self.pull()? else { break };
            self.ahead.push_back(row);
        }
        Ok(self.ahead.iter().take(count))
    }

    /// Returns how many rows are known to be left, which for a stream is only those that were peeked at.
    pub fn rows_known(&self) -> usize {
        self.ahead.len() + self.rest.size_hint().1.unwrap_or(0)
    }

    pub fn next_row(&mut self) -> Result<Option<TableRow>, FileError> {
        match self.ahead.pop_front() {
            Some(row) => Ok(Some(row)),
            None => self.pull(),
        }
    }

    fn pull(&mut self) -> Result<Option<TableRow>, FileError> {
        match self.rest.next().transpose() {
            Ok(row) => Ok(row),
            Err(error) => {
                self.rest = no_rows();
                Err(FileError::new(&self.name, error))
            }
        }
    }
}

/// How well a separator splits the top of a file. A better fit compares greater.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SeparatorFit {
    NoTable { widest_row: usize },
    Table { width: usize, has_header: bool },
}

/// Returns the separator that the file states, or else the one that fits best. A tie goes to the comma.
fn separator_of(head: &[u8], is_key_header: HeaderTest) -> u8 {
    if let Some(separator) = stated_separator(&String::from_utf8_lossy(&head[..head.len().min(16)])) {
        return separator;
    }
    let fit = |&separator: &u8| {
        let rows = Delimited::new(head, separator).map_while(Result::ok);
        let top: Vec<TableRow> = rows.filter(|row| !row.is_empty()).take(SEARCH_ROWS).collect();
        match header::find(&top, is_key_header) {
            Some(TableStart::Header { width, .. }) => SeparatorFit::Table { width, has_header: true },
            Some(TableStart::Data { width, .. }) => SeparatorFit::Table { width, has_header: false },
            None => SeparatorFit::NoTable { widest_row: top.iter().map(TableRow::width).max().unwrap_or(0) },
        }
    };
    SEPARATORS.into_iter().rev().max_by_key(fit).unwrap_or(b',')
}

fn no_rows() -> TableRows {
    Box::new(std::iter::empty())
}

fn empty() -> io::Error {
    invalid("the file is empty. Export it again")
}

/// Recognises the formats that people mistake for a table, and returns the cause and the cure.
fn not_a_table(head: &[u8], text: &str) -> Option<&'static str> {
    let controls =
        text.chars().take(4096).filter(|c| matches!(c, '\u{1}'..='\u{8}' | '\u{e}'..='\u{19}')).count();
    let opens =
        |tag: &str| text.trim_start().get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
    match head {
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Some(
            "this is an old .xls workbook, or one with a password. Save it as xlsx or CSV, with no password",
        ),
        [0x1f, 0x8b, ..] => Some("this file is compressed. Unpack it first, with gunzip"),
        [b'%', b'P', b'D', b'F', ..] => Some("this is a PDF. Export the report as CSV or xlsx"),
        _ if ["<!doctype", "<html", "<?xml", "<table"].into_iter().any(opens) => {
            Some("this is a web page or XML. If it opens in a spreadsheet, save it from there as xlsx or CSV")
        }
        _ if controls > 16 => Some("this is not a text file or an xlsx workbook. Export it as CSV or xlsx"),
        _ => None,
    }
}
