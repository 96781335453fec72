//! Keeping the catalogue and the numbers in step with Meta.

use super::transaction::Transaction;
use crate::domain::{
    db::tables::{Accounts, Drafts, Numbers, Queue, Recategorised, Templates},
    records::{
        AccountNotice, Actor, AuditAction, Brand, CatalogueEntry, Counter, Draft, ListedNumber, NumberOwner,
        ProviderNumber, SendingNumber, StandingEnd, Template, TemplateName, TemplateRef, TemplateStatus,
    },
    rules::planner,
    types::{Category, NumberId, Time, WabaId},
};

impl Transaction<'_> {
    pub(super) fn listed(&mut self, waba: &str, templates: Vec<Template>, gone: &[TemplateName]) {
        let waba = self.db.intern(waba);
        let now = self.now;
        for template in templates {
            let name = template.name.clone();
            let language = template.language.clone();
            self.change_template(waba, &name, &language, |entry| entry.list(template, now));
        }
        for TemplateName { name, language } in gone {
            self.change_template(waba, name, language, |entry| {
                if let Some(listed) = entry.as_listed() {
                    entry.list(Template { status: TemplateStatus::Deleted, ..listed.clone() }, now);
                }
            });
        }
    }

    /// Notes that an operator has accepted an unclear verdict on a template as it stands in this number's account.
    pub(super) fn accept_template(&mut self, template: TemplateRef, number: Option<NumberId>) {
        let waba = number.and_then(|number| self.db.waba_of(number));
        for (key, mut entry) in self.db.all::<Templates>(&template) {
            if waba.is_none_or(|waba| waba == key.1) && !entry.is_accepted() {
                entry.accepted_revision = Some(entry.revision);
                self.db.put::<Templates>(&key, &entry);
            }
        }
    }

    pub(super) fn submitted(&mut self, by: Actor, waba: &str, template: Template, detail: String) {
        self.listed(waba, vec![template], &[]);
        self.audit(by, AuditAction::Submit, detail);
    }

    pub(super) fn save_draft(&mut self, by: &Actor, campaign: &str, draft: Option<Draft>) {
        let key = (self.db.intern(&by.to_string()), self.db.intern(campaign));
        match draft {
            Some(draft) => self.db.put::<Drafts>(&key, &draft),
            None => self.db.remove::<Drafts>(&key),
        }
    }

    /// Changes a template's entry in the catalogue, and voids the approvals that rested on its old revision.
    pub(super) fn change_template(
        &mut self,
        waba: WabaId,
        name: &str,
        language: &str,
        change: impl FnOnce(&mut CatalogueEntry),
    ) {
        let key = (self.db.intern_template(name, language), waba);
        let mut entry = self.db.get::<Templates>(&key).unwrap_or_default();
        let old_revision = entry.revision;
        change(&mut entry);
        self.db.put::<Templates>(&key, &entry);
        let revised = entry.current(name, language);
        self.learn_opt_out_words(&revised);
        if revised.pending_category.is_some() || entry.left_utility_at.is_some() {
            self.db.put::<Recategorised>(&key, &());
        }
        if entry.revision == old_revision {
            return;
        }
        self.end_standings(&Actor::service(), StandingEnd::TemplateChanged, |_, standing| {
            standing.template == name
        });
        let category = match (revised.category, revised.pending_category) {
            (Category::Other, _) => String::new(),
            (category, None) => format!("; its category is {category}"),
            (category, Some(pending)) => format!("; its category is {category}, and will become {pending}"),
        };
        self.audit(
            Actor::service(),
            AuditAction::Template,
            format!("{name} ({language}) changed at Meta{category}"),
        );
        // Finding its lanes means going through them all, and most templates have none.
        if self.db.count(Counter::Queued(key.0)) == 0 {
            return;
        }
        for (lane, _) in planner::lanes(self.db).into_iter().filter(|(lane, _)| lane.template == key.0) {
            for (_, owner) in self.db.all::<Queue>(&lane) {
                self.refresh_unsent(owner);
            }
        }
    }

    pub(super) fn numbers(&mut self, waba: &str, numbers: Vec<ListedNumber>) {
        let now = self.now;
        for listed in numbers {
            let number = self.db.intern(&listed.id);
            self.link_number(number, waba, now);
            self.db.update::<Numbers, _>(&number, |known| {
                known.display = listed.display;
                known.quality = listed.quality;
            });
            if let Some(people) = listed.limit {
                let notice = AccountNotice::Limit(people);
                self.db.update::<Accounts, _>(&WabaId::of(waba), |account| account.note(&notice, now));
            }
        }
    }

    /// Files a provider's numbers under their brand. No listing or webhook does that, as Meta's do.
    pub(super) fn list_provider_numbers(&mut self, brand: &Brand) {
        let Some(waba) = brand.waba_ids.first() else { return };
        for ProviderNumber { id, .. } in &brand.numbers {
            let owner = Some(NumberOwner { since: self.now, waba: self.db.intern(waba) });
            let number = self.db.intern(id);
            if self.db.waba_of(number) != Some(WabaId::of(waba)) {
                let display = Some(format!("+{id}"));
                self.db.put::<Numbers>(&number, &SendingNumber { owner, display, quality: None });
            }
        }
    }

    /// Notes which account a number belonged to at this time.
    pub(super) fn link_number(&mut self, number: NumberId, waba: &str, at: Time) {
        let mut known = self.db.get::<Numbers>(&number).unwrap_or_default();
        let waba = self.db.intern(waba);
        if known.owner.is_none_or(|owner| owner.waba != waba && at > owner.since) {
            known.owner = Some(NumberOwner { since: at, waba });
            self.db.put::<Numbers>(&number, &known);
            // Which stops bind a hold depends on its number's brand.
            if !self.db.policy().brands.is_empty() {
                self.refresh_holds(|_| true);
            }
        }
    }
}
