//! The rules that Meta's review applies to the form of a new template.

use std::collections::BTreeMap;

use super::template_fill::{MAX_BODY, MAX_HEADER};
use crate::domain::records::{Draft, placeholders};

const MAX_FOOTER: usize = 60;
const MAX_NAME: usize = 512;

/// Returns what Meta would reject the draft for. `examples` has a sample value by each variable's key.
pub fn problems(draft: &Draft, examples: &BTreeMap<String, String>) -> Vec<String> {
    let content = draft.content();
    let mut problems = Vec::new();
    let mut require = |holds: bool, problem: &str| {
        if !holds {
            problems.push(problem.to_owned());
        }
    };
    require(
        is_identifier(&draft.name) && draft.name.len() <= MAX_NAME,
        "The name needs lower-case letters, digits and _ only.",
    );
    require(!draft.language.trim().is_empty(), "It needs a language, such as en or pt_BR.");
    require(!content.body.is_empty(), "The body is empty.");
    for (part, text, limit) in [
        ("body", &content.body, MAX_BODY),
        ("header", &content.header, MAX_HEADER),
        ("footer", &content.footer, MAX_FOOTER),
    ] {
        let length = text.chars().count();
        require(length <= limit, &format!("The {part} has {length} characters; Meta allows {limit}."));
    }
    require(placeholders(&content.header).count() <= 1, "The header takes one variable at most.");
    require(placeholders(&content.footer).count() == 0, "The footer takes no variables.");

    let body = &content.body;
    let found: Vec<_> = placeholders(body).collect();
    let names: Vec<&str> = found.iter().map(|(_, name)| *name).collect();
    let numbered = |name: &&str| name.parse::<u32>().is_ok();
    let everywhere: Vec<&str> =
        placeholders(&content.header).map(|(_, name)| name).chain(names.clone()).collect();
    require(
        body.matches("{{").count() == found.len() && body.matches("}}").count() == found.len(),
        "A {{ or }} is unmatched.",
    );
    if everywhere.iter().all(numbered) {
        let in_sequence = |text| placeholders(text).zip(1..).all(|((_, name), n)| name.parse() == Ok(n));
        require(
            in_sequence(body) && in_sequence(&content.header),
            "Number the variables {{1}}, {{2}} and so on, in order.",
        );
    } else {
        require(!everywhere.iter().any(numbered), "Use numbers or names for variables, not both.");
        require(
            everywhere.iter().all(|name| is_identifier(name)),
            "A variable's name needs lower-case letters, digits and _ only.",
        );
        require(
            names.iter().enumerate().all(|(i, name)| !names[..i].contains(name)),
            "Use each variable's name once.",
        );
    }
    let has_words = |text: &str| text.chars().any(char::is_alphanumeric);
    require(
        found.first().is_none_or(|(span, _)| has_words(&body[..span.start])),
        "The body cannot start with a variable.",
    );
    require(
        found.last().is_none_or(|(span, _)| has_words(&body[span.end..])),
        "The body cannot end with a variable.",
    );
    let apart = found.windows(2).all(|pair| !body[pair[0].0.end..pair[1].0.start].trim().is_empty());
    require(apart, "Two variables cannot stand side by side.");
    for key in content.slots().iter().map(|slot| slot.key()) {
        let given = examples.get(&key).is_some_and(|value| !value.trim().is_empty());
        require(given, &format!("Meta needs an example value for variable {key}."));
    }
    problems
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
