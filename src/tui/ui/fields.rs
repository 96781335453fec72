//! Labelled fields, one above another, of which one has the focus.

use std::{fmt::Display, ops::Range, str::FromStr};

use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::{Canvas, Input, Text, Typed, accent, muted, split_bottom, split_left, split_top};
use crate::{domain::text::counted, tui::keymap::Action};

pub struct Field {
    pub label: String,
    hint: String,
    height: u16,
    value: Value,
    /// Bytes of the text to show as objectionable.
    pub flagged: Vec<Range<usize>>,
}

enum Value {
    Typed(Input),
    /// Each choice with its own hint, and the one that is picked.
    Picked(Vec<(String, String)>, usize),
}

impl Field {
    fn new(label: &str, hint: &str, height: u16, value: Value) -> Self {
        Self { label: label.to_owned(), hint: hint.to_owned(), height, value, flagged: Vec::new() }
    }

    pub fn line(label: &str, text: &str, hint: &str) -> Self {
        Self::new(label, hint, 1, Value::Typed(Input::line(text)))
    }

    pub fn paragraph(label: &str, text: &str, hint: &str, height: u16) -> Self {
        Self::new(label, hint, height, Value::Typed(Input::paragraph(text)))
    }

    pub fn choice<H: Into<String>>(
        label: &str,
        choices: impl IntoIterator<Item = (&'static str, H)>,
    ) -> Self {
        let choices = choices.into_iter().map(|(choice, hint)| (choice.to_owned(), hint.into())).collect();
        Self::new(label, "", 1, Value::Picked(choices, 0))
    }

    pub fn text(&self) -> String {
        match &self.value {
            Value::Typed(input) => input.text(),
            Value::Picked(choices, picked) => choices[*picked].0.clone(),
        }
    }
}

#[derive(Default)]
pub struct Fields {
    pub all: Vec<Field>,
    /// Past the end when no field has it.
    pub focus: usize,
}

impl Fields {
    pub fn new(all: impl IntoIterator<Item = Field>) -> Self {
        Self { all: all.into_iter().collect(), focus: 0 }
    }

    /// Trimmed, and empty for a field that is not there.
    pub fn text(&self, label: &str) -> String {
        let field = self.all.iter().find(|field| field.label == label);
        field.map(|field| field.text().trim().to_owned()).unwrap_or_default()
    }

    /// `None` for a blank field. The error names the field.
    pub fn parse<T: FromStr<Err: Display>>(&self, label: &str) -> Result<Option<T>, String> {
        let text = Some(self.text(label)).filter(|text| !text.is_empty());
        text.map(|text| text.parse().map_err(|error| format!("{label}: {error}"))).transpose()
    }

    /// A count of one or more, with or without commas.
    pub fn count(&self, label: &str) -> Result<Option<u64>, String> {
        let text = Some(self.text(label).replace(',', "")).filter(|text| !text.is_empty());
        let count = text.map(|text| text.parse().ok().filter(|count| *count > 0));
        count.map(|count| count.ok_or_else(|| format!("{label}: write a number from 1 up"))).transpose()
    }

    pub fn act(&mut self, action: Action) {
        let fields = self.all.len().max(1);
        match action {
            Action::Next => self.focus = (self.focus + 1) % fields,
            Action::Previous => self.focus = (self.focus + fields - 1) % fields,
            _ => {}
        }
    }

    /// Returns whether a value changed.
    pub fn typed(&mut self, typed: &Typed) -> bool {
        match (self.all.get_mut(self.focus).map(|field| &mut field.value), typed) {
            (Some(Value::Typed(input)), _) => return input.typed(typed),
            (Some(Value::Picked(choices, picked)), Typed::Key(key)) => match key.code {
                KeyCode::Right | KeyCode::Char(' ') => *picked = (*picked + 1) % choices.len(),
                KeyCode::Left => *picked = (*picked + choices.len() - 1) % choices.len(),
                _ => return false,
            },
            _ => return false,
        }
        true
    }

    pub fn hint(&self) -> Text {
        self.all.get(self.focus).map_or_else(Text::default, |field| match &field.value {
            Value::Typed(_) => muted(&field.hint),
            Value::Picked(choices, picked) => muted(&choices[*picked].1),
        })
    }

    pub fn height(&self) -> u16 {
        self.all.iter().map(|field| field.height).sum()
    }

    /// Scrolls, if it must, to keep the focus in view, and says how many fields are out of sight.
    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect) {
        let labels = self.all.iter().map(|field| Text::from(&field.label).width()).max().unwrap_or(0).min(22);
        let (area, note) = split_bottom(area, (self.height() > area.height && area.height > 1).into());
        let focus = self.focus.min(self.all.len().saturating_sub(1));
        let fits = |first: &usize| {
            self.all[*first..=focus].iter().map(|field| field.height).sum::<u16>() <= area.height
        };
        let first = (0..focus).find(fits).unwrap_or(focus);
        let (mut rest, mut hidden) = (area, first as u64);
        for (index, field) in self.all.iter().enumerate().skip(first) {
            hidden += u64::from(rest.height == 0);
            let (place, below) = split_top(rest, field.height);
            let (label, place) = split_left(place, labels as u16 + 3);
            let (edge, place) = split_left(place, 2);
            let focused = index == self.focus;
            let style = |text: &str| if focused { accent(text) } else { muted(text) };
            canvas.put(label, &style(&format!("{} {}", if focused { '›' } else { ' ' }, field.label)));
            canvas.lines(edge, &vec![style("│"); field.height.into()]);
            match &field.value {
                Value::Typed(input) => input.draw_flagged(canvas, place, focused, &field.flagged),
                Value::Picked(..) => canvas.put(place, &(style("← ") + field.text() + style(" →"))),
            }
            rest = below;
        }
        if hidden > 0 {
            canvas.put(note, &accent(format!("  {} (Tab)", counted(hidden, "more field", "more fields"))));
        }
    }
}
