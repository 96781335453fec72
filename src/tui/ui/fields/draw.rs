//! Draws a form's fields.

use ratatui::layout::Rect;

use super::{FieldWidget, Fields, FormField};
use crate::{
    text::counted,
    tui::ui::{Canvas, Text, accent, muted, split_bottom, split_left, split_top},
};

const WIDEST_LABEL: usize = 22;

impl Fields {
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
        let mut hidden = self.all[..first].iter().filter(|field| !field.is_folded).count() as u64;
        let mut rest = area;
        for (index, field) in self.all.iter().enumerate().skip(first).filter(|(_, field)| !field.is_folded) {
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
    fields.iter().filter(|field| !field.is_folded).map(|field| field.height).sum()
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
