//! Whole files in, rows out.

mod dates;
mod import;
mod json;
mod layouts;
mod properties;
mod saved;
mod shops;

use std::{io::Cursor, path::Path};

use jiff::tz::TimeZone;

use super::{
    date::read_time,
    json::sniff,
    report::{DeliveryReport, ReportItem},
    *,
};
use crate::domain::records::{ReportRow, ReportedOutcome};

/// Names the options as the commands do.
pub(super) const FLAGS: OptionWording = OptionWording {
    verb: "Pass",
    name: |option| match option {
        FileOption::Columns => "--map",
        FileOption::Country => "--country",
        FileOption::DateOrder => "--date-order",
        FileOption::Outcome => "--outcome",
        FileOption::Sheet => "--sheet",
        FileOption::TimeZone => "--timezone",
    },
};

pub(super) fn source(bytes: impl AsRef<[u8]>) -> InputFile {
    let bytes = bytes.as_ref().to_vec();
    InputFile::new("report.csv", Some(bytes.len() as u64), Cursor::new(bytes)).unwrap()
}

fn fixture(name: &str) -> InputFile {
    InputFile::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/files").join(name)).unwrap()
}

fn india() -> ReadOptions {
    let zone = TimeZone::get("Asia/Kolkata").unwrap();
    ReadOptions { country: "IN".parse().ok(), zone, ..ReadOptions::default() }
}

fn read(source: InputFile, options: &ReadOptions) -> Result<Vec<Result<ReportRow, Rejected>>, FileError> {
    rows_of(&mut DeliveryReport::open(source, options, None)?)
}

fn rows_of(report: &mut DeliveryReport) -> Result<Vec<Result<ReportRow, Rejected>>, FileError> {
    let rows = report.collect::<Result<Vec<_>, _>>()?.into_iter().filter_map(|item| match item {
        ReportItem::Row { row, .. } => Some(Ok(row)),
        ReportItem::Rejected(rejected) => Some(Err(rejected)),
        ReportItem::Word(_) => None,
    });
    Ok(rows.collect())
}

/// Each row as `recipient outcome [time]`, or as its rejection.
fn brief(rows: Vec<Result<ReportRow, Rejected>>) -> Vec<String> {
    let line = |row: ReportRow| {
        let outcome = match row.outcome {
            ReportedOutcome::Failed(Some(code)) => code.to_string(),
            ReportedOutcome::Failed(None) => "Failed".into(),
            other => format!("{other:?}"),
        };
        format!("{} {outcome}{}", row.recipient, row.at.map(|at| format!(" {at}")).unwrap_or_default())
    };
    rows.into_iter().map(|row| row.map_or_else(|rejected| rejected.worded(FLAGS), line)).collect()
}

fn outcomes(source: InputFile) -> Vec<String> {
    brief(read(source, &india()).unwrap())
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    read(source(bytes), &india()).unwrap_err().worded(FLAGS)
}
