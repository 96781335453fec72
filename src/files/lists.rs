//! Small tables that are read whole: a list of phones, and values by phone.

use std::collections::{BTreeMap, btree_map::Entry};

use super::{
    error::{FileError, Rejected},
    input::InputFile,
    people_table::{FileLayout, PeopleTable, ReadOptions},
};
use crate::domain::address::Address;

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
    /// By canonical address, then by header in lower snake case.
    pub by_person: BTreeMap<Address, BTreeMap<String, String>>,
    pub rejected: Vec<Rejected>,
}

impl Values {
    /// Someone listed twice with different values gets none: either might be another customer's order.
    pub fn read(source: InputFile, options: &ReadOptions) -> Result<Self, FileError> {
        let mut people = PeopleTable::open(source, &[], options)?;
        let (mut seen, mut rejected) = (BTreeMap::new(), Vec::new());
        while let Some(row) = people.next_row()? {
            let mut reject = |cause| rejected.push(Rejected { line: row.line, cause });
            let cells = Some(people.other_cells(&row));
            match people.address(&row).map(|address| seen.entry(address.canonical())) {
                Err(cause) => reject(cause),
                Ok(Entry::Vacant(place)) => _ = place.insert((row.line, cells)),
                Ok(Entry::Occupied(earlier)) if earlier.get().1 == cells => {}
                Ok(Entry::Occupied(mut earlier)) => {
                    reject(
                        format!("this person has other values on line {}. Keep one row", earlier.get().0)
                            .into(),
                    );
                    earlier.get_mut().1 = None;
                }
            }
        }
        let by_person = seen.into_iter().filter_map(|(person, (_, cells))| Some((person, cells?))).collect();
        Ok(Self { by_person, rejected })
    }
}
