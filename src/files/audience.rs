//! Reads the list of people that a campaign is about to go to.

use std::collections::HashSet;

use super::{
    consent::{self, ConsentColumns},
    error::FileError,
    explanation::{Explanation, FileOption},
    fields::ColumnField,
    input::InputFile,
    people_table::{FileLayout, PeopleTable, ReadOptions},
    row::TableRow,
};
use crate::domain::{records::AudienceRow, types::Address};

/// An iterator over the rows of an audience file. An `Err` item ends the file.
pub struct Audience {
    people: PeopleTable,
    consent: ConsentColumns,
    reads_purchases: bool,
    /// Those for whom some row says no.
    refusing: HashSet<Address>,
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
        let mut fields = consent::FIELDS.to_vec();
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
        Ok(Self {
            consent: ConsentColumns::find(&mut people),
            people,
            reads_purchases,
            refusing: HashSet::new(),
        })
    }

    /// Looks through another copy of the file, so that a person's "no" counts in the rows before it too.
    pub fn read_ahead(&mut self, copy: InputFile) -> Result<(), FileError> {
        let Self { mut people, consent, .. } = Self::open(copy, &self.people.options, false)?;
        while let Some(row) = people.next_row()? {
            if consent.read(&people, &row) == Ok(Some(false)) {
                self.refusing.extend(people.any_address(&row).map(|who| who.canonical()));
            }
        }
        Ok(())
    }

    pub fn layout(&self) -> FileLayout {
        self.people.layout()
    }

    pub fn headers(&self) -> &[String] {
        &self.people.table.headers
    }

    /// Returns the column of whole phone numbers. There is none if their country codes are kept apart.
    pub fn phone_column(&self) -> Option<usize> {
        self.people.mapping.first(ColumnField::Phone).filter(|_| !self.people.keeps_codes_apart())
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
        let recipient = self.people.any_address(row)?;
        let last_purchase =
            if self.reads_purchases { self.people.time(row, ColumnField::LastPurchase)? } else { None };
        let has_refused = self.refusing.contains(&recipient.canonical());
        let consent = if has_refused { Some(false) } else { self.consent.read(&self.people, row)? };
        Ok(AudienceRow { recipient: Some(recipient), consent, last_purchase })
    }
}

impl Iterator for Audience {
    type Item = Result<AudienceEntry, FileError>;
    fn next(&mut self) -> Option<Self::Item> {
        let row = self.people.next_row().transpose()?;
        Some(row.map(|cells| self.entry(cells)))
    }
}
