//! Finding a report's columns by what they hold, where their headers do not say.

use std::collections::HashMap;

use super::{
    cell::{all_digits, is_blank},
    columns::{choice_for, filled},
    error::quoted,
    fields::{ColumnField, has_any, words},
    outcome::tells_of_the_cap,
    people_table::PeopleTable,
};

/// Returns the unused columns that could say why a message failed. An Indian postcode can be 131049.
pub(super) fn possible_reasons(people: &PeopleTable) -> Vec<usize> {
    let is_a_figure = |column: &usize| {
        has_any(&words(&people.table.headers[*column]), "zip pin pincode postal postcode order amount id")
    };
    let is_chosen = choice_for(ColumnField::Reason, &people.options.columns).is_some();
    people.unused_columns().filter(|column| !is_chosen && !is_a_figure(column)).collect()
}

/// Maps any unused column that tells of the cap, and one that has Meta's ids.
pub(super) fn map_by_contents(people: &mut PeopleTable) {
    for column in possible_reasons(people) {
        if filled(&people.sample, column).into_iter().any(tells_of_the_cap) {
            people.mapping.add(ColumnField::Reason, column);
        }
    }
    let has_ids = people.mapping.has_any(&[ColumnField::MessageId]);
    if !has_ids && choice_for(ColumnField::MessageId, &people.options.columns).is_none() {
        let PeopleTable { mapping, table, sample, .. } = people;
        mapping.add_by_contents(ColumnField::MessageId, &table.headers, sample, |cell| {
            cell.starts_with("wamid.")
        });
    }
    drop_shared_ids(people);
    people.choose_data();
}

/// Some reports give the whole broadcast one id, which is then no message's.
fn drop_shared_ids(people: &mut PeopleTable) {
    let Some(column) = people.mapping.first(ColumnField::MessageId) else { return };
    let mut owners = HashMap::new();
    let is_shared = people.sample.iter().filter(|row| names_one_message(row.get(column))).any(|row| {
        let Ok(address) = people.address(row) else { return false };
        let person = address.canonical();
        *owners.entry(row.get(column)).or_insert_with(|| person.clone()) != person
    });
    if is_shared {
        people.mapping.remove(ColumnField::MessageId);
        let header = quoted(&people.table.headers[column]);
        people
            .table
            .notes
            .push(format!("{header} is left out, since several people share an id in it.").into());
    }
}

/// A row number comes up again in the next file. So do a word in place of an id, and an id that a spreadsheet
/// has shortened.
pub(super) fn names_one_message(id: &str) -> bool {
    let is_a_word = id.contains(' ') || !(id.contains(char::is_numeric) || id.starts_with("wamid."));
    let is_a_row_number =
        all_digits(id.trim_start_matches(['#', '-']).trim_end_matches(".0")) && id.len() < 10;
    !(is_blank(id)
        || is_a_word
        || is_a_row_number
        || id.contains("E+")
        || id.trim_matches(['0', '-']).is_empty())
}
