//! Applying a provider's report: its rows, and what it says that people wrote or chose.

use std::slice::from_ref;

use super::{open_person::OpenPerson, sends::remember_data, transaction::Transaction};
use crate::{
    domain::{
        apply::Receipt,
        db::tables::{Imports, Messages},
        records::{
            Addressee, AuditAction, AuditEntry, CampaignLabel, CappedId, DeliveryStep, Import,
            ImportedReport, ImportedRow, Inbound, InboundKind, Message, NamedBy, Person, ReportRow,
            ReportedWord, Said, StatedConsent, TimeSource,
        },
        rules::{identity, report_rows::made_up_id, twins::TwinSearch},
        types::{BatchId, BrandId, CampaignId, DAY, Key, Position, Time, error_codes},
    },
    text::counted,
};

impl Transaction<'_> {
    pub(super) fn report(&mut self, report: &ImportedReport) -> Receipt {
        let label = self.db.intern(&report.campaign);
        let import = report.file.import.and_then(|id| self.db.get::<Imports>(&id));
        self.import = report.file.import.filter(|_| import.is_some());
        let mut new = 0;
        let mut conflicts = Vec::new();
        for (item, row) in (0..).zip(&report.rows) {
            if self.may_be_for_either_owner(report, &row.row) {
                conflicts.push(item as usize);
                continue;
            }
            new += u64::from(match &import {
                Some(import) => self.report_row(report, import, label, row, item),
                None => self.row_of_format_1(report, label, row, item),
            });
        }
        for word in &report.words {
            self.reported_word(report, word);
        }

        let taken = (report.rows.len() - conflicts.len()) as u64;
        let failures_only = Some(report.failures_only).filter(|_| report.retry_of.is_none() && taken > 0);
        self.note_what_files_tell(label, failures_only, report.has_replies);
        if let Some(id) = self.import {
            self.count_imported(id, taken, |import| {
                import.failures_only = import.failures_only.into_iter().chain(failures_only).min();
                import.has_replies |= report.has_replies;
            });
        } else if new > 0 {
            let detail =
                format!("{} from {} into {}", counted(new, "row", "rows"), report.file.name, report.campaign);
            let entry = self.audit_entry(report.file.by.clone(), AuditAction::Import, detail);
            self.audit_for(AuditEntry { batch: report.retry_of, ..entry }, Vec::new());
        }
        Receipt::Taken { already_known: taken - new, conflicts }
    }

    /// Returns whether the row's number has changed hands, and neither a time nor an id says whose the row is.
    fn may_be_for_either_owner(&self, report: &ImportedReport, row: &ReportRow) -> bool {
        let is_known = |id: &str| self.db.get::<Messages>(&Key::of(id)).is_some();
        row.began_at(report.finished_at).is_none()
            && identity::changed_hands_lately(self.db, &row.recipient, self.now)
            && !row.message_id.as_deref().is_some_and(is_known)
    }

    /// Returns whether the row changed anything.
    fn report_row(
        &mut self,
        report: &ImportedReport,
        import: &Import,
        label: CampaignId,
        imported: &ImportedRow,
        item: u32,
    ) -> bool {
        let ImportedRow { row, send } = imported;
        let mut told = row.as_message(report.finished_at, report.send_seconds, import.at);
        let filed = row.message_id.as_deref().map(|id| self.look_up_message(id, Some(&row.recipient)));
        let owner = filed.as_ref().and_then(|filed| Some(filed.content.as_ref()?.owner.clone()));
        let Some(mut open) = self.open_recent(owner, from_ref(&row.recipient), told.at()) else {
            return false;
        };
        self.reach_back_for_row(&mut open, &told, import, label);

        told.label = Some(CampaignLabel { named_by: NamedBy::Import, campaign: label });
        told.tag = row.retry(&open.person, report, &self.db.campaign_part(label, told.at()));
        if told.tag.is_none()
            && let Some(attempt) = row.retry_in_another_file(&open.person, report, import.at)
        {
            told.tag = Some(attempt.id);
            self.note_answered(attempt.batch);
        }
        told.brand = report.account.as_deref().map(BrandId::of);
        let template = send
            .as_ref()
            .and_then(|send| send.template.as_ref())
            .map(|it| &it.name)
            .or(row.template.as_ref());
        told.template = template.map(|name| self.db.intern_template(name, ""));
        told.shown = send.as_ref().and_then(|send| send.shown);
        let id = self.id_of_row(&open.person, &told, import, filed.map(|filed| filed.id.into_owned()));
        let key = Key::of(&id);
        told.key = key;
        told.capped_as = told
            .capped_at()
            .map(|_| CappedId { arrived: Position { record: self.record, item }, id: id.into() });

        let mut opened = self.open_message(&mut open, key, self.db.get::<Messages>(&key));
        let known = opened.as_stacked();
        let is_news = !known.is_some_and(|known| known.has_reached(row.step()));
        // A report names the campaign of a message only where nothing but a report has.
        if let Some(known) = known.filter(|known| {
            known.label.is_some() && (report.retry_of.is_some() || !known.is_from_files_only())
        }) {
            told.label = known.label.filter(|label| label.named_by == NamedBy::Import);
        }
        let label = told.label;
        let is_guessed = told.outcome_time() == TimeSource::Guess;
        let opted_out_at = told.failed_at(error_codes::OPTED_OUT).filter(|_| is_news || !is_guessed);
        let sender = self.db.sender_of(known.filter(|known| known.number.is_some()).unwrap_or(&told));
        add_to_own_layer(&mut open.person, told, row.step());
        if let Some(send) = send {
            opened.content_mut().request = None;
            self.register(&mut open.person, key, send, opened.content_mut());
            open.person.message_mut(key, self.now).label = label;
        }
        remember_data(&mut open.person, opened.content_mut(), &row.data);
        if let Some(at) = opted_out_at {
            self.learn(&mut open.person, error_codes::OPTED_OUT, sender, at);
        }
        if is_guessed && open.person.message(key).and_then(Message::capped_at) == Some(import.at) {
            self.note_undated(key, row.step());
        }
        let has_changed = self.close_message(&mut open, opened);
        self.close(open);
        has_changed
    }

    /// Remembers a further retry file that this import answers.
    fn note_answered(&mut self, batch: BatchId) {
        if let Some(id) = self.import
            && let Some(mut import) = self.db.get::<Imports>(&id)
            && import.also_answers.insert(batch)
        {
            self.db.put::<Imports>(&id, &import);
        }
    }

    /// A row can be about any earlier message of its campaign, of its retry file or of the import that it corrects.
    fn reach_back_for_row(&self, open: &mut OpenPerson, told: &Message, import: &Import, label: CampaignId) {
        let part = self.db.campaign_part(label, told.at());
        let is_archived =
            |name| open.person.archived().is_some_and(|archived| archived.campaigns.contains(name));
        let is_of_its_own_time =
            told.sending_time() == TimeSource::Own || told.outcome_time() == TimeSource::Own;
        let may_be_old = [part.known_as, part.reported_as].iter().any(is_archived)
            || import.terms.retry_of.is_some()
            || import.terms.replaces.is_some();
        let at = if may_be_old {
            Time::EPOCH
        } else if is_of_its_own_time {
            told.at()
        } else {
            told.at() - 3 * DAY
        };
        open.reach_back_to(at, self.db);
    }

    /// Returns the id to file a row under: its own, that of the message that it tells of again, or a new one.
    fn id_of_row(&self, person: &Person, told: &Message, import: &Import, own: Option<String>) -> String {
        let is_taken = |id: &String| self.db.get::<Messages>(&Key::of(id)).is_some();
        if let Some(own) = own.clone().filter(is_taken) {
            return own;
        }
        let search = TwinSearch { db: self.db, told, import: self.import.map(|id| (id, &import.terms)) };
        // A twin under a lesser id is taken over once the row is filed.
        let twin = search.best(person.messages.iter()).filter(|twin| twin.id_kind() <= told.id_kind());
        if let Some(twin) = twin {
            return twin.capped_as.as_ref().map_or_else(|| twin.key.as_id(), |capped| capped.id.to_string());
        }
        let made_up = |nth| Some(made_up_id(told.sent_under(), &told.address()?.canonical(), told.tag, nth));
        own.or_else(|| (1..).map_while(made_up).find(|id| !is_taken(id))).unwrap_or_default()
    }

    fn reported_word(&mut self, report: &ImportedReport, word: &ReportedWord) {
        let (text, answers) = match &word.said {
            Said::NoConsent => {
                return self.consent(&[StatedConsent { who: word.who.clone(), consents: false }]);
            }
            Said::Message(text) => (text, None),
            Said::Answer(text) => {
                let (_, person) = identity::owner_at(self.db, &word.who, word.at.unwrap_or(self.now));
                let is_this_imports = |message: &&Message| {
                    self.import.is_some_and(|import| message.imports().contains(&import))
                };
                (text, person.messages.iter().rfind(is_this_imports).map(|message| message.key.as_id()))
            }
        };
        let reply = Inbound { kind: InboundKind::Words, text: text.clone(), payload: None, answers };
        let said_to =
            report.account.as_deref().map_or(Addressee::Unknown, |name| Addressee::Brand(BrandId::of(name)));
        self.reply(&reply, from_ref(&word.who), None, said_to, word.at);
    }
}

/// One import may tell of a message in several rows, as a log of its statuses does.
fn add_to_own_layer(person: &mut Person, told: Message, step: DeliveryStep) {
    let Some(own) = person.messages.iter_mut().find(|own| own.key == told.key) else {
        return person.messages.push(told);
    };
    own.reach(step, told.last_event_at());
    own.began_at = own.began_at.into_iter().chain(told.began_at).min();
    own.capped_as = own.capped_as.take().or(told.capped_as);
    if let Some((own, told)) = own.provenance.as_mut().zip(told.provenance) {
        own.sending_time = own.sending_time.min(told.sending_time);
        own.outcome_time = own.outcome_time.min(told.outcome_time);
    }
}
