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
    domain::text::{clip, is_unsafe},
    tui::theme::Role,
};

/// Several times what Meta allows in a message, so that a long paste can still be cut down.
const MAX_CHARS: usize = 4096;

pub enum Typed {
    Key(KeyEvent),
    Paste(String),
}

pub struct Input {
    area: Box<TextArea<'static>>,
    multi_line: bool,
}

impl Default for Input {
    fn default() -> Self {
        Self::line("")
    }
}

impl Input {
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
            Typed::Paste(text) => _ = self.area.insert_str(clean(clip(text, room), self.multi_line)),
            Typed::Key(key) => {
                let control = key.modifiers.contains(KeyModifiers::CONTROL);
                let times = match key.code {
                    KeyCode::Enter => usize::from(self.multi_line && room > 0),
                    // As in a shell, where the editor's own choices would surprise.
                    KeyCode::Char(c @ ('u' | '7' | '_' | 'j' | 'm')) if control => {
                        match c {
                            'u' => _ = self.area.delete_line_by_head(),
                            '7' | '_' => _ = self.area.undo(),
                            _ if self.multi_line && room > 0 => self.area.insert_newline(),
                            _ => {}
                        }
                        0
                    }
                    KeyCode::Char(c) if !control => usize::from(room > 0 && !is_unsafe(c)),
                    KeyCode::Tab => 0,
                    KeyCode::Left | KeyCode::Backspace => self.grapheme_beside(false),
                    KeyCode::Right | KeyCode::Delete => self.grapheme_beside(true),
                    _ => 1,
                };
                (0..times).for_each(|_| _ = self.area.input(*key));
            }
        }
        self.text() != before
    }

    /// The editor counts characters, and people count graphemes.
    fn grapheme_beside(&self, after: bool) -> usize {
        let DataCursor(row, column) = self.area.cursor();
        let line = &self.area.lines()[row];
        let (left, right) = line.split_at(clip(line, column).len());
        let grapheme = if after { right.graphemes(true).next() } else { left.graphemes(true).next_back() };
        grapheme.filter(|_| !self.area.is_selecting()).map_or(1, |grapheme| grapheme.chars().count())
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, focused: bool) {
        self.draw_flagged(canvas, area, focused, &[]);
    }

    /// `flagged` are ranges of bytes of [`Self::text`].
    pub fn draw_flagged(&self, canvas: &mut Canvas<'_>, area: Rect, focused: bool, flagged: &[Range<usize>]) {
        if area.is_empty() {
            return;
        }
        if !focused && !self.multi_line {
            return canvas.put(area, &super::words::flag(&self.text(), 0, flagged));
        }
        self.area.render(area, canvas.buffer);
        let (lines, (top, left)) = (self.area.lines(), self.area.scroll_offset());
        for position in area.positions() {
            let is_cursor = canvas.buffer[position].modifier.contains(Modifier::REVERSED);
            let is_flagged = !flagged.is_empty() && canvas.buffer[position].symbol() != " " && {
                let on_screen = (position.y - area.y + top, position.x - area.x + left);
                let DataCursor(row, column) =
                    self.area.screen_to_data(on_screen.0.into(), on_screen.1.into());
                let above: usize = lines[..row].iter().map(|line| line.len() + 1).sum();
                flagged.iter().any(|range| range.contains(&(above + clip(&lines[row], column).len())))
            };
            if !(is_cursor && focused) {
                let style = canvas.style(if is_flagged { Role::Flagged } else { Role::Text });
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
        let mut input = Input::line("a");
        input.typed(&Typed::Paste("b\r\nc\x1b\u{202e}\n".into()));
        assert_eq!(input.text(), "ab c");
        input.typed(&Typed::Key(KeyEvent::new(KeyCode::Char('_'), KeyModifiers::CONTROL)));
        assert_eq!(input.text(), "a");
    }

    #[test]
    fn backspace_takes_a_whole_grapheme() {
        let mut input = Input::paragraph("a🇮🇳👩\u{200d}🍳");
        input.typed(&Typed::Key(KeyCode::Backspace.into()));
        assert_eq!(input.text(), "a🇮🇳");
    }
}
