//! The files that Holdover hands out, for the command and the console alike.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
};

use jiff::tz::TimeZone;

use super::writer::{Cell, CsvWriter, Style};
use crate::domain::{
    reports::audience::CohortPage,
    types::{Address, error_codes},
};

/// Writes a cohort a page at a time, and counts its people. `fetch` gets each page's `after`.
/// Its error is the outer one; the inner one is from writing.
pub fn write_cohort<E>(
    out: impl Write,
    style: Style,
    zone: &TimeZone,
    mut fetch: impl FnMut(Option<String>) -> Result<CohortPage, E>,
) -> Result<io::Result<u64>, E> {
    // Asking first means that a refusal leaves no file that looks like an empty cohort.
    let mut page = fetch(None)?;
    let mut writer = match CsvWriter::new(
        out,
        style,
        ["phone", "name", "outcome", "code", "last_event_at", "last_event_local"],
    ) {
        Ok(writer) => writer,
        Err(error) => return Ok(Err(error)),
    };
    let mut people = 0;
    loop {
        for row in &page.rows {
            let code = row.code.map(error_codes::label).unwrap_or_default();
            let at = row.last_event_at.to_string();
            let local = row.last_event_at.in_zone(zone).strftime("%Y-%m-%d %H:%M %Z").to_string();
            let texts =
                [row.name.as_deref().unwrap_or_default(), &row.outcome, &code, &at, &local].map(Cell::Text);
            if let Err(error) = writer.row([Cell::Address(&row.recipient)].into_iter().chain(texts)) {
                return Ok(Err(error));
            }
            people += 1;
        }
        match page.next {
            Some(after) => page = fetch(Some(after))?,
            None => return Ok(writer.finish().map(|()| people)),
        }
    }
}

/// Writes the people of a retry by file, with every column that their report had.
pub fn write_retry_file(
    out: impl Write,
    style: Style,
    rows: &[(Address, BTreeMap<String, String>)],
) -> io::Result<()> {
    let names = rows.iter().flat_map(|(_, data)| data.keys().map(String::as_str));
    let names: BTreeSet<&str> = names.filter(|name| *name != "phone").collect();
    let mut writer = CsvWriter::new(out, style, ["phone"].into_iter().chain(names.iter().copied()))?;
    for (recipient, data) in rows {
        let values = names.iter().map(|name| Cell::Text(data.get(*name).map_or("", String::as_str)));
        writer.row([Cell::Address(recipient)].into_iter().chain(values))?;
    }
    writer.finish()
}
