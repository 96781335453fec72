//! The Home screen: what is held, when it falls due, what is going out, and the latest events, all at once.
//! Its keys are those of the Held screen.

use ratatui::layout::Rect;

use super::{HeldScreen, Level};
use crate::{
    protocol::report::GetReport,
    tui::{
        campaigns::retries_chart,
        context::Cx,
        feed::LatestEvents,
        keymap::{KeyAction, KeyScope},
        query::Query,
        session::ConsoleSession,
        ui::{self, Canvas, Text, Typed, strong},
        view::View,
    },
};

/// From this width, the chart of what falls due stands beside the campaigns.
const WIDE: u16 = 120;
/// The chart's frame, title and axis take this many lines.
const AROUND_BARS: u16 = 5;
const CHART_HEIGHT: u16 = AROUND_BARS + 6;

#[derive(Default)]
pub struct HomeScreen {
    held: HeldScreen,
    report: Query<GetReport>,
    events: LatestEvents,
}

impl HomeScreen {
    fn draw_due(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let campaign = self.held.overview.campaign().unwrap_or_default();
        let inside = canvas.panel(area, strong("Falls due") + " · " + Text::from(campaign).cut(24));
        let Some(report) = self.report.value.as_ref().filter(|report| report.summary.campaign == campaign)
        else {
            return;
        };
        let bars = area.height.saturating_sub(AROUND_BARS);
        canvas.lines(inside, &retries_chart(report, inside.width.into(), bars.into(), session));
    }
}

impl View for HomeScreen {
    fn scope(&self) -> KeyScope {
        self.held.scope()
    }

    fn sync(&mut self, cx: &mut Cx) {
        self.held.sync(cx);
        if !self.held.trail.is_empty() {
            return;
        }
        self.events.sync(cx);
        if let Some(campaign) = self.held.overview.campaign().map(str::to_owned) {
            self.report.sync(cx, cx.session.holds_revision(), GetReport { campaign });
        }
    }

    fn unavailable(&self, action: KeyAction, session: &ConsoleSession) -> Option<String> {
        self.held.unavailable(action, session)
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        self.held.act(action, cx);
    }

    fn typed(&mut self, typed: &Typed, cx: &mut Cx) {
        self.held.typed(typed, cx);
    }

    fn advice(&self, session: &ConsoleSession) -> Option<Text> {
        self.held.advice(session)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let overview = &self.held.overview;
        // With no events there is nothing live to show, and the Held screen uses the room better.
        if !self.held.trail.is_empty() || session.status.events == 0 {
            return self.held.draw(canvas, area, session);
        }
        let has_chart = area.width >= WIDE && overview.campaign().is_some();
        let wanted = overview.list_height().max(if has_chart { CHART_HEIGHT } else { 0 });
        let (top, rest) = ui::split_top(area, wanted.min(area.height / 2));
        let (list, chart) = ui::split_left(top, if has_chart { top.width * 3 / 5 } else { top.width });
        overview.draw_list(canvas, list, session);
        if has_chart {
            self.draw_due(canvas, chart, session);
        }
        let (batches, events) = ui::split_top(rest, overview.batches_height(area));
        overview.draw_batches(canvas, batches, session);
        self.events.draw(canvas, events, session);
    }
}
