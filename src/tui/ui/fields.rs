//! The fields of a form, one above another, of which one has the focus.
//!
//! Adding a field returns a typed handle, which is the only way to read it. A label is only ever shown.

use std::{fmt::Display, ops::Range, str::FromStr};

use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::{Canvas, Text, TextInput, Typed, accent, muted, split_bottom, split_left, split_top};
use crate::{text::counted, tui::keymap::KeyAction};

const WIDEST_LABEL: usize = 22;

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
}

impl Fields {
    pub fn add_line(&mut self, label: &str, text: &str, hint: &str) -> TextField {
        let editor = FieldWidget::Editor { input: TextInput::line(text), flagged: Vec::new() };
        TextField(self.add(label, hint, 1, editor))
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

    fn add(&mut self, label: &str, hint: &str, height: u16, widget: FieldWidget) -> usize {
        let caption = Caption { label: label.to_owned(), hint: hint.to_owned() };
        self.all.push(FormField { caption, height, widget });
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
        self.focus = field.0;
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
            FieldWidget::Editor { input, .. } => input.typed(typed),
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
            FieldWidget::Editor { .. } => muted(&field.caption.hint),
            FieldWidget::Picker { choices, picked } => muted(&choices[*picked].hint),
        }
    }

    pub fn height(&self) -> u16 {
        height_of(&self.all)
    }

    /// Draws the fields. It scrolls to keep the focus in view, and says how many fields are out of sight.
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let needs_note = self.height() > area.height && area.height > 1;
        let (area, note) = split_bottom(area, needs_note.into());
        let label_widths = self.all.iter().map(|field| Text::from(&field.caption.label).width());
        let label_width = label_widths.max().unwrap_or(0).min(WIDEST_LABEL) as u16;

        let focus = self.focus.min(self.all.len().saturating_sub(1));
        let first =
            (0..focus).find(|&first| height_of(&self.all[first..=focus]) <= area.height).unwrap_or(focus);
        let mut hidden = first as u64;
        let mut rest = area;
        for (index, field) in self.all.iter().enumerate().skip(first) {
            if rest.height == 0 {
                hidden += 1;
            }
            let (place, below) = split_top(rest, field.height);
            field.draw(canvas, place, label_width, index == self.focus);
            rest = below;
        }
        if hidden > 0 {
            canvas.put(note, &accent(format!("  {} (Tab)", counted(hidden, "more field", "more fields"))));
        }
    }
}

fn height_of(fields: &[FormField]) -> u16 {
    fields.iter().map(|field| field.height).sum()
}

impl FormField {
    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, label_width: u16, is_focused: bool) {
        let (label, rest) = split_left(area, label_width + 3);
        let (edge, value) = split_left(rest, 2);
        let style = |text: &str| if is_focused { accent(text) } else { muted(text) };
        let marker = if is_focused { '›' } else { ' ' };
        canvas.put(label, &style(&format!("{marker} {}", self.caption.label)));
        canvas.lines(edge, &vec![style("│"); self.height.into()]);
        match &self.widget {
            FieldWidget::Editor { input, flagged } => input.draw_flagged(canvas, value, is_focused, flagged),
            FieldWidget::Picker { choices, picked } => {
                canvas.put(value, &(style("← ") + &choices[*picked].label + style(" →")));
            }
        }
    }
}
