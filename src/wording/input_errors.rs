//! Why something that an operator typed was refused, and what to type instead.

use std::borrow::Cow;

use super::reasons::Explained;
use crate::domain::{
    reports::{InvalidCursor, NoSuchCampaign},
    rules::template_fill::BindError,
    types::{BatchId, ImportId},
};

/// Reads a batch id from the command line.
pub fn parse_batch_id(text: &str) -> Result<BatchId, String> {
    text.parse().map_err(|why| format!("{why}; `holdover batches` lists them"))
}

pub fn parse_import_id(text: &str) -> Result<ImportId, String> {
    text.parse().map_err(|why| format!("{why}; `holdover imports` lists them"))
}

impl Explained for NoSuchCampaign {
    fn meaning(self) -> Cow<'static, str> {
        Cow::Owned(match self {
            Self::Unknown { name } => {
                format!("there is no campaign named {name:?}; `holdover campaign list` shows them all.")
            }
            Self::Moved { name, to } => format!("{name:?} was renamed or merged into {to:?}; ask for that."),
        })
    }
}

impl Explained for InvalidCursor {
    fn meaning(self) -> Cow<'static, str> {
        "that is not a page of a cohort; start again from the first.".into()
    }
}

impl Explained for BindError {
    fn meaning(self) -> Cow<'static, str> {
        match self {
            Self::UnknownVariable { key, variables } => {
                let known = if variables.is_empty() { "none".to_owned() } else { variables.join(", ") };
                format!("the template has no variable {key:?}; its variables: {known}").into()
            }
            Self::NoPattern { key, variables } => {
                let known = variables.join(", ");
                format!("variable {key} has no value; add --var {key}=VALUE (its variables: {known})").into()
            }
            Self::CannotBuild(part) => {
                format!("Holdover cannot fill in {part}; pick another template").into()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{records::Content, rules::template_fill::Variables};

    #[test]
    fn every_slot_needs_a_pattern_and_every_pattern_a_slot() {
        let content = Content { body: "Hi {{1}}, order {{2}}.".into(), ..Content::default() };
        let error = |keys: &[&str]| {
            let pairs: Vec<_> = keys.iter().map(|key| (key.to_string(), "a".to_owned())).collect();
            Variables::bind(&content, &pairs).unwrap_err().meaning()
        };
        assert!(error(&["1"]).contains("--var 2="));
        assert!(error(&["1", "2", "3"]).contains("no variable \"3\""));
    }

    #[test]
    fn a_bad_batch_id_says_where_to_find_one() {
        let error = parse_batch_id("last").unwrap_err();
        assert_eq!(error, "\"last\" is not a batch id; `holdover batches` lists them");
    }
}
