//! A report as lines of text.

use jiff::tz::TimeZone;
use unicode_width::UnicodeWidthStr;

use super::{Answer, By};
use crate::{
    cli::format::{self, titled},
    client::report as wording,
    domain::{
        report::{Finding, Overview, Report, percent},
        text::{count, safe},
    },
};

pub(super) fn lines(answer: &Answer, by: &[By], zone: &TimeZone, width: usize) -> Vec<String> {
    let mut lines = match &answer.comparison {
        None => answer.reports.iter().flat_map(|report| single(report, zone, width)).collect(),
        Some(all) if answer.reports.is_empty() => list(all, width),
        Some(named) => {
            [side_by_side(&answer.reports), vec![String::new()], format::wrap(&named.trend, width)].concat()
        }
    };
    for (report, by) in answer.reports.iter().flat_map(|report| by.iter().map(move |by| (report, by))) {
        let (title, slices) = report.by.all()[*by as usize];
        let rows =
            std::iter::once(wording::slice_columns(title)).chain(slices.iter().map(wording::slice_cells));
        let title = format!("{} by {}", report.summary.campaign, title.to_lowercase());
        lines.extend(titled(&title, table(rows.map(Vec::from), usize::MAX)));
    }
    lines
}

fn list(all: &Overview, width: usize) -> Vec<String> {
    if all.campaigns.is_empty() {
        return vec!["No campaigns yet. Register sends at the gateway, or run `holdover import`.".into()];
    }
    let rows = std::iter::once(wording::SUMMARY_COLUMNS.map(String::from))
        .chain(all.campaigns.iter().map(wording::summary_cells));
    [table(rows.map(Vec::from), usize::MAX), vec![String::new()], format::wrap(&all.trend, width)].concat()
}

fn side_by_side(reports: &[Report]) -> Vec<String> {
    let columns: Vec<_> = reports.iter().map(|report| wording::summary_cells(&report.summary)).collect();
    let row = |(index, label): (usize, &str)| {
        std::iter::once(label.to_owned()).chain(columns.iter().map(|cells| cells[index].clone())).collect()
    };
    let mut lines = table(wording::SUMMARY_COLUMNS.into_iter().enumerate().map(row), usize::MAX);
    for report in reports {
        let findings = report.diagnosis.iter().map(|it| format!("{:7}{}", it.tone.word(), it.title));
        lines.extend(titled(&report.summary.campaign, findings));
    }
    lines
}

fn single(report: &Report, zone: &TimeZone, width: usize) -> Vec<String> {
    let summary = &report.summary;
    let mut lines = vec![format!("{}: {}", summary.campaign, wording::headline(summary))];
    let about = [
        wording::dates(summary, zone),
        Some(summary.note.clone()),
        wording::caveat(summary).map(String::from),
    ];
    lines.extend(about.iter().flatten().flat_map(|text| format::wrap(text, width)));
    if summary.counts.sent == 0 {
        return lines;
    }
    lines.extend(titled(
        "Figures",
        table(
            wording::key_figures(summary).into_iter().map(|it| vec![it.label.into(), it.value, it.remark]),
            2,
        ),
    ));
    let groups =
        summary.groups.iter().map(|it| vec![it.label.clone(), count(it.people), percent(it.percent)]);
    let total = vec!["Audience".into(), count(summary.audience)];
    lines.extend(titled("Where everyone is", table(groups.chain([total]), usize::MAX)));
    lines.extend(titled("What it points to", report.diagnosis.iter().flat_map(|it| finding(it, width - 2))));
    let costs = wording::cost_rows(summary).into_iter().map(Vec::from);
    let notes = summary.cost.cost_notes.iter().flat_map(|note| format::wrap(note, width - 2));
    if !summary.cost.cost_lines.is_empty() {
        let heading = wording::COST_COLUMNS.map(String::from).into();
        lines.extend(titled(
            "Cost",
            table(std::iter::once(heading).chain(costs), usize::MAX).into_iter().chain(notes),
        ));
    }
    lines
}

fn finding(finding: &Finding, width: usize) -> impl Iterator<Item = String> {
    let body = [finding.evidence.clone(), format!("Next: {}", finding.next)];
    let body = body.into_iter().flat_map(move |text| format::wrap(&text, width - 7));
    let title = format!("{:7}{}", finding.tone.word(), finding.title);
    std::iter::once(title).chain(body.map(|line| format!("{:7}{line}", "")))
}

/// The first column and those from `words_from` on are words, set left. Figures are set right.
fn table(rows: impl Iterator<Item = Vec<String>>, words_from: usize) -> Vec<String> {
    let rows: Vec<Vec<_>> =
        rows.map(|row| row.iter().map(|cell| safe(cell).into_owned()).collect()).collect();
    let widest =
        |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.width()).max();
    let widths: Vec<usize> = (0..).map_while(widest).collect();
    let padded = |(column, cell): (usize, &String)| {
        let gap = " ".repeat(widths[column] - cell.width());
        if (1..words_from).contains(&column) { format!("{gap}{cell}  ") } else { format!("{cell}{gap}  ") }
    };
    rows.iter().map(|row| row.iter().enumerate().map(padded).collect::<String>().trim_end().into()).collect()
}
