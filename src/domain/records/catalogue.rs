//! What Meta has said about each template, by listing and by webhook.
//!
//! The two can disagree for a while. Until they agree, the one that allows less is believed.

use serde::{Deserialize, Serialize};

use crate::domain::{
    records::{Content, Quality, Template, TemplateStatus},
    types::{Category, HOUR, Time, keep_latest},
};

/// How long a listing may lag behind a webhook.
const LAG: i64 = HOUR;

/// What a webhook says about a template.
#[derive(Clone, Debug, PartialEq)]
pub enum TemplateNotice {
    Status { status: TemplateStatus, category: Option<Category>, reason: Option<String> },
    Category { now: Category, previous: Option<Category>, pending: Option<Category> },
    Quality(Quality),
    Edited(Content),
}

/// What the latest webhook reported of one field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Reported<T> {
    value: T,
    at: Time,
    received_at: Time,
    /// A listing has since shown otherwise, and is believed.
    overruled: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ReportedStatus {
    status: TemplateStatus,
    reason: Option<String>,
}

/// The template as Meta's latest listing showed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct ListedTemplate {
    at: Time,
    template: Template,
}

/// Everything known of one template, in one language, in one account.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CatalogueEntry {
    listed: Option<ListedTemplate>,
    status: Option<Reported<ReportedStatus>>,
    category: Option<Reported<Category>>,
    pending: Option<Reported<Option<Category>>>,
    quality: Option<Reported<Quality>>,
    content: Option<Reported<Content>>,
    /// This rises with each change of text or category, which voids approvals.
    pub revision: u32,
    pub left_utility_at: Option<Time>,
    /// The revision at which an operator last accepted an unclear verdict.
    pub accepted_revision: Option<u32>,
}

/// When a webhook says that a change happened, and when the webhook reached us.
#[derive(Clone, Copy)]
struct WebhookTimes {
    at: Time,
    received_at: Time,
}

impl WebhookTimes {
    /// Keeps the later report, or on equal times the one that allows less. Returns whether it kept this one.
    fn report<T>(self, slot: &mut Option<Reported<T>>, value: T, restricts: bool) -> bool {
        let Self { at, received_at } = self;
        let is_later = slot.as_ref().is_none_or(|known| at > known.at || (at == known.at && restricts));
        if is_later {
            *slot = Some(Reported { value, at, received_at, overruled: false });
        }
        is_later
    }
}

/// A listing overrules a webhook once the listing has itself changed, or has had time to catch up.
fn weigh<T, V: PartialEq>(reported: &mut Option<Reported<T>>, old: Option<V>, new: V, now: Time) {
    if let Some(reported) = reported {
        reported.overruled |= old.is_some_and(|old| old != new) || now > reported.received_at + LAG;
    }
}

/// Returns a webhook's value if it is newer than the listing, or allows less.
fn believed<T>(
    reported: Option<&Reported<T>>,
    listed_at: Option<Time>,
    restricts: impl Fn(&T) -> bool,
) -> Option<&T> {
    let reported = reported.filter(|reported| !reported.overruled)?;
    let is_believed = restricts(&reported.value) || Some(reported.at) >= listed_at;
    is_believed.then_some(&reported.value)
}

impl CatalogueEntry {
    /// Takes in a webhook that is dated `at`.
    pub fn note(&mut self, notice: &TemplateNotice, at: Time, now: Time) {
        let before = self.current("", "");
        let times = WebhookTimes { at, received_at: now };
        let mut changed = false;
        match notice {
            TemplateNotice::Status { status, category, reason } => {
                let reported = ReportedStatus { status: status.clone(), reason: reason.clone() };
                times.report(&mut self.status, reported, !status.is_sendable());
                if let Some(category) = *category {
                    times.report(&mut self.category, category, category != Category::Utility);
                }
            }
            TemplateNotice::Category { now: category, previous, pending } => {
                changed = times.report(&mut self.category, *category, *category != Category::Utility);
                times.report(&mut self.pending, *pending, pending.is_some());
                if *previous == Some(Category::Utility) && *category != Category::Utility {
                    keep_latest(&mut self.left_utility_at, at);
                }
            }
            TemplateNotice::Quality(quality) => {
                times.report(&mut self.quality, quality.clone(), *quality == Quality::Red);
            }
            TemplateNotice::Edited(content) => {
                changed = times.report(&mut self.content, content.clone(), true);
            }
        }
        self.note_change(&before, changed, at);
    }

    /// Takes in what a listing shows now.
    pub fn list(&mut self, template: Template, now: Time) {
        let before = self.current("", "");
        let old = self.listed.as_ref().map(|listed| &listed.template);
        weigh(&mut self.status, old.map(|old| &old.status), &template.status, now);
        weigh(&mut self.category, old.map(|old| old.category), template.category, now);
        weigh(&mut self.pending, old.map(|old| old.pending_category), template.pending_category, now);
        weigh(&mut self.quality, old.map(|old| &old.quality), &template.quality, now);
        weigh(&mut self.content, old.map(|old| &old.content), &template.content, now);
        let edited = old.is_some_and(|old| template.content.is_edit_of(&old.content))
            && template.content.is_edit_of(&before.content);
        self.listed = Some(ListedTemplate { at: now, template });
        self.note_change(&before, edited, now);
    }

    fn note_change(&mut self, before: &Template, known_change: bool, at: Time) {
        let after = self.current("", "");
        let recategorised = before.category != Category::Other
            && (before.category != after.category || before.pending_category != after.pending_category);
        if known_change || recategorised {
            self.revision += 1;
        }
        if before.category == Category::Utility && after.category != Category::Utility {
            keep_latest(&mut self.left_utility_at, at);
        }
    }

    /// Returns whether an operator has accepted the template's text as it stands.
    pub fn is_accepted(&self) -> bool {
        self.accepted_revision == Some(self.revision)
    }

    /// Returns whether recording this listing would change anything.
    pub fn differs_from(&self, template: &Template) -> bool {
        self.as_listed() != Some(template) || self.current("", "") != *template
    }

    pub fn as_listed(&self) -> Option<&Template> {
        self.listed.as_ref().map(|listed| &listed.template)
    }

    /// Returns what to believe. A template that only webhooks have mentioned is taken to be sendable.
    pub fn current(&self, name: &str, language: &str) -> Template {
        let listed_at = self.listed.as_ref().map(|listed| listed.at);
        let mut template = self.as_listed().cloned().unwrap_or_else(|| Template {
            id: String::new(),
            name: name.to_owned(),
            language: language.to_owned(),
            status: TemplateStatus::Approved,
            category: Category::Other,
            pending_category: None,
            quality: None,
            rejected_reason: None,
            content: Content::default(),
        });
        if let Some(reported) = believed(self.status.as_ref(), listed_at, |it| !it.status.is_sendable()) {
            template.status.clone_from(&reported.status);
            template.rejected_reason.clone_from(&reported.reason);
        }
        if let Some(category) = believed(self.category.as_ref(), listed_at, |it| *it != Category::Utility) {
            template.category = *category;
        }
        if let Some(pending) = believed(self.pending.as_ref(), listed_at, Option::is_some) {
            template.pending_category = *pending;
        }
        if let Some(quality) = believed(self.quality.as_ref(), listed_at, |it| *it == Quality::Red) {
            template.quality = Some(quality.clone());
        }
        // A webhook's copy of the text leaves out media and cards, so the listing's is better where they agree.
        if let Some(content) = believed(self.content.as_ref(), listed_at, |_| true)
            && content.lines() != template.content.lines()
        {
            template.content = Content { media: template.content.media.take(), ..content.clone() };
        }
        if template.pending_category == Some(template.category) {
            template.pending_category = None;
        }
        template
    }
}
