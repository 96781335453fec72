//! Reads a provider's delivery report.

use std::collections::VecDeque;

use super::{
    cell::{flag, is_blank, key},
    consent::{self, ConsentColumns},
    error::{FileError, Rejected, quoted},
    explanation::{Explanation, FileOption},
    fields::ColumnField,
    input::InputFile,
    outcome::{self, StatedOutcome},
    people_table::{FileLayout, PeopleTable, ReadOptions},
    report_columns::{self, names_one_message},
    report_scope::{self, ReportScope},
    report_words,
    row::TableRow,
};
use crate::domain::{
    records::{ReportRow, ReportedOutcome, ReportedWord},
    types::{Time, error_codes},
};

const WORDS: [ColumnField; 11] = [
    ColumnField::Campaign,
    ColumnField::From,
    ColumnField::Text,
    ColumnField::Reply,
    ColumnField::RepliedAt,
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

/// What one row of a report comes to. A row can be a message and say something of its person as well.
pub enum ReportItem {
    Row { line: u64, row: ReportRow },
    Word(ReportedWord),
    Rejected(Rejected),
}

/// The rows of a report. An `Err` item ends the file.
pub struct DeliveryReport {
    people: PeopleTable,
    scope: ReportScope,
    /// This is the outcome of rows that state none themselves.
    fallback: Option<ReportedOutcome>,
    /// Twilio's log mixes SMS with WhatsApp, and marks the latter in the number.
    marks_whatsapp: bool,
    other_traffic: u64,
    consent: ConsentColumns,
    /// Where to look for the cap when a failure gives no cause.
    possible_reasons: Vec<usize>,
    /// The rest of what the latest row came to.
    pending: VecDeque<ReportItem>,
}

impl DeliveryReport {
    pub fn open(
        source: InputFile,
        options: &ReadOptions,
        stated: Option<StatedOutcome>,
    ) -> Result<Self, FileError> {
        let mut people =
            PeopleTable::open(source, &[&WORDS[..], &TIMES, &consent::FIELDS].concat(), options)?;
        report_columns::map_by_contents(&mut people);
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
        let scope = if fallback.is_some() || people.mapping.has_any(&telling) {
            ReportScope::of_report(&mut people)
        } else {
            let how = Explanation::new("no column says what became of the messages. Name the column with ")
                .option(FileOption::Columns)
                .text(" status=COLUMN, or say it for all rows, as in ")
                .option(FileOption::Outcome)
                .text(" capped");
            let Some(scope) = ReportScope::of_list(&people) else {
                let cause =
                    how.text(". If it lists people who asked to stop, use `holdover suppress import`");
                return Err(FileError::new(&people.table.name, cause));
            };
            people.table.notes.push(how.prefixed("Only its replies and opt-outs are read, since ").text("."));
            scope
        };
        let is_twilio = people.table.headers.iter().any(|header| key(header) == "accountsid");
        let phone = people.mapping.first(ColumnField::Phone).unwrap_or_default();
        let marks_whatsapp = is_twilio && people.sample.iter().any(|row| is_marked(row.get(phone)));
        let consent = ConsentColumns::find(&mut people);
        let possible_reasons = report_columns::possible_reasons(&people);
        let mut report = Self {
            people,
            scope,
            fallback,
            marks_whatsapp,
            other_traffic: 0,
            consent,
            possible_reasons,
            pending: VecDeque::new(),
        };
        if !report.people.mapping.has_any(&[ColumnField::Text])
            && report.people.sample.iter().any(|row| report.is_incoming(row))
        {
            let warning = Explanation::new(
                "Warning: it has incoming messages, and a stop among them cannot be read. Name their column with ",
            );
            report.people.table.notes.push(warning.option(FileOption::Columns).text(" text=COLUMN."));
        }
        let warning = report_scope::mixed_texts(&report.people, report.outgoing_sample());
        report.people.table.notes.extend(warning);
        Ok(report)
    }

    pub fn layout(&self) -> FileLayout {
        self.people.layout()
    }

    /// Counts the rows so far that are not about an outgoing WhatsApp message: replies, SMS, totals and
    /// repeated headers.
    pub fn skipped(&self) -> u64 {
        self.other_traffic + self.people.skipped_rows
    }

    /// Returns those of its first rows that can be read.
    pub fn sample(&self) -> Vec<ReportRow> {
        self.outgoing_sample().filter_map(|row| self.read(row).ok()).collect()
    }

    fn outgoing_sample(&self) -> impl Iterator<Item = &TableRow> {
        self.people
            .sample
            .iter()
            .filter(|row| !self.is_incoming(row) && self.scope.has_message(&self.people, row))
    }

    /// Returns the campaign whose rows alone are read, where the file is a log of several.
    pub fn chosen_campaign(&self) -> Option<&str> {
        let has_others = self.people.sample.iter().any(|row| !self.scope.has_message(&self.people, row));
        if let ReportScope::Campaign(name) = &self.scope { has_others.then_some(name) } else { None }
    }

    /// Returns whether it has a column for replies.
    pub fn has_replies(&self) -> bool {
        self.people.mapping.has_any(&[ColumnField::Reply, ColumnField::RepliedAt])
    }

    pub fn rows_known(&self) -> usize {
        self.people.table.rows_known()
    }

    fn is_incoming(&self, row: &TableRow) -> bool {
        match self.people.cell(row, ColumnField::Direction) {
            _ if self.scope == ReportScope::OnlyReplies => true,
            "" => outcome::is_inbound(self.people.cell(row, ColumnField::Status)),
            // Chatwoot's type 0 is incoming, and so is a chat export's row that is not "from me".
            direction => outcome::is_inbound(direction) || flag(direction) == Some(false),
        }
    }

    fn next_item(&mut self) -> Result<Option<ReportItem>, FileError> {
        while self.pending.is_empty() {
            let Some(row) = self.people.next_row()? else { break };
            let rejected = |cause| ReportItem::Rejected(Rejected { line: row.line, cause });
            if self.marks_whatsapp && self.people.cell(&row, ColumnField::Phone).starts_with('+') {
                self.other_traffic += 1;
            } else if self.is_incoming(&row) {
                let word = report_words::incoming(&self.people, &row);
                self.other_traffic += u64::from(word.is_ok());
                self.pending.push_back(word.map_or_else(rejected, ReportItem::Word));
            } else {
                if self.scope.has_message(&self.people, &row) {
                    let read = self.read(&row).map(|read| ReportItem::Row { line: row.line, row: read });
                    self.pending.push_back(read.unwrap_or_else(rejected));
                } else {
                    self.other_traffic += 1;
                }
                let words = report_words::beside_a_message(&self.people, &self.consent, &row);
                self.pending.extend(words.into_iter().map(ReportItem::Word));
            }
        }
        Ok(self.pending.pop_front())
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
        let statuses = self
            .people
            .mapping
            .all(ColumnField::Status)
            .filter_map(|column| outcome::from_status(row.get(column)));
        let stated = statuses.max_by_key(|outcome| match outcome {
            ReportedOutcome::Sent => 0,
            ReportedOutcome::Failed(_) => 1,
            ReportedOutcome::Delivered => 2,
            ReportedOutcome::Read => 3,
        });
        let columns =
            self.people.mapping.all(ColumnField::Code).chain(self.people.mapping.all(ColumnField::Reason));
        let errors: Vec<&str> = columns
            .map(|at| row.get(at))
            .filter(|cell| !is_blank(cell) && !outcome::says_no_error(cell))
            .collect();
        let code = outcome::failure_code(errors.iter().copied().chain([status]));
        let has_failed = matches!(stated.or(self.fallback), Some(ReportedOutcome::Failed(_)));
        let is_capped =
            || self.possible_reasons.iter().any(|column| outcome::tells_of_the_cap(row.get(*column)));
        let code = code.or_else(|| (has_failed && is_capped()).then_some(error_codes::CAPPED));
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

fn is_marked(phone: &str) -> bool {
    key(phone).starts_with("whatsapp")
}

impl Iterator for DeliveryReport {
    type Item = Result<ReportItem, FileError>;
    fn next(&mut self) -> Option<Self::Item> {
        self.next_item().transpose()
    }
}
