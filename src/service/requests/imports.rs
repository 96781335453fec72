//! Imports as wholes: judging their files beforehand, beginning and ending them, and taking them back.

use super::{
    import_rows::{LONGEST_FILE_NAME, known_batch},
    intake::campaign_name,
    session::{ClientSession, RequestContext},
};
use crate::{
    domain::{
        apply::Receipt,
        db::{Db, tables::Imports},
        records::{
            BatchProgress, Fact, Import, ImportStage, ImportTerms, ImportedFile, ImportedReport, Said,
        },
        reports::{CampaignTotals, UndoEffects},
        rules::import_likeness::{self, Likeness, Sample},
        types::{CampaignId, ImportId},
    },
    protocol::{
        Fault,
        imports::{
            BeginImport, ImportResult, ImportRow, ImportState, InspectImport, Inspection, RetryResults,
            UndoPreview,
        },
    },
    service::decode::CapturedNote,
    store::{
        facts,
        journal::{Found, JournalReader, Record, RecordKind},
    },
    text::clip,
};

pub fn inspect(context: &RequestContext, call: &InspectImport) -> Result<Inspection, Fault> {
    context.state.read_current(|db| {
        let sample = Sample { rows: &call.sample, finished_at: call.finished_at, now: context.now() };
        let likeness = import_likeness::of(db, &call.terms, sample);
        let retry_file = match likeness {
            Some(Likeness::Again(_) | Likeness::OtherOptions(_)) => {
                import_likeness::retry_file(db, &call.terms, sample)
            }
            _ => None,
        };
        let (earlier, batch) = match likeness {
            Some(
                Likeness::Again(id)
                | Likeness::OtherOptions(id)
                | Likeness::PartOf(id)
                | Likeness::MayCorrect(id),
            ) => (Some(id), None),
            Some(Likeness::Answers(batch) | Likeness::MayAnswer(batch)) => (None, Some(batch)),
            Some(Likeness::OtherCampaign(_)) | None => (None, None),
        };
        let earlier = earlier
            .or(call.terms.replaces)
            .map(|id| standing(db, id).map(|it| (row(id, &it), it.terms)))
            .transpose()?;
        let earlier_batch = earlier.as_ref().and_then(|(_, terms)| terms.retry_of);
        let batch = call
            .terms
            .retry_of
            .or(batch)
            .or(earlier_batch)
            .map(|batch| known_batch(db, batch))
            .transpose()?;
        let retried_campaign = batch.and_then(|batch| Some(db.text(*batch.campaigns.first()?)));
        Ok(Inspection { likeness, retry_file, earlier, retried_campaign })
    })?
}

pub fn list(db: &Db) -> Vec<ImportRow> {
    let mut imports = db.all::<Imports>(&());
    imports.sort_by_key(|(_, import)| std::cmp::Reverse(import.audited_at));
    imports.iter().map(|(id, import)| row(*id, import)).collect()
}

fn row(id: ImportId, import: &Import) -> ImportRow {
    let (state, replaced_by) = match import.stage {
        ImportStage::Unfinished => (ImportState::Unfinished, None),
        ImportStage::Finished => (ImportState::Imported, None),
        ImportStage::Undone => (ImportState::Undone, None),
        ImportStage::ReplacedBy(other) => (ImportState::Replaced, Some(other)),
    };
    ImportRow {
        import: id,
        at: import.at,
        by: import.by.to_string(),
        files: import.file_names(),
        campaign: import.terms.campaign.clone(),
        retry_of: import.terms.retry_of,
        rows: import.rows,
        state,
        replaced_by,
    }
}

/// Returns an import whose rows still count.
fn standing(db: &Db, id: ImportId) -> Result<Import, Fault> {
    let unknown =
        || Fault::Refused(format!("there is no import {id} within retention; `holdover imports` lists them"));
    let import = db.get::<Imports>(&id).ok_or_else(unknown)?;
    match import.stage {
        ImportStage::Undone => Err(Fault::Refused(format!("import {id} has been undone already"))),
        ImportStage::ReplacedBy(other) => {
            Err(Fault::Refused(format!("import {id} was replaced by import {other}; name that one")))
        }
        ImportStage::Unfinished | ImportStage::Finished => Ok(import),
    }
}

fn replaced_by(db: &Db, id: ImportId) -> Option<(ImportId, Import)> {
    db.all::<Imports>(&()).into_iter().find(|(_, import)| import.stage == ImportStage::ReplacedBy(id))
}

pub fn preview_undo(context: &RequestContext, id: ImportId) -> Result<UndoPreview, Fault> {
    context.state.read_current(|db| {
        Ok(UndoPreview {
            import: row(id, &standing(db, id)?),
            effects: UndoEffects::of(db, id, context.now()),
            restores: replaced_by(db, id).map(|(id, import)| row(id, &import)),
        })
    })?
}

impl ClientSession {
    pub(super) fn begin_import(&self, call: BeginImport) -> Result<ImportId, Fault> {
        let BeginImport { mut terms, again } = call;
        terms.campaign = terms.campaign.as_deref().map(campaign_name).transpose()?;
        for file in &mut terms.files {
            file.name = clip(&file.name, LONGEST_FILE_NAME).to_owned();
        }
        let import = again.unwrap_or_else(|| ImportId(fastrand::u32(..).to_be_bytes()));
        self.record(Fact::ImportBegun { by: self.actor.clone(), import, terms: Box::new(terms) })?;
        Ok(import)
    }

    pub(super) fn finish_import(&self, id: ImportId) -> Result<ImportResult, Fault> {
        let state = &self.context.state;
        self.record(Fact::ImportFinished(id))?;
        let Import { terms, rows, also_answers, .. } = state.read_current(|db| standing(db, id))??;
        // The old import goes last, so that no cap is ever missing in between.
        let replaced = state
            .read_current(|db| terms.replaces.and_then(|old| Some(row(old, &standing(db, old).ok()?))))?;
        let replaced = replaced.filter(|_| rows > 0);
        if let Some(old) = &replaced {
            self.take_out(old.import, Some(id))?;
        }
        let rates = &self.context.settings.get().rates;
        state.read_current(|db| {
            let shown = terms
                .campaign
                .filter(|_| terms.retry_of.is_none())
                .map(|name| db.part_named(CampaignId::of(&name)).reported_as);
            let retries = terms.retry_of.map(|named| {
                let files: Vec<_> = also_answers
                    .iter()
                    .filter(|it| **it != named)
                    .chain([&named])
                    .map(|it| db.batch_progress(*it))
                    .collect();
                let total = |figure: fn(&BatchProgress) -> u64| files.iter().map(figure).sum();
                RetryResults {
                    recovered: total(|it| it.delivered),
                    capped_again: total(|it| it.capped),
                    failed: total(|it| it.failed),
                    awaited: total(|it| it.in_flight),
                }
            });
            ImportResult {
                campaign: shown.map(|name| (db.text(name), CampaignTotals::read(db, rates, name).counts)),
                retries,
                replaced,
            }
        })
    }

    pub(super) fn undo_import(&self, id: ImportId) -> Result<(), Fault> {
        let replaced =
            self.context.state.read_current(|db| standing(db, id).map(|_| replaced_by(db, id)))??;
        if let Some((old, import)) = replaced {
            self.import_again(old, &import, id)?;
        }
        self.take_out(id, None)
    }

    fn take_out(&self, import: ImportId, replaced_by: Option<ImportId>) -> Result<(), Fault> {
        self.record(Fact::ImportUndone { by: self.actor.clone(), import, replaced_by })?;
        while let Receipt::Acted { done: 1.., .. } =
            self.record(Fact::UndoStep(import)).map_err(|_| Fault::pending())?
        {}
        Ok(())
    }

    /// Brings a replaced import back, by recording its rows again from the journal.
    fn import_again(&self, id: ImportId, import: &Import, in_place_of: ImportId) -> Result<(), Fault> {
        let journal = &self.context.journal;
        let tip = journal.tip();
        let terms = ImportTerms { replaces: Some(in_place_of), ..import.terms.clone() };
        let begun = Fact::ImportBegun { by: import.by.clone(), import: id, terms: Box::new(terms) };
        let mut reader = JournalReader::after(journal.dir(), import.audited_at.record - 1);
        loop {
            let found = reader
                .read(tip)
                .map_err(|error| Fault::Refused(format!("cannot read the journal: {error}")))?;
            if found.is_empty() {
                return self.record(Fact::ImportFinished(id)).map(drop);
            }
            for record in found {
                if let Found::Record(record) = record {
                    self.record_again(record, id, &begun)?;
                }
            }
        }
    }

    fn record_again(&self, record: Record, id: ImportId, begun: &Fact) -> Result<(), Fault> {
        let entry = record.entry;
        if CapturedNote::of(&entry).import == Some(id) {
            self.context
                .journal
                .wait(async |journal| journal.append_webhook(entry.kind, entry.note, entry.body).await)?;
            return Ok(());
        }
        if entry.kind != RecordKind::Fact
            || memchr::memmem::find(&entry.body, id.to_string().as_bytes()).is_none()
        {
            return Ok(());
        }
        let is_its = |file: &ImportedFile| file.import == Some(id);
        let Ok(fact) = facts::decode(record.number, &entry.body) else { return Ok(()) };
        match &fact {
            Fact::ImportBegun { import, .. } if *import == id => self.record(begun.clone()),
            Fact::Report(report) if is_its(&report.file) => {
                // Its opt-outs were never taken out, and an operator may have settled them since.
                let words =
                    report.words.iter().filter(|word| word.said != Said::NoConsent).cloned().collect();
                self.record(Fact::Report(ImportedReport { words, ..report.clone() }))
            }
            Fact::Sends { file: Some(file), .. } | Fact::Captured { file, .. } if is_its(file) => {
                self.record(fact.clone())
            }
            _ => return Ok(()),
        }?;
        Ok(())
    }
}
