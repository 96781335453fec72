//! A table about people: its columns are mapped, and its phones and times can be read.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use unicode_normalization::UnicodeNormalization;

use super::{
    cell::{is_blank, snake_case},
    columns::{ColumnChoice, ColumnMapping, MappedColumn, filled, names_phone},
    date::{DateOrder, WrittenTime, ask_for_date_order, read_time},
    error::{FileError, quoted},
    explanation::{Explanation, FileOption, OptionWording},
    fields::ColumnField,
    header::is_decoration,
    input::InputFile,
    phone::{ColumnHabit, Region, read_abroad, read_in_column},
    row::TableRow,
    table::RawTable,
};
use crate::{
    domain::types::{Address, Time},
    text::safe,
};

/// How many rows are searched for a date that shows whether days or months come first.
const EVIDENCE_ROWS: usize = 20_000;
/// How many rows are looked at to learn what a file's columns hold.
const SAMPLE_ROWS: usize = 1_000;

/// What a file does not say about itself.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub country: Option<Region>,
    /// This is the zone of times that name none.
    pub zone: TimeZone,
    pub date_order: Option<DateOrder>,
    pub columns: Vec<ColumnChoice>,
    /// A workbook's sheet, by name.
    pub sheet: Option<String>,
    /// The campaign whose rows are wanted, if the file turns out to be a log of several.
    pub campaign: Option<String>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            country: None,
            zone: TimeZone::UTC,
            date_order: None,
            columns: Vec::new(),
            sheet: None,
            campaign: None,
        }
    }
}

/// How a file was understood, for the user to check.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileLayout {
    /// Each field, with the header of a column that it is read from.
    pub columns: Vec<(&'static str, String)>,
    /// What was assumed, in sentences.
    pub notes: Vec<Explanation>,
}

impl FileLayout {
    /// Returns one indented line for each column and each note.
    pub fn lines(&self, wording: OptionWording) -> Vec<String> {
        let columns = self.columns.iter().map(|(field, header)| format!("  {field:<13} = {}", safe(header)));
        let notes = self.notes.iter().map(|note| format!("  {}", note.worded(wording)));
        columns.chain(notes).collect()
    }
}

/// A table whose rows are about people.
pub(super) struct PeopleTable {
    pub table: RawTable,
    pub mapping: ColumnMapping,
    /// Totals, remarks and repeated headers passed over so far.
    pub skipped_rows: u64,
    /// The first rows.
    pub sample: Vec<TableRow>,
    pub options: ReadOptions,
    /// The habit of each column of phones.
    habits: Vec<(usize, ColumnHabit)>,
    /// Each column of dates whose time of day is in the next column.
    split_times: Vec<usize>,
    /// The columns that are kept as a row's data, by their names in lower snake case.
    others: Vec<(usize, String)>,
}

impl PeopleTable {
    /// Opens a table, and maps `fields` as well as the phone and its country code.
    pub fn open(source: InputFile, fields: &[ColumnField], options: &ReadOptions) -> Result<Self, FileError> {
        let mut table =
            RawTable::open(source, options.sheet.as_deref(), &|cell| names_phone(cell, &options.columns))?;
        let sample: Vec<TableRow> = table.peek(SAMPLE_ROWS)?.cloned().collect();
        let fields = [&[ColumnField::Phone, ColumnField::CountryCode], fields].concat();
        let mapping = ColumnMapping::new(&table.headers, &sample, &fields, &options.columns)
            .map_err(|cause| FileError::new(&table.name, cause))?;
        let options = options.clone();
        let mut people = Self {
            table,
            mapping,
            skipped_rows: 0,
            sample,
            options,
            habits: Vec::new(),
            split_times: Vec::new(),
            others: Vec::new(),
        };
        people.learn_habits();
        people.find_split_times();
        people.choose_data();
        Ok(people)
    }

    /// Judges each column of phones as a whole, and says where that changes how a number is read.
    fn learn_habits(&mut self) {
        let country = self.options.country;
        for column in self.mapping.all(ColumnField::Phone).chain(self.mapping.all(ColumnField::From)) {
            let cells = filled(&self.sample, column);
            let habit = ColumnHabit::of(cells.iter().copied(), country);
            self.habits.push((column, habit));
            if habit == ColumnHabit::Coded && country.is_some() {
                let header = quoted(&self.table.headers[column]);
                self.table.notes.push(format!("The numbers in {header} begin with their country codes, so none is taken for a local one.").into());
            }
        }
    }

    fn find_split_times(&mut self) {
        let all = |column, fits: fn(&str) -> bool| {
            let cells = filled(&self.sample, column);
            !cells.is_empty() && cells.into_iter().all(fits)
        };
        let is_date = |cell: &str| !cell.contains(':') && WrittenTime::read(cell).is_some();
        let is_clock = |cell: &str| WrittenTime::read(&format!("2026-01-01 {cell}")).is_some();
        let is_split = |column: &usize| {
            !self.mapping.uses(column + 1) && all(*column, is_date) && all(column + 1, is_clock)
        };
        self.split_times =
            self.mapping.columns().iter().map(|mapped| mapped.column).filter(is_split).collect();
    }

    /// Picks the columns that a row keeps as its data: all but those that say what became of the message.
    pub fn choose_data(&mut self) {
        let is_about_the_person = |mapped: &MappedColumn| match mapped.field {
            ColumnField::Phone => self.mapping.first(ColumnField::Phone) != Some(mapped.column),
            ColumnField::CountryCode => !self.keeps_codes_apart(),
            ColumnField::Campaign
            | ColumnField::From
            | ColumnField::Text
            | ColumnField::Consent
            | ColumnField::OptedOut => true,
            _ => false,
        };
        let is_data = |column: usize| {
            self.mapping.columns().iter().filter(|it| it.column == column).all(is_about_the_person)
        };
        let names = self.table.headers.iter().map(|header| snake_case(header)).enumerate();
        self.others = names.filter(|(column, name)| is_data(*column) && !name.is_empty()).collect();
    }

    /// Returns whether the file has its dialling codes in a column of their own.
    pub fn keeps_codes_apart(&self) -> bool {
        let column = self.mapping.first(ColumnField::CountryCode);
        column.is_some_and(|column| {
            filled(&self.sample, column).iter().all(|cell| cell.contains(char::is_numeric))
        })
    }

    pub fn unused_columns(&self) -> impl Iterator<Item = usize> {
        let is_used = |column: usize| {
            self.mapping.uses(column) || self.split_times.iter().any(|date| date + 1 == column)
        };
        (0..self.table.headers.len())
            .filter(move |column| !is_used(*column) && !self.table.headers[*column].is_empty())
    }

    /// Settles the order of day and month from the coming rows of these fields, and notes what is assumed.
    pub fn infer_date_order(&mut self, fields: &[ColumnField]) -> Result<(), FileError> {
        let columns: Vec<usize> = fields.iter().filter_map(|&field| self.mapping.first(field)).collect();
        if columns.is_empty() {
            return Ok(());
        }
        let headers = self.table.headers.clone();
        // These hold the first example of each kind of date, for the user to check.
        let mut day_first = None;
        let mut month_first = None;
        let mut ambiguous = None;
        let mut zoneless = false;
        for row in self.table.peek(EVIDENCE_ROWS)? {
            for &column in &columns {
                let Some(stamp) = WrittenTime::read(row.get(column)) else { continue };
                let example = match stamp.only_possible_order() {
                    Some(DateOrder::DayFirst) => Some(&mut day_first),
                    Some(DateOrder::MonthFirst) => Some(&mut month_first),
                    None if stamp.is_ambiguous() => Some(&mut ambiguous),
                    None => None,
                };
                if let Some(example @ None) = example {
                    *example = Some(format!("{} on line {}", quoted(row.get(column)), row.line));
                }
                zoneless = zoneless || !stamp.with_zone_from(&headers[column]).has_zone();
            }
        }
        if zoneless {
            let zone = self.options.zone.iana_name().unwrap_or("the local zone");
            let note = Explanation::new(format!("Times without a zone are read as {zone}; "))
                .option(FileOption::TimeZone)
                .text(" changes that.");
            self.table.notes.push(note);
        }
        if self.options.date_order.is_some() {
            return Ok(());
        }
        let refuse = |cause: String| Err(FileError::new(&self.table.name, ask_for_date_order(cause)));
        let (order, first, example) = match (day_first, month_first, ambiguous) {
            (None, None, None) => return Ok(()),
            (None, None, Some(date)) => return refuse(format!("{date} could be day or month first")),
            (Some(day), Some(month), _) => {
                return refuse(format!("{day} is day first, but {month} is month first"));
            }
            (Some(example), None, _) => (DateOrder::DayFirst, "day", example),
            (None, Some(example), _) => (DateOrder::MonthFirst, "month", example),
        };
        self.options.date_order = Some(order);
        self.table.notes.push(format!("Dates are read {first} first, as {example} must be.").into());
        Ok(())
    }

    pub fn layout(&self) -> FileLayout {
        let named = |mapped: &MappedColumn| (mapped.field.name(), self.table.headers[mapped.column].clone());
        let mut notes = self.table.notes.clone();
        if !self.table.has_header {
            notes.push("The file has no header row.".into());
        }
        FileLayout { columns: self.mapping.columns().iter().map(named).collect(), notes }
    }

    /// Returns the next row that is about a person.
    pub fn next_row(&mut self) -> Result<Option<TableRow>, FileError> {
        while let Some(row) = self.table.next_row()? {
            let phone = self.cell(&row, ColumnField::Phone);
            let repeats_header = self.mapping.all(ColumnField::Phone).any(|column| {
                self.table.has_header && row.get(column).eq_ignore_ascii_case(&self.table.headers[column])
            });
            if !repeats_header && !is_decoration(&row, phone) {
                return Ok(Some(row));
            }
            self.skipped_rows += 1;
        }
        Ok(None)
    }

    /// Returns the first of the field's cells that is not blank.
    pub fn cell<'a>(&self, row: &'a TableRow, field: ColumnField) -> &'a str {
        self.mapping.all(field).map(|column| row.get(column)).find(|cell| !is_blank(cell)).unwrap_or_default()
    }

    /// Reads the row's recipient. It refuses a row whose columns may have slipped.
    pub fn address(&self, row: &TableRow) -> Result<Address, Explanation> {
        if row.cells().skip(self.table.headers.len()).any(|cell| !cell.is_empty()) {
            return Err("the row has more cells than the header, so its columns may have slipped. \
                        Put quotes around text that has a separator in it, and give every column a title"
                .into());
        }
        let mut columns = self.mapping.all(ColumnField::Phone);
        let column = columns.find(|column| !is_blank(row.get(*column)));
        self.address_in(row, column.or(self.mapping.first(ColumnField::Phone)).unwrap_or_default())
    }

    /// Does the same, and passes over a number that cannot be read if the row has another.
    pub fn any_address(&self, row: &TableRow) -> Result<Address, Explanation> {
        self.address(row).or_else(|cause| {
            let mut others =
                self.mapping.all(ColumnField::Phone).filter(|_| row.width() <= self.table.header_width);
            others.find_map(|column| self.address_in(row, column).ok()).ok_or(cause)
        })
    }

    /// A row's own country outranks the one that the user gave for the file.
    pub fn address_in(&self, row: &TableRow, column: usize) -> Result<Address, Explanation> {
        let phone = row.get(column);
        let habit =
            self.habits.iter().find(|(own, _)| *own == column).map(|(_, habit)| *habit).unwrap_or_default();
        let country = self.cell(row, ColumnField::CountryCode);
        if country.is_empty() {
            return read_in_column(phone, self.options.country, habit);
        }
        match country.parse() {
            Ok(region) if country.contains(char::is_numeric) => {
                read_in_column(phone, Some(region), ColumnHabit::Local)
            }
            Ok(region) => read_abroad(phone, region, self.options.country),
            Err(cause) => read_in_column(phone, None, habit).map_err(|_| Explanation::from(cause)),
        }
    }

    pub fn time(&self, row: &TableRow, field: ColumnField) -> Result<Option<Time>, Explanation> {
        self.mapping.first(field).map_or(Ok(None), |column| self.time_in(row, column))
    }

    pub fn time_in(&self, row: &TableRow, column: usize) -> Result<Option<Time>, Explanation> {
        let text = row.get(column);
        if is_blank(text) || text == "0" {
            return Ok(None);
        }
        let joined = self.split_times.contains(&column).then(|| format!("{text} {}", row.get(column + 1)));
        let text = joined.as_deref().unwrap_or(text);
        let header = &self.table.headers[column];
        let ReadOptions { zone, date_order, .. } = &self.options;
        let time = match WrittenTime::read(text) {
            Some(stamp) => stamp.with_zone_from(header).resolve(text, zone, *date_order),
            None => read_time(text, zone, *date_order),
        };
        time.map(Some).map_err(|cause| cause.prefixed(format!("in {}, ", quoted(header))))
    }

    /// Returns the filled cells that no field reads, by their headers in lower snake case.
    pub fn other_cells(&self, row: &TableRow) -> BTreeMap<String, String> {
        let filled = self.others.iter().rev().filter(|(column, _)| !row.get(*column).is_empty());
        filled.map(|(column, name)| (name.clone(), row.get(*column).nfc().collect())).collect()
    }
}
