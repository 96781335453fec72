//! The `/` box: it narrows a list while it is typed, and then stays in the list's title.

use ratatui::layout::Rect;

use super::{
    Canvas, Completions, Text, TextInput, Typed, accent, muted, row, split_bottom, split_left, split_top,
    warn,
};
use crate::tui::keymap::KeyAction;

/// A list's filter, as it is being typed and as it applies.
#[derive(Default)]
pub struct FilterBox {
    input: TextInput,
    /// The latest text that made sense.
    applied: String,
    mistake: Option<String>,
    pub editing: bool,
    pub completions: Completions,
}

impl FilterBox {
    /// Returns what the box holds, whether or not it makes sense.
    pub fn typed_text(&self) -> String {
        self.input.text()
    }

    pub fn text(&self) -> &str {
        &self.applied
    }

    /// Takes `/`, and Enter and Esc when they are meant for the filter. Returns whether it did.
    pub fn act(&mut self, action: KeyAction) -> bool {
        match action {
            KeyAction::Filter => self.editing = true,
            // A filter with a mistake is not kept: the list would not be what the box says.
            KeyAction::Open if self.editing => self.editing = self.mistake.is_some(),
            KeyAction::Back if self.editing || !self.applied.is_empty() => *self = Self::default(),
            _ => return false,
        }
        true
    }

    /// Edits the filter. The new text applies only if `check` accepts it.
    pub fn typed(&mut self, typed: &Typed, check: impl Fn(&str) -> Result<(), String>) {
        if self.editing && self.input.typed(typed) {
            self.apply(check);
        }
    }

    /// Completes the last word, as Tab does.
    pub fn complete(&mut self, check: impl Fn(&str) -> Result<(), String>) {
        if let Some(text) = self.completions.completed() {
            self.input = TextInput::line(&text);
            self.apply(check);
        }
    }

    fn apply(&mut self, check: impl Fn(&str) -> Result<(), String>) {
        let text = self.input.text().trim().to_owned();
        self.mistake = if text.is_empty() { None } else { check(&text).err() };
        if self.mistake.is_none() {
            self.applied = text;
        }
    }

    pub fn title(&self) -> Text {
        if self.applied.is_empty() { Text::default() } else { accent(format!(" /{}", self.applied)) }
    }

    /// Takes the bottom of `area` while it is being typed, and returns the rest.
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, example: &str) -> Rect {
        if !self.editing {
            return area;
        }
        let hint = match (self.completions.hint(), &self.mistake) {
            (Some(completions), _) if !self.typed_text().is_empty() => muted(completions),
            (_, Some(mistake)) => warn(mistake),
            (_, None) => muted(example),
        };
        let hint = canvas.wrap(&[hint], area.width.saturating_sub(3));
        let (rest, own) = split_bottom(area, 1 + hint.len().min(3) as u16);
        let (prompt, field) = split_left(row(own, 0), 3);
        canvas.put(prompt, &accent(" /"));
        self.input.draw(canvas, field, true);
        canvas.lines(split_left(split_top(own, 1).1, 3).1, &hint);
        rest
    }
}
