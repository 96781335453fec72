//! A chart of when the undecided holds fall due, hour by hour, with the night shaded.

use ratatui::layout::Rect;

use crate::{
    protocol::holds::DueHour,
    text::count,
    tui::{
        session::ConsoleSession,
        ui::{Canvas, Text, accent, muted, ok, strong, words},
    },
};

const FRAME_WIDTH: u16 = 4;
const WIDEST_HOUR: usize = 3;
/// An hour's label and the gap after it take this many cells.
const LABEL: usize = 7;

/// Returns the width of a pane that gives each hour the same whole number of cells, within `most`.
pub fn width_for(hours: usize, most: u16) -> u16 {
    let each = (usize::from(most.saturating_sub(FRAME_WIDTH)) / hours.max(1)).clamp(1, WIDEST_HOUR);
    (hours * each) as u16 + FRAME_WIDTH
}

pub fn draw(hours: &[DueHour], canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
    let inside = canvas.panel(area, strong("Falls due"));
    let each = (usize::from(inside.width) / hours.len().max(1)).max(1);
    let peak = hours.iter().map(|hour| hour.holds).max().unwrap_or(0);
    if peak > 0 {
        canvas.corner(area, muted(format!("peak {}/h", count(peak))));
    }
    // Those that are due already would dwarf every hour, so they are a figure and not a bar.
    let later: u64 = hours.iter().map(|hour| hour.holds).sum();
    let due = match session.status.due {
        0 => muted("none due yet"),
        due => ok(format!("{} due now", count(due))),
    };
    let mut lines = vec![due + muted(" · ") + accent(format!("{} later", count(later)))];
    let height = usize::from(inside.height).saturating_sub(2);
    for level in (0..height).rev() {
        let cell = |hour: &DueHour| match words::bar_slice(hour.holds, peak, height * 8, level) {
            " " if hour.is_quiet => muted("░".repeat(each)),
            " " if level == 0 => muted("·").padded(each),
            slice => accent(slice.repeat(each.max(2) - 1)).padded(each),
        };
        lines.push(Text::join(hours.iter().map(cell), ""));
    }
    lines.push(muted(axis(hours, each, session)));
    canvas.lines(inside, &lines);
}

/// Names the present, the start of each night, and as many other hours as fit.
fn axis(hours: &[DueHour], each: usize, session: &ConsoleSession) -> String {
    let starts_night = |index: usize| hours[index].is_quiet && !hours[index - 1].is_quiet;
    let mut axis = "now".to_owned();
    for (index, hour) in hours.iter().enumerate().skip(1) {
        let place = index * each;
        let is_clear = place > axis.len() && place + LABEL - 2 <= hours.len() * each;
        let night_is_near = (index..hours.len()).take(LABEL.div_ceil(each)).any(starts_night);
        if is_clear && starts_night(index) {
            axis = format!("{axis:place$}night");
        } else if is_clear && !hour.is_quiet && !night_is_near && place >= axis.len() + 2 {
            axis = format!("{axis:place$}{}", hour.from.in_zone(session.zone()).strftime("%H:%M"));
        }
    }
    axis
}
