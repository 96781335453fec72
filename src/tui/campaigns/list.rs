//! Every campaign's reach at a glance, with the gist of the chosen one.

use ratatui::layout::Rect;

use super::{CampaignsScreen, charts, pages};
use crate::{
    client::report as wording,
    tui::{
        session::ConsoleSession,
        ui::{
            self, Canvas, Column, DisplayRow, Text, accent, key_advice::with_keys, muted, ok, strong, warn,
        },
    },
    wording::reports::{CampaignSummary, Report},
};

/// These are in the order of [`wording::summary_cells`].
const COLUMNS: [Column; 10] = [
    Column::new("CAMPAIGN", 13).up_to(36),
    Column::number("SENT", 9).optional(1),
    Column::number("REACHED", 9),
    Column::number("REACH", 5),
    Column::number("CAPPED", 7).optional(2),
    Column::number("CAP", 5).optional(3),
    Column::number("RECOVERED", 9).optional(6),
    Column::number("HELD", 7).optional(5),
    Column::number("READ", 5).optional(7),
    Column::number("EST. COST", 13).optional(4),
];
/// The height of the lower pane: the headline, the funnel, three findings and a frame.
const GIST: u16 = 11;
const TWO_COLUMNS: u16 = 110;
/// A title, two strips of two lines, and two lines of axis.
const LOWEST_CHART: u16 = 7;

impl CampaignsScreen {
    pub(super) fn draw_list(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let rows = match self.list.shown() {
            Ok(all) if all.campaigns.is_empty() => Err(vec![
                strong("No campaigns yet."),
                "They appear as your sender registers its sends at the gateway, as statuses arrive, \
                 or when you import a provider's report on the Held screen."
                    .into(),
            ]),
            Ok(all) => Ok(&all.campaigns),
            Err(instead) => Err(vec![instead]),
        };
        let (top, bottom) = match &rows {
            Ok(rows) if area.height >= GIST + 6 => {
                ui::split_top(area, (rows.len().clamp(3, 99) as u16 + 3).min(area.height - GIST))
            }
            _ => (area, Rect::ZERO),
        };
        let inside = canvas.panel(top, strong("Campaigns") + muted(", in people, newest first"));
        if let Ok(rows) = &rows {
            canvas.corner(top, muted(format!("{} of {}", self.cursor.index + 1, rows.len())));
        }
        match rows {
            Err(instead) => canvas.notice(inside, &instead),
            Ok(rows) => canvas.table(inside, &COLUMNS, &self.cursor, rows.len(), |index| {
                let summary = &rows[index];
                DisplayRow { cells: cells(summary).into(), marked: self.marked.contains(&summary.campaign) }
            }),
        }
        if !bottom.is_empty()
            && let Some(summary) = self.summary()
        {
            let inside = canvas.panel(bottom, strong(&summary.campaign));
            canvas.corner(bottom, accent("Enter") + " for the report");
            draw_gist(summary, self.report(), canvas, inside, session);
        }
    }
}

/// Draws a campaign's headline, funnel and findings, with its chart beside or below them if there is room.
pub fn draw_gist(
    summary: &CampaignSummary,
    report: Option<&Report>,
    canvas: &mut Canvas<'_>,
    area: Rect,
    session: &ConsoleSession,
) {
    let is_wide = area.width >= TWO_COLUMNS;
    let (left, right) = ui::split_left(area, if is_wide { area.width / 2 - 2 } else { area.width });
    let mut lines = vec![pages::headline(summary)];
    lines.extend(charts::funnel(summary, left.width.into()));
    lines.extend(wording::caveat(summary).map(|caveat| warn(with_keys(caveat))));
    let findings = report.map_or(&[][..], |report| &report.diagnosis);
    if usize::from(left.height) > lines.len() + findings.len() {
        lines.push(Text::default());
    }
    lines.extend(findings.iter().map(pages::finding_title));
    let below = canvas.paragraphs(left, &lines);
    let chart = if is_wide { ui::split_left(right, 4).1 } else { ui::split_top(below, 1).1 };
    if let Some(report) = report.filter(|_| chart.height >= LOWEST_CHART) {
        let height = usize::from(chart.height - 3).min(16);
        canvas.lines(chart, &charts::deliveries(report, chart.width.into(), height, session));
    }
}

fn cells(summary: &CampaignSummary) -> [Text; 10] {
    let [name, sent, reached, reach, capped, cap_rate, recovered, held, read, cost] =
        wording::summary_cells(summary);
    let held = if summary.counts.held > 0 { warn(held) } else { muted(held) };
    let [name, sent, capped, cap_rate, recovered, read, cost] =
        [name, sent, capped, cap_rate, recovered, read, cost].map(Text::from);
    [name, sent, ok(reached), ok(reach), capped, cap_rate, recovered, held, read, cost]
}
