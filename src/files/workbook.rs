//! Reads the sheets of an xlsx workbook as rows of text.

use std::{
    io::{self, BufRead, BufReader, Cursor, Read},
    panic::{AssertUnwindSafe, catch_unwind},
};

use calamine::{DataRef, Reader as _, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::{
    error::invalid,
    row::{MAX_COLUMNS, TableRow},
};

const MAX_FILE_BYTES: u64 = 100 << 20;
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// The parser holds a whole cell in memory, and all the text that cells share.
const MAX_CELL_BYTES: u64 = 4 << 20;
const MAX_SHARED_TEXT_BYTES: u64 = 100 << 20;
/// The most memory that the rows may take.
const MAX_ROWS_BYTES: usize = 256 << 20;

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
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    check_unpacked_sizes(&bytes)?;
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

/// Unpacks the archive without keeping it, since the sizes that it declares may be false.
fn check_unpacked_sizes(archive: &[u8]) -> io::Result<()> {
    let mut archive = ZipArchive::new(Cursor::new(archive)).map_err(unreadable)?;
    let mut total = 0;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        let name = part.name().map_err(unreadable)?.to_lowercase();
        if !name.ends_with(".xml") {
            continue;
        }
        let room = MAX_UNPACKED_BYTES - total;
        total += unpacked_size(
            part,
            if name.contains("sharedstrings") { room.min(MAX_SHARED_TEXT_BYTES) } else { room },
        )?;
    }
    Ok(())
}

fn unpacked_size(xml: impl Read, most: u64) -> io::Result<u64> {
    let mut xml = BufReader::new(xml);
    let mut size = 0;
    loop {
        let up_to_a_tag = xml.by_ref().take(MAX_CELL_BYTES).skip_until(b'<').map_err(unreadable)? as u64;
        size += up_to_a_tag;
        match up_to_a_tag {
            0 => return Ok(size),
            MAX_CELL_BYTES => {
                return Err(invalid("a cell is over the limit of 4 MiB. Clear it, and save the file again"));
            }
            _ if size > most => return Err(too_large()),
            _ => {}
        }
    }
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
            let size_before = if row.width() == 0 { 0 } else { row.bytes() };
            while row.width() < column {
                row.push("");
            }
            row.push(&text);
            size += row.bytes() - size_before;
            if size > MAX_ROWS_BYTES {
                return Err(invalid(format!(
                    "line {line}: the rows so far take over 256 MiB. Delete any stray cells far to the right, or save it as CSV"
                )));
            }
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
