//! Deciding what an import's files are before any row goes in, and saying so.

use super::{FileImport, ImportError, ImportOption, ImportWording, Importer};
use crate::{
    domain::{
        records::{FileIdentity, ImportTerms},
        rules::import_likeness::Likeness,
        types::{BatchId, ImportId},
    },
    files::FileKind,
    protocol::{
        client::Caller,
        imports::{ImportRow, InspectImport, Inspection},
    },
    text::listed,
};

/// How many of each report's rows the service compares with what it knows.
const SAMPLE_ROWS: usize = 200;

/// The terms on which files will be imported.
#[derive(Clone)]
pub struct ImportPlan {
    pub terms: ImportTerms,
    /// The import that is run again.
    pub again: Option<ImportId>,
    likeness: Option<Likeness>,
    retry_file: Option<BatchId>,
    earlier: Option<ImportRow>,
}

impl Importer {
    /// Asks the service what the files look like, and settles the terms accordingly. It changes nothing.
    pub fn plan(&self, files: &[FileImport], service: &mut impl Caller) -> Result<ImportPlan, ImportError> {
        let identity =
            |it: &FileImport| FileIdentity { name: it.file.name.clone(), fingerprint: it.file.fingerprint };
        let mut terms = ImportTerms {
            files: files.iter().map(identity).collect(),
            options: self.options.fingerprint(&self.request),
            campaign: Some(self.request.campaign.clone()).filter(|name| !name.is_empty()),
            retry_of: self.options.retry_of,
            audience_size: self.options.audience_size,
            replaces: self.options.replaces,
            is_separate: self.options.is_separate,
        };
        let sample = files.iter().flat_map(|it| it.file.sample.iter().take(SAMPLE_ROWS).cloned()).collect();
        let inspection = service.call(InspectImport {
            terms: terms.clone(),
            sample,
            finished_at: self.request.finished_at,
        });
        let Inspection { likeness, retry_file, earlier, retried_campaign } =
            inspection.map_err(ImportError::Service)?;
        let mut again = None;
        match (&likeness, &earlier) {
            (Some(Likeness::Again(import)), Some((_, earlier))) => {
                again = Some(*import);
                terms = ImportTerms {
                    audience_size: terms.audience_size.or(earlier.audience_size),
                    ..earlier.clone()
                };
            }
            (Some(Likeness::OtherOptions(import)), Some((_, earlier))) => {
                terms.replaces = Some(*import);
                terms.retry_of = terms.retry_of.or(earlier.retry_of);
                terms.audience_size = terms.audience_size.or(earlier.audience_size);
            }
            (Some(Likeness::PartOf(import)), _) => return Err(ImportError::PartOf(*import)),
            (Some(Likeness::Answers(batch)), _) => terms.retry_of = Some(*batch),
            _ => {}
        }
        if terms.retry_of.is_some() {
            terms.campaign = terms.campaign.or(retried_campaign);
        }
        if let Some(report) =
            files.iter().find(|it| it.file.kind == FileKind::Table && terms.campaign.is_none())
        {
            return Err(ImportError::NoCampaign { file: report.file.name.clone(), kind: report.file.kind });
        }
        Ok(ImportPlan { terms, again, likeness, retry_file, earlier: earlier.map(|(row, _)| row) })
    }
}

impl ImportPlan {
    /// Returns whether it does something that the person did not ask for in so many words, or may not want.
    pub fn needs_a_yes(&self) -> bool {
        !matches!(self.likeness, None | Some(Likeness::Again(_)))
    }

    /// Says what the files look like, what will be done about it, and how to have it otherwise.
    pub fn explanation(&self, wording: ImportWording) -> Option<String> {
        let name = wording.name;
        let separate = format!("If it is a send of its own, use {}.", name(ImportOption::Separate));
        let earlier = self.earlier.as_ref().map(describe).unwrap_or_default();
        let Some(likeness) = &self.likeness else {
            return self.terms.replaces.map(|_| format!("This replaces {earlier}."));
        };
        let or_retry = self.retry_file.map_or_else(String::new, |batch| {
            format!(
                " If it is the report on retry file {batch}, use {} {batch}.",
                name(ImportOption::RetryOf)
            )
        });
        Some(match likeness {
            Likeness::Again(_) => {
                format!("This is {earlier} again, so only what is missing is added.{or_retry}")
            }
            Likeness::OtherOptions(_) | Likeness::PartOf(_) => {
                format!(
                    "This is the file of {earlier}, with other options, so it replaces that import. {separate}{or_retry}"
                )
            }
            Likeness::Answers(batch) => format!(
                "These are the people of retry file {batch}, so this is read as the report on that retry. {separate}"
            ),
            Likeness::MayAnswer(batch) => format!(
                "These are the people of retry file {batch}. If this is the report on that retry, use {} {batch}.",
                name(ImportOption::RetryOf)
            ),
            Likeness::OtherCampaign(other) => format!(
                "These look like the messages of {other}: the same people, at the same times. None is counted twice, \
                 and those known only from files move to this campaign. {separate}"
            ),
            Likeness::MayCorrect(import) => format!(
                "This has the people of {earlier}, and says something else of them. If it corrects that, use {} {import}. \
                 Otherwise both count, and a delivery in either outranks a failure.",
                name(ImportOption::Replaces)
            ),
        })
    }
}

/// Names an import, as in `import 1f2e3d4c (report.csv into diwali)`.
pub fn describe(import: &ImportRow) -> String {
    let into = import.campaign.as_ref().map(|name| format!(" into {name}")).unwrap_or_default();
    format!("import {} ({}{into})", import.import, listed(&import.files))
}
