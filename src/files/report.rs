//! Reads a provider's delivery report.

use std::collections::HashMap;

use super::{
    cell::{all_digits, flag, is_blank, key},
    columns::Field,
    error::{FileError, Rejected, quoted},
    outcome::{self, StatedOutcome},
    row::Row,
    sheet::{Layout, ReadOptions, Sheet},
    source::Source,
};
use crate::domain::{
    import::{ReportRow, ReportedOutcome},
    time::Time,
};

const WORDS: [Field; 6] =
    [Field::Status, Field::Code, Field::Reason, Field::MessageId, Field::Template, Field::Direction];
const TIMES: [Field; 5] =
    [Field::SentAt, Field::DeliveredAt, Field::ReadAt, Field::FailedAt, Field::UpdatedAt];

/// How many rows are looked at to learn a file's habits.
const SAMPLE_ROWS: usize = 1_000;

/// A usable row with its line, or a rejected one.
type Reading = Result<(u64, ReportRow), Rejected>;

/// The rows of a report. An `Err` item ends the file.
pub struct Report {
    sheet: Sheet,
    /// For rows that state no outcome themselves.
    fallback: Option<ReportedOutcome>,
    /// Twilio's log mixes SMS with WhatsApp, and marks the latter in the number.
    marks_whatsapp: bool,
    other_traffic: u64,
}

impl Report {
    pub fn open(
        source: Source,
        options: &ReadOptions,
        stated: Option<StatedOutcome>,
    ) -> Result<Self, FileError> {
        let mut sheet = Sheet::open(source, &[&WORDS[..], &TIMES].concat(), options)?;
        sheet.settle_dates(&TIMES)?;
        let has = |sheet: &Sheet, fields: &[Field]| {
            fields.iter().any(|&field| sheet.mapping.first(field).is_some())
        };
        let mut fallback = stated.map(|stated| stated.0);
        if fallback.is_none()
            && !has(&sheet, &[Field::Status])
            && let Some((outcome, word)) = outcome::from_file_name(&sheet.table.name)
        {
            fallback = Some(outcome);
            sheet
                .table
                .notes
                .push(format!("Rows that state no outcome count as {word}, from the file's name."));
        }
        let telling =
            [Field::Status, Field::Code, Field::Reason, Field::DeliveredAt, Field::ReadAt, Field::FailedAt];
        if fallback.is_none() && !has(&sheet, &telling) {
            let cure =
                "Name the column with --map status=COLUMN, or say it for all rows, as in --outcome capped";
            let cause = format!("no column says what became of the messages. {cure}");
            return Err(FileError::new(&sheet.table.name, cause));
        }
        drop_shared_ids(&mut sheet)?;
        let is_twilio = sheet.table.headers.iter().any(|header| key(header) == "accountsid");
        let phone = sheet.mapping.first(Field::Phone).unwrap_or_default();
        let marks_whatsapp = is_twilio && sheet.table.peek(SAMPLE_ROWS)?.any(|row| is_marked(row.get(phone)));
        Ok(Self { sheet, fallback, marks_whatsapp, other_traffic: 0 })
    }

    pub fn layout(&self) -> Layout {
        self.sheet.layout()
    }

    /// Rows so far that are not about an outgoing WhatsApp message: replies, SMS, totals, repeated headers.
    pub fn skipped(&self) -> u64 {
        self.other_traffic + self.sheet.asides
    }

    fn next_row(&mut self) -> Result<Option<Reading>, FileError> {
        while let Some(row) = self.sheet.next_row()? {
            let cell = |field| self.sheet.cell(&row, field);
            let way =
                Some(cell(Field::Direction)).filter(|way| !way.is_empty()).unwrap_or(cell(Field::Status));
            let is_sms = self.marks_whatsapp && cell(Field::Phone).starts_with('+');
            if !outcome::is_inbound(way) && !is_sms {
                return Ok(Some(
                    self.read(&row)
                        .map(|read| (row.line, read))
                        .map_err(|cause| Rejected { line: row.line, cause }),
                ));
            }
            self.other_traffic += 1;
        }
        Ok(None)
    }

    fn read(&self, row: &Row) -> Result<ReportRow, String> {
        let recipient = self.sheet.address(row)?;
        let outcome = self.outcome(row)?;
        let own_time = match outcome {
            ReportedOutcome::Sent => Field::SentAt,
            ReportedOutcome::Delivered => Field::DeliveredAt,
            ReportedOutcome::Read => Field::ReadAt,
            ReportedOutcome::Failed(_) => Field::FailedAt,
        };
        let text =
            |field| Some(self.sheet.cell(row, field)).filter(|text| !text.is_empty()).map(str::to_owned);
        Ok(ReportRow {
            recipient,
            outcome,
            message_id: text(Field::MessageId).filter(|id| names_one_message(id)),
            sent_at: self.time(row, Field::SentAt)?,
            at: self
                .time(row, own_time)?
                .map_or_else(|| self.time(row, Field::UpdatedAt), |at| Ok(Some(at)))?,
            template: text(Field::Template),
            data: self.sheet.other_cells(row),
        })
    }

    /// A column such as `Delivered` holds a time in one report, and yes or no in another.
    fn time(&self, row: &Row, field: Field) -> Result<Option<Time>, String> {
        if flag(self.sheet.cell(row, field)).is_some() { Ok(None) } else { self.sheet.time(row, field) }
    }

    fn happened(&self, row: &Row, field: Field) -> Result<bool, String> {
        flag(self.sheet.cell(row, field)).map_or_else(|| Ok(self.sheet.time(row, field)?.is_some()), Ok)
    }

    fn outcome(&self, row: &Row) -> Result<ReportedOutcome, String> {
        let status = self.sheet.cell(row, Field::Status);
        let stated = outcome::from_status(status);
        let columns = self.sheet.mapping.all(Field::Code).chain(self.sheet.mapping.all(Field::Reason));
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
        if stated == Some(ReportedOutcome::Read) || self.happened(row, Field::ReadAt)? {
            return Ok(ReportedOutcome::Read);
        }
        if stated == Some(ReportedOutcome::Delivered) || self.happened(row, Field::DeliveredAt)? {
            return Ok(ReportedOutcome::Delivered);
        }
        let is_failure = matches!(stated, Some(ReportedOutcome::Failed(_)));
        if is_failure || code.is_some() || self.happened(row, Field::FailedAt)? {
            return Ok(failed);
        }
        match stated {
            Some(sent) => Ok(sent),
            None if !status.is_empty() => Err(format!(
                "the status {} is not sent, delivered, read or failed. Name the right column with --map status=COLUMN",
                quoted(status)
            )),
            None if !errors.is_empty() => Ok(failed),
            None => match self.fallback {
                Some(fallback) => Ok(fallback),
                None if self.happened(row, Field::SentAt)? => Ok(ReportedOutcome::Sent),
                None => Err("the row does not say what became of the message. Say it with --outcome".into()),
            },
        }
    }
}

/// Some reports give the whole broadcast one id. Taken for a message's, it would merge different people's rows.
fn drop_shared_ids(sheet: &mut Sheet) -> Result<(), FileError> {
    let Some(column) = sheet.mapping.first(Field::MessageId) else { return Ok(()) };
    let sample: Vec<Row> = sheet.table.peek(SAMPLE_ROWS)?.cloned().collect();
    let mut owners = HashMap::new();
    let is_shared = sample.iter().filter(|row| names_one_message(row.get(column))).any(|row| {
        let person = sheet.address(row).map(|address| address.canonical());
        person.is_ok_and(|person| *owners.entry(row.get(column)).or_insert_with(|| person.clone()) != person)
    });
    if is_shared {
        sheet.mapping.0.retain(|pair| pair.0 != Field::MessageId);
        let header = quoted(&sheet.table.headers[column]);
        sheet.table.notes.push(format!("{header} is left out, since several people share an id in it."));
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

impl Iterator for Report {
    type Item = Result<Reading, FileError>;
    fn next(&mut self) -> Option<Self::Item> {
        self.next_row().transpose()
    }
}
