//! The gateway's guard: it refuses the business's own marketing sends that would only do harm.

use super::{identity, wait_24h};
use crate::domain::{
    db::Db,
    records::{BusinessSend, TemplateName, TemplateRef},
    types::{Category, NumberId, Time, error_codes},
};

/// Why the guard refuses a send.
pub struct GuardRefusal {
    /// The error code that Meta would fail it with.
    pub code: u32,
    pub why: String,
}

/// Returns the category of a send's template, where the catalogue has it.
pub fn category(db: &Db, send: &BusinessSend) -> Option<Category> {
    let TemplateName { name, language } = send.template.as_ref()?;
    let template = db.template(TemplateRef::of(name, language), Some(NumberId::of(&send.number)))?;
    Some(template.category).filter(|category| *category != Category::Other)
}

/// Only a send that is known to be marketing is ever refused.
pub fn refusal(db: &Db, send: &BusinessSend, now: Time) -> Option<GuardRefusal> {
    let person = identity::person_at(db, send.who.first()?)?;
    if category(db, send) != Some(Category::Marketing) {
        return None;
    }
    if person.consent.opted_out() {
        let why = "this person has opted out of marketing".into();
        return Some(GuardRefusal { code: error_codes::OPTED_OUT, why });
    }
    let until = wait_24h::capped_until(&person).filter(|until| now < *until)?;
    let why = format!("this person met Meta's marketing cap less than 24 h ago; send nothing before {until}");
    Some(GuardRefusal { code: error_codes::CAPPED, why })
}
