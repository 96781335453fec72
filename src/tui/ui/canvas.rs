//! Draws [`Text`] in the theme's styles, and never outside the area given.

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
    style::Style,
    widgets::{Block, BorderType, Widget},
};

use super::{Text, inset, muted, row, split_left, split_top};
use crate::tui::theme::{StyleRole, Theme};

/// A frame buffer with a theme. While `masked`, it hides phone numbers in all that it draws.
pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    theme: &'a Theme,
    masked: bool,
    pub is_detail_folded: bool,
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, theme: &'a Theme, masked: bool) -> Self {
        Self { buffer, theme, masked, is_detail_folded: false }
    }

    /// Divides an area as [`super::with_detail`] does, unless the person has folded the detail pane away.
    pub fn with_detail(&self, area: Rect, height: u16) -> (Rect, Rect) {
        if self.is_detail_folded { (area, Rect::ZERO) } else { super::with_detail(area, height) }
    }

    /// Returns the whole style of a role, which replaces whatever a cell had.
    pub fn style(&self, role: StyleRole) -> Style {
        Style::reset().patch(self.theme.style(StyleRole::Text)).patch(self.theme.style(role))
    }

    pub fn restyle(&mut self, area: Rect, role: StyleRole) {
        self.buffer.set_style(area, self.style(role));
    }

    pub fn clear(&mut self, area: Rect) {
        for position in area.intersection(self.buffer.area).positions() {
            self.buffer[position].reset();
        }
        self.restyle(area, StyleRole::Text);
    }

    fn private(&self, text: &Text) -> Text {
        if self.masked { text.clone().masked() } else { text.clone() }
    }

    /// Draws one line, cut to fit.
    pub fn put(&mut self, area: Rect, text: &Text) {
        let area = area.intersection(self.buffer.area);
        if area.is_empty() {
            return;
        }
        let mut x = area.x;
        for (piece, role) in self.private(text).cut(area.width.into()).pieces() {
            x = self.buffer.set_stringn(x, area.y, piece, (area.right() - x).into(), self.style(*role)).0;
        }
    }

    pub fn put_right(&mut self, area: Rect, text: &Text) {
        let gap = usize::from(area.width).saturating_sub(text.width());
        self.put(split_left(area, gap as u16).1, text);
    }

    pub fn lines(&mut self, area: Rect, lines: &[Text]) {
        for (index, line) in lines.iter().take(area.height.into()).enumerate() {
            self.put(row(area, index), line);
        }
    }

    pub fn wrap(&self, paragraphs: &[Text], width: u16) -> Vec<Text> {
        paragraphs.iter().flat_map(|text| self.private(text).wrap(width.into())).collect()
    }

    /// Draws wrapped text, which ends in `…` if it does not all fit. Returns the area left below it.
    pub fn paragraphs(&mut self, area: Rect, paragraphs: &[Text]) -> Rect {
        let mut lines = self.wrap(paragraphs, area.width);
        let height = usize::from(area.height);
        if lines.len() > height && height > 0 {
            let last = lines[..height].iter().rposition(|line| line.width() > 0).unwrap_or(0);
            lines[last] = lines[last].clone() + muted(" …");
        }
        self.lines(area, &lines);
        split_top(area, lines.len().min(height) as u16).1
    }

    /// Draws what an empty list says in place of its rows.
    pub fn notice(&mut self, area: Rect, paragraphs: &[Text]) {
        let area = area.inner(Margin::new(1, u16::from(area.height > 8)));
        self.paragraphs(split_left(area, 90).0, paragraphs);
    }

    /// Draws a frame with a title, and returns the area inside it.
    pub fn panel(&mut self, area: Rect, title: impl Into<Text>) -> Rect {
        self.frame(area, title.into(), StyleRole::Border)
    }

    /// Draws text on the right of a panel's top edge.
    pub fn corner(&mut self, panel: Rect, note: Text) {
        if note.width() > 0 {
            self.put_right(row(panel.inner(Margin::new(2, 0)), 0), &(Text::from(" ") + note + " "));
        }
    }

    /// Draws a dialog's frame in the middle of `area` and no larger, and returns the area inside it.
    pub fn popup(&mut self, area: Rect, title: Text, width: u16, height: usize) -> Rect {
        let width = width.saturating_add(4).min(area.width);
        let height = (height + 2).min(area.height.into()) as u16;
        let popup =
            Rect::new(area.x + (area.width - width) / 2, area.y + (area.height - height) / 2, width, height);
        // A margin keeps the screen behind, and any wide character in it, off the frame.
        // Beside a wide dialog only scraps of that screen would show, so its lines are cleared whole.
        let margin = if area.width >= width + 16 { 2 } else { area.width };
        let band = Rect {
            x: popup.x.saturating_sub(margin),
            width: popup.width.saturating_add(2 * margin),
            ..popup
        };
        self.clear(band.outer(Margin::new(0, u16::from(margin == 2))).intersection(area));
        self.frame(popup, title, StyleRole::Accent)
    }

    fn frame(&mut self, area: Rect, title: Text, border: StyleRole) -> Rect {
        let block = Block::bordered().border_type(BorderType::Rounded).border_style(self.style(border));
        let inner = block.inner(area);
        block.render(area, self.buffer);
        self.put(row(inset(area), 0), &(Text::from(" ") + title + " "));
        inset(inner)
    }
}
