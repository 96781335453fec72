//! Filling in an approved utility template, with the verdict changing while it is typed.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use ratatui::layout::Rect;

use super::{REASON, ResendContext, TrialFill, draw_editor, patterns, reason_field};
use crate::{
    domain::{address::Address, template::Template, text::counted},
    files::{ReadOptions, Values},
    protocol::decide::{Action as Decision, Resend},
    tui::{
        context::Cx,
        dialogs::{Confirm, FIELD_NAMES, Form, Step, open_source},
        keymap::{Action, Scope},
        session::Session,
        ui::{
            Canvas, Field, Fields, Text, Typed, warn,
            words::{self, fact},
        },
        view::View,
    },
};

type ValuesByPerson = BTreeMap<Address, BTreeMap<String, String>>;

pub struct FillStep {
    context: ResendContext,
    template: Template,
    fields: Fields,
    /// From a values file. The form that reads it puts them here.
    rows: Rc<RefCell<ValuesByPerson>>,
}

impl FillStep {
    pub(super) fn new(context: ResendContext, template: Template, guesses: &[(String, String)]) -> Self {
        let variables = template.content.slots().into_iter().map(|slot| {
            let guess = guesses.iter().find(|(key, _)| *key == slot.key());
            context.variable(&slot.key(), guess.map_or("", |(_, pattern)| pattern))
        });
        let mut fields = Fields::new(variables.chain([reason_field()]));
        fields.focus = patterns(&fields).iter().position(|(_, pattern)| pattern.is_empty()).unwrap_or(0);
        Self { context, template, fields, rows: Rc::default() }
    }

    fn trial(&self) -> TrialFill {
        let rows = self.rows.borrow();
        let row = self.context.about.recipient.as_ref().and_then(|person| rows.get(&person.canonical()));
        self.context.try_out(&self.template.content, &patterns(&self.fields), row)
    }

    fn values_file(&self) -> Form {
        let rows = self.rows.clone();
        Form::new("Values from a file", "Read it", move |fields, cx| {
            let options = ReadOptions { country: fields.parse("Country")?, ..ReadOptions::default() };
            let (file, rows) = (fields.text("File"), rows.clone());
            let read = cx.work(move |_| Ok(Values::read(open_source(&file)?, &options)?));
            Ok(Step::after(read, move |values, cx| {
                rows.replace(values.by_person);
                cx.close();
                if let Some(first) = values.rejected.first() {
                    let unused = counted(values.rejected.len() as u64, "row was", "rows were");
                    cx.refuse(format!(
                        "{unused} not used. Line {}: {}",
                        first.line,
                        first.cause.worded(FIELD_NAMES)
                    ));
                }
            }))
        })
        .with(Field::line(
            "File",
            "",
            "A table with a phone column. A variable's {column} then reads each person's row.",
        ))
        .with(Field::line("Country", "", "For numbers written without a country code, such as IN."))
    }
}

impl View for FillStep {
    fn scope(&self) -> Scope {
        Scope::Filling
    }

    fn act(&mut self, action: Action, cx: &mut Cx) {
        match action {
            Action::Back => cx.close(),
            Action::ValuesFile => cx.open(self.values_file()),
            Action::Open => {
                let vars = patterns(&self.fields);
                if let Some(index) = vars.iter().position(|(_, pattern)| pattern.is_empty()) {
                    self.fields.focus = index;
                    return cx.refuse(format!("Give {} a value first.", self.fields.all[index].label));
                }
                let resend = Resend {
                    template: self.template.name.clone(),
                    language: self.template.language.clone(),
                    vars,
                    values: self.rows.borrow().clone().into_iter().collect(),
                    accept_unclear: Some(self.fields.text(REASON)).filter(|reason| !reason.is_empty()),
                    not_before: None,
                };
                let confirm = Confirm::new(self.context.target.clone(), Decision::Resend(resend));
                cx.open(confirm.cautioning(self.context.caution()));
            }
            _ => self.fields.act(action),
        }
    }

    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        self.fields.typed(typed);
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        let inside = self.context.frame(canvas, area, &format!("Fill in {}", self.template.name), session);
        let (trial, rows) = (self.trial(), self.rows.borrow());
        let mut lines = words::judgement(&trial.judgement, 2);
        lines.extend(trial.fault.iter().map(|fault| fact("To fix", warn(words::sentence(fault)))));
        if let Some(first) = rows.values().next() {
            let columns: Vec<_> = first.keys().map(|column| format!("{{{column}}}")).collect();
            lines.push(fact(
                "File",
                format!("{}, with {}", counted(rows.len() as u64, "person", "people"), columns.join(" ")),
            ));
        }
        lines.extend(self.context.costs());
        lines.push(Text::default());
        lines.extend(self.context.preview(&trial));
        draw_editor(canvas, inside, &self.fields, &lines);
    }
}
