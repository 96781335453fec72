//! One line or paragraph of styled text. Whatever goes in is made safe for a terminal.

use std::{fmt, ops::Add};

use ratatui::buffer::CellWidth;
use unicode_segmentation::UnicodeSegmentation;

use crate::{text::safe, tui::theme::StyleRole};

/// Pieces of text, each with a role. Use `+` to join them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    pieces: Vec<(String, StyleRole)>,
    /// How far wrapped lines are indented.
    hang: usize,
    /// Wrapped lines repeat the label, instead of leaving its place blank.
    repeats: bool,
}

pub fn styled(role: StyleRole, text: impl AsRef<str>) -> Text {
    Text { pieces: vec![(safe(text.as_ref()).into_owned(), role)], ..Text::default() }
}

macro_rules! shorthands {
    ($($name:ident $role:ident),*) => {$(
        pub fn $name(text: impl AsRef<str>) -> Text {
            styled(StyleRole::$role, text)
        }
    )*};
}

shorthands!(strong Strong, muted Muted, accent Accent, ok Ok, warn Warn, danger Danger);

fn cells(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.graphemes(true).map(|g| usize::from(g.cell_width())).sum() }
}

impl Text {
    pub fn join(parts: impl IntoIterator<Item = Self>, between: impl Into<Self>) -> Self {
        let between = between.into();
        parts.into_iter().reduce(|joined, part| joined + between.clone() + part).unwrap_or_default()
    }

    pub fn pieces(&self) -> &[(String, StyleRole)] {
        &self.pieces
    }

    pub fn width(&self) -> usize {
        self.pieces.iter().map(|(piece, _)| cells(piece)).sum()
    }

    /// Pads the text to `width` cells, as a label in a column.
    pub fn padded(self, width: usize) -> Self {
        let gap = width.saturating_sub(self.width());
        self + " ".repeat(gap)
    }

    /// Appends `rest` to this label, so that it wraps clear of the label.
    pub fn then(self, rest: impl Into<Self>) -> Self {
        Self { hang: self.width(), ..self } + rest
    }

    /// Puts a bar down the text's left side.
    pub fn quoted(self) -> Self {
        Self { repeats: true, ..muted("│ ").then(self) }
    }

    fn push(&mut self, text: &str, role: StyleRole) {
        match self.pieces.last_mut() {
            Some((last, same)) if *same == role => last.push_str(text),
            _ => self.pieces.push((text.to_owned(), role)),
        }
    }

    fn graphemes(&self) -> impl Iterator<Item = (&str, StyleRole)> {
        self.pieces.iter().flat_map(|(piece, role)| piece.graphemes(true).map(|grapheme| (grapheme, *role)))
    }

    /// Cuts the text to at most `width` cells, ending in `…` if anything was cut.
    pub fn cut(self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        let mut cut = Self::default();
        let mut used = 0;
        for (grapheme, role) in self.graphemes() {
            used += cells(grapheme);
            if used >= width {
                cut.push(if width > 0 { "…" } else { "" }, role);
                break;
            }
            cut.push(grapheme, role);
        }
        cut
    }

    /// Breaks the text at spaces where there are any, and else between graphemes.
    pub fn wrap(&self, width: usize) -> Vec<Self> {
        let hang = if self.hang * 2 <= width { self.hang } else { 0 };
        let graphemes: Vec<_> = self.graphemes().collect();
        let mut lines = Vec::new();
        let mut rest = &graphemes[..];
        loop {
            let indent = if lines.is_empty() { 0 } else { hang };
            let mut used = indent;
            let overflow = rest.iter().position(|(grapheme, _)| {
                used += cells(grapheme);
                used > width
            });
            let label = if lines.is_empty() { hang } else { 0 };
            let mut end = rest.len();
            let mut next_start = end;
            if let Some(overflow) = overflow {
                let space = rest[..=overflow]
                    .iter()
                    .rposition(|(grapheme, _)| *grapheme == " ")
                    .filter(|space| *space > label);
                end = space.unwrap_or(overflow.max(1));
                // The space at a break is dropped.
                next_start = space.map_or(end, |space| space + 1);
            }
            let mut line = Self::from(" ".repeat(indent));
            if self.repeats && indent > 0 {
                line.pieces = self.pieces[..1].to_vec();
            }
            for (grapheme, role) in &rest[..end] {
                line.push(grapheme, *role);
            }
            lines.push(line);
            rest = &rest[next_start..];
            if rest.is_empty() {
                return lines;
            }
        }
    }

    /// Hides the middle of every phone number, BSUID and message id, keeping the width.
    pub fn masked(mut self) -> Self {
        for (piece, _) in &mut self.pieces {
            let words = piece.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && !"+.=".contains(c));
            *piece = words.map(mask).collect();
        }
        self
    }
}

fn mask(word: &str) -> String {
    let longest_number = word.split(|c: char| !c.is_ascii_digit()).map(str::len).max().unwrap_or(0);
    // A message id spells out the phone number in base64.
    if longest_number < 9 && !word.starts_with("wamid.") {
        return word.to_owned();
    }
    let hidden = 3..word.trim_end_matches(|c: char| !c.is_ascii_alphanumeric()).len().saturating_sub(2);
    word.char_indices().map(|(index, c)| if hidden.contains(&index) { '*' } else { c }).collect()
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        styled(StyleRole::Text, text)
    }
}

impl From<&String> for Text {
    fn from(text: &String) -> Self {
        styled(StyleRole::Text, text)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        styled(StyleRole::Text, text)
    }
}

impl<T: Into<Self>> Add<T> for Text {
    type Output = Self;
    fn add(mut self, more: T) -> Self {
        self.pieces.extend(more.into().pieces);
        self
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces.iter().try_for_each(|(piece, _)| f.write_str(piece))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn wrapped_lines_hang_clear_of_their_label() {
        let lines = muted("Why  ").then("the offer ends before it could go").wrap(20);
        let lines: Vec<_> = lines.iter().map(Text::to_string).collect();
        assert_eq!(lines, ["Why  the offer ends", "     before it could", "     go"]);
    }

    #[test]
    fn masking_hides_numbers_and_message_ids_but_not_counts() {
        let text = Text::from("+919000000101, \"wamid.HBgMOTE5\" 1,400 131049").masked();
        assert_eq!(text.to_string(), "+91********01, \"wam*********E5\" 1,400 131049");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_script_is_cut_and_wrapped_within_the_width(
            text in "(क्षि|漢|👩‍🍳|🇮🇳|مرحبا|\u{1b}| |a){0,30}",
            width in 4usize..30,
        ) {
            let text = Text::from(text);
            let lines = text.wrap(width);
            prop_assert!(lines.iter().all(|line| line.width() <= width));
            let ink = |text: String| text.replace(' ', "");
            prop_assert_eq!(ink(Text::join(lines, "").to_string()), ink(text.to_string()));
            prop_assert!(text.cut(width).width() <= width);
        }
    }
}
