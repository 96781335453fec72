//! Small tables that are read whole: a list of phones, and values by phone.

use std::collections::BTreeMap;

use rust_decimal::{Decimal, prelude::ToPrimitive};

use super::{
    amount::WrittenAmount,
    columns,
    error::{FileError, Rejected},
    explanation::Explanation,
    fields::ColumnField,
    input::InputFile,
    people_table::{FileLayout, PeopleTable, ReadOptions},
};
use crate::{
    domain::types::Address,
    files::{cell::snake_case, error::quoted},
};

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

    /// Reads a list of people to leave out. A phone that cannot be read refuses the file, since its owner would
    /// otherwise be written to. Rows with no phone at all are passed over.
    pub fn read_whole(source: InputFile, options: &ReadOptions) -> Result<Vec<Address>, FileError> {
        let mut table = PeopleTable::open(source, &[], options)?;
        let mut people = Vec::new();
        while let Some(row) = table.next_row()? {
            if table.cell(&row, ColumnField::Phone).is_empty() {
                continue;
            }
            let on_its_line = |cause: Explanation| {
                FileError::new(&table.table.name, cause.prefixed(format!("on line {}, ", row.line)))
            };
            people.push(table.any_address(&row).map_err(on_its_line)?);
            people.extend(
                table
                    .mapping
                    .all(ColumnField::Phone)
                    .skip(1)
                    .filter_map(|column| table.address_in(&row, column).ok()),
            );
        }
        Ok(people)
    }
}

/// A list of people, each with the number that ranks them, where they have one.
#[derive(Debug, Default)]
pub struct RankedList {
    pub people: Vec<(Address, Option<f64>)>,
    pub rejected: Vec<Rejected>,
}

impl RankedList {
    /// Someone who is listed twice has the higher of their numbers.
    pub fn read(source: InputFile, rank_by: Option<&str>, options: &ReadOptions) -> Result<Self, FileError> {
        let mut table = PeopleTable::open(source, &[], options)?;
        let headers = &table.table.headers;
        let find = |name: &str| {
            let missing =
                || format!("no column is named {}. It has {}", quoted(name), columns::listed(headers));
            headers
                .iter()
                .position(|header| snake_case(header) == snake_case(name))
                .ok_or_else(|| FileError::new(&table.table.name, missing()))
        };
        let column = rank_by.map(find).transpose()?;
        let mut ranks: BTreeMap<Address, Option<Decimal>> = BTreeMap::new();
        let mut rejected = Vec::new();
        while let Some(row) = table.next_row()? {
            let rank =
                column.and_then(|column| WrittenAmount::read(row.get(column))).map(|amount| amount.number);
            if let Some(cell) =
                column.map(|column| row.get(column)).filter(|cell| rank.is_none() && !cell.is_empty())
            {
                let cause = format!("{} is not a number, so this person ranks last", quoted(cell)).into();
                rejected.push(Rejected { line: row.line, cause });
            }
            match table.any_address(&row) {
                Ok(who) => {
                    _ = ranks
                        .entry(who.canonical())
                        .and_modify(|best| *best = rank.max(*best))
                        .or_insert(rank);
                }
                Err(cause) => rejected.push(Rejected { line: row.line, cause }),
            }
        }
        if let Some(name) = rank_by.filter(|_| ranks.values().all(Option::is_none)) {
            return Err(FileError::new(
                &table.table.name,
                format!("{} has no numbers to rank by", quoted(name)),
            ));
        }
        Ok(Self {
            people: ranks.into_iter().map(|(who, rank)| (who, rank.and_then(|rank| rank.to_f64()))).collect(),
            rejected,
        })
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
