//! The pages of one campaign's report.

use ratatui::layout::{Rect, Size};
use strum::VariantArray;

use super::{CampaignsScreen, charts};
use crate::{
    client::{
        columns::{Alignable, Aligner},
        report as wording,
    },
    domain::reports::{OutcomeClass, diagnosis::Severity},
    text::{count, percent},
    tui::{
        session::ConsoleSession,
        theme::StyleRole,
        ui::{self, Canvas, Text, key_advice::with_keys, muted, strong, styled, warn},
    },
    wording::reports::{CampaignSummary, Report, WordedFinding, price_in_words},
};

/// The pages of a report, in the order of their tabs.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
pub enum ReportPage {
    Reach,
    Diagnosis,
    Charts,
    Breakdown,
    Cost,
    Compare,
}

impl ReportPage {
    pub fn next(self) -> Self {
        Self::VARIANTS[(self as usize + 1) % Self::VARIANTS.len()]
    }

    pub fn previous(self) -> Self {
        Self::VARIANTS[(self as usize + Self::VARIANTS.len() - 1) % Self::VARIANTS.len()]
    }
}

/// Longer lines are hard to read, and tables that wide are hard to follow.
const READABLE: usize = 100;
const TWO_COLUMNS: usize = 124;

impl CampaignsScreen {
    pub(super) fn draw_page(
        &self,
        page: ReportPage,
        canvas: &mut Canvas<'_>,
        area: Rect,
        session: &ConsoleSession,
    ) {
        let inside = canvas.panel(area, strong(self.chosen.as_deref().unwrap_or_default()));
        let (strip, body) = ui::split_top(inside, if inside.height > 12 { 2 } else { 1 });
        let names: Vec<_> = ReportPage::VARIANTS.iter().map(|page| format!("{page:?}")).collect();
        canvas.put(strip, &tabs(&names, page as usize, strip.width.into()));
        match (self.report.shown(), self.report()) {
            (Err(instead), _) => canvas.notice(body, &[instead]),
            (_, None) => canvas.notice(body, &[muted("Loading…")]),
            (_, Some(report)) => {
                let lines = self.lines(page, report, body.as_size(), session);
                self.scroll.draw(canvas, body, &lines);
            }
        }
    }

    pub(super) fn copy_of(&self, page: ReportPage, session: &ConsoleSession) -> String {
        let mut lines = Vec::new();
        if let Some(campaign) = &self.chosen {
            lines.push(Text::from(campaign));
        }
        if let Some(report) = self.report() {
            lines.extend(self.lines(page, report, Size::new(80, 19), session));
        }
        lines.iter().map(|line| line.to_string().trim_end().to_owned() + "\n").collect()
    }

    fn lines(&self, page: ReportPage, report: &Report, size: Size, session: &ConsoleSession) -> Vec<Text> {
        let width = usize::from(size.width);
        let height = usize::from(size.height);
        let readable = width.min(READABLE);
        let sections = match page {
            ReportPage::Reach => reach(&report.summary, width, session),
            ReportPage::Diagnosis if report.diagnosis.is_empty() => {
                vec![vec![muted("Nothing to say about it yet.")]]
            }
            ReportPage::Diagnosis => {
                report.diagnosis.iter().map(|it| wrapped(finding(it), readable)).collect()
            }
            ReportPage::Charts => {
                let room = if report.retries_due.points.is_empty() {
                    height.saturating_sub(5)
                } else {
                    height.saturating_sub(7) / 2
                };
                let height = room.clamp(4, 16);
                vec![
                    charts::deliveries(report, width, height, session),
                    charts::retries(report, width, height, session),
                ]
            }
            ReportPage::Breakdown => {
                let mut rows = Vec::new();
                for (title, breakdown) in report.by.all() {
                    if !rows.is_empty() {
                        rows.push(Vec::new());
                    }
                    rows.push(wording::breakdown_columns(&title.to_uppercase()).map(muted).into());
                    for row in breakdown {
                        rows.push(wording::breakdown_cells(row).map(Text::from).into());
                    }
                }
                vec![grid(rows, width)]
            }
            ReportPage::Cost => cost(&report.summary, readable),
            ReportPage::Compare => self.comparison(&report.summary, width),
        };
        let sections: Vec<_> = sections.into_iter().filter(|section| !section.is_empty()).collect();
        sections.join(&Text::default())
    }

    /// Sets the marked campaigns beside this one. With none marked, it takes those before it.
    fn comparison(&self, chosen: &CampaignSummary, width: usize) -> Vec<Vec<Text>> {
        const COLUMN: usize = 16;
        let (newer, older) = self.rows().split_at(self.cursor.index.min(self.rows().len()));
        let wanted = |it: &&CampaignSummary| {
            it.campaign != chosen.campaign && (self.marked.is_empty() || self.marked.contains(&it.campaign))
        };
        let mut all: Vec<_> =
            [chosen].into_iter().chain(older.iter().chain(newer.iter().rev()).filter(wanted)).collect();
        let room = (width.saturating_sub(10) / COLUMN).max(1);
        let left_out = all.len().saturating_sub(room);
        all.truncate(room);
        let columns: Vec<_> = all.iter().map(|it| wording::summary_cells(it)).collect();
        let rows = wording::SUMMARY_COLUMNS.iter().enumerate().map(|(index, label)| {
            let role = if index == 0 { StyleRole::Strong } else { StyleRole::Text };
            let cells = columns.iter().map(|cells| styled(role, &cells[index]).cut(COLUMN - 2));
            [muted(label)].into_iter().chain(cells).collect()
        });
        let mut table = grid(rows.collect(), width);
        if left_out > 0 {
            table.push(muted(format!(
                "{left_out} more did not fit. Mark those to compare with Space, in the list."
            )));
        }

        let rated = || self.rows().iter().filter_map(|it| Some((it, it.percent.capped_of_sent?)));
        let highest = rated().map(|(_, rate)| rate).fold(25.0, f64::max);
        let bars = rated().map(|(it, rate)| {
            let label = Text::from(&it.campaign).cut(20).padded(20) + format!(" {:>5}", percent(Some(rate)));
            charts::bar_line(label, (rate * 10.0) as u64, (highest * 10.0) as u64, StyleRole::Warn, width)
        });
        vec![table, [strong("Cap rate") + muted(", newest first")].into_iter().chain(bars).collect()]
    }
}

/// Returns the names in a row, from as far left as keeps the current one in view.
pub fn tabs(names: &[String], current: usize, width: usize) -> Text {
    let tab = |(index, name): (usize, &String)| {
        if index == current {
            styled(StyleRole::Selected, format!("[{name}]"))
        } else {
            muted(format!(" {name} "))
        }
    };
    let tabs: Vec<_> = names.iter().enumerate().map(tab).collect();
    let through_next = (current + 2).min(tabs.len());
    let fits = |first: &usize| Text::join(tabs[*first..through_next].to_vec(), " ").width() + 2 <= width;
    let first = (0..current).find(fits).unwrap_or(current);
    let shown = Text::join(tabs.into_iter().skip(first), " ");
    if first > 0 { muted("…") + " " + shown } else { shown }
}

pub fn headline(summary: &CampaignSummary) -> Text {
    let reach = strong(wording::headline(summary));
    if summary.cost.cost_lines.is_empty() {
        return reach;
    }
    reach + format!(" · estimated cost {}", price_in_words(&summary.cost.cost_text))
}

pub fn finding_title(finding: &WordedFinding) -> Text {
    let role = match finding.severity {
        Severity::Danger => StyleRole::Danger,
        Severity::Warning => StyleRole::Warn,
        Severity::Good => StyleRole::Ok,
        Severity::Note => StyleRole::Muted,
    };
    styled(role, finding.severity_label()).padded(6).then(strong(&finding.title))
}

fn finding(finding: &WordedFinding) -> [Text; 3] {
    let indent = || Text::default().padded(6);
    let next = muted("Next: ") + with_keys(&finding.next).replace('`', "");
    [finding_title(finding), indent().then(&finding.evidence), indent().then(next)]
}

fn reach(summary: &CampaignSummary, width: usize, session: &ConsoleSession) -> Vec<Vec<Text>> {
    let own = if width >= TWO_COLUMNS { width / 2 - 2 } else { width };
    let mut top = vec![headline(summary)];
    if let Some(caveat) = wording::caveat(summary) {
        top.push(warn(with_keys(caveat)));
    }
    let mut about: Vec<Text> = wording::dates(summary, session.zone()).into_iter().map(muted).collect();
    if !summary.note.is_empty() {
        about.push(muted(&summary.note));
    }
    let about = wrapped(about, own);

    let widest =
        summary.groups.iter().map(|it| it.label.len()).max().unwrap_or(0).min(own.saturating_sub(30).max(20));
    let groups = summary.groups.iter().map(|group| {
        let role = match group.class {
            OutcomeClass::Reached => StyleRole::Ok,
            OutcomeClass::Open => StyleRole::Warn,
            OutcomeClass::Lost => StyleRole::Danger,
            OutcomeClass::Other => StyleRole::Accent,
        };
        let figures = format!(" {:>9} {:>6}", count(group.people), percent(group.percent));
        let label = Text::from(&group.label).cut(widest).padded(widest) + figures;
        charts::bar_line(label, group.people, summary.audience, role, own)
    });
    let mut groups: Vec<Text> = groups.collect();
    if summary.audience > 0 {
        groups.insert(0, strong("Where everyone is") + muted(", each counted once"));
    }
    let figure = |wording::KeyFigure { label, value, remark: shares }| {
        Text::from(format!("{label:16} {value:>12}  ")).then(muted(with_keys(&shares)))
    };
    let figures = wrapped(
        [strong("Figures")].into_iter().chain(wording::key_figures(summary).into_iter().map(figure)),
        own,
    );
    let top = [wrapped(top, own), charts::funnel(summary, own)].concat();
    if own == width {
        return vec![top, groups, figures, about];
    }
    let left = [top, groups].join(&Text::default());
    let right = [figures, about].join(&Text::default());
    let line = |side: &[Text], index: usize| side.get(index).cloned().unwrap_or_default();
    let beside = (0..left.len().max(right.len()))
        .map(|index| line(&left, index).padded(own + 4) + line(&right, index));
    vec![beside.collect()]
}

fn cost(summary: &CampaignSummary, width: usize) -> Vec<Vec<Text>> {
    let cost = &summary.cost;
    let heading = wording::COST_COLUMNS.map(|title| muted(title.to_uppercase())).into();
    let rows = wording::cost_rows(summary).into_iter().map(|row| row.map(Text::from).into());
    let total =
        vec![strong("Total"), Text::default(), Text::default(), strong(price_in_words(&cost.cost_text))];
    let table = grid([heading].into_iter().chain(rows).chain([total]).collect(), width);
    vec![table, wrapped(cost.cost_notes.iter().map(Text::from), width)]
}

fn wrapped(paragraphs: impl IntoIterator<Item = Text>, width: usize) -> Vec<Text> {
    paragraphs.into_iter().flat_map(|text| text.wrap(width)).collect()
}

/// Sets names on the left, cut if need be, and figures on the right.
fn grid(mut rows: Vec<Vec<Text>>, width: usize) -> Vec<Text> {
    let room = width.saturating_sub(Aligner::width_after_first_column(&rows)).max(10);
    for name in rows.iter_mut().filter_map(|row| row.first_mut()) {
        *name = std::mem::take(name).cut(room);
    }
    Aligner::for_figures().align(rows)
}

impl Alignable for Text {
    fn screen_width(&self) -> usize {
        self.width()
    }

    fn append(&mut self, more: Self) {
        *self = std::mem::take(self) + more;
    }
}
