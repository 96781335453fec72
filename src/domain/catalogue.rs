//! What Meta has said about each template, by listing and by webhook.
//!
//! The two can disagree for a while. Until they agree, the one that allows less is believed.

use serde::{Deserialize, Serialize};

use super::{
    account::Number,
    book::Book,
    ids::Name,
    tables::Templates,
    template::{Category, Content, Template, fold_language, is_sendable},
    time::{HOUR, Time},
};

/// How long a listing may lag behind a webhook.
const LAG: i64 = HOUR;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TemplateRef {
    pub name: Name,
    pub language: Name,
}

impl TemplateRef {
    pub fn of(name: &str, language: &str) -> Self {
        Self { name: Name::of(name), language: Name::of(&fold_language(language)) }
    }

    pub fn remember(book: &mut Book, name: &str, language: &str) -> Self {
        Self { name: book.name(name), language: book.name(&fold_language(language)) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum TemplateNews {
    Status { status: String, category: Option<Category>, reason: Option<String> },
    Category { now: Category, previous: Option<Category>, pending: Option<Category> },
    Quality(String),
    Edited(Content),
}

/// A webhook's word on one field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Told<T> {
    value: T,
    at: Time,
    received_at: Time,
    /// A listing has since shown otherwise, and is believed.
    overruled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    listed: Option<(Time, Template)>,
    status: Option<Told<(String, Option<String>)>>,
    category: Option<Told<Category>>,
    pending: Option<Told<Option<Category>>>,
    quality: Option<Told<String>>,
    content: Option<Told<Content>>,
    /// Rises with each change of text or category, which voids approvals.
    pub revision: u32,
    pub left_utility_at: Option<Time>,
}

/// Keeps the later word; on equal times, the one that allows less. Says whether it took this one.
fn tell<T>(slot: &mut Option<Told<T>>, value: T, restricts: bool, (at, received_at): (Time, Time)) -> bool {
    let later = slot.as_ref().is_none_or(|told| at > told.at || (at == told.at && restricts));
    if later {
        *slot = Some(Told { value, at, received_at, overruled: false });
    }
    later
}

impl Entry {
    pub fn hear(&mut self, news: &TemplateNews, at: Time, now: Time) {
        let (before, when) = (self.current("", ""), (at, now));
        let mut changed = false;
        match news {
            TemplateNews::Status { status, category, reason } => {
                tell(&mut self.status, (status.clone(), reason.clone()), !is_sendable(status), when);
                category
                    .map(|category| tell(&mut self.category, category, category != Category::Utility, when));
            }
            TemplateNews::Category { now: category, previous, pending } => {
                changed = tell(&mut self.category, *category, *category != Category::Utility, when);
                tell(&mut self.pending, *pending, pending.is_some(), when);
                if *previous == Some(Category::Utility) && *category != Category::Utility {
                    self.left_utility_at = self.left_utility_at.max(Some(at));
                }
            }
            TemplateNews::Quality(quality) => {
                _ = tell(&mut self.quality, quality.clone(), quality == "RED", when)
            }
            TemplateNews::Edited(content) => changed = tell(&mut self.content, content.clone(), true, when),
        }
        self.note_change(&before, changed, at);
    }

    pub fn list(&mut self, template: Template, now: Time) {
        fn weigh<T, V: PartialEq>(told: &mut Option<Told<T>>, old: Option<V>, new: V, now: Time) {
            if let Some(told) = told {
                told.overruled |= old.is_some_and(|old| old != new) || now > told.received_at + LAG;
            }
        }
        let before = self.current("", "");
        let old = self.listed.as_ref().map(|(_, old)| old);
        weigh(&mut self.status, old.map(|old| &old.status), &template.status, now);
        weigh(&mut self.category, old.map(|old| old.category), template.category, now);
        weigh(&mut self.pending, old.map(|old| old.pending_category), template.pending_category, now);
        weigh(&mut self.quality, old.map(|old| &old.quality), &template.quality, now);
        weigh(&mut self.content, old.map(|old| &old.content), &template.content, now);
        let edited =
            old.is_some_and(|old| old.content != template.content) && before.content != template.content;
        self.listed = Some((now, template));
        self.note_change(&before, edited, now);
    }

    fn note_change(&mut self, before: &Template, known_change: bool, at: Time) {
        let after = self.current("", "");
        let recategorised = before.category != Category::Other
            && (before.category, before.pending_category) != (after.category, after.pending_category);
        self.revision += u32::from(known_change || recategorised);
        if before.category == Category::Utility && after.category != Category::Utility {
            self.left_utility_at = self.left_utility_at.max(Some(at));
        }
    }

    /// Whether recording this listing would change anything.
    pub fn differs_from(&self, template: &Template) -> bool {
        self.listed.as_ref().is_none_or(|(_, listed)| listed != template) || self.current("", "") != *template
    }

    pub fn as_listed(&self) -> Option<&Template> {
        self.listed.as_ref().map(|(_, template)| template)
    }

    /// What to believe. A template that only webhooks have mentioned is taken to be sendable.
    pub fn current(&self, name: &str, language: &str) -> Template {
        let listed_at = self.listed.as_ref().map(|(at, _)| *at);
        fn believed<T>(
            told: &Option<Told<T>>,
            listed_at: Option<Time>,
            restricts: impl Fn(&T) -> bool,
        ) -> Option<&T> {
            let told = told.as_ref().filter(|told| !told.overruled)?;
            (restricts(&told.value) || Some(told.at) >= listed_at).then_some(&told.value)
        }
        let mut template = self.as_listed().cloned().unwrap_or_else(|| Template {
            id: String::new(),
            name: name.to_owned(),
            language: language.to_owned(),
            status: "APPROVED".into(),
            category: Category::Other,
            pending_category: None,
            quality: None,
            rejected_reason: None,
            content: Content::default(),
        });
        if let Some((status, reason)) = believed(&self.status, listed_at, |(status, _)| !is_sendable(status))
        {
            template.status.clone_from(status);
            template.rejected_reason.clone_from(reason);
        }
        if let Some(category) = believed(&self.category, listed_at, |category| *category != Category::Utility)
        {
            template.category = *category;
        }
        if let Some(pending) = believed(&self.pending, listed_at, Option::is_some) {
            template.pending_category = *pending;
        }
        if let Some(quality) = believed(&self.quality, listed_at, |quality| quality == "RED") {
            template.quality = Some(quality.clone());
        }
        // A webhook's copy of the text leaves out media and cards, so the listing's is better where they agree.
        if let Some(content) = believed(&self.content, listed_at, |_| true)
            .filter(|told| told.lines() != template.content.lines())
        {
            template.content = Content { media: template.content.media.take(), ..content.clone() };
        }
        template.pending_category.take_if(|pending| *pending == template.category);
        template
    }

    /// The template as this number's account has it. While the account is unknown, as any has it.
    pub fn find(book: &Book, template: TemplateRef, number: Option<Name>) -> Option<Self> {
        match number.and_then(|number| Number::account(book, number)) {
            Some(waba) => book.get::<Templates>(&(template, waba)),
            None => book.all::<Templates>(&template).pop().map(|(_, entry)| entry),
        }
    }
}

pub fn current(book: &Book, template: TemplateRef, number: Option<Name>) -> Option<Template> {
    Entry::find(book, template, number)
        .map(|entry| entry.current(&book.text(template.name), &book.text(template.language)))
}

pub fn revision(book: &Book, template: TemplateRef, number: Option<Name>) -> u32 {
    Entry::find(book, template, number).map_or(0, |entry| entry.revision)
}
