//! Reads a provider's delivery report.

use std::collections::HashMap;

use super::{
    cell::{all_digits, flag, is_blank, key},
    columns::ColumnField,
    error::{FileError, Rejected, quoted},
    explanation::{Explanation, FileOption},
    input::InputFile,
    outcome::{self, StatedOutcome},
    people_table::{FileLayout, PeopleTable, ReadOptions},
    row::TableRow,
};
use crate::domain::{
    records::{ReportRow, ReportedOutcome},
    types::Time,
};

const WORDS: [ColumnField; 6] = [
    ColumnField::Status,
    ColumnField::Code,
    ColumnField::Reason,
    ColumnField::MessageId,
    ColumnField::Template,
    ColumnField::Direction,
];
const TIMES: [ColumnField; 5] = [
    ColumnField::SentAt,
    ColumnField::DeliveredAt,
    ColumnField::ReadAt,
    ColumnField::FailedAt,
    ColumnField::UpdatedAt,
];

/// How many rows are looked at to learn a file's habits.
const SAMPLE_ROWS: usize = 1_000;

/// A usable row with its line, or a rejected one.
type ParsedRow = Result<(u64, ReportRow), Rejected>;

/// The rows of a report. An `Err` item ends the file.
pub struct DeliveryReport {
    people: PeopleTable,
    /// This is the outcome of rows that state none themselves.
    fallback: Option<ReportedOutcome>,
    /// Twilio's log mixes SMS with WhatsApp, and marks the latter in the number.
    marks_whatsapp: bool,
    other_traffic: u64,
}

impl DeliveryReport {
    pub fn open(
        source: InputFile,
        options: &ReadOptions,
        stated: Option<StatedOutcome>,
    ) -> Result<Self, FileError> {
        let mut people = PeopleTable::open(source, &[&WORDS[..], &TIMES].concat(), options)?;
        people.infer_date_order(&TIMES)?;

        let mut fallback = stated.map(|stated| stated.0);
        if fallback.is_none()
            && !people.mapping.has_any(&[ColumnField::Status])
            && let Some((outcome, word)) = outcome::from_file_name(&people.table.name)
        {
            fallback = Some(outcome);
            let note = format!("Rows that state no outcome count as {word}, from the file's name.");
            people.table.notes.push(note.into());
        }
        let telling = [
            ColumnField::Status,
            ColumnField::Code,
            ColumnField::Reason,
            ColumnField::DeliveredAt,
            ColumnField::ReadAt,
            ColumnField::FailedAt,
        ];
        if fallback.is_none() && !people.mapping.has_any(&telling) {
            let cause = Explanation::new("no column says what became of the messages. Name the column with ")
                .option(FileOption::Columns)
                .text(" status=COLUMN, or say it for all rows, as in ")
                .option(FileOption::Outcome)
                .text(" capped");
            return Err(FileError::new(&people.table.name, cause));
        }
        drop_shared_ids(&mut people)?;
        let is_twilio = people.table.headers.iter().any(|header| key(header) == "accountsid");
        let phone = people.mapping.first(ColumnField::Phone).unwrap_or_default();
        let marks_whatsapp =
            is_twilio && people.table.peek(SAMPLE_ROWS)?.any(|row| is_marked(row.get(phone)));
        Ok(Self { people, fallback, marks_whatsapp, other_traffic: 0 })
    }

    pub fn layout(&self) -> FileLayout {
        self.people.layout()
    }

    /// Counts the rows so far that are not about an outgoing WhatsApp message: replies, SMS, totals and
    /// repeated headers.
    pub fn skipped(&self) -> u64 {
        self.other_traffic + self.people.skipped_rows
    }

    fn next_row(&mut self) -> Result<Option<ParsedRow>, FileError> {
        while let Some(row) = self.people.next_row()? {
            let cell = |field| self.people.cell(&row, field);
            let direction = match cell(ColumnField::Direction) {
                "" => cell(ColumnField::Status),
                direction => direction,
            };
            let is_sms = self.marks_whatsapp && cell(ColumnField::Phone).starts_with('+');
            if outcome::is_inbound(direction) || is_sms {
                self.other_traffic += 1;
                continue;
            }
            let parsed = match self.read(&row) {
                Ok(read) => Ok((row.line, read)),
                Err(cause) => Err(Rejected { line: row.line, cause }),
            };
            return Ok(Some(parsed));
        }
        Ok(None)
    }

    fn read(&self, row: &TableRow) -> Result<ReportRow, Explanation> {
        let recipient = self.people.address(row)?;
        let outcome = self.outcome(row)?;
        let own_time = match outcome {
            ReportedOutcome::Sent => ColumnField::SentAt,
            ReportedOutcome::Delivered => ColumnField::DeliveredAt,
            ReportedOutcome::Read => ColumnField::ReadAt,
            ReportedOutcome::Failed(_) => ColumnField::FailedAt,
        };
        let sent_at = self.time(row, ColumnField::SentAt)?;
        let at = match self.time(row, own_time)? {
            Some(at) => Some(at),
            None => self.time(row, ColumnField::UpdatedAt)?,
        };
        let text =
            |field| Some(self.people.cell(row, field)).filter(|text| !text.is_empty()).map(str::to_owned);
        Ok(ReportRow {
            recipient,
            outcome,
            message_id: text(ColumnField::MessageId).filter(|id| names_one_message(id)),
            sent_at,
            at,
            template: text(ColumnField::Template),
            data: self.people.other_cells(row),
        })
    }

    /// A column such as `Delivered` holds a time in one report, and yes or no in another.
    fn time(&self, row: &TableRow, field: ColumnField) -> Result<Option<Time>, Explanation> {
        if flag(self.people.cell(row, field)).is_some() { Ok(None) } else { self.people.time(row, field) }
    }

    /// Returns whether the field's cell has a time or says yes.
    fn happened(&self, row: &TableRow, field: ColumnField) -> Result<bool, Explanation> {
        match flag(self.people.cell(row, field)) {
            Some(answer) => Ok(answer),
            None => Ok(self.people.time(row, field)?.is_some()),
        }
    }

    fn outcome(&self, row: &TableRow) -> Result<ReportedOutcome, Explanation> {
        let status = self.people.cell(row, ColumnField::Status);
        let stated = outcome::from_status(status);
        let columns =
            self.people.mapping.all(ColumnField::Code).chain(self.people.mapping.all(ColumnField::Reason));
        let errors: Vec<&str> = columns
            .map(|at| row.get(at))
            .filter(|cell| !is_blank(cell) && !outcome::says_no_error(cell))
            .collect();
        let code = outcome::failure_code(errors.iter().copied().chain([status]));
        let failed = match (code, stated, self.fallback) {
            (None, Some(known @ ReportedOutcome::Failed(Some(_))), _) => known,
            (None, _, Some(known @ ReportedOutcome::Failed(_))) if errors.is_empty() => known,
            _ => ReportedOutcome::Failed(code),
        };
        // Any sign of delivery outranks a failure, since the person must not get the message twice.
        if stated == Some(ReportedOutcome::Read) || self.happened(row, ColumnField::ReadAt)? {
            return Ok(ReportedOutcome::Read);
        }
        if stated == Some(ReportedOutcome::Delivered) || self.happened(row, ColumnField::DeliveredAt)? {
            return Ok(ReportedOutcome::Delivered);
        }
        let is_failure = matches!(stated, Some(ReportedOutcome::Failed(_)));
        if is_failure || code.is_some() || self.happened(row, ColumnField::FailedAt)? {
            return Ok(failed);
        }
        match stated {
            Some(sent) => Ok(sent),
            None if !status.is_empty() => {
                let cause = format!("the status {} is not sent, delivered, read or failed. ", quoted(status));
                Err(Explanation::new(cause)
                    .text("Name the right column with ")
                    .option(FileOption::Columns)
                    .text(" status=COLUMN"))
            }
            None if !errors.is_empty() => Ok(failed),
            None => match self.fallback {
                Some(fallback) => Ok(fallback),
                None if self.happened(row, ColumnField::SentAt)? => Ok(ReportedOutcome::Sent),
                None => {
                    Err(Explanation::new("the row does not say what became of the message. Say it with ")
                        .option(FileOption::Outcome))
                }
            },
        }
    }
}

/// Some reports give the whole broadcast one id. Taken for a message's, it would merge different people's rows.
fn drop_shared_ids(people: &mut PeopleTable) -> Result<(), FileError> {
    let Some(column) = people.mapping.first(ColumnField::MessageId) else { return Ok(()) };
    let sample: Vec<TableRow> = people.table.peek(SAMPLE_ROWS)?.cloned().collect();
    let mut owners = HashMap::new();
    for row in sample.iter().filter(|row| names_one_message(row.get(column))) {
        let Ok(address) = people.address(row) else { continue };
        let person = address.canonical();
        let owner = owners.entry(row.get(column)).or_insert_with(|| person.clone());
        if *owner != person {
            people.mapping.remove(ColumnField::MessageId);
            let header = quoted(&people.table.headers[column]);
            let note = format!("{header} is left out, since several people share an id in it.");
            people.table.notes.push(note.into());
            break;
        }
    }
    Ok(())
}

/// A row number comes up again in the next file, and so does an id that a spreadsheet has shortened.
fn names_one_message(id: &str) -> bool {
    !(is_blank(id) || id.contains("E+") || (all_digits(id) && id.len() < 10))
}

fn is_marked(phone: &str) -> bool {
    key(phone).starts_with("whatsapp")
}

impl Iterator for DeliveryReport {
    type Item = Result<ParsedRow, FileError>;
    fn next(&mut self) -> Option<Self::Item> {
        self.next_row().transpose()
    }
}
