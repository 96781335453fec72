//! An import's beginning and end, and taking it back.

use super::transaction::Transaction;
use crate::{
    domain::{
        db::tables::{Audit, Campaigns, ImportPeople, Imports, Messages, People},
        records::{
            Actor, AuditAction, AuditEntry, Campaign, Import, ImportStage, ImportTerms, ImportedFile, Person,
            VoidReason,
        },
        rules::layers::{self, Restacked},
        types::{CampaignId, ImportId, PersonKey},
    },
    text::{counted, listed},
};

/// One record of an undo visits this many people, so that webhooks and sending carry on in between.
const STEP: usize = 1000;

impl Transaction<'_> {
    pub(super) fn begin_import(&mut self, by: Actor, id: ImportId, terms: ImportTerms) {
        let import = match self.db.get::<Imports>(&id) {
            Some(earlier) => Import { terms, rows: 0, stage: ImportStage::Unfinished, ..earlier },
            None => Import {
                terms,
                by,
                at: self.now,
                audited_at: self.next_place().into(),
                rows: 0,
                failures_only: None,
                has_replies: false,
                audience_before: None,
                stage: ImportStage::Unfinished,
                also_answers: Default::default(),
            },
        };
        self.db.put::<Imports>(&id, &import);
    }

    /// Adds rows to an import, and to its one entry in the audit trail.
    pub(super) fn count_imported(&mut self, id: ImportId, rows: u64, change: impl FnOnce(&mut Import)) {
        let Some(mut import) = self.db.get::<Imports>(&id) else { return };
        import.rows += rows;
        change(&mut import);
        self.db.put::<Imports>(&id, &import);
        let into = import.terms.campaign.as_ref().map(|name| format!(" into {name}")).unwrap_or_default();
        let detail = format!(
            "{} from {}{into}, as import {id}",
            counted(import.rows, "row", "rows"),
            listed(&import.file_names())
        );
        let entry = self.audit_entry(import.by, AuditAction::Import, detail);
        self.db.put::<Audit>(
            &import.audited_at.into(),
            &AuditEntry { at: import.at, batch: import.terms.retry_of, ..entry },
        );
    }

    /// The captured webhooks themselves are the records that follow.
    pub(super) fn captured(&mut self, file: ImportedFile, webhooks: u64) {
        if let Some(import) = file.import {
            return self.count_imported(import, webhooks, |import| import.has_replies = true);
        }
        let detail = format!("{} from {}", counted(webhooks, "webhook", "webhooks"), file.name);
        self.audit(file.by, AuditAction::Import, detail);
    }

    pub(super) fn note_what_files_tell(
        &mut self,
        name: CampaignId,
        failures_only: Option<bool>,
        has_replies: bool,
    ) {
        self.change_imported_campaign(name, |campaign| {
            campaign.failures_only = campaign.failures_only.into_iter().chain(failures_only).min();
            campaign.imports_have_replies |= has_replies && campaign.failures_only.is_some();
        });
    }

    /// A campaign that is left with no setting has no row, so that it is not listed.
    fn change_imported_campaign(&mut self, name: CampaignId, change: impl FnOnce(&mut Campaign)) {
        let name = self.db.part_named(name).reported_as;
        let mut campaign = self.db.campaign(name);
        change(&mut campaign);
        if campaign == Campaign::default() {
            self.db.remove::<Campaigns>(&name);
        } else {
            self.db.put::<Campaigns>(&name, &campaign);
        }
    }

    pub(super) fn finish_import(&mut self, id: ImportId) {
        let Some(mut import) = self.db.get::<Imports>(&id).filter(Import::stands) else { return };
        import.stage = ImportStage::Finished;
        if let (Some(name), Some(size)) = (&import.terms.campaign, import.terms.audience_size) {
            let name = self.db.intern(name);
            self.change_imported_campaign(name, |campaign| {
                if campaign.audience_size != Some(size) {
                    import.audience_before = campaign.audience_size.replace(size);
                }
            });
        }
        self.db.put::<Imports>(&id, &import);
    }

    pub(super) fn undo_import(&mut self, by: Actor, id: ImportId, replaced_by: Option<ImportId>) {
        let Some(mut import) = self.db.get::<Imports>(&id).filter(Import::stands) else { return };
        self.finish_approvals();
        import.stage = replaced_by.map_or(ImportStage::Undone, ImportStage::ReplacedBy);
        self.db.put::<Imports>(&id, &import);
        if let Some(name) = &import.terms.campaign {
            self.restate_campaign(CampaignId::of(name), &import);
        }
        let what = format!("import {id} of {}", listed(&import.file_names()));
        let detail = replaced_by
            .map_or_else(|| format!("undid {what}"), |by| format!("replaced {what} by import {by}"));
        self.audit(by, AuditAction::Import, detail);
    }

    /// Gives a campaign the settings that its other imports lead to.
    fn restate_campaign(&mut self, name: CampaignId, undone: &Import) {
        let shown_under = |name| self.db.part_named(name).reported_as;
        let is_its = |import: &Import| {
            import.terms.campaign.as_deref().map(CampaignId::of).map(shown_under) == Some(shown_under(name))
        };
        let imports = self.db.all::<Imports>(&()).into_iter().map(|(_, import)| import);
        let others: Vec<Import> = imports.filter(|import| import.stands() && is_its(import)).collect();
        self.change_imported_campaign(name, |campaign| {
            if undone.failures_only.is_some() {
                campaign.failures_only = others.iter().filter_map(|import| import.failures_only).min();
            }
            campaign.imports_have_replies =
                campaign.failures_only.is_some() && others.iter().any(|import| import.has_replies);
            if undone.terms.audience_size.is_some() && campaign.audience_size == undone.terms.audience_size {
                let latest = others
                    .iter()
                    .filter(|import| import.terms.audience_size.is_some())
                    .max_by_key(|import| import.audited_at);
                campaign.audience_size =
                    latest.map_or(undone.audience_before, |import| import.terms.audience_size);
            }
        });
    }

    /// Takes an undone import out of its next people. Returns how many it visited.
    pub(super) fn undo_step(&mut self, id: ImportId) -> u64 {
        if self.db.get::<Imports>(&id).is_none_or(|import| import.stands()) {
            return 0;
        }
        let people = self.db.scan::<ImportPeople>(&id, None::<&()>, STEP);
        for (entry, ()) in &people {
            self.take_back(entry.1.clone(), id);
            self.db.remove::<ImportPeople>(entry);
        }
        people.len() as u64
    }

    /// Finishes any undo that a crash cut short.
    pub(super) fn finish_undoing(&mut self) {
        for (id, _) in self.db.all::<Imports>(&()) {
            while self.undo_step(id) > 0 {}
        }
    }

    fn take_back(&mut self, key: PersonKey, import: ImportId) {
        let Some(mut open) = self.open([key]) else { return };
        for taken in layers::take_back(self.db, &mut open.person, import) {
            if taken.change == Restacked::Corrected {
                self.void_approvals(&mut open.person, &[taken.key], VoidReason::ImportChanged);
            }
            match taken.content {
                Some(content) => self.db.put::<Messages>(&taken.key, &content),
                None => {
                    self.db.remove::<Messages>(&taken.key);
                    open.person.decisions.retain(|decision| decision.message != taken.key);
                }
            }
        }
        let key = open.key.clone();
        let only_an_address = Person {
            aliases: open.person.aliases.clone(),
            name: open.person.name.clone(),
            holds: open.person.holds.clone(),
            expired_until: open.person.expired_until,
            ..Person::default()
        };
        let is_unknown_again = open.person == only_an_address
            && matches!(&open.person.aliases[..], [only] if PersonKey::from(only) == key);
        self.close(open);
        if is_unknown_again {
            self.db.remove::<People>(&key);
        }
    }
}
