//! Every campaign's reach at a glance, with the gist of the chosen one.

use ratatui::layout::Rect;

use super::{CampaignsScreen, charts, pages};
use crate::{
    client::report as wording,
    tui::{
        session::ConsoleSession,
        ui::{self, Canvas, Column, DisplayRow, Text, muted, ok, strong, warn},
    },
    wording::reports::CampaignSummary,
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
            self.draw_gist(summary, canvas, bottom, session);
        }
    }

    fn draw_gist(
        &self,
        summary: &CampaignSummary,
        canvas: &mut Canvas<'_>,
        area: Rect,
        session: &ConsoleSession,
    ) {
        let inside = canvas.panel(area, strong(&summary.campaign));
        canvas.corner(area, muted("Enter for the report"));
        let is_wide = inside.width >= TWO_COLUMNS;
        let (left, right) = ui::split_left(inside, if is_wide { inside.width / 2 - 2 } else { inside.width });
        let mut lines = vec![pages::headline(summary)];
        lines.extend(charts::funnel(summary, left.width.into()));
        if let Some(caveat) = wording::caveat(summary) {
            lines.push(warn(caveat));
        }
        if let Some(report) = self.report() {
            if usize::from(left.height) > lines.len() + report.diagnosis.len() {
                lines.push(Text::default());
            }
            lines.extend(report.diagnosis.iter().map(pages::finding_title));
            if is_wide {
                let right = ui::split_left(right, 4).1;
                let height = usize::from(right.height).saturating_sub(3).min(10);
                canvas.lines(right, &charts::deliveries(report, right.width.into(), height, session));
            }
        }
        canvas.paragraphs(left, &lines);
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
