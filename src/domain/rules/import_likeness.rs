//! What a file looks like before it is imported: one that is in already, another campaign's, or the answer to
//! a retry file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{identity, twins::TwinSearch};
use crate::domain::{
    db::{
        Db,
        tables::{Batches, Imports},
    },
    records::{
        Attempt, AttemptStatus, CallProgress, FileIdentity, Import, ImportTerms, Message, NamedBy, Person,
        ReportRow,
    },
    types::{BatchId, CampaignId, DAY, ImportId, TemplateId, Time},
};

/// A file is like something if this many of every ten of its first rows are.
const OF_TEN: usize = 9;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Likeness {
    /// These very files, with these very options.
    Again(ImportId),
    /// These very files, with other options.
    OtherOptions(ImportId),
    /// One of them came in with other files, and with other options.
    PartOf(ImportId),
    Answers(BatchId),
    /// It has the people of a retry file, but may as well be another send's report.
    MayAnswer(BatchId),
    /// Its messages are known under this campaign's name.
    OtherCampaign(String),
    /// It has that import's people and outcomes, and says something else of them.
    MayCorrect(ImportId),
}

/// Judges an import by its files, and then by a sample of their rows.
pub fn of(db: &Db, terms: &ImportTerms, sample: &[ReportRow], now: Time) -> Option<Likeness> {
    if terms.is_separate || terms.replaces.is_some() {
        return None;
    }
    same_files(db, terms).or_else(|| {
        let mut votes = Votes::default();
        for row in sample {
            if let Some(person) = identity::person_at(db, &row.recipient) {
                votes.add(db, terms, row, &person, now);
            }
        }
        votes.verdict(db, terms, sample.len())
    })
}

fn same_files(db: &Db, terms: &ImportTerms) -> Option<Likeness> {
    let is_here = |file: &FileIdentity| terms.files.iter().any(|own| own.fingerprint == file.fingerprint);
    // If everyone was capped again, the answer to a retry file can be the first report, byte for byte.
    let retried_at =
        terms.retry_of.and_then(|batch| db.get::<Batches>(&batch)).and_then(|batch| batch.audited_at);
    let is_it = |import: &Import| {
        import.stands() && Some(import.audited_at) > retried_at && import.terms.files.iter().any(is_here)
    };
    let earlier = db.all::<Imports>(&()).into_iter().filter(|(_, import)| is_it(import));
    let (id, import) = earlier.max_by_key(|(_, import)| import.audited_at)?;
    match (import.terms.files.iter().all(is_here), import.terms.options == terms.options) {
        (true, true) if import.terms.files.len() == terms.files.len() => Some(Likeness::Again(id)),
        (true, false) => Some(Likeness::OtherOptions(id)),
        (false, false) => Some(Likeness::PartOf(id)),
        (_, true) => None,
    }
}

/// How many rows speak for each likeness.
#[derive(Default)]
struct Votes {
    in_file: BTreeMap<BatchId, usize>,
    after_file: BTreeMap<BatchId, usize>,
    in_campaign: BTreeMap<CampaignId, usize>,
    in_import: BTreeMap<ImportId, usize>,
    /// Rows that differ from an import's in their time.
    disagreeing: usize,
}

impl Votes {
    fn add(&mut self, db: &Db, terms: &ImportTerms, row: &ReportRow, person: &Person, now: Time) {
        let began_at = row.began_at(None);
        let is_same_template = |attempt: &Attempt| {
            let names = attempt.template.zip(row.template.as_deref());
            names.is_none_or(|(sent, reported)| sent.name == TemplateId::of(reported))
        };
        for attempt in person
            .attempts
            .iter()
            .filter(|attempt| is_unanswered(attempt, person, now) && is_same_template(attempt))
        {
            *self.in_file.entry(attempt.batch).or_default() +=
                usize::from(row.can_answer(attempt, attempt.batch, began_at));
            *self.after_file.entry(attempt.batch).or_default() +=
                usize::from(row.surely_follows(attempt, began_at));
        }

        let mut told = row.as_message(None, 0, now);
        let twin = TwinSearch { db, told: &told, import: None }.best(person.messages.iter());
        let twin = person.message(told.key).or(twin);
        if let Some(twin) =
            twin.filter(|twin| twin.label.is_some_and(|label| label.named_by != NamedBy::Template))
        {
            *self.in_campaign.entry(twin.campaign).or_default() += 1;
        }
        let Some(campaign) = terms.campaign.as_deref().map(CampaignId::of) else { return };
        told.name_campaign(NamedBy::Import, campaign);
        let is_alike = |known: &&Message| {
            known.sent_under() == campaign
                && (known.at() - told.at()).abs() < DAY
                && known.failure() == told.failure()
        };
        if let Some(import) = person.messages.iter().rfind(is_alike).and_then(|known| known.imports().first())
        {
            *self.in_import.entry(*import).or_default() += 1;
            self.disagreeing += usize::from(
                TwinSearch { db, told: &told, import: None }.best(person.messages.iter()).is_none(),
            );
        }
    }

    fn verdict(self, db: &Db, terms: &ImportTerms, rows: usize) -> Option<Likeness> {
        if terms.retry_of.is_some() {
            return None;
        }
        let named = terms.campaign.as_deref().map(|name| db.part_named(CampaignId::of(name)).reported_as);
        if let Some(batch) = nearly_all(&self.in_file, rows) {
            let is_files_own = db
                .get::<Batches>(&batch)
                .is_some_and(|it| named.is_some_and(|name| it.campaigns.contains(&name)));
            let is_new_name = named.is_none_or(|name| db.campaign(name) == Default::default());
            // Under the file's own campaign, a list of failures with no times may be the first report again.
            let is_sure = if is_files_own { self.after_file.get(&batch) > Some(&0) } else { is_new_name };
            return Some(if is_sure { Likeness::Answers(batch) } else { Likeness::MayAnswer(batch) });
        }
        let other = nearly_all(&self.in_campaign, rows).filter(|other| Some(*other) != named);
        let corrected = nearly_all(&self.in_import, rows).filter(|_| self.disagreeing > 0);
        other.map(|other| Likeness::OtherCampaign(db.text(other))).or(corrected.map(Likeness::MayCorrect))
    }
}

fn nearly_all<K: Copy>(votes: &BTreeMap<K, usize>, rows: usize) -> Option<K> {
    let (winner, votes) = votes.iter().max_by_key(|(_, votes)| **votes)?;
    (votes * 10 >= rows * OF_TEN).then_some(*winner)
}

fn is_unanswered(attempt: &Attempt, person: &Person, now: Time) -> bool {
    let is_recent =
        matches!(attempt.progress, CallProgress::Exported { upload_by } if now < upload_by + 7 * DAY);
    is_recent
        && matches!(attempt.status(&person.messages), AttemptStatus::Exported | AttemptStatus::Sent { .. })
}
