//! Making the business's sends ready for the journal, with what the catalogue knows of their templates.

use std::collections::BTreeMap;

use super::state_access::StateReader;
use crate::{
    domain::{
        records::{BusinessSend, Template, TemplateRef},
        types::{Category, NumberId},
    },
    whatsapp::{message_request, passcode},
};

/// Prepares the sends that a backend or a file reports. When the state cannot be read, each template
/// counts as unknown.
pub fn prepare(state: &StateReader, sends: &mut [BusinessSend]) {
    let mut templates = BTreeMap::new();
    for send in sends {
        let template = templates.entry(key_of(send)).or_insert_with(|| template_of(state, send));
        let category = read_under(send, template.as_ref());
        passcode::scrub_registered(send, category);
    }
}

/// Prepares a send that passed through the gateway. Returns whether its template is missing from the catalogue.
pub fn prepare_passed(state: &StateReader, send: &mut BusinessSend) -> bool {
    let template = template_of(state, send);
    let category = read_under(send, template.as_ref());
    passcode::scrub(send, category);
    category.is_none() && send.template.is_some()
}

fn key_of(send: &BusinessSend) -> Option<(TemplateRef, NumberId)> {
    let template = send.template.as_ref()?;
    Some((TemplateRef::of(&template.name, &template.language), NumberId::of(&send.number)))
}

fn template_of(state: &StateReader, send: &BusinessSend) -> Option<Template> {
    let (template, number) = key_of(send)?;
    state.read_stale(|db| db.template(template, Some(number))).ok()?
}

/// Reads a send under its template, and returns the template's category where that is known.
fn read_under(send: &mut BusinessSend, template: Option<&Template>) -> Option<Category> {
    let template = template?;
    message_request::read_under(send, &template.content);
    Some(template.category).filter(|category| *category != Category::Other)
}
