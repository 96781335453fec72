//! Filling in an approved utility template, with the verdict changing while it is typed.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use ratatui::layout::Rect;

use super::{ResendContext, TrialFill, draw_editor, value_fields::ValueFields};
use crate::{
    domain::{records::Template, types::Address},
    files::{ReadOptions, Values},
    protocol::decide::{HoldAction, Resend},
    text::counted,
    tui::{
        context::Cx,
        dialogs::{Confirm, CountryField, FIELD_NAMES, Form, FormProgress, open_input},
        keymap::{KeyAction, KeyScope},
        session::ConsoleSession,
        ui::{
            Canvas, Fields, Text, Typed, warn,
            words::{self, fact},
        },
        view::View,
    },
};

type ValuesByPerson = BTreeMap<Address, BTreeMap<String, String>>;

/// The dialog in which each variable gets its pattern.
pub struct FillStep {
    context: ResendContext,
    template: Template,
    fields: Fields,
    values: ValueFields,
    /// These come from a values file. The form that reads it puts them here.
    rows: Rc<RefCell<ValuesByPerson>>,
}

impl FillStep {
    pub(super) fn new(context: ResendContext, template: Template, guesses: &[(String, String)]) -> Self {
        let mut fields = Fields::default();
        let mut values = ValueFields::default();
        for slot in template.content.slots() {
            let guess = guesses.iter().find(|(key, _)| *key == slot.key());
            values.add_variable(
                &mut fields,
                &context.about,
                slot.key(),
                guess.map_or("", |(_, pattern)| pattern),
            );
        }
        values.add_reason(&mut fields, "");
        if let Some(blank) = values.first_blank(&fields) {
            fields.focus_on(blank);
        }
        Self { context, template, fields, values, rows: Rc::default() }
    }

    fn trial(&self) -> TrialFill {
        let rows = self.rows.borrow();
        let row = self.context.about.recipient.as_ref().and_then(|person| rows.get(&person.canonical()));
        self.context.try_out(&self.template.content, &self.values.patterns(&self.fields), row)
    }

    fn values_file(&self, session: &ConsoleSession) -> Form {
        let rows = self.rows.clone();
        let mut fields = Fields::default();
        let path = fields.add_input_path(
            "File",
            "",
            "A table with a phone column. A variable's {column} then reads each person's row.",
        );
        let country = CountryField::add(&mut fields, session);
        Form::new("Values from a file", "Read it", move |fields, cx| {
            let options = ReadOptions { country: country.read(fields, cx)?, ..ReadOptions::default() };
            let file = fields.text(path);
            let rows = rows.clone();
            let read = cx.work(move |_| Ok(Values::read(open_input(&file)?, &options)?));
            Ok(FormProgress::after(read, move |values, cx| {
                rows.replace(values.by_person);
                cx.close();
                if let Some(first) = values.rejected.first() {
                    let unused = counted(values.rejected.len() as u64, "row was", "rows were");
                    cx.refuse(format!(
                        "{unused} not used. Line {}: {}",
                        first.line,
                        first.cause.worded(FIELD_NAMES)
                    ));
                } else if let Some(note) = values.notes.first() {
                    cx.refuse(note.worded(FIELD_NAMES));
                }
            }))
        })
        .with_fields(fields)
    }
}

impl View for FillStep {
    fn scope(&self) -> KeyScope {
        KeyScope::Filling
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match action {
            KeyAction::Back => cx.close(),
            KeyAction::NextValue => self.values.pick_next(&mut self.fields, cx),
            KeyAction::ValuesFile => cx.open(self.values_file(&cx.session)),
            KeyAction::Open => {
                if let Some(blank) = self.values.first_blank(&self.fields) {
                    self.fields.focus_on(blank);
                    return cx.refuse(format!("Give {} a value first.", self.fields.label(blank)));
                }
                let resend = Resend {
                    template: self.template.name.clone(),
                    language: self.template.language.clone(),
                    vars: self.values.patterns(&self.fields),
                    values: self.rows.borrow().clone().into_iter().collect(),
                    accept_unclear: self.values.reason(&self.fields),
                    not_before: None,
                };
                let confirm = Confirm::new(self.context.target.clone(), HoldAction::Resend(resend));
                cx.open(confirm.cautioning(self.context.caution()));
            }
            _ => self.fields.act(action),
        }
    }

    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        self.fields.typed(typed);
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let inside = self.context.frame(canvas, area, &format!("Fill in {}", self.template.name), session);
        let trial = self.trial();
        let rows = self.rows.borrow();
        let mut lines = words::judgement(&trial.judgement, 2);
        if let Some(fault) = &trial.fault {
            lines.push(fact("To fix", warn(words::sentence(fault))));
        }
        if let Some(first) = rows.values().next() {
            let columns: Vec<_> = first.keys().map(|column| format!("{{{column}}}")).collect();
            lines.push(fact(
                "File",
                format!("{}, with {}", counted(rows.len() as u64, "person", "people"), columns.join(" ")),
            ));
        }
        if let Some(costs) = self.context.costs() {
            lines.push(costs);
        }
        lines.push(Text::default());
        lines.extend(self.context.preview(&trial));
        draw_editor(canvas, inside, &self.fields, &lines);
    }
}
