//! A table about people: its columns are mapped, and its phones and times can be read.

use std::{collections::BTreeMap, fmt};

use jiff::tz::TimeZone;
use unicode_normalization::UnicodeNormalization;

use super::{
    cell::{is_blank, snake_case},
    columns::{ColumnChoice, Field, Mapping, names_phone},
    date::{DateOrder, Stamp, read_time},
    error::{FileError, quoted},
    header::is_aside,
    phone::{Region, read_address},
    row::Row,
    source::Source,
    table::Table,
};
use crate::domain::{address::Address, text::safe, time::Time};

/// How many rows are searched for a date that shows whether days or months come first.
const EVIDENCE_ROWS: usize = 20_000;

/// What a file does not say about itself.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub country: Option<Region>,
    /// For times that name no zone.
    pub zone: TimeZone,
    pub date_order: Option<DateOrder>,
    pub columns: Vec<ColumnChoice>,
    /// A workbook's sheet, by name.
    pub sheet: Option<String>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { country: None, zone: TimeZone::UTC, date_order: None, columns: Vec::new(), sheet: None }
    }
}

/// How a file was understood, for the user to check.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// Each field, with the header of a column that it is read from.
    pub columns: Vec<(&'static str, String)>,
    /// What was assumed, in sentences.
    pub notes: Vec<String>,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (field, header) in &self.columns {
            writeln!(f, "  {field:<13} = {}", safe(header))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "  {note}"))
    }
}

pub(super) struct Sheet {
    pub table: Table,
    pub mapping: Mapping,
    /// Totals, remarks and repeated headers passed over so far.
    pub asides: u64,
    options: ReadOptions,
    /// The columns that no field reads, by their names in lower snake case.
    others: Vec<(usize, String)>,
}

impl Sheet {
    /// `fields` are read besides the phone and its country code.
    pub fn open(source: Source, fields: &[Field], options: &ReadOptions) -> Result<Self, FileError> {
        let table =
            Table::open(source, options.sheet.as_deref(), &|cell| names_phone(cell, &options.columns))?;
        let fields = [&[Field::Phone, Field::CountryCode], fields].concat();
        let mapping = Mapping::new(&table.headers, &fields, &options.columns)
            .map_err(|cause| FileError::new(&table.name, cause))?;
        let names = table.headers.iter().map(|header| snake_case(header)).enumerate();
        let is_free = |column: usize| mapping.0.iter().all(|pair| pair.1 != column);
        let others = names.filter(|(column, name)| is_free(*column) && !name.is_empty()).collect();
        Ok(Self { table, mapping, asides: 0, options: options.clone(), others })
    }

    /// Settles the order of day and month from the coming rows of these fields, and notes what is assumed.
    pub fn settle_dates(&mut self, fields: &[Field]) -> Result<(), FileError> {
        let columns: Vec<usize> = fields.iter().filter_map(|&field| self.mapping.first(field)).collect();
        if columns.is_empty() {
            return Ok(());
        }
        let (name, headers) = (self.table.name.clone(), self.table.headers.clone());
        let (mut day_first, mut month_first, mut ambiguous, mut zoneless) = (None, None, None, false);
        for row in self.table.peek(EVIDENCE_ROWS)? {
            for &column in &columns {
                let Some(stamp) = Stamp::read(row.get(column)) else { continue };
                let example = || format!("{} on line {}", quoted(row.get(column)), row.line);
                match stamp.evidence() {
                    Some(DateOrder::DayFirst) => _ = day_first.get_or_insert_with(example),
                    Some(DateOrder::MonthFirst) => _ = month_first.get_or_insert_with(example),
                    None if stamp.is_ambiguous() => _ = ambiguous.get_or_insert_with(example),
                    None => {}
                }
                zoneless = zoneless || !stamp.under(&headers[column]).has_zone();
            }
        }
        if zoneless {
            let zone = self.options.zone.iana_name().unwrap_or("the local zone");
            self.table
                .notes
                .push(format!("Times without a zone are read as {zone}; --timezone changes that."));
        }
        let refuse =
            |cause: String| Err(FileError::new(&name, format!("{cause}. Pass --date-order dmy or mdy")));
        let (order, first, example) = match (day_first, month_first, ambiguous) {
            _ if self.options.date_order.is_some() => return Ok(()),
            (None, None, None) => return Ok(()),
            (None, None, Some(date)) => return refuse(format!("{date} could be day or month first")),
            (Some(day), Some(month), _) => {
                return refuse(format!("{day} is day first, but {month} is month first"));
            }
            (Some(example), None, _) => (DateOrder::DayFirst, "day", example),
            (None, Some(example), _) => (DateOrder::MonthFirst, "month", example),
        };
        self.options.date_order = Some(order);
        self.table.notes.push(format!("Dates are read {first} first, as {example} must be."));
        Ok(())
    }

    pub fn layout(&self) -> Layout {
        let column = |&(field, column): &(Field, usize)| (field.name(), self.table.headers[column].clone());
        let mut notes = self.table.notes.clone();
        notes.extend((!self.table.has_header).then(|| "The file has no header row.".to_owned()));
        Layout { columns: self.mapping.0.iter().map(column).collect(), notes }
    }

    /// The next row about a person.
    pub fn next_row(&mut self) -> Result<Option<Row>, FileError> {
        while let Some(row) = self.table.next_row()? {
            let phone = self.cell(&row, Field::Phone);
            let repeats_header = self.mapping.all(Field::Phone).any(|column| {
                self.table.has_header && row.get(column).eq_ignore_ascii_case(&self.table.headers[column])
            });
            if !repeats_header && !is_aside(&row, phone) {
                return Ok(Some(row));
            }
            self.asides += 1;
        }
        Ok(None)
    }

    /// The field's first cell that says something.
    pub fn cell<'a>(&self, row: &'a Row, field: Field) -> &'a str {
        self.mapping.all(field).map(|column| row.get(column)).find(|cell| !is_blank(cell)).unwrap_or_default()
    }

    pub fn address(&self, row: &Row) -> Result<Address, String> {
        if row.cells().skip(self.table.headers.len()).any(|cell| !cell.is_empty()) {
            return Err("the row has more cells than the header, so its columns may have slipped. \
                        Put quotes around text that has a separator in it, and give every column a title"
                .into());
        }
        let phone = self.cell(row, Field::Phone);
        match self.cell(row, Field::CountryCode) {
            code if code.is_empty() || phone.starts_with('+') => read_address(phone, self.options.country),
            code => read_address(phone, Some(code.parse()?)),
        }
    }

    pub fn time(&self, row: &Row, field: Field) -> Result<Option<Time>, String> {
        let text = self.cell(row, field);
        let Some(column) = self.mapping.first(field).filter(|_| !matches!(text, "" | "0")) else {
            return Ok(None);
        };
        let header = &self.table.headers[column];
        let ReadOptions { zone, date_order, .. } = &self.options;
        let time = match Stamp::read(text) {
            Some(stamp) => stamp.under(header).resolve(text, zone, *date_order),
            None => read_time(text, zone, *date_order),
        };
        time.map(Some).map_err(|cause| format!("in {}, {cause}", quoted(header)))
    }

    /// The filled cells that no field reads.
    pub fn other_cells(&self, row: &Row) -> BTreeMap<String, String> {
        let filled = self.others.iter().rev().filter(|(column, _)| !row.get(*column).is_empty());
        filled.map(|(column, name)| (name.clone(), row.get(*column).nfc().collect())).collect()
    }
}
