//! A report as lines of text.

use jiff::tz::TimeZone;

use super::{BreakdownBy, ReportSet};
use crate::{
    cli::format::{self, titled},
    client::{columns::Aligner, report as wording},
    text::{count, percent},
    wording::reports::{CampaignSummary, Overview, Report, WordedFinding},
};

/// How far [`titled`] indents its lines.
const INDENT: usize = 2;
/// The width of the word that grades a finding, with the space after it.
const GRADE_WIDTH: usize = 7;

pub(super) fn lines(
    set: &ReportSet,
    breakdowns: &[BreakdownBy],
    zone: &TimeZone,
    width: usize,
) -> Vec<String> {
    let mut lines = match set {
        ReportSet::AllCampaigns(overview) => list(overview, width),
        ReportSet::One(report) => single(report, zone, width),
        ReportSet::Several(overview, reports) => with_trend(side_by_side(reports), overview, width),
    };
    for report in set.reports() {
        for &by in breakdowns {
            lines.extend(breakdown(report, by));
        }
    }
    lines
}

fn list(overview: &Overview, width: usize) -> Vec<String> {
    if overview.campaigns.is_empty() {
        return vec!["No campaigns yet. Register sends at the gateway, or run `holdover import`.".into()];
    }
    let mut rows = vec![wording::SUMMARY_COLUMNS.map(String::from)];
    rows.extend(overview.campaigns.iter().map(wording::summary_cells));
    with_trend(table_of_figures(rows), overview, width)
}

fn with_trend(mut lines: Vec<String>, overview: &Overview, width: usize) -> Vec<String> {
    lines.push(String::new());
    lines.extend(format::wrap(&overview.trend, width));
    lines
}

/// Gives each campaign a column, and then lists each one's findings.
fn side_by_side(reports: &[Report]) -> Vec<String> {
    let mut rows = wording::SUMMARY_COLUMNS.map(|label| vec![label.to_owned()]);
    for report in reports {
        for (row, cell) in rows.iter_mut().zip(wording::summary_cells(&report.summary)) {
            row.push(cell);
        }
    }
    let mut lines = table_of_figures(rows);
    for report in reports {
        lines.extend(titled(&report.summary.campaign, report.diagnosis.iter().map(finding_title)));
    }
    lines
}

fn single(report: &Report, zone: &TimeZone, width: usize) -> Vec<String> {
    let summary = &report.summary;
    let mut lines = vec![format!("{}: {}", summary.campaign, wording::headline(summary))];
    for paragraph in wording::introduction(summary, zone) {
        lines.extend(format::wrap(&paragraph, width));
    }
    if summary.counts.sent == 0 {
        return lines;
    }
    let findings = report.diagnosis.iter().flat_map(|each| finding(each, width - INDENT));
    lines.extend(titled("Figures", key_figures(summary)));
    lines.extend(titled("Where everyone is", groups(summary)));
    lines.extend(titled("What it points to", findings));
    lines.extend(titled("Cost", cost(summary, width - INDENT)));
    lines
}

fn key_figures(summary: &CampaignSummary) -> Vec<String> {
    let figures = wording::key_figures(summary).into_iter();
    let rows = figures.map(|figure| [figure.label.to_owned(), figure.value, figure.remark]);
    format::aligned(&mut Aligner::with_figures_in(1..2), rows)
}

fn groups(summary: &CampaignSummary) -> Vec<String> {
    let mut rows = Vec::new();
    for group in &summary.groups {
        rows.push([group.label.clone(), count(group.people), percent(group.percent)]);
    }
    rows.push(["Audience".into(), count(summary.audience), String::new()]);
    table_of_figures(rows)
}

fn finding_title(finding: &WordedFinding) -> String {
    format!("{:GRADE_WIDTH$}{}", finding.severity_label(), finding.title)
}

fn finding(finding: &WordedFinding, width: usize) -> Vec<String> {
    let mut lines = vec![finding_title(finding)];
    for paragraph in [&finding.evidence, &format!("Next: {}", finding.next)] {
        for line in format::wrap(paragraph, width - GRADE_WIDTH) {
            lines.push(format!("{:GRADE_WIDTH$}{line}", ""));
        }
    }
    lines
}

fn cost(summary: &CampaignSummary, width: usize) -> Vec<String> {
    if summary.cost.cost_lines.is_empty() {
        return Vec::new();
    }
    let mut rows = vec![wording::COST_COLUMNS.map(String::from)];
    rows.extend(wording::cost_rows(summary));
    let mut lines = table_of_figures(rows);
    for note in &summary.cost.cost_notes {
        lines.extend(format::wrap(note, width));
    }
    lines
}

fn breakdown(report: &Report, by: BreakdownBy) -> Vec<String> {
    let (title, breakdown) = report.by.all()[by as usize];
    let mut rows = vec![wording::breakdown_columns(title)];
    rows.extend(breakdown.iter().map(wording::breakdown_cells));
    titled(&format!("{} by {}", report.summary.campaign, title.to_lowercase()), table_of_figures(rows))
}

fn table_of_figures(rows: impl IntoIterator<Item = impl AsRef<[String]>>) -> Vec<String> {
    format::aligned(&mut Aligner::for_figures(), rows)
}
