//! The parts that screens are drawn from.

mod canvas;
mod completion;
mod fields;
mod filter;
mod input;
pub mod key_advice;
mod list;
mod table;
mod text;
pub mod words;

use ratatui::{
    buffer::Buffer,
    layout::{Margin, Rect},
};

pub use canvas::Canvas;
pub use completion::{BETWEEN_PATHS, Completions};
pub use fields::{Choice, ChoiceField, Fields, TextField};
pub use filter::FilterBox;
pub use input::{TextInput, Typed};
pub use list::{ListCursor, Scroll};
pub use table::{Column, DisplayRow};
pub use text::{Text, accent, danger, muted, ok, strong, styled, warn};

/// From this width, a detail pane stands beside its list instead of under it.
const WIDE: u16 = 130;

/// As a height for [`with_detail`]: the pane shows only when it can stand beside the list.
pub const ONLY_BESIDE: u16 = 1000;

/// Returns the first `height` lines, and the rest.
pub fn split_top(area: Rect, height: u16) -> (Rect, Rect) {
    let height = height.min(area.height);
    (Rect { height, ..area }, Rect { y: area.y + height, height: area.height - height, ..area })
}

/// Returns all but the last `height` lines, and those lines.
pub fn split_bottom(area: Rect, height: u16) -> (Rect, Rect) {
    split_top(area, area.height.saturating_sub(height))
}

/// Returns the first `width` columns, and the rest.
pub fn split_left(area: Rect, width: u16) -> (Rect, Rect) {
    let width = width.min(area.width);
    (Rect { width, ..area }, Rect { x: area.x + width, width: area.width - width, ..area })
}

/// Returns the areas of a list and its detail pane: side by side, stacked, or the list alone, as room allows.
pub fn with_detail(area: Rect, height: u16) -> (Rect, Rect) {
    if area.width >= WIDE {
        split_left(area, area.width - area.width * 2 / 5)
    } else {
        split_bottom(area, if area.height >= height + 8 { height.max(area.height * 2 / 5) } else { 0 })
    }
}

/// Returns one line of `area`, which is empty past its end.
pub fn row(area: Rect, index: usize) -> Rect {
    split_top(split_top(area, index.try_into().unwrap_or(u16::MAX)).1, 1).0
}

pub fn inset(area: Rect) -> Rect {
    area.inner(Margin::new(1, 0))
}

/// Replaces the console's own symbols, for terminals that have only ASCII.
pub fn to_ascii(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        let plain = match cell.symbol().chars().next().unwrap_or(' ') {
            '─' | '·' | '–' | '—' => '-',
            '━' => '#',
            '│' | '▏' => '|',
            '\u{2500}'..='\u{257f}' | '✓' => '+',
            '›' | '→' => '>',
            '←' => '<',
            '↑' | '▲' => '^',
            '↓' | '▼' => 'v',
            '●' | '•' => '*',
            '✗' | '×' => 'x',
            '…' => '~',
            '▁' | '▂' => '_',
            '░' => '.',
            '▃' | '▄' | '▒' => ':',
            '▅' | '▆' | '▓' => '=',
            '\u{2580}'..='\u{259f}' => '#',
            _ => continue,
        };
        cell.set_char(plain);
    }
}
