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
    input::{InputFile, read_head},
    json::is_json,
    records,
    row::{TableRow, TableRows},
    workbook,
};

pub(super) struct RawTable {
    pub name: String,
    /// Made up (`phone`, `column_2`) for a list without a header.
    pub headers: Vec<String>,
    pub has_header: bool,
    /// With any empty cells at the header's end.
    pub header_width: usize,
    /// What the user should know about how the file was read.
    pub notes: Vec<Explanation>,
    ahead: VecDeque<TableRow>,
    rest: TableRows,
}

type NamesPhone<'a> = &'a dyn Fn(&str) -> bool;

impl RawTable {
    /// The header is the row with a cell that `names_phone`. `sheet` picks a workbook's sheet by name.
    pub fn open(source: InputFile, sheet: Option<&str>, names_phone: NamesPhone) -> Result<Self, FileError> {
        let name = source.name().to_owned();
        let text = preview(source.head());
        let table = if workbook::is_workbook(source.head()) {
            Self::from_workbook(source, sheet, names_phone)
        } else if let Some(cause) = not_a_table(source.head(), &text) {
            Err(cause.into())
        } else if is_json(&text) {
            let (header, rows) = records::read(source)?;
            Ok(Self::under(header.cells().map(str::to_owned).collect(), rows.into(), no_rows()))
        } else {
            Self::from_text(source, names_phone)
        };
        table.map(|table| Self { name: name.clone(), ..table }).map_err(|error| FileError::new(&name, error))
    }

    fn from_text(source: InputFile, names_phone: NamesPhone) -> Result<Self, Explanation> {
        let mut text = Utf8Reader::new(source.into_bytes());
        let head = read_head(&mut text)?;
        let evidence = |&separator: &u8| {
            let rows = Delimited::new(&head[..], separator).map_while(Result::ok);
            let top: Vec<TableRow> = rows.filter(|row| !row.is_empty()).take(SEARCH_ROWS).collect();
            let start = header::find(&top, names_phone);
            let widest = top.iter().map(TableRow::width).max().filter(|_| start.is_none());
            (start.map(|start| (start.width(), matches!(start, TableStart::Header { .. }))), widest)
        };
        let separator = stated_separator(&String::from_utf8_lossy(&head[..head.len().min(16)]))
            .or_else(|| SEPARATORS.into_iter().rev().max_by_key(evidence))
            .unwrap_or(b',');
        Self::from_rows(Box::new(Delimited::new(Cursor::new(head).chain(text), separator)), names_phone)
    }

    fn from_workbook(
        source: InputFile,
        wanted: Option<&str>,
        names_phone: NamesPhone,
    ) -> Result<Self, Explanation> {
        let mut sheets = workbook::read(source.into_bytes())?;
        let names = sheets.iter().map(|sheet| quoted(&sheet.name)).collect::<Vec<_>>().join(", ");
        let has_header =
            |rows: &[TableRow]| matches!(header::find(rows, names_phone), Some(TableStart::Header { .. }));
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
        let mut table = Self::from_rows(Box::new(sheet.rows.into_iter().map(Ok)), names_phone)?;
        if several {
            table.notes.push(format!("Read the sheet {}.", quoted(&sheet.name)).into());
        }
        Ok(table)
    }

    fn from_rows(rows: TableRows, names_phone: NamesPhone) -> Result<Self, Explanation> {
        let mut rest: TableRows = Box::new(rows.filter(|row| !row.as_ref().is_ok_and(TableRow::is_empty)));
        let mut top = rest.by_ref().take(SEARCH_ROWS).collect::<io::Result<Vec<TableRow>>>()?;
        // With no phone column, the widest row stands in, so that the error can list the columns.
        let widest =
            (0..top.len()).rev().max_by_key(|&index| top[index].filled().count()).ok_or_else(empty)?;
        match header::find(&top, names_phone).unwrap_or(TableStart::Header { width: 0, row: widest }) {
            TableStart::Header { row, .. } => {
                let data = top.split_off(row + 1);
                let mut headers: Vec<String> = top[row].cells().map(str::to_owned).collect();
                while headers.pop_if(|header| header.is_empty()).is_some() {}
                Ok(Self { header_width: top[row].width(), ..Self::under(headers, data.into(), rest) })
            }
            TableStart::Data { row, column, .. } => {
                let data = top.split_off(row);
                let width = data.iter().map(TableRow::width).max().unwrap_or_default();
                let title =
                    |at: usize| if at == column { "phone".into() } else { format!("column_{}", at + 1) };
                Ok(Self {
                    has_header: false,
                    ..Self::under((0..width).map(title).collect(), data.into(), rest)
                })
            }
        }
    }

    fn under(headers: Vec<String>, ahead: VecDeque<TableRow>, rest: TableRows) -> Self {
        let header_width = headers.len();
        Self { name: String::new(), headers, header_width, has_header: true, notes: Vec::new(), ahead, rest }
    }

    /// Up to `count` coming rows, which stay to be read.
    pub fn peek(&mut self, count: usize) -> Result<impl Iterator<Item = &TableRow> + Clone, FileError> {
        while self.ahead.len() < count {
            let Some(row) = self.pull()? else { break };
            self.ahead.push_back(row);
        }
        Ok(self.ahead.iter().take(count))
    }

    pub fn next_row(&mut self) -> Result<Option<TableRow>, FileError> {
        self.ahead.pop_front().map_or_else(|| self.pull(), |row| Ok(Some(row)))
    }

    fn pull(&mut self) -> Result<Option<TableRow>, FileError> {
        self.rest.next().transpose().map_err(|error| {
            self.rest = no_rows();
            FileError::new(&self.name, error)
        })
    }
}

fn no_rows() -> TableRows {
    Box::new(std::iter::empty())
}

fn empty() -> io::Error {
    invalid("the file is empty. Export it again")
}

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
