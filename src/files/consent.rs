//! What a row says of its person's consent. Audiences and reports are read alike, and a doubt counts as a no.

use super::{
    cell::{flag, is_blank},
    columns::{choice_for, filled, listed},
    consent_words::{self, is_plain_refusal},
    date::WrittenTime,
    error::quoted,
    explanation::{Explanation, FileOption},
    fields::{ColumnField, words},
    people_table::PeopleTable,
    row::TableRow,
};
use crate::domain::{rules::stop_replies::may_ask_to_stop, types::Time};

pub(super) const FIELDS: [ColumnField; 2] = [ColumnField::Consent, ColumnField::OptedOut];

/// The columns of one table that can speak of consent.
pub(super) struct ConsentColumns {
    /// The unused columns, in any of which a cell such as `unsubscribed` counts.
    searched: Vec<usize>,
    /// Those of them that hold notes, which are read as a reply is.
    remarks: Vec<usize>,
}

impl ConsentColumns {
    /// Call this once every other column is mapped. It adds the notes on the columns that are left.
    pub fn find(people: &mut PeopleTable) -> Self {
        map_answers(people);
        let headers = &people.table.headers;
        let names = |columns: &[usize]| {
            listed(&columns.iter().map(|column| headers[*column].clone()).collect::<Vec<_>>())
        };
        let unused: Vec<usize> = people.unused_columns().filter(|_| people.table.has_header).collect();
        let mut searched: Vec<usize> = people.unused_columns().collect();
        searched.retain(|column| !consent_words::is_of_another_thing(&words(&headers[*column])));
        let mut remarks = searched.clone();
        remarks.retain(|column| consent_words::holds_remarks(&words(&headers[*column])));
        let found = Self { searched, remarks };
        let mut refusing = found.searched.clone();
        refusing.retain(|column| people.sample.iter().any(|row| found.refuses_in(row, *column)));
        let suspects: Vec<usize> = unused
            .iter()
            .copied()
            .filter(|column| consent_words::looks_like_consent(&words(&headers[*column])))
            .collect();

        let mut notes = Vec::new();
        if !unused.is_empty() {
            notes.push(format!("Not used: {}.", names(&unused)).into());
        }
        if !refusing.is_empty() {
            notes.push(
                format!("A word such as \"unsubscribed\" in {} counts as no consent.", names(&refusing))
                    .into(),
            );
        }
        if !suspects.is_empty() {
            let warning = format!(
                "Warning: not read as consent, though it looks like it: {}. If it covers WhatsApp, name it with ",
                names(&suspects)
            );
            notes.push(
                Explanation::new(warning)
                    .option(FileOption::Columns)
                    .text(" consent=COLUMN or opted_out=COLUMN."),
            );
        }
        people.table.notes.extend(notes);
        found
    }

    fn refuses_in(&self, row: &TableRow, column: usize) -> bool {
        let cell = row.get(column);
        is_plain_refusal(cell)
            || (self.remarks.contains(&column) && !cell.is_empty() && may_ask_to_stop(cell))
    }

    /// One "no" outweighs any "yes", unless both are dated and the yes is later. Not having opted out is not consent.
    pub fn read(&self, people: &PeopleTable, row: &TableRow) -> Result<Option<bool>, String> {
        if self.searched.iter().any(|column| self.refuses_in(row, *column)) {
            return Ok(Some(false));
        }
        let mut has_agreed = false;
        let mut agreed_at = None;
        let mut refused_at = None;
        for field in FIELDS {
            for column in people.mapping.all(field).filter(|&column| !is_blank(row.get(column))) {
                let at = people.time_in(row, column).ok().flatten();
                match agrees(field, row.get(column)) {
                    Answer::Yes => {
                        has_agreed = true;
                        agreed_at = agreed_at.max(at);
                    }
                    Answer::No => refused_at = refused_at.max(Some(at.unwrap_or(Time::MAX))),
                    Answer::Nothing => {}
                    Answer::Unclear => {
                        let header = quoted(&people.table.headers[column]);
                        return Err(format!(
                            "in {header}, {} is neither yes nor no",
                            quoted(row.get(column))
                        ));
                    }
                }
            }
        }
        let has_refused = refused_at.is_some() && refused_at >= agreed_at;
        Ok((has_agreed || has_refused).then_some(!has_refused))
    }
}

/// Maps the columns of yes and no whose headers ask for permission in words of their own, as a form's do.
fn map_answers(people: &mut PeopleTable) {
    if choice_for(ColumnField::Consent, &people.options.columns).is_some() {
        return;
    }
    let is_answer = |column: &usize| {
        let cells = filled(&people.sample, *column);
        consent_words::asks_permission(&words(&people.table.headers[*column]))
            && !cells.is_empty()
            && cells.iter().all(|cell| flag(cell).is_some())
    };
    for column in people.unused_columns().filter(is_answer).collect::<Vec<_>>() {
        people.mapping.add(ColumnField::Consent, column);
    }
}

enum Answer {
    Yes,
    No,
    Nothing,
    Unclear,
}

fn agrees(field: ColumnField, cell: &str) -> Answer {
    // A date says when the column's event happened.
    let is_ticked = flag(cell).or_else(|| WrittenTime::read(cell).map(|_| true));
    match (is_ticked, field, consent_words::agrees(cell)) {
        (Some(false), ColumnField::OptedOut, _) => Answer::Nothing,
        (Some(true), ColumnField::Consent, _) | (None, _, Some(true)) => Answer::Yes,
        (Some(_), ..) | (None, _, Some(false)) => Answer::No,
        (None, _, None) => Answer::Unclear,
    }
}
