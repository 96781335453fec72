//! What a report says that people wrote or chose: incoming rows, replies beside a message, and consent.

use super::{
    cell::{flag, is_blank},
    consent::ConsentColumns,
    explanation::Explanation,
    fields::ColumnField,
    people_table::PeopleTable,
    row::TableRow,
};
use crate::{
    domain::{
        records::{ReportedWord, Said},
        types::Time,
    },
    text::clip,
};

/// WhatsApp's own limit on a message's text.
const LONGEST_TEXT: usize = 4096;

/// Reads a row that is a person's own message. With no readable time it is still heard.
pub(super) fn incoming(people: &PeopleTable, row: &TableRow) -> Result<ReportedWord, Explanation> {
    let from = people.mapping.first(ColumnField::From).and_then(|column| people.address_in(row, column).ok());
    let who = from.map_or_else(|| people.address(row), Ok)?;
    let times = [ColumnField::SentAt, ColumnField::UpdatedAt, ColumnField::DeliveredAt];
    let at = times.into_iter().find_map(|field| time(people, row, field));
    let text = people.cell(row, ColumnField::Text);
    Ok(ReportedWord { who, said: Said::Message(clip(text, LONGEST_TEXT).to_owned()), at })
}

/// Reads what a row says of its person, even if the rest of it is rejected.
pub(super) fn beside_a_message(
    people: &PeopleTable,
    consent: &ConsentColumns,
    row: &TableRow,
) -> Vec<ReportedWord> {
    let mut said = Vec::new();
    let answers = people.mapping.all(ColumnField::Reply).map(|column| row.get(column));
    let (ticks, texts): (Vec<&str>, Vec<&str>) =
        answers.filter(|cell| !is_blank(cell)).partition(|cell| flag(cell).is_some());
    said.extend(texts.into_iter().map(|text| Said::Answer(clip(text, LONGEST_TEXT).to_owned())));

    let at = time(people, row, ColumnField::RepliedAt);
    let mut ticks = ticks.into_iter().chain([people.cell(row, ColumnField::RepliedAt)]);
    let is_ticked = ticks.any(|cell| flag(cell) == Some(true));
    let has_status = people.cell(row, ColumnField::Status).eq_ignore_ascii_case("replied");
    if said.is_empty() && (at.is_some() || is_ticked || has_status) {
        said.push(Said::Answer(String::new()));
    }
    if !matches!(consent.read(people, row), Ok(None | Some(true))) {
        said.push(Said::NoConsent);
    }
    if said.is_empty() {
        return Vec::new();
    }
    let Ok(who) = people.address(row) else { return Vec::new() };
    said.into_iter().map(|said| ReportedWord { who: who.clone(), said, at }).collect()
}

fn time(people: &PeopleTable, row: &TableRow, field: ColumnField) -> Option<Time> {
    people.time(row, field).ok().flatten()
}
