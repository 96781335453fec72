//! The fields of a form, one above another, of which one has the focus.
//!
//! Adding a field returns a typed handle, which is the only way to read it. A label is only ever shown.

mod draw;

use std::{fmt::Display, ops::Range, str::FromStr};

use crossterm::event::KeyCode;

use super::{Completions, Text, TextInput, Typed, muted};
use crate::tui::keymap::KeyAction;

/// A handle to a field that is typed in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TextField(usize);

/// A handle to a field in which one of several values is picked.
pub struct ChoiceField<T> {
    index: usize,
    values: Vec<T>,
}

/// One of the values that a [`ChoiceField`] offers.
pub struct Choice<T> {
    value: T,
    caption: Caption,
}

impl<T> Choice<T> {
    pub fn new(value: T, label: &str, hint: impl Into<String>) -> Self {
        Self { value, caption: Caption { label: label.to_owned(), hint: hint.into() } }
    }
}

/// The name of a field or a choice, and the help that is shown while it has the focus.
struct Caption {
    label: String,
    hint: String,
}

struct FormField {
    caption: Caption,
    height: u16,
    widget: FieldWidget,
    /// This is present for a field that takes a path.
    path: Option<PathUse>,
    /// It is seldom needed, and stays out of sight until it is.
    is_folded: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum PathUse {
    Read,
    Create,
}

enum FieldWidget {
    Editor {
        input: TextInput,
        /// The bytes of the text to show as objectionable.
        flagged: Vec<Range<usize>>,
    },
    Picker {
        choices: Vec<Caption>,
        picked: usize,
    },
}

#[derive(Default)]
pub struct Fields {
    all: Vec<FormField>,
    /// This is past the last field when none has the focus.
    pub focus: usize,
    /// The ways in which the path that is being typed could go on.
    completions: Completions,
}

impl Fields {
    pub fn add_line(&mut self, label: &str, text: &str, hint: &str) -> TextField {
        let editor = FieldWidget::Editor { input: TextInput::line(text), flagged: Vec::new() };
        TextField(self.add(label, hint, 1, editor))
    }

    /// Adds a field for the path of a file to read, which Tab completes.
    pub fn add_input_path(&mut self, label: &str, text: &str, hint: &str) -> TextField {
        let field = self.add_line(label, text, hint);
        self.all[field.0].path = Some(PathUse::Read);
        field
    }

    /// Adds a field for the path of a new file, whose folders Tab completes.
    pub fn add_output_path(&mut self, label: &str, text: &str, hint: &str) -> TextField {
        let field = self.add_line(label, text, hint);
        self.all[field.0].path = Some(PathUse::Create);
        field
    }

    pub fn add_paragraph(&mut self, label: &str, text: &str, hint: &str, height: u16) -> TextField {
        let editor = FieldWidget::Editor { input: TextInput::paragraph(text), flagged: Vec::new() };
        TextField(self.add(label, hint, height, editor))
    }

    /// Adds a field that starts on the first of its choices, of which there must be at least one.
    pub fn add_choice<T>(
        &mut self,
        label: &str,
        choices: impl IntoIterator<Item = Choice<T>>,
    ) -> ChoiceField<T> {
        let (values, choices) = choices.into_iter().map(|choice| (choice.value, choice.caption)).unzip();
        let index = self.add(label, "", 1, FieldWidget::Picker { choices, picked: 0 });
        ChoiceField { index, values }
    }

    /// Adds a field that starts on the choice with this value.
    pub fn add_choice_at<T: PartialEq>(
        &mut self,
        label: &str,
        choices: impl IntoIterator<Item = Choice<T>>,
        start: &T,
    ) -> ChoiceField<T> {
        let field = self.add_choice(label, choices);
        if let FieldWidget::Picker { picked, .. } = &mut self.all[field.index].widget {
            *picked = field.values.iter().position(|value| value == start).unwrap_or(0);
        }
        field
    }

    /// Hides the fields below `last`, apart from those that have been filled in.
    pub fn fold_after(&mut self, last: TextField) {
        for field in &mut self.all[last.0 + 1..] {
            field.is_folded = match &field.widget {
                FieldWidget::Editor { input, .. } => input.text().is_empty(),
                FieldWidget::Picker { .. } => true,
            };
        }
    }

    pub fn is_folded(&self, index: usize) -> bool {
        self.all.get(index).is_some_and(|field| field.is_folded)
    }

    pub fn has_folded(&self) -> bool {
        self.all.iter().any(|field| field.is_folded)
    }

    pub fn unfold_all(&mut self) {
        for field in &mut self.all {
            field.is_folded = false;
        }
    }

    /// Shows each field that a message names in brackets, and gives the first of them the focus.
    pub fn ask_for_those_in(&mut self, message: &str) {
        let mut named = Vec::new();
        for (index, field) in self.all.iter_mut().enumerate() {
            if let Some(place) = message.find(&format!("[{}]", field.caption.label)) {
                field.is_folded = false;
                named.push((place, index));
            }
        }
        if let Some((_, first)) = named.into_iter().min() {
            self.focus_on(TextField(first));
        }
    }

    /// Completes the path that is being typed, and returns whether there was anything to add.
    pub fn complete(&mut self) -> bool {
        let Some(text) = self.completions.completed() else { return false };
        self.set_line(TextField(self.focus), &text);
        self.find_completions();
        true
    }

    fn find_completions(&mut self) {
        let Some(path) = self.all[self.focus].path else { return };
        let text = self.untrimmed_text(TextField(self.focus));
        self.completions = Completions::of_path(&text, path == PathUse::Create);
    }

    /// Gives the focus to the field at this place, or to none if there is none there.
    pub fn move_focus_to(&mut self, index: usize) {
        self.focus = index;
        self.completions = Completions::default();
    }

    fn add(&mut self, label: &str, hint: &str, height: u16, widget: FieldWidget) -> usize {
        let caption = Caption { label: label.to_owned(), hint: hint.to_owned() };
        self.all.push(FormField { caption, height, widget, path: None, is_folded: false });
        self.all.len() - 1
    }

    /// Removes every field below `last`. Their handles must not be used again.
    pub fn remove_after(&mut self, last: TextField) {
        self.all.truncate(last.0 + 1);
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn label(&self, field: TextField) -> &str {
        &self.all[field.0].caption.label
    }

    /// Returns exactly what a field shows.
    pub fn untrimmed_text(&self, field: TextField) -> String {
        match &self.all[field.0].widget {
            FieldWidget::Editor { input, .. } => input.text(),
            FieldWidget::Picker { choices, picked } => choices[*picked].label.clone(),
        }
    }

    /// Returns a field's text without the white space around it.
    pub fn text(&self, field: TextField) -> String {
        self.untrimmed_text(field).trim().to_owned()
    }

    /// Parses a field, or returns `None` if it is blank. The error names the field.
    pub fn parse<T: FromStr<Err: Display>>(&self, field: TextField) -> Result<Option<T>, String> {
        let text = self.text(field);
        if text.is_empty() {
            return Ok(None);
        }
        text.parse().map(Some).map_err(|error| format!("{}: {error}", self.label(field)))
    }

    /// Parses a count of one or more, with or without commas, or returns `None` if the field is blank.
    pub fn count(&self, field: TextField) -> Result<Option<u64>, String> {
        let digits = self.text(field).replace(',', "");
        if digits.is_empty() {
            return Ok(None);
        }
        match digits.parse() {
            Ok(count @ 1..) => Ok(Some(count)),
            _ => Err(format!("{}: write a number from 1 up", self.label(field))),
        }
    }

    pub fn picked<T: Copy>(&self, field: &ChoiceField<T>) -> T {
        match self.all[field.index].widget {
            FieldWidget::Picker { picked, .. } => field.values[picked],
            FieldWidget::Editor { .. } => unreachable!("only `add_choice` makes a `ChoiceField`"),
        }
    }

    /// Marks these bytes of a field's untrimmed text as objectionable.
    pub fn flag(&mut self, field: TextField, bytes: Vec<Range<usize>>) {
        if let FieldWidget::Editor { flagged, .. } = &mut self.all[field.0].widget {
            *flagged = bytes;
        }
    }

    pub fn focus_on(&mut self, field: TextField) {
        self.move_focus_to(field.0);
    }

    pub fn has_focus(&self, field: TextField) -> bool {
        self.focus == field.0
    }

    /// Replaces the text of a field of one line.
    pub fn set_line(&mut self, field: TextField, text: &str) {
        self.all[field.0].widget = FieldWidget::Editor { input: TextInput::line(text), flagged: Vec::new() };
    }

    pub fn is_focus_below(&self, field: TextField) -> bool {
        self.focus > field.0
    }

    /// Moves the focus to the next or the previous field.
    pub fn act(&mut self, action: KeyAction) {
        let fields = self.all.len().max(1);
        match action {
            KeyAction::Next => self.focus = (self.focus + 1) % fields,
            KeyAction::Previous => self.focus = (self.focus + fields - 1) % fields,
            _ => {}
        }
    }

    /// Passes a key or a paste to the field in focus, and returns whether its value changed.
    pub fn typed(&mut self, typed: &Typed) -> bool {
        let Some(field) = self.all.get_mut(self.focus) else { return false };
        match &mut field.widget {
            FieldWidget::Editor { input, .. } => {
                let has_changed = input.typed(typed);
                if has_changed {
                    self.find_completions();
                }
                has_changed
            }
            FieldWidget::Picker { choices, picked } => {
                let Typed::Key(key) = typed else { return false };
                let step = match key.code {
                    KeyCode::Right | KeyCode::Char(' ') => 1,
                    KeyCode::Left => choices.len() - 1,
                    _ => return false,
                };
                *picked = (*picked + step) % choices.len();
                true
            }
        }
    }

    /// Returns the help for the field in focus.
    pub fn hint(&self) -> Text {
        let Some(field) = self.all.get(self.focus) else { return Text::default() };
        match &field.widget {
            FieldWidget::Editor { .. } => {
                muted(self.completions.hint().as_ref().unwrap_or(&field.caption.hint))
            }
            FieldWidget::Picker { choices, picked } => muted(&choices[*picked].hint),
        }
    }
}
