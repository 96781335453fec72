//! Reads the sheets of an xlsx workbook as rows of text.

use std::{
    io::{self, Cursor, Read},
    panic::{AssertUnwindSafe, catch_unwind},
};

use calamine::{DataRef, Reader as _, SheetType, SheetVisible, Xlsx};

use super::{
    error::invalid,
    row::{MAX_COLUMNS, TableRow},
};

const MAX_FILE_BYTES: u64 = 100 << 20;
const MAX_UNPACKED_BYTES: u64 = 1 << 30;

/// One sheet of a workbook, without its empty rows.
pub(super) struct Worksheet {
    pub name: String,
    pub rows: Vec<TableRow>,
}

pub(super) fn is_workbook(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04")
}

/// Reads the visible sheets, in order.
pub(super) fn read(input: impl Read) -> io::Result<Vec<Worksheet>> {
    let mut bytes = Vec::new();
    input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES || unpacked_size(&bytes) > MAX_UNPACKED_BYTES {
        return Err(too_large());
    }
    // The parser indexes by numbers that it finds in the file.
    catch_unwind(AssertUnwindSafe(|| sheets(bytes))).unwrap_or_else(|_| Err(unreadable("it is damaged")))
}

fn too_large() -> io::Error {
    invalid("the workbook is over the limit of 100 MiB (1 GiB unpacked). Save it as CSV, which has no limit")
}

fn unreadable(why: impl std::fmt::Display) -> io::Error {
    invalid(format!(
        "not a readable xlsx workbook ({why}). Unzip it if it is an archive, or save it as xlsx or CSV"
    ))
}

/// Returns the total size that the archive's directory declares.
fn unpacked_size(archive: &[u8]) -> u64 {
    let entries = memchr::memmem::find_iter(archive, b"PK\x01\x02");
    let sizes =
        entries.filter_map(|at| archive.get(at + 24..at + 28)?.try_into().ok().map(u32::from_le_bytes));
    // The largest value only says that the size is kept elsewhere.
    sizes.filter(|&size| size != u32::MAX).map(u64::from).sum()
}

fn sheets(bytes: Vec<u8>) -> io::Result<Vec<Worksheet>> {
    let mut workbook: Xlsx<_> = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let shown = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    let mut sheets = Vec::new();
    let mut size = 0;
    for name in names {
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(unreadable)?;
        let mut rows: Vec<TableRow> = Vec::new();
        while let Some(cell) = cells.next_cell().map_err(unreadable)? {
            let (row_index, column) = cell.get_position();
            let line = u64::from(row_index) + 1;
            let column = column as usize;
            let text = text(cell.get_value());
            if text.is_empty() {
                continue;
            }
            if column >= MAX_COLUMNS {
                return Err(invalid(format!("line {line}: the row is over the limit of 1,000 columns")));
            }
            let mut row = rows.pop_if(|row| row.line == line).unwrap_or_else(|| TableRow::at(line));
            size += (text.len() + size_of::<usize>() * column.saturating_sub(row.width())) as u64;
            if size > MAX_UNPACKED_BYTES {
                return Err(too_large());
            }
            while row.width() < column {
                row.push("");
            }
            row.push(&text);
            rows.push(row);
        }
        sheets.push(Worksheet { name, rows });
    }
    Ok(sheets)
}

fn text(value: &DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        // A phone number in a column formatted as dates is no date.
        DataRef::DateTime(date) if !(1.0..100_000.0).contains(&date.as_f64()) => date.as_f64().to_string(),
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            let day = format!("{year:04}-{month:02}-{day:02}");
            if date.as_f64().fract() == 0.0 {
                day
            } else {
                format!("{day} {hour:02}:{minute:02}:{second:02}")
            }
        }
    }
}
