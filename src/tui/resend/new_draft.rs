//! Starting a draft from the capped message's own words.

use std::collections::BTreeMap;

use crate::{
    domain::records::{Draft, placeholders},
    protocol::templates::Workbench,
};

/// Makes a draft of `body`, whose variables are numbered afresh and read the capped message's values.
pub fn from_body(about: &Workbench, body: &str, suffix: &str) -> Draft {
    let original = about.original.as_ref().map(|row| &row.template);
    let name = original.map_or(&about.campaign, |template| &template.name).to_lowercase();
    let (body, vars) = renumber(body);
    Draft {
        name: format!("{}_{suffix}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")),
        language: original.map_or("en", |template| &template.language).to_owned(),
        body,
        vars,
        ..Draft::default()
    }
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
    fn a_half_keeps_each_variables_meaning() {
        let (body, vars) = renumber("Hi {{1}}, order {{3}} has shipped.");
        assert_eq!(body, "Hi {{1}}, order {{2}} has shipped.");
        assert_eq!(vars[1], ("2".to_owned(), "{original.3}".to_owned()));
        assert_eq!(renumber("Hi {{name}}.").1, [("name".to_owned(), "{original.name}".to_owned())]);
    }
}
