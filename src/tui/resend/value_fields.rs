//! The fields below a template: a pattern for each variable, and the reason for an unclear verdict.

use crate::{
    protocol::templates::Workbench,
    tui::{
        context::Cx,
        ui::{Fields, TextField},
    },
};

pub const REASON_LABEL: &str = "If unclear";

/// The fields for a template's variables, and for the reason to send an unclear message.
#[derive(Default)]
pub struct ValueFields {
    /// Each variable's key, with its field.
    variables: Vec<(String, TextField)>,
    reason: Option<TextField>,
    /// The patterns that the example person's send can fill in.
    sources: Vec<String>,
}

impl ValueFields {
    /// Adds a field for one variable. Its hint lists what the example person's send can fill in.
    pub fn add_variable(&mut self, fields: &mut Fields, about: &Workbench, key: String, pattern: &str) {
        let data = about.data.keys().map(|field| format!("{{{field}}}"));
        let original = about.original_values.keys().map(|key| format!("{{original.{key}}}"));
        self.sources = data.chain(original).collect();
        let hint = if self.sources.is_empty() {
            "Type text, or {column} to read a values file.".to_owned()
        } else {
            format!("Type text, or pick with Ctrl-n from {}", self.sources.join(" "))
        };
        let field = fields.add_line(&format!("{{{{{key}}}}}"), pattern, &hint);
        self.variables.push((key, field));
    }

    /// Gives the variable in focus the next of the send's own values.
    pub fn pick_next(&self, fields: &mut Fields, cx: &mut Cx) {
        let Some(&(_, field)) = self.variables.iter().find(|(_, field)| fields.has_focus(*field)) else {
            return cx.refuse("Move to a variable first, with Tab.");
        };
        let present = fields.text(field);
        let mut after = self.sources.iter().skip_while(|source| **source != present).skip(1);
        match after.next().or(self.sources.first()) {
            Some(next) => fields.set_line(field, next),
            None => cx.refuse("The capped message came with no values to pick from."),
        }
    }

    pub fn add_reason(&mut self, fields: &mut Fields, text: &str) {
        let hint =
            "Why it is utility, if the check says unclear. This is audited. Nothing overrides marketing.";
        self.reason = Some(fields.add_line(REASON_LABEL, text, hint));
    }

    /// Returns each variable's key, with the pattern that is typed for it.
    pub fn patterns(&self, fields: &Fields) -> Vec<(String, String)> {
        self.variables.iter().map(|(key, field)| (key.clone(), fields.text(*field))).collect()
    }

    /// Returns the first variable that has no pattern yet.
    pub fn first_blank(&self, fields: &Fields) -> Option<TextField> {
        self.variables.iter().map(|(_, field)| *field).find(|field| fields.text(*field).is_empty())
    }

    /// Returns the reason for accepting an unclear verdict, if one is typed.
    pub fn reason(&self, fields: &Fields) -> Option<String> {
        Some(fields.text(self.reason?)).filter(|reason| !reason.is_empty())
    }
}
