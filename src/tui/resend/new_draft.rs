//! Starting a draft from the capped message's own words.

use std::collections::BTreeMap;

use crate::{
    category::{self, MessagePart, Verdict, VerdictReason},
    domain::{
        records::{Content, Draft, Slot, placeholders},
        rules::template_fill::MEDIA_KINDS,
        types::Category,
    },
    protocol::templates::{Workbench, checkable},
};

/// For each language, a greeting and a word of thanks. Meta takes no body that starts or ends with a variable.
const COURTESIES: [(&str, &str, &str); 9] = [
    ("en", "Hello", "Thank you."),
    ("hi", "नमस्ते", "धन्यवाद।"),
    ("pt", "Olá", "Obrigado."),
    ("es", "Hola", "Gracias."),
    ("id", "Halo", "Terima kasih."),
    ("fr", "Bonjour", "Merci."),
    ("de", "Hallo", "Danke."),
    ("it", "Ciao", "Grazie."),
    ("ar", "مرحبا", "شكرا."),
];

/// Makes a draft of `body`, whose variables are numbered afresh and read the capped message's values. It keeps
/// the capped message's header, footer and buttons, but a utility draft keeps none that promotes.
pub fn from_body(about: &Workbench, body: &str, category: Category) -> Draft {
    let original = about.original.as_ref().map(|row| &row.template);
    let name = original.map_or(&about.campaign, |template| &template.name).to_lowercase();
    let suffix = if category == Category::Utility { "update" } else { "offer" };
    let language = original.map_or("en", |template| &template.language);
    let (renumbered, vars) = renumber(body);
    let mut draft = Draft {
        name: format!("{}_{suffix}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")),
        language: language.to_owned(),
        body: with_courtesies(renumbered, language),
        vars,
        ..Draft::default()
    };
    if let Some(template) = original.filter(|_| !body.is_empty()) {
        keep_parts(&mut draft, &template.content, category);
    }
    draft
}

fn keep_parts(draft: &mut Draft, capped: &Content, category: Category) {
    let judgement = category::judge(&checkable(capped));
    let is_kept = |part: MessagePart| {
        let objects = |reason: &VerdictReason| reason.part == part && reason.points_to != Verdict::Utility;
        category != Category::Utility || !judgement.reasons.iter().any(objects)
    };
    if is_kept(MessagePart::Header) {
        draft.header.clone_from(&capped.header);
    }
    if is_kept(MessagePart::Footer) {
        draft.footer.clone_from(&capped.footer);
    }
    draft.media = capped.media.clone().filter(|kind| MEDIA_KINDS.contains(&kind.as_str()));
    for slot in draft.content().slots().iter().filter(|slot| matches!(slot, Slot::Header(_) | Slot::Media(_)))
    {
        draft.vars.push((slot.key(), format!("{{original.{}}}", slot.key())));
    }
    for (index, button) in capped.buttons.iter().enumerate() {
        let can_be_drafted = button.kind == "QUICK_REPLY" || button.target().is_some();
        if can_be_drafted && is_kept(MessagePart::Button(index)) {
            let pattern = format!("{{original.{}}}", Slot::Link(index).key());
            draft.vars.push((Slot::Link(draft.buttons.len()).key(), pattern));
            draft.buttons.push(button.clone());
        }
    }
}

/// Names the parts of the capped message that a draft does not have.
pub fn left_out(about: &Workbench, draft: &Draft) -> Vec<String> {
    let Some(capped) = about.original.as_ref().map(|row| &row.template.content) else { return Vec::new() };
    let mut parts = Vec::from_iter(
        capped.media.as_ref().filter(|_| draft.media.is_none()).map(|kind| format!("the {kind}")),
    );
    for (name, before, now) in
        [("header", &capped.header, &draft.header), ("footer", &capped.footer, &draft.footer)]
    {
        if !before.is_empty() && now.is_empty() {
            parts.push(format!("the {name}"));
        }
    }
    let dropped =
        capped.buttons.iter().filter(|button| draft.buttons.iter().all(|kept| kept.label != button.label));
    parts.extend(dropped.map(|button| format!("[{}]", button.label)));
    parts
}

fn with_courtesies(mut body: String, language: &str) -> String {
    let Some((_, greeting, thanks)) =
        COURTESIES.iter().find(|(code, ..)| language.split('_').next() == Some(code))
    else {
        return body;
    };
    let has_words = |text: &str| text.chars().any(char::is_alphanumeric);
    if body.rsplit_once("}}").is_some_and(|(_, after)| !has_words(after)) {
        body = format!("{body} {thanks}");
    }
    if body.split_once("{{").is_some_and(|(before, _)| !has_words(before)) {
        body = format!("{greeting} {body}");
    }
    body
}

/// Returns the body with its variables numbered from 1, and the pattern that gives each its old value.
fn renumber(body: &str) -> (String, Vec<(String, String)>) {
    let mut renumbered = String::new();
    let mut vars = BTreeMap::new();
    let mut from = 0;
    for ((span, name), number) in placeholders(body).zip(1..) {
        let key = if name.parse::<u32>().is_ok() { format!("{number}") } else { name.to_owned() };
        renumbered += &format!("{}{{{{{key}}}}}", &body[from..span.start]);
        vars.insert(key, format!("{{original.{name}}}"));
        from = span.end;
    }
    (renumbered + &body[from..], vars.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_half_neither_starts_nor_ends_with_a_variable() {
        let body = with_courtesies("{{1}}, seu pedido é {{2}}.".into(), "pt_BR");
        assert_eq!(body, "Olá {{1}}, seu pedido é {{2}}. Obrigado.");
    }

    #[test]
    fn a_half_keeps_each_variables_meaning() {
        let (body, vars) = renumber("Hi {{1}}, order {{3}} has shipped.");
        assert_eq!(body, "Hi {{1}}, order {{2}} has shipped.");
        assert_eq!(vars[1], ("2".to_owned(), "{original.3}".to_owned()));
        assert_eq!(renumber("Hi {{name}}.").1, [("name".to_owned(), "{original.name}".to_owned())]);
    }
}
