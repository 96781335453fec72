//! The rules that Meta's review applies to the form of a new template.

use std::collections::BTreeMap;

use super::template_fill::{MAX_BODY, MAX_HEADER, is_link};
use crate::domain::{
    records::{Content, Draft, Slot, placeholders},
    types::Phone,
};

const MAX_FOOTER: usize = 60;
const MAX_NAME: usize = 512;
const MAX_LABEL: usize = 25;
const MAX_BUTTONS: usize = 10;

/// Returns what Meta would reject the draft for. `examples` has a sample value by each variable's key.
pub fn problems(draft: &Draft, examples: &BTreeMap<String, String>) -> Vec<String> {
    let content = draft.content();
    let mut problems = Vec::new();
    if !is_identifier(&draft.name) || draft.name.len() > MAX_NAME {
        problems.push("The name needs lower-case letters, digits and _ only.".into());
    }
    if draft.language.trim().is_empty() {
        problems.push("It needs a language, such as en or pt_BR.".into());
    }
    check_lengths(&content, &mut problems);
    check_variable_counts(&content, &mut problems);
    check_variable_names(&content, &mut problems);
    check_variable_places(&content.body, &mut problems);
    check_header_and_buttons(&content, &mut problems);
    // The example of a header's media is a file, which is uploaded with the draft.
    for slot in content.slots().iter().filter(|slot| !matches!(slot, Slot::Media(_))) {
        let key = slot.key();
        if examples.get(&key).is_none_or(|value| value.trim().is_empty()) {
            problems.push(format!("Meta needs an example value for variable {key}."));
        }
    }
    problems
}

fn check_lengths(content: &Content, problems: &mut Vec<String>) {
    if content.body.is_empty() {
        problems.push("The body is empty.".into());
    }
    for (part, text, limit) in [
        ("body", &content.body, MAX_BODY),
        ("header", &content.header, MAX_HEADER),
        ("footer", &content.footer, MAX_FOOTER),
    ] {
        let length = text.chars().count();
        if length > limit {
            problems.push(format!("The {part} has {length} characters; Meta allows {limit}."));
        }
    }
}

fn check_header_and_buttons(content: &Content, problems: &mut Vec<String>) {
    if content.media.is_some() && !content.header.is_empty() {
        problems.push("A header is text or media, not both.".into());
    }
    let buttons = &content.buttons;
    let of_kind = |kind: &str| buttons.iter().filter(|button| button.kind == kind).count();
    if buttons.len() > MAX_BUTTONS || of_kind("URL") > 2 || of_kind("PHONE_NUMBER") > 1 {
        problems.push("Meta allows ten buttons, with at most two links and one phone number.".into());
    }
    let is_reply: Vec<bool> = buttons.iter().map(|button| button.kind == "QUICK_REPLY").collect();
    if is_reply.chunk_by(PartialEq::eq).count() > 2 {
        problems.push("Keep the quick replies together, before or after the other buttons.".into());
    }
    for button in buttons {
        let label = &button.label;
        if !(1..=MAX_LABEL).contains(&label.chars().count()) {
            problems.push(format!("A button's label takes 1 to {MAX_LABEL} characters."));
        }
        match (&button.url, &button.phone) {
            (Some(url), _) if !is_link(url) => {
                problems.push(format!("The link of [{label}] must start with https://."));
            }
            (Some(url), _) if placeholders(url).any(|(span, _)| span.end != url.len()) => {
                problems.push(format!("The link of [{label}] takes one variable, at its end."));
            }
            (_, Some(phone)) if !phone.starts_with('+') || Phone::parse(phone).is_none() => {
                problems.push(format!("Write the number of [{label}] in full, such as +919000000101."));
            }
            _ => {}
        }
    }
}

fn check_variable_counts(content: &Content, problems: &mut Vec<String>) {
    if placeholders(&content.header).count() > 1 {
        problems.push("The header takes one variable at most.".into());
    }
    if placeholders(&content.footer).count() > 0 {
        problems.push("The footer takes no variables.".into());
    }
    let in_body = placeholders(&content.body).count();
    if content.body.matches("{{").count() != in_body || content.body.matches("}}").count() != in_body {
        problems.push("A {{ or }} is unmatched.".into());
    }
}

fn check_variable_names(content: &Content, problems: &mut Vec<String>) {
    let header: Vec<&str> = placeholders(&content.header).map(|(_, name)| name).collect();
    let body: Vec<&str> = placeholders(&content.body).map(|(_, name)| name).collect();
    let all = [&header[..], &body[..]].concat();
    let is_number = |name: &&str| name.parse::<u32>().is_ok();
    if all.iter().all(is_number) {
        let in_sequence = |names: &[&str]| names.iter().zip(1..).all(|(name, n)| name.parse() == Ok(n));
        if !in_sequence(&body) || !in_sequence(&header) {
            problems.push("Number the variables {{1}}, {{2}} and so on, in order.".into());
        }
        return;
    }
    if all.iter().any(is_number) {
        problems.push("Use numbers or names for variables, not both.".into());
    }
    if !all.iter().all(|name| is_identifier(name)) {
        problems.push("A variable's name needs lower-case letters, digits and _ only.".into());
    }
    if body.iter().enumerate().any(|(index, name)| body[..index].contains(name)) {
        problems.push("Use each variable's name once.".into());
    }
}

fn check_variable_places(body: &str, problems: &mut Vec<String>) {
    let spans: Vec<_> = placeholders(body).map(|(span, _)| span).collect();
    let has_words = |text: &str| text.chars().any(char::is_alphanumeric);
    if spans.first().is_some_and(|first| !has_words(&body[..first.start])) {
        problems.push("The body cannot start with a variable.".into());
    }
    if spans.last().is_some_and(|last| !has_words(&body[last.end..])) {
        problems.push("The body cannot end with a variable.".into());
    }
    if spans.windows(2).any(|pair| body[pair[0].end..pair[1].start].trim().is_empty()) {
        problems.push("Two variables cannot stand side by side.".into());
    }
}

fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'_')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problems(body: &str) -> String {
        let draft =
            Draft { name: "order_note".into(), language: "en".into(), body: body.into(), ..Draft::default() };
        let examples = ["1", "2", "3", "name"].map(|key| (key.to_owned(), "x".to_owned()));
        super::problems(&draft, &examples.into()).join(" ")
    }

    #[test]
    fn each_of_metas_form_rules_is_named() {
        assert_eq!(problems("Hi {{1}}, order {{2}} has shipped."), "");
        for (body, named) in [
            ("{{1}}, your order has shipped.", "cannot start"),
            ("Your order is {{1}}.", "cannot end"),
            ("Hi {{1}} {{2}}, it has shipped.", "side by side"),
            ("Hi {{1}}, order {{3}} has shipped.", "in order"),
            ("Hi {{name}}, order {{1}} has shipped.", "not both"),
            ("Hi {{name}}, {{name}} has shipped.", "once"),
            ("Hi {{1}}, order {{2 has shipped.", "unmatched"),
            ("Hi {{other}}, it has shipped.", "example value"),
            (&"x".repeat(1025), "1024"),
        ] {
            assert!(problems(body).contains(named), "{body}: {}", problems(body));
        }
    }
}
