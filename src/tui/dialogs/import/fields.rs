//! The fields of the import form.

use crate::{
    client::import::{ImportOption, ImportOptions, ImportWording},
    domain::types::{BatchId, Zone},
    files::ReadOptions,
    tui::{
        context::Cx,
        dialogs::{CountryField, FIELD_NAMES},
        session::ConsoleSession,
        tour,
        ui::{Choice, ChoiceField, Fields, TextField},
    },
};

/// The form fields that stand for the options of an import.
pub const WORDING: ImportWording = ImportWording {
    reading: FIELD_NAMES,
    name: |option| match option {
        ImportOption::Campaign => "[Campaign]",
        ImportOption::Outcome => "[Outcome]",
        ImportOption::FinishedAt => "[Finished at]",
        ImportOption::AudienceSize => "[Audience]",
        ImportOption::RetryOf => "[Retry of]",
        ImportOption::Replaces => "[Replaces]",
        ImportOption::Separate => "[Separate]",
        ImportOption::Account => "[Account]",
        ImportOption::Template => "[Template]",
        ImportOption::Language => "[Language]",
        ImportOption::PhoneNumberId => "[Sent from]",
        ImportOption::Variables => "[Variables]",
    },
};

pub struct ImportFields {
    pub file: TextField,
    campaign: TextField,
    country: CountryField,
    finished_at: TextField,
    audience_size: TextField,
    outcome: TextField,
    columns: TextField,
    date_order: TextField,
    zone: TextField,
    sheet: TextField,
    retry_of: TextField,
    replaces: TextField,
    separate: ChoiceField<bool>,
    account: TextField,
    template: TextField,
    language: TextField,
    phone_number_id: TextField,
    vars: TextField,
}

impl ImportFields {
    /// Adds every field, in the order in which they are shown. Most stay folded until the check asks for them.
    #[rustfmt::skip]
    pub fn add(fields: &mut Fields, campaign: &str, retry_of: Option<BatchId>, session: &ConsoleSession) -> Self {
        let retry_of = retry_of.map(|batch| batch.to_string()).unwrap_or_default();
        let sample = session.tour.as_ref().filter(|_| campaign.is_empty()).map(|tour| tour.report.display().to_string());
        let campaign = if sample.is_some() { tour::FILE_CAMPAIGN } else { campaign };
        let all = Self {
            file: fields.add_input_path("File", &sample.unwrap_or_default(), "A report (CSV, TSV or xlsx) or a send log, on the console's machine. Tab completes the path. Put ; between several."),
            campaign: fields.add_line("Campaign", campaign, "The campaign that the rows belong to."),
            country: CountryField::add(fields, session),
            finished_at: fields.add_line("Finished at", "", "When the send ended, for failures with no time of their own."),
            audience_size: fields.add_line("Audience", "", "How many people it went to, if the report lists only failures."),
            outcome: fields.add_line("Outcome", "", "For rows that state none: capped, failed, sent, delivered, read, or an error code."),
            columns: fields.add_line("Columns", "", "To change which columns are read, such as phone=Contact; status=Result"),
            date_order: fields.add_line("Date order", "", "dmy or mdy, if the file does not make it plain."),
            zone: fields.add_line("Time zone", "", "For times that name no zone, such as Asia/Kolkata."),
            sheet: fields.add_line("Sheet", "", "A workbook's sheet, by name."),
            retry_of: fields.add_line("Retry of", &retry_of, "The batch whose retry file this report answers, so that a second cap opens no new hold."),
            replaces: fields.add_line("Replaces", "", "The id of an import that this file corrects. The same file with other options replaces its earlier import by itself."),
            separate: fields.add_choice("Separate", [
                Choice::new(false, "no", "Recognise a file that is in already, or that answers a retry file."),
                Choice::new(true, "yes", "It is a send of its own, whatever it looks like."),
            ]),
            account: fields.add_line("Account", "", "The brand that sent these. With none, the report's opt-outs cover every brand."),
            template: fields.add_line("Template", "", "To make the rows sendable through Meta: the template that was sent."),
            language: fields.add_line("Language", "", "That template's language, such as en."),
            phone_number_id: fields.add_line("Sent from", "", "The id of the number that sent it, if the account has several."),
            vars: fields.add_line("Variables", "", "Its values, where {column} reads the row, such as 1={name}; 2={order}"),
        };
        fields.fold_after(all.campaign);
        all
    }

    /// Parses each field. Whether the options fit together is for the importer to say.
    pub fn read(&self, fields: &Fields, cx: &mut Cx) -> Result<ImportOptions, String> {
        let zone: Option<Zone> = fields.parse(self.zone)?;
        let reading = ReadOptions {
            campaign: None,
            country: self.country.read(fields, cx)?,
            zone: zone.map_or_else(|| cx.session.zone().clone(), |zone| zone.0),
            date_order: fields.parse(self.date_order)?,
            columns: items(&fields.text(self.columns)).map(str::parse).collect::<Result<_, _>>()?,
            sheet: fields.parse(self.sheet)?,
        };
        Ok(ImportOptions {
            reading,
            campaign: fields.parse(self.campaign)?,
            outcome: fields.parse(self.outcome)?,
            finished_at: fields.parse(self.finished_at)?,
            audience_size: fields.count(self.audience_size)?,
            retry_of: fields.parse(self.retry_of)?,
            replaces: fields.parse(self.replaces)?,
            is_separate: fields.picked(&self.separate),
            account: fields.parse(self.account)?,
            template: fields.parse(self.template)?,
            language: fields.parse(self.language)?,
            phone_number_id: fields.parse(self.phone_number_id)?,
            vars: items(&fields.text(self.vars)).map(variable).collect::<Result<_, _>>()?,
        })
    }
}

/// Splits a list that is written with semicolons.
fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(';').map(str::trim).filter(|item| !item.is_empty())
}

fn variable(item: &str) -> Result<(String, String), &'static str> {
    let (key, value) = item.split_once('=').ok_or("Variables: write each as KEY=VALUE, such as 1={name}")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}
