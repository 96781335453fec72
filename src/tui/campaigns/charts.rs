//! A report's pictures, as lines of text, so that they scroll and copy like the rest.

use crate::{
    domain::{
        report::{Report, Series, Stage, Summary, percent},
        text::count,
        time::Time,
    },
    tui::{
        session::Session,
        theme::Role,
        ui::{Text, muted, strong, styled, words},
    },
};

/// Stacked counts differ in texture as well as in colour.
const LAYERS: [(&str, Role); 2] = [("█", Role::Ok), ("▒", Role::Warn)];
const WIDEST_BAR: usize = 6;

/// A labelled bar, as long as `length` is of `whole`, that ends the line at `width`.
pub fn bar_line(label: Text, (length, whole): (u64, u64), role: Role, width: usize) -> Text {
    let room = width.saturating_sub(label.width() + 1).min(60);
    // Anyone at all shows as something.
    let length = if length == 0 { 0 } else { length.max(whole.div_ceil(room.max(1) as u64)) };
    label + " " + words::bar(length, whole.max(1), room, role)
}

pub fn funnel(summary: &Summary, width: usize) -> Vec<Text> {
    let stages = summary.funnel();
    let whole = stages.iter().map(|stage| stage.people).max().unwrap_or(0);
    let line = |stage: &Stage| {
        let (people, share) = (count(stage.people), percent(stage.percent));
        let is_reach = stage.label == "Reached";
        let label = format!("{:9} {people:>9} {share:>5}", stage.label);
        let (label, role) = if is_reach { (strong(label), Role::Ok) } else { (label.into(), Role::Accent) };
        bar_line(label, (stage.people, whole), role, width)
    };
    stages.iter().filter(|_| whole > 0).map(line).collect()
}

pub fn deliveries(report: &Report, width: usize, height: usize, session: &Session) -> Vec<Text> {
    let chart = Chart { title: "Messages", instead: "none delivered or capped yet", from: None };
    chart.lines(&report.over_time, width, height, session)
}

pub fn retries(report: &Report, width: usize, height: usize, session: &Session) -> Vec<Text> {
    let chart = Chart { title: "Retries due", instead: "none is waiting", from: Some(report.as_of) };
    chart.lines(&report.retries_due, width, height, session)
}

struct Chart {
    title: &'static str,
    instead: &'static str,
    from: Option<Time>,
}

impl Chart {
    /// A title, `height` lines of bars, and two of axis.
    fn lines(&self, series: &Series, width: usize, height: usize, session: &Session) -> Vec<Text> {
        let totals = series.totals();
        let margin = count(totals[0] + totals[1]).len();
        let room = width.saturating_sub(margin + 1).max(1);
        let series = series.fitted(room, self.from, session.zone());
        if series.points.is_empty() {
            return vec![strong(self.title) + muted(format!(": {}.", self.instead))];
        }
        let legend = (0..2).map(|layer| {
            styled(LAYERS[layer].1, LAYERS[layer].0)
                + format!(" {} {}", count(totals[layer]), series.names[layer])
        });
        let mut lines = vec![
            strong(self.title) + muted(format!(" per {}  ", series.step_name())) + Text::join(legend, "  "),
        ];

        let each = (room / series.points.len()).clamp(1, WIDEST_BAR);
        let stacks: Vec<_> =
            series.points.iter().map(|(_, counts)| stack(*counts, series.peak(), height)).collect();
        for level in (0..height).rev() {
            let scale = if level + 1 == height { count(series.peak()) + "┤" } else { "│".into() };
            let bars = stacks.iter().map(|[lower, top]| {
                let (fill, role) =
                    if level < *top { LAYERS[usize::from(level >= *lower)] } else { (" ", Role::Text) };
                styled(role, fill.repeat(each.max(2) - 1)).padded(each)
            });
            lines.push(muted(format!("{scale:>0$}", margin + 1)) + Text::join(bars, Text::default()));
        }
        let (mut axis, mut labels) = (vec!['─'; room], String::new());
        for (index, (at, _)) in series.points.iter().enumerate() {
            let (place, label) = (index * each, series.label(*at, session.zone()));
            if place == 0 || (place >= labels.len() + 4 && place + label.len() <= room) {
                axis[place] = '┬';
                labels = format!("{labels:place$}{label}");
            }
        }
        lines.push(muted(format!("{:>margin$}└{}", 0, String::from_iter(axis))));
        lines.push(muted(format!("{:margin$} {labels}", "")));
        lines
    }
}

/// The tops of the two layers, in lines. Each layer that has anything gets a line of its own.
fn stack([lower, upper]: [u64; 2], peak: u64, height: usize) -> [usize; 2] {
    let lines = |count: u64| ((count * height as u64 + peak / 2) / peak.max(1)) as usize;
    let (has_lower, has_upper) = (usize::from(lower > 0), usize::from(upper > 0));
    let top = lines(lower + upper).max(has_lower + has_upper);
    [lines(lower).max(has_lower).min(top - has_upper), top]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_caps_show_on_top_of_many_deliveries() {
        assert_eq!(stack([999, 1], 1000, 6), [5, 6]);
        assert_eq!(stack([1, 0], 1000, 6), [1, 1]);
        assert_eq!(stack([0, 500], 1000, 6), [0, 3]);
        assert_eq!(stack([0, 0], 1000, 6), [0, 0]);
    }
}
