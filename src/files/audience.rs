//! Reads the list of people that a campaign is about to go to.

use super::{
    cell::{flag, is_blank, key},
    columns::ColumnField,
    date::WrittenTime,
    error::{FileError, quoted},
    explanation::{Explanation, FileOption},
    input::InputFile,
    people_table::{FileLayout, PeopleTable, ReadOptions},
    row::TableRow,
};
use crate::domain::records::AudienceRow;

/// An iterator over the rows of an audience file. An `Err` item ends the file.
pub struct Audience {
    people: PeopleTable,
    reads_purchases: bool,
}

/// One row of an audience file, whether or not it could be read.
pub struct AudienceEntry {
    pub person: AudienceRow,
    /// Why the row has no recipient.
    pub problem: Option<Explanation>,
    /// The row as it was written, with its line.
    pub cells: TableRow,
}

impl Audience {
    /// Opens an audience. Purchase dates are read only when wanted, so that an unclear one stops no other
    /// run.
    pub fn open(source: InputFile, options: &ReadOptions, reads_purchases: bool) -> Result<Self, FileError> {
        let mut fields = vec![ColumnField::Consent, ColumnField::OptedOut];
        if reads_purchases {
            fields.push(ColumnField::LastPurchase);
        }
        let mut people = PeopleTable::open(source, &fields, options)?;
        if reads_purchases && people.mapping.first(ColumnField::LastPurchase).is_none() {
            let cause = Explanation::new("found no last-purchase column. Name it with ")
                .option(FileOption::Columns)
                .text(" last_purchase=COLUMN");
            return Err(FileError::new(&people.table.name, cause));
        }
        people.infer_date_order(&[ColumnField::LastPurchase])?;
        Ok(Self { people, reads_purchases })
    }

    pub fn layout(&self) -> FileLayout {
        self.people.layout()
    }

    pub fn headers(&self) -> &[String] {
        &self.people.table.headers
    }

    /// Returns the column of whole phone numbers. There is none if their country codes are kept apart.
    pub fn phone_column(&self) -> Option<usize> {
        let mapping = &self.people.mapping;
        if mapping.first(ColumnField::CountryCode).is_some() {
            return None;
        }
        mapping.first(ColumnField::Phone)
    }

    fn entry(&self, cells: TableRow) -> AudienceEntry {
        match self.read(&cells) {
            Ok(person) => AudienceEntry { person, problem: None, cells },
            Err(problem) => {
                let person = AudienceRow { recipient: None, consent: None, last_purchase: None };
                AudienceEntry { person, problem: Some(problem), cells }
            }
        }
    }

    fn read(&self, row: &TableRow) -> Result<AudienceRow, Explanation> {
        let recipient = Some(self.people.address(row)?);
        let last_purchase =
            if self.reads_purchases { self.people.time(row, ColumnField::LastPurchase)? } else { None };
        Ok(AudienceRow { recipient, consent: self.consent(row)?, last_purchase })
    }

    /// One "no" outweighs any "yes". Not having opted out is not consent.
    fn consent(&self, row: &TableRow) -> Result<Option<bool>, String> {
        let mut consent = None;
        for field in [ColumnField::Consent, ColumnField::OptedOut] {
            for column in self.people.mapping.all(field).filter(|&column| !is_blank(row.get(column))) {
                let cell = row.get(column);
                // A date says when the column's event happened.
                let ticked = flag(cell).or_else(|| WrittenTime::read(cell).map(|_| true));
                let agrees = match (ticked, field) {
                    (Some(false), ColumnField::OptedOut) => continue,
                    (Some(ticked), _) => ticked && field == ColumnField::Consent,
                    (None, _) => consent_word(cell).ok_or_else(|| {
                        let header = quoted(&self.people.table.headers[column]);
                        format!("in {header}, {} is neither yes nor no", quoted(cell))
                    })?,
                };
                consent = Some(agrees && consent != Some(false));
            }
        }
        Ok(consent)
    }
}

fn consent_word(cell: &str) -> Option<bool> {
    match key(cell).as_str() {
        "optedin" | "optin" | "subscribed" | "allowed" | "granted" | "active" => Some(true),
        "optedout" | "optout" | "unsubscribed" | "notsubscribed" | "notoptedin" | "denied" | "revoked"
        | "blocked" | "stop" | "pending" | "inactive" => Some(false),
        _ => None,
    }
}

impl Iterator for Audience {
    type Item = Result<AudienceEntry, FileError>;
    fn next(&mut self) -> Option<Self::Item> {
        let row = self.people.next_row().transpose()?;
        Some(row.map(|cells| self.entry(cells)))
    }
}
