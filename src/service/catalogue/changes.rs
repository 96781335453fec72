//! Comparing what Meta lists with what the state has, so that only a change is recorded.

use rustc_hash::FxHashSet;

use crate::domain::{
    db::{
        Db,
        tables::{Numbers, Templates},
    },
    records::{Fact, ListedNumber, Template, TemplateName, TemplateRef, TemplateStatus},
    rules::daily_limit,
    types::{NumberId, TemplateId, WabaId},
};

/// Returns the fact that brings an account's templates, or those of one name, in line with a listing.
pub fn in_templates(db: &Db, waba: &str, name: Option<&str>, listed: &[Template]) -> Option<Fact> {
    let account = WabaId::of(waba);
    let key = |template: &Template| TemplateRef::of(&template.name, &template.language);
    let has_changed = |template: &&Template| {
        db.get::<Templates>(&(key(template), account)).is_none_or(|entry| entry.differs_from(template))
    };
    let templates: Vec<_> = listed.iter().filter(has_changed).cloned().collect();

    let present: FxHashSet<_> = listed.iter().map(key).collect();
    let known = match name {
        Some(name) => db.all::<Templates>(&TemplateId::of(name)),
        None => db.all::<Templates>(&()),
    };
    let mut gone = Vec::new();
    for ((key, owner), entry) in &known {
        if *owner == account
            && !present.contains(key)
            && let Some(template) = entry.as_listed()
            && template.status != TemplateStatus::Deleted
        {
            gone.push(TemplateName { name: template.name.clone(), language: template.language.clone() });
        }
    }
    if templates.is_empty() && gone.is_empty() {
        return None;
    }
    Some(Fact::Listed { waba: waba.to_owned(), templates, gone })
}

/// Returns the fact that brings an account's numbers in line with a listing.
pub fn in_numbers(db: &Db, waba: &str, numbers: Vec<ListedNumber>) -> Option<Fact> {
    let is_unchanged = |listed: &ListedNumber| {
        let known = db.get::<Numbers>(&NumberId::of(&listed.id)).unwrap_or_default();
        known.waba() == Some(WabaId::of(waba))
            && known.display == listed.display
            && known.quality == listed.quality
            && listed.limit.is_none_or(|limit| {
                limit == daily_limit::limit(db, Some(NumberId::of(&listed.id))).unwrap_or(u64::MAX)
            })
    };
    if numbers.iter().all(is_unchanged) {
        return None;
    }
    Some(Fact::Numbers { waba: waba.to_owned(), numbers })
}
