//! Keeping the catalogue and the numbers in step with Meta.

use super::Fold;
use crate::domain::{
    account::AccountNews,
    catalogue::{Entry, TemplateNews, TemplateRef},
    fact::{Actor, ListedNumber},
    ids::Name,
    state::State,
    tables::{Accounts, Numbers, Queue, Recategorised, Templates},
    template::{Category, Template},
    time::Time,
};

impl Fold<'_> {
    pub(super) fn template_news(
        &mut self,
        waba: Name,
        name: &str,
        language: &str,
        news: &TemplateNews,
        at: Time,
    ) {
        let now = self.now;
        self.change_template(waba, name, language, |entry| entry.hear(news, at, now));
    }

    pub(super) fn listed(&mut self, waba: &str, templates: Vec<Template>, gone: &[(String, String)]) {
        let (waba, now) = (self.book.name(waba), self.now);
        for template in templates {
            let (name, language) = (template.name.clone(), template.language.clone());
            self.change_template(waba, &name, &language, |entry| entry.list(template, now));
        }
        for (name, language) in gone {
            self.change_template(waba, name, language, |entry| {
                if let Some(listed) = entry.as_listed() {
                    entry.list(Template { status: "DELETED".into(), ..listed.clone() }, now);
                }
            });
        }
    }

    pub(super) fn change_template(
        &mut self,
        waba: Name,
        name: &str,
        language: &str,
        change: impl FnOnce(&mut Entry),
    ) {
        let template = TemplateRef::remember(self.book, name, language);
        let mut entry = self.book.get::<Templates>(&(template, waba)).unwrap_or_default();
        let revision = entry.revision;
        change(&mut entry);
        self.book.put::<Templates>(&(template, waba), &entry);
        let revised = entry.current(name, language);
        if revised.pending_category.is_some() || entry.left_utility_at.is_some() {
            self.book.put::<Recategorised>(&(template, waba), &());
        }
        if entry.revision == revision {
            return;
        }
        let standing = match (revised.category, revised.pending_category) {
            (Category::Other, _) => String::new(),
            (category, None) => format!("; its category is {category}"),
            (category, Some(pending)) => format!("; its category is {category}, and will become {pending}"),
        };
        self.audit(
            Actor::service(),
            "template",
            format!("{name} ({language}) changed at Meta{standing}"),
            None,
            Vec::new(),
        );
        if !self.book.scan::<Queue>(&(), None::<&()>, 1).is_empty() {
            self.each_hold(|listing| listing.state == State::Approved, |_, _, _| {});
        }
    }

    pub(super) fn numbers(&mut self, waba: &str, numbers: Vec<ListedNumber>) {
        let now = self.now;
        for listed in numbers {
            let number = self.book.name(&listed.id);
            self.link_number(number, waba, now);
            self.book.update::<Numbers, _>(&number, |known| {
                (known.display, known.quality) = (listed.display, listed.quality)
            });
            if let Some(people) = listed.limit {
                self.book.update::<Accounts, _>(&Name::of(waba), |account| {
                    account.hear(&AccountNews::Limit(people), now)
                });
            }
        }
    }
}
