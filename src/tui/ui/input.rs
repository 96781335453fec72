//! A text field of one line or several.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::{
    layout::Rect,
    style::{Modifier, Style},
    widgets::Widget,
};
use tui_textarea::{CursorMove, DataCursor, TextArea, WrapMode};
use unicode_segmentation::UnicodeSegmentation;

use super::Canvas;
use crate::{
    text::{clip, is_unsafe},
    tui::theme::StyleRole,
};

/// Several times what Meta allows in a message, so that a long paste can still be cut down.
const MAX_CHARS: usize = 4096;

/// A key or a paste for a text field.
pub enum Typed {
    Key(KeyEvent),
    Paste(String),
}

/// A text editor that keeps control characters out, and moves by graphemes.
pub struct TextInput {
    area: Box<TextArea<'static>>,
    multi_line: bool,
}

impl Default for TextInput {
    fn default() -> Self {
        Self::line("")
    }
}

impl TextInput {
    pub fn line(text: &str) -> Self {
        Self::new(text, false)
    }

    pub fn paragraph(text: &str) -> Self {
        Self::new(text, true)
    }

    fn new(text: &str, multi_line: bool) -> Self {
        let lines = clean(clip(text, MAX_CHARS), multi_line).split('\n').map(str::to_owned).collect();
        let mut area = Box::new(TextArea::new(lines));
        area.set_cursor_line_style(Style::new());
        area.set_cursor_style(Style::new().add_modifier(Modifier::REVERSED));
        area.set_selection_style(Style::new().add_modifier(Modifier::REVERSED));
        area.set_wrap_mode(if multi_line { WrapMode::WordOrGlyph } else { WrapMode::None });
        area.move_cursor(CursorMove::Bottom);
        area.move_cursor(CursorMove::End);
        Self { area, multi_line }
    }

    pub fn text(&self) -> String {
        self.area.lines().join("\n")
    }

    /// Returns whether the text changed.
    pub fn typed(&mut self, typed: &Typed) -> bool {
        let before = self.text();
        let room = MAX_CHARS.saturating_sub(before.chars().count());
        match typed {
            Typed::Paste(text) => {
                self.area.insert_str(clean(clip(text, room), self.multi_line));
            }
            Typed::Key(key) => self.press(*key, room > 0),
        }
        self.text() != before
    }

    fn press(&mut self, key: KeyEvent, has_room: bool) {
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        let takes_newline = self.multi_line && has_room;
        match key.code {
            // These act as in a shell, since the editor's own choices would surprise.
            KeyCode::Char('u') if control => {
                self.area.delete_line_by_head();
            }
            KeyCode::Char('7' | '_') if control => {
                self.area.undo();
            }
            KeyCode::Char('j' | 'm') if control => {
                if takes_newline {
                    self.area.insert_newline();
                }
            }
            KeyCode::Enter if !takes_newline => {}
            KeyCode::Char(c) if !control && (!has_room || is_unsafe(c)) => {}
            KeyCode::Tab => {}
            KeyCode::Left | KeyCode::Backspace => self.repeat(key, self.grapheme_beside(false)),
            KeyCode::Right | KeyCode::Delete => self.repeat(key, self.grapheme_beside(true)),
            _ => self.repeat(key, 1),
        }
    }

    fn repeat(&mut self, key: KeyEvent, times: usize) {
        for _ in 0..times {
            self.area.input(key);
        }
    }

    /// Counts the characters of the grapheme beside the cursor, since the editor moves by characters.
    fn grapheme_beside(&self, after: bool) -> usize {
        if self.area.is_selecting() {
            return 1;
        }
        let DataCursor(row, column) = self.area.cursor();
        let line = &self.area.lines()[row];
        let (left, right) = line.split_at(clip(line, column).len());
        let grapheme = if after { right.graphemes(true).next() } else { left.graphemes(true).next_back() };
        grapheme.map_or(1, |grapheme| grapheme.chars().count())
    }

    /// Returns the byte of the text that is drawn in a cell of the field.
    fn byte_at(&self, x: u16, y: u16) -> usize {
        let (top, left) = self.area.scroll_offset();
        let DataCursor(row, column) = self.area.screen_to_data((y + top).into(), (x + left).into());
        let lines = self.area.lines();
        let above: usize = lines[..row].iter().map(|line| line.len() + 1).sum();
        above + clip(&lines[row], column).len()
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, focused: bool) {
        self.draw_flagged(canvas, area, focused, &[]);
    }

    /// Draws the field with some ranges of bytes of [`Self::text`] flagged.
    pub fn draw_flagged(&self, canvas: &mut Canvas<'_>, area: Rect, focused: bool, flagged: &[Range<usize>]) {
        if area.is_empty() {
            return;
        }
        if !focused && !self.multi_line {
            return canvas.put(area, &super::words::flag(&self.text(), 0, flagged));
        }
        self.area.render(area, canvas.buffer);
        for position in area.positions() {
            let cell = &canvas.buffer[position];
            let is_cursor = cell.modifier.contains(Modifier::REVERSED);
            let is_flagged = cell.symbol() != " "
                && flagged
                    .iter()
                    .any(|range| range.contains(&self.byte_at(position.x - area.x, position.y - area.y)));
            if !(is_cursor && focused) {
                let style = canvas.style(if is_flagged { StyleRole::Flagged } else { StyleRole::Text });
                canvas.buffer[position].set_style(style);
            }
        }
    }
}

fn clean(text: &str, multi_line: bool) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\t', " ");
    let text = if multi_line { text } else { text.trim_matches('\n').replace('\n', " ") };
    text.chars().filter(|&c| c == '\n' || !is_unsafe(c)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paste_is_one_clean_edit_and_one_undo() {
        let mut input = TextInput::line("a");
        input.typed(&Typed::Paste("b\r\nc\x1b\u{202e}\n".into()));
        assert_eq!(input.text(), "ab c");
        input.typed(&Typed::Key(KeyEvent::new(KeyCode::Char('_'), KeyModifiers::CONTROL)));
        assert_eq!(input.text(), "a");
    }

    #[test]
    fn backspace_takes_a_whole_grapheme() {
        let mut input = TextInput::paragraph("a🇮🇳👩\u{200d}🍳");
        input.typed(&Typed::Key(KeyCode::Backspace.into()));
        assert_eq!(input.text(), "a🇮🇳");
    }
}
