//! Reads the list of people that a campaign is about to go to.

use super::{
    cell::{flag, is_blank, key},
    columns::Field,
    date::Stamp,
    error::{FileError, quoted},
    row::Row,
    sheet::{Layout, ReadOptions, Sheet},
    source::Source,
};
use crate::domain::import::AudienceRow;

pub struct Audience {
    sheet: Sheet,
    reads_purchases: bool,
}

pub struct AudienceEntry {
    pub person: AudienceRow,
    /// Why the row has no recipient.
    pub problem: Option<String>,
    /// The row as it was written, with its line.
    pub cells: Row,
}

impl Audience {
    /// Purchase dates are read only when wanted, so that an unclear one stops no other run.
    pub fn open(source: Source, options: &ReadOptions, reads_purchases: bool) -> Result<Self, FileError> {
        let fields = [Field::Consent, Field::OptedOut, Field::LastPurchase];
        let mut sheet = Sheet::open(source, &fields[..2 + usize::from(reads_purchases)], options)?;
        if reads_purchases && sheet.mapping.first(Field::LastPurchase).is_none() {
            let cause = "found no last-purchase column. Name it with --map last_purchase=COLUMN";
            return Err(FileError::new(&sheet.table.name, cause));
        }
        sheet.settle_dates(&[Field::LastPurchase])?;
        Ok(Self { sheet, reads_purchases })
    }

    pub fn layout(&self) -> Layout {
        self.sheet.layout()
    }

    pub fn headers(&self) -> &[String] {
        &self.sheet.table.headers
    }

    /// The column that holds whole numbers, unless their country codes are kept apart.
    pub fn phone_column(&self) -> Option<usize> {
        let mapping = &self.sheet.mapping;
        mapping.first(Field::Phone).filter(|_| mapping.first(Field::CountryCode).is_none())
    }

    fn read(&self, row: &Row) -> Result<AudienceRow, String> {
        let recipient = Some(self.sheet.address(row)?);
        let last_purchase =
            if self.reads_purchases { self.sheet.time(row, Field::LastPurchase)? } else { None };
        Ok(AudienceRow { recipient, consent: self.consent(row)?, last_purchase })
    }

    /// One "no" outweighs any "yes". Not having opted out is not consent.
    fn consent(&self, row: &Row) -> Result<Option<bool>, String> {
        let mut consent = None;
        for field in [Field::Consent, Field::OptedOut] {
            for column in self.sheet.mapping.all(field).filter(|&column| !is_blank(row.get(column))) {
                let cell = row.get(column);
                // A date says when the column's event happened.
                let ticked = flag(cell).or_else(|| Stamp::read(cell).map(|_| true));
                let agrees = match (ticked, field) {
                    (Some(false), Field::OptedOut) => continue,
                    (Some(ticked), _) => ticked && field == Field::Consent,
                    (None, _) => consent_word(cell).ok_or_else(|| {
                        let header = quoted(&self.sheet.table.headers[column]);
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
        let entry = |cells: Row, this: &Self| match this.read(&cells) {
            Ok(person) => AudienceEntry { person, problem: None, cells },
            Err(problem) => {
                let person = AudienceRow { recipient: None, consent: None, last_purchase: None };
                AudienceEntry { person, problem: Some(problem), cells }
            }
        };
        self.sheet.next_row().transpose().map(|row| row.map(|cells| entry(cells, self)))
    }
}
