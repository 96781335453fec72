//! Small tables that are read whole: a list of phones, and values by phone.

use std::collections::BTreeMap;

use super::{
    error::{FileError, Rejected},
    explanation::Explanation,
    input::InputFile,
    people_table::{FileLayout, PeopleTable, ReadOptions},
};
use crate::domain::types::Address;

/// A list of people, which needs no header.
#[derive(Debug, Default)]
pub struct PhoneList {
    pub people: Vec<Address>,
    pub rejected: Vec<Rejected>,
    pub layout: FileLayout,
}

impl PhoneList {
    pub fn read(source: InputFile, options: &ReadOptions) -> Result<Self, FileError> {
        let mut people = PeopleTable::open(source, &[], options)?;
        let mut list = Self { layout: people.layout(), ..Self::default() };
        while let Some(row) = people.next_row()? {
            match people.address(&row) {
                Ok(address) => list.people.push(address),
                Err(cause) => list.rejected.push(Rejected { line: row.line, cause }),
            }
        }
        Ok(list)
    }
}

/// Each person's own values for a re-send, such as an order number.
#[derive(Debug, Default)]
pub struct Values {
    /// The keys are the canonical address, and then the header in lower snake case.
    pub by_person: BTreeMap<Address, BTreeMap<String, String>>,
    pub rejected: Vec<Rejected>,
    /// What was assumed in reading the file, such as its encoding.
    pub notes: Vec<Explanation>,
}

impl Values {
    /// Someone listed twice with different values gets none: either might be another customer's order.
    pub fn read(source: InputFile, options: &ReadOptions) -> Result<Self, FileError> {
        let mut people = PeopleTable::open(source, &[], options)?;
        let mut first_rows = BTreeMap::new();
        let mut rejected = Vec::new();
        while let Some(row) = people.next_row()? {
            let person = match people.address(&row) {
                Ok(address) => address.canonical(),
                Err(cause) => {
                    rejected.push(Rejected { line: row.line, cause });
                    continue;
                }
            };
            let cells = people.other_cells(&row);
            let Some(first) = first_rows.get_mut(&person) else {
                first_rows.insert(person, FirstRow { line: row.line, cells, is_contradicted: false });
                continue;
            };
            let FirstRow { line, cells: first_cells, is_contradicted } = first;
            if *is_contradicted || *first_cells != cells {
                *is_contradicted = true;
                let cause = format!("this person has other values on line {line}. Keep one row");
                rejected.push(Rejected { line: row.line, cause: cause.into() });
            }
        }
        first_rows.retain(|_, first| !first.is_contradicted);
        let by_person = first_rows.into_iter().map(|(person, first)| (person, first.cells)).collect();
        Ok(Self { by_person, rejected, notes: people.table.notes })
    }
}

/// The first row that a values file has for one person.
struct FirstRow {
    line: u64,
    cells: BTreeMap<String, String>,
    is_contradicted: bool,
}
