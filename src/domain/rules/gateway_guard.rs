//! The gateway's guard: it refuses the business's own marketing sends that would only do harm.

use super::{identity, wait_24h};
use crate::domain::{
    db::{Db, tables::Numbers},
    records::{BusinessSend, TemplateName, TemplateRef},
    types::{Address, Category, NumberId, Phone, Time, calling_codes, error_codes},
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
    db.template_category(Some(TemplateRef::of(name, language)), Some(NumberId::of(&send.number)))
}

/// Only a send that is known to be marketing is ever refused.
pub fn refusal(db: &Db, send: &BusinessSend, heeds_suppressed: bool, now: Time) -> Option<GuardRefusal> {
    if category(db, send) != Some(Category::Marketing) {
        return None;
    }
    let (_, person) = identity::owner_at(db, &as_meta_reads(db, send)?, now);
    let number = Some(NumberId::of(&send.number));
    let unwanted = |why: &str| Some(GuardRefusal { code: error_codes::OPTED_OUT, why: why.into() });
    if person.consent.stops_towards(db.brand_of(number), &db.policy()).opted_out() {
        return unwanted("this person has opted out of marketing");
    }
    if heeds_suppressed && person.consent.suppressed.is_some() {
        return unwanted("this person is on the suppression list");
    }
    // Meta does not cap marketing in the 24 h after the person has written.
    if person.open_window(number, now).is_some() {
        return None;
    }
    let until = wait_24h::capped_until(&person).filter(|until| now < *until)?;
    let why = format!("this person met Meta's marketing cap less than 24 h ago; send nothing before {until}");
    Some(GuardRefusal { code: error_codes::CAPPED, why })
}

/// Returns where a send goes. Meta puts the sender's own country code before a number that has none.
fn as_meta_reads(db: &Db, send: &BusinessSend) -> Option<Address> {
    let written = send.who.first()?;
    let in_senders_country = || {
        let sender = Phone::parse(&db.get::<Numbers>(&NumberId::of(&send.number))?.display?)?;
        let code = calling_codes().find(|code| sender.prefix(code.ilog10() + 1) == *code)?;
        Address::parse(&format!("{code}{}", written.phone()?.digits()))
    };
    let is_known = |address: &Address| !identity::owners(db, address).is_empty();
    let completed = if send.bare { in_senders_country().filter(is_known) } else { None };
    completed.or_else(|| Some(written.clone()))
}
