//! Which column each field is read from: the one that the user chose, or else those that match best.

use std::str::FromStr;

use strum::VariantArray;

use super::{
    cell::{is_blank, key, snake_case},
    delimited::SEPARATORS,
    error::quoted,
    explanation::{Explanation, FileOption},
    fields::{ColumnField, HeaderMatch, has_any, words},
    phone::looks_like_address,
    row::TableRow,
};

/// The user's own choice of column: `phone=Contact`, or `status=` for none.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnChoice {
    field: ColumnField,
    column: String,
}

impl FromStr for ColumnChoice {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let (name, column) = text.split_once('=').ok_or("write it as FIELD=COLUMN, such as phone=Contact")?;
        let Some(&field) = ColumnField::VARIANTS.iter().find(|field| key(field.name()) == key(name)) else {
            let names: Vec<_> = ColumnField::VARIANTS.iter().map(|field| field.name()).collect();
            let names = names.join(", ");
            return Err(format!("{} is not a field. The fields are {names}", quoted(name)));
        };
        Ok(Self { field, column: column.trim().to_owned() })
    }
}

impl ColumnChoice {
    fn names(&self, header: &str) -> bool {
        !self.column.is_empty() && snake_case(header) == snake_case(&self.column)
    }
}

/// Returns the user's choice for a field. A later choice replaces an earlier one.
pub(super) fn choice_for(field: ColumnField, choices: &[ColumnChoice]) -> Option<&ColumnChoice> {
    choices.iter().rfind(|choice| choice.field == field)
}

/// Returns whether a cell could be the header of the phone column.
pub(super) fn names_phone(cell: &str, choices: &[ColumnChoice]) -> bool {
    match choice_for(ColumnField::Phone, choices) {
        Some(choice) => choice.names(cell),
        // A whole line, split at the wrong separator, has the right words too.
        None => {
            !cell.bytes().any(|byte| SEPARATORS.contains(&byte)) && ColumnField::Phone.rank(cell).is_some()
        }
    }
}

/// One column that a field is read from.
#[derive(Clone, Copy)]
pub(super) struct MappedColumn {
    pub field: ColumnField,
    pub column: usize,
}

/// The columns of each field, with the best one first.
pub(super) struct ColumnMapping(Vec<MappedColumn>);

impl ColumnMapping {
    /// Finds the columns of `fields`. It fails unless one of them is the phone's.
    pub fn new(
        headers: &[String],
        sample: &[TableRow],
        fields: &[ColumnField],
        choices: &[ColumnChoice],
    ) -> Result<Self, Explanation> {
        let mut mapping = Self(Vec::new());
        for &field in fields {
            let columns = match choice_for(field, choices) {
                Some(choice) if choice.column.is_empty() => continue,
                Some(choice) => vec![chosen_column(choice, headers)?],
                None => matching_columns(field, headers, sample, choices)?,
            };
            for column in columns {
                mapping.0.push(MappedColumn { field, column });
            }
        }
        if mapping.first(ColumnField::Phone).is_none() && choice_for(ColumnField::Phone, choices).is_none() {
            mapping.add_by_contents(ColumnField::Phone, headers, sample, |cell| {
                cell.starts_with('+') && looks_like_address(cell)
            });
        }
        if mapping.first(ColumnField::Phone).is_none() {
            let cause = format!("found no phone column among {}. Name it with ", listed(headers));
            return Err(Explanation::new(cause).option(FileOption::Columns).text(" phone=COLUMN"));
        }
        Ok(mapping)
    }

    pub fn columns(&self) -> &[MappedColumn] {
        &self.0
    }

    pub fn all(&self, field: ColumnField) -> impl Iterator<Item = usize> {
        self.0.iter().filter(move |mapped| mapped.field == field).map(|mapped| mapped.column)
    }

    pub fn first(&self, field: ColumnField) -> Option<usize> {
        self.all(field).next()
    }

    pub fn has_any(&self, fields: &[ColumnField]) -> bool {
        self.0.iter().any(|mapped| fields.contains(&mapped.field))
    }

    pub fn uses(&self, column: usize) -> bool {
        self.0.iter().any(|mapped| mapped.column == column)
    }

    pub fn add(&mut self, field: ColumnField, column: usize) {
        self.0.push(MappedColumn { field, column });
    }

    /// Maps the one unused column whose filled cells all fit, if there is just one.
    pub fn add_by_contents(
        &mut self,
        field: ColumnField,
        headers: &[String],
        sample: &[TableRow],
        fits: impl Fn(&str) -> bool,
    ) {
        let is_it = |column: &usize| {
            let cells = filled(sample, *column);
            let is_anothers =
                has_any(&words(&headers[*column]), "from sender business context parent reply replied");
            !self.uses(*column) && !is_anothers && !cells.is_empty() && cells.into_iter().all(&fits)
        };
        if let [column] = (0..headers.len()).filter(is_it).collect::<Vec<_>>()[..] {
            self.add(field, column);
        }
    }

    pub fn remove(&mut self, field: ColumnField) {
        self.0.retain(|mapped| mapped.field != field);
    }
}

fn chosen_column(choice: &ColumnChoice, headers: &[String]) -> Result<usize, String> {
    let column = headers.iter().position(|header| choice.names(header));
    column.ok_or_else(|| format!("no column is named {}. It has {}", quoted(&choice.column), listed(headers)))
}

pub(super) fn filled(sample: &[TableRow], column: usize) -> Vec<&str> {
    sample.iter().map(|row| row.get(column)).filter(|cell| !is_blank(cell)).collect()
}

/// A column whose header names a field. A better one compares less.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Its cells are something else.
    is_contradicted: bool,
    rank: HeaderMatch,
    column: usize,
}

/// Returns the columns that hold `field`, leaving out those that the user chose for another.
fn matching_columns(
    field: ColumnField,
    headers: &[String],
    sample: &[TableRow],
    choices: &[ColumnChoice],
) -> Result<Vec<usize>, Explanation> {
    let candidate = |column: usize| {
        let header = &headers[column];
        let rank = field.rank(header).filter(|_| !choices.iter().any(|choice| choice.names(header)))?;
        let cells = filled(sample, column);
        let is_contradicted = !cells.is_empty() && !field.is_confirmed_by(header, &cells);
        Some(Candidate { is_contradicted, rank, column })
    };
    let mut found: Vec<Candidate> = (0..headers.len()).filter_map(candidate).collect();
    found.sort();
    // A column that is plainly named is kept even so, since each of its rows can then say what is wrong.
    let is_plainly_named =
        |it: &Candidate| matches!(it.rank, HeaderMatch::Exact(_)) || field == ColumnField::Phone;
    let is_believable = |it: &Candidate| {
        !it.is_contradicted
            || (is_plainly_named(it) && !matches!(field, ColumnField::Reply | ColumnField::OrderId))
    };
    found.retain(is_believable);
    let Some(best) = found.first() else { return Ok(Vec::new()) };
    let is_further = |it: &&Candidate| match field {
        ColumnField::Reason | ColumnField::Consent | ColumnField::OptedOut | ColumnField::Reply => true,
        ColumnField::Status => !it.is_contradicted,
        ColumnField::Phone => {
            !it.is_contradicted
                && it.rank != HeaderMatch::LastResort
                && !is_one_number(&filled(sample, it.column))
        }
        _ => false,
    };
    let further: Vec<usize> = found[1..].iter().filter(is_further).map(|it| it.column).collect();
    if field == ColumnField::Phone
        && let Some(same) = further.iter().find(|other| key(&headers[**other]) == key(&headers[best.column]))
    {
        let both = format!("both {} and {}", quoted(&headers[best.column]), quoted(&headers[*same]));
        return Err(format!("{both} could hold the phone. Rename one").into());
    }
    Ok([vec![best.column], further].concat())
}

/// The same number in row after row is the business's own.
fn is_one_number(cells: &[&str]) -> bool {
    cells.len() > 2 && cells.iter().all(|cell| *cell == cells[0])
}

pub(super) fn listed(headers: &[String]) -> String {
    let shown: Vec<String> = headers.iter().take(40).map(|header| quoted(header)).collect();
    shown.join(", ")
}
