//! A report's pictures, as lines of text, so that they scroll and copy like the rest.

use crate::{
    client::report as wording,
    domain::types::Time,
    text::{count, percent},
    tui::{
        session::ConsoleSession,
        theme::StyleRole,
        ui::{Text, muted, strong, styled, words},
    },
    wording::reports::{CampaignSummary, ChartSeries, Report},
};

const ROLES: [StyleRole; 2] = [StyleRole::Ok, StyleRole::Warn];
/// Room for a count's name, or a peak of millions.
const MARGIN: usize = 9;
const WIDEST_BAR: usize = 6;

/// Returns a labelled bar that ends the line at `width`. It is filled as far as `length` is of `whole`.
pub fn bar_line(label: Text, length: u64, whole: u64, role: StyleRole, width: usize) -> Text {
    let room = width.saturating_sub(label.width() + 1).min(60);
    // Anyone at all shows as something.
    let length = if length == 0 { 0 } else { length.max(whole.div_ceil(room.max(1) as u64)) };
    label + " " + words::bar(length, whole.max(1), room, role)
}

pub fn funnel(summary: &CampaignSummary, width: usize) -> Vec<Text> {
    let stages = wording::funnel(summary);
    let whole = stages.iter().map(|stage| stage.people).max().unwrap_or(0);
    if whole == 0 {
        return Vec::new();
    }
    let line = |stage: &wording::FunnelStage| {
        let people = count(stage.people);
        let share = percent(stage.percent);
        let is_reach = stage.label == "Reached";
        let label = format!("{:9} {people:>9} {share:>6}", stage.label);
        let (label, role) =
            if is_reach { (strong(label), StyleRole::Ok) } else { (label.into(), StyleRole::Accent) };
        bar_line(label, stage.people, whole, role, width)
    };
    stages.iter().map(line).collect()
}

pub fn deliveries(report: &Report, width: usize, height: usize, session: &ConsoleSession) -> Vec<Text> {
    let chart = Chart { title: "Messages and retries", instead: "none delivered or capped yet", from: None };
    chart.lines(&report.over_time, width, height, session)
}

pub fn retries(report: &Report, width: usize, height: usize, session: &ConsoleSession) -> Vec<Text> {
    let chart = Chart { title: "Retries due", instead: "none is waiting", from: Some(report.as_of) };
    chart.lines(&report.retries_due, width, height, session)
}

/// A bar chart over time. `instead` is what it says when it has nothing to show.
struct Chart {
    title: &'static str,
    instead: &'static str,
    from: Option<Time>,
}

impl Chart {
    /// Returns a title, about `height` lines of bars, and two of axis. Each count has a strip of its own,
    /// and they share a scale, so that heights can be compared.
    fn lines(
        &self,
        series: &ChartSeries,
        width: usize,
        height: usize,
        session: &ConsoleSession,
    ) -> Vec<Text> {
        let room = width.saturating_sub(MARGIN + 1).max(1);
        let series = series.fitted(room, self.from, session.zone());
        let totals = series.totals();
        let shown: Vec<usize> = (0..2).filter(|layer| totals[*layer] > 0).collect();
        if shown.is_empty() {
            return vec![strong(self.title) + muted(format!(": {}.", self.instead))];
        }
        let legend = shown
            .iter()
            .map(|&layer| styled(ROLES[layer], format!("{} {}", count(totals[layer]), series.names[layer])));
        let mut lines = vec![
            strong(self.title) + muted(format!(" per {}: ", series.step_name())) + Text::join(legend, ", "),
        ];
        let each = (room / series.points.len()).clamp(1, WIDEST_BAR);
        let height = (height / shown.len()).max(2);
        for &layer in &shown {
            lines.extend(strip(&series, layer, height, each));
        }
        let mut axis = vec!['─'; room];
        let mut labels = String::new();
        for (index, (at, _)) in series.points.iter().enumerate() {
            let place = index * each;
            let label = series.label(*at, session.zone());
            if place == 0 || (place >= labels.len() + 4 && place + label.len() <= room) {
                axis[place] = '┬';
                labels = format!("{labels:place$}{label}");
            }
        }
        lines.push(muted(format!("{:MARGIN$}└{}", "", String::from_iter(axis))));
        lines.push(muted(format!("{:MARGIN$} {labels}", "")));
        lines
    }
}

fn strip(series: &ChartSeries, layer: usize, height: usize, each: usize) -> impl Iterator<Item = Text> {
    let values = move || series.points.iter().map(move |(_, counts)| counts[layer]);
    let peak = series.points.iter().flat_map(|(_, counts)| *counts).max().unwrap_or(0).max(1);
    (0..height).rev().map(move |level| {
        let scale = match height - level {
            1 => muted(format!("{:>MARGIN$}┤", count(peak))),
            2 => styled(ROLES[layer], format!("{:>MARGIN$}", series.names[layer])) + muted("│"),
            _ => muted(format!("{:MARGIN$}│", "")),
        };
        let bars = values().map(|value| {
            // Half a line stays free, so that the strips never look stacked.
            let slice = words::bar_slice(value, peak, 8 * height - 4, level);
            format!("{:each$}", slice.repeat(each.max(2) - 1))
        });
        scale + styled(ROLES[layer], bars.collect::<String>())
    })
}
