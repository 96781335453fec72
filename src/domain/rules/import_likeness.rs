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
/// The report on even a small retry may have this many other rows, such as a test phone's.
const STRAY_ROWS: usize = 2;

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

/// The first rows of an import.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub rows: &'a [ReportRow],
    pub finished_at: Option<Time>,
    pub now: Time,
}

/// Judges an import by its files, and then by a sample of their rows.
pub fn of(db: &Db, terms: &ImportTerms, sample: Sample<'_>) -> Option<Likeness> {
    if terms.is_separate || terms.replaces.is_some() {
        return None;
    }
    same_files(db, terms).or_else(|| Votes::of(db, terms, sample).verdict(db, terms))
}

/// Returns the unanswered retry file that has the sample's people.
pub fn retry_file(db: &Db, terms: &ImportTerms, sample: Sample<'_>) -> Option<BatchId> {
    Votes::of(db, terms, sample).retry_file().filter(|_| terms.retry_of.is_none())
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
    rows: usize,
    /// Rows that can answer some retry file.
    in_any_file: usize,
    in_file: BTreeMap<BatchId, usize>,
    after_file: BTreeMap<BatchId, usize>,
    in_campaign: BTreeMap<CampaignId, usize>,
    in_import: BTreeMap<ImportId, usize>,
    /// Rows that importing would not simply add to what their import said.
    disagreeing: usize,
}

impl Votes {
    fn of(db: &Db, terms: &ImportTerms, sample: Sample<'_>) -> Self {
        let mut votes = Self { rows: sample.rows.len(), ..Self::default() };
        for row in sample.rows {
            if let Some(person) = identity::person_at(db, &row.recipient) {
                votes.add_retries(row, &person, sample.now);
                votes.add_messages(db, terms, row.as_message(sample.finished_at, 0, sample.now), &person);
            }
        }
        votes
    }

    fn add_retries(&mut self, row: &ReportRow, person: &Person, now: Time) {
        let began_at = row.began_at(None);
        let is_same_template = |attempt: &Attempt| {
            let names = attempt.template.zip(row.template.as_deref());
            names.is_none_or(|(sent, reported)| sent.name == TemplateId::of(reported))
        };
        let can_be_answered = |attempt: &&Attempt| {
            is_unanswered(attempt, person, now)
                && is_same_template(attempt)
                && row.can_answer(attempt, attempt.batch, began_at)
        };
        let attempts: Vec<&Attempt> = person.attempts.iter().filter(can_be_answered).collect();
        self.in_any_file += usize::from(!attempts.is_empty());
        for attempt in attempts {
            *self.in_file.entry(attempt.batch).or_default() += 1;
            *self.after_file.entry(attempt.batch).or_default() +=
                usize::from(row.surely_follows(attempt, began_at));
        }
    }

    /// The twin is sought just as the import will seek it, so that what is promised of it comes true.
    fn add_messages(&mut self, db: &Db, terms: &ImportTerms, mut told: Message, person: &Person) {
        let twin_of = |told: &Message| {
            person
                .message(told.key)
                .or_else(|| TwinSearch { db, told, import: None }.best(person.messages.iter()))
        };
        let twin_by_any_name = twin_of(&told);
        let campaign = terms.campaign.as_deref().map(CampaignId::of);
        if let Some(campaign) = campaign {
            told.name_campaign(NamedBy::Import, campaign);
        }
        let twin = twin_of(&told);
        if let Some(twin) =
            twin.filter(|twin| twin.label.is_some_and(|label| label.named_by != NamedBy::Template))
        {
            *self.in_campaign.entry(twin.campaign).or_default() += 1;
        }
        let is_alike = |known: &&Message| {
            Some(known.sent_under()) == campaign
                && (known.at() - told.at()).abs() < DAY
                && known.failure() == told.failure()
        };
        let known = twin.or(twin_by_any_name).or_else(|| person.messages.iter().rfind(is_alike));
        if let Some(import) = known.and_then(|known| known.imports().first()) {
            *self.in_import.entry(*import).or_default() += 1;
            let is_outranked = |twin: &Message| twin.delivered_at.is_some() && told.failure().is_some();
            self.disagreeing += usize::from(twin.is_none_or(is_outranked));
        }
    }

    /// Returns the retry file with the most of these people, if most of them are in one.
    fn retry_file(&self) -> Option<BatchId> {
        let (batch, _) = self.in_file.iter().max_by_key(|(_, votes)| **votes)?;
        (self.in_any_file * 2 > self.rows).then_some(*batch)
    }

    fn verdict(self, db: &Db, terms: &ImportTerms) -> Option<Likeness> {
        if terms.retry_of.is_some() {
            return None;
        }
        let named = terms.campaign.as_deref().map(|name| db.part_named(CampaignId::of(name)).reported_as);
        if let Some(batch) = self.retry_file() {
            let is_nearly_all =
                self.in_any_file * 10 >= self.rows * OF_TEN || self.rows - self.in_any_file <= STRAY_ROWS;
            let is_files_own = db
                .get::<Batches>(&batch)
                .is_some_and(|it| named.is_some_and(|name| it.campaigns.contains(&name)));
            let is_new_name = named.is_none_or(|name| db.campaign(name) == Default::default());
            // Under the file's own campaign, a list of failures with no times may be the first report again.
            let is_sure = if is_files_own { self.after_file.get(&batch) > Some(&0) } else { is_new_name };
            return Some(if is_sure && is_nearly_all {
                Likeness::Answers(batch)
            } else {
                Likeness::MayAnswer(batch)
            });
        }
        let other = nearly_all(&self.in_campaign, self.rows).filter(|other| Some(*other) != named);
        let corrected = nearly_all(&self.in_import, self.rows).filter(|_| self.disagreeing > 0);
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
