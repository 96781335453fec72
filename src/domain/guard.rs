//! The gateway's guard: the business's own marketing sends that would only do harm.

use super::{
    book::Book,
    catalogue::{self, TemplateRef},
    codes,
    fact::Send,
    ids::Name,
    person::Person,
    template::Category,
    time::{DAY, Time},
};

/// The category of a send's template, where the catalogue has it.
pub fn category(book: &Book, send: &Send) -> Option<Category> {
    let (name, language) = send.template.as_ref()?;
    let template = catalogue::current(book, TemplateRef::of(name, language), Some(Name::of(&send.number)))?;
    Some(template.category).filter(|category| *category != Category::Other)
}

/// The code that Meta would fail the send with, and why. Only known marketing is ever refused.
pub fn refusal(book: &Book, send: &Send, now: Time) -> Option<(u32, String)> {
    let person =
        Person::at(book, send.who.first()?).filter(|_| category(book, send) == Some(Category::Marketing))?;
    if person.consent.opted_out() {
        return Some((codes::OPTED_OUT, "this person has opted out of marketing".into()));
    }
    let until = person.last_cap? + DAY;
    (now < until).then(|| {
        (
            codes::CAPPED,
            format!("this person met Meta's marketing cap less than 24 h ago; send nothing before {until}"),
        )
    })
}
