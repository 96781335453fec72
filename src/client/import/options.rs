//! The options of an import, and what can be wrong with them.

use serde_json::json;

use crate::{
    client::time_input::When,
    domain::types::{BatchId, ImportId, Key, Time},
    files::{FileError, FileKind, FileOption, OptionWording, ReadOptions, Region, StatedOutcome},
    protocol::{
        Fault,
        intake::{ImportReport, Sendable},
    },
};

/// What a person says about the files, as flags or in a form.
#[derive(Clone, Default)]
pub struct ImportOptions {
    pub reading: ReadOptions,
    pub campaign: Option<String>,
    /// The outcome of rows that state none.
    pub outcome: Option<StatedOutcome>,
    /// The time of failures that have none of their own.
    pub finished_at: Option<When>,
    pub audience_size: Option<u64>,
    /// The retry file that a report answers.
    pub retry_of: Option<BatchId>,
    /// The import that these files correct.
    pub replaces: Option<ImportId>,
    /// The files are a send of their own, whatever they look like.
    pub is_separate: bool,
    /// The brand that sent a report's messages.
    pub account: Option<String>,
    /// The template that was sent. With the three fields below, it makes a report's rows sendable.
    pub template: Option<String>,
    pub language: Option<String>,
    pub phone_number_id: Option<String>,
    pub vars: Vec<(String, String)>,
}

/// An option that a message can name. [`FileOption`] has those about reading the file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ImportOption {
    Campaign,
    Outcome,
    FinishedAt,
    AudienceSize,
    RetryOf,
    Replaces,
    Separate,
    Account,
    Template,
    Language,
    PhoneNumberId,
    Variables,
}

/// How one user interface refers to the options.
#[derive(Clone, Copy)]
pub struct ImportWording {
    pub reading: OptionWording,
    pub name: fn(ImportOption) -> &'static str,
}

/// Why an import did not start, or stopped.
#[derive(Debug, PartialEq)]
pub enum ImportError {
    /// `given` means nothing without `missing`.
    Incomplete {
        given: ImportOption,
        missing: ImportOption,
    },
    FinishedInFuture {
        local_time: String,
    },
    NoCampaign {
        file: String,
        kind: FileKind,
    },
    OnlyForReports {
        file: String,
        kind: FileKind,
        option: ImportOption,
    },
    /// Only some of an earlier import's files are given, with other options.
    PartOf(ImportId),
    File(FileError),
    Service(Fault),
}

impl From<FileError> for ImportError {
    fn from(error: FileError) -> Self {
        Self::File(error)
    }
}

impl ImportError {
    /// Puts the error into words, with the options named as `wording` names them.
    pub fn into_fault(self, wording: ImportWording) -> Fault {
        let name = wording.name;
        let message = match self {
            Self::Incomplete { given, missing } => format!("{} needs {} too.", name(given), name(missing)),
            Self::FinishedInFuture { local_time } => format!(
                "{} is in the future ({local_time}). Check {}.",
                name(ImportOption::FinishedAt),
                (wording.reading.name)(FileOption::TimeZone),
            ),
            Self::NoCampaign { file, kind } => {
                format!("{file} holds {kind}. Name its campaign with {}.", name(ImportOption::Campaign))
            }
            Self::OnlyForReports { file, kind, option } => {
                format!("{file} holds {kind}. {} is only for reports.", name(option))
            }
            Self::PartOf(import) => format!(
                "one of these files is in import {import}, with other files and other options. Give all of its files, or undo it first."
            ),
            Self::File(error) => error.worded(wording.reading),
            Self::Service(fault) => return fault,
        };
        Fault::Invalid(message)
    }
}

impl ImportOptions {
    /// Checks the options against each other, and returns them as a request with no rows.
    pub(super) fn request(&self, now: Time) -> Result<ImportReport, ImportError> {
        let campaign = self.campaign.as_deref().unwrap_or_default().trim().to_owned();
        if campaign.is_empty() && self.audience_size.is_some() {
            return Err(ImportError::Incomplete {
                given: ImportOption::AudienceSize,
                missing: ImportOption::Campaign,
            });
        }
        let zone = &self.reading.zone;
        let finished_at = self.finished_at.map(|when| when.finished(now, zone));
        if let Some(finished_at) = finished_at
            && finished_at > now
        {
            return Err(ImportError::FinishedInFuture { local_time: finished_at.local(zone) });
        }
        let sendable = self.sendable()?;
        Ok(ImportReport {
            campaign,
            finished_at,
            retry_of: self.retry_of,
            account: self.account.clone(),
            sendable,
            ..ImportReport::default()
        })
    }

    /// Returns a hash of every option that changes what a file's rows mean.
    pub(super) fn fingerprint(&self, request: &ImportReport) -> Key {
        let ReadOptions { country, zone, date_order, columns, sheet, campaign: _ } = &self.reading;
        let reading =
            (country.map(Region::calling_code), zone.iana_name(), date_order, columns, sheet, self.outcome);
        Key::of(&format!("{reading:?} {}", json!(request)))
    }

    fn sendable(&self) -> Result<Option<Sendable>, ImportError> {
        let without_template = |given| ImportError::Incomplete { given, missing: ImportOption::Template };
        match (&self.template, &self.language) {
            (Some(template), Some(language)) => Ok(Some(Sendable {
                template: template.clone(),
                language: language.clone(),
                phone_number_id: self.phone_number_id.clone(),
                vars: self.vars.clone(),
            })),
            (Some(_), None) => Err(ImportError::Incomplete {
                given: ImportOption::Template,
                missing: ImportOption::Language,
            }),
            (None, Some(_)) => Err(without_template(ImportOption::Language)),
            (None, None) if self.phone_number_id.is_some() => {
                Err(without_template(ImportOption::PhoneNumberId))
            }
            (None, None) if !self.vars.is_empty() => Err(without_template(ImportOption::Variables)),
            (None, None) => Ok(None),
        }
    }

    /// Returns the first option that is set and that means nothing for a send log or for webhooks.
    pub(super) fn first_only_for_reports(&self) -> Option<ImportOption> {
        if self.outcome.is_some() {
            Some(ImportOption::Outcome)
        } else if self.finished_at.is_some() {
            Some(ImportOption::FinishedAt)
        } else if self.account.is_some() {
            Some(ImportOption::Account)
        } else if self.retry_of.is_some() {
            Some(ImportOption::RetryOf)
        } else if self.template.is_some() {
            Some(ImportOption::Template)
        } else {
            None
        }
    }
}
