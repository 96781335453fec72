//! The Home screen: what is held, when it falls due, what is going out, and the latest events, all at once.
//! Its keys are those of the Held screen.

use std::cell::Cell;

use ratatui::layout::Rect;

use super::{HeldScreen, due};
use crate::{
    protocol::{holds::ListDueHours, report::GetReport},
    tui::{
        campaigns,
        context::Cx,
        feed::LatestEvents,
        keymap::{KeyAction, KeyScope},
        places::Links,
        query::Query,
        session::ConsoleSession,
        ui::{self, Canvas, Text, accent, strong},
        view::View,
    },
};

/// From this width, the chart of what falls due stands beside the campaigns.
const WITH_CHART: u16 = 78;
/// From this width, the chosen campaign's reach stands beside the latest events.
const WITH_REACH: u16 = 140;
/// The events need this width to name their campaigns.
const EVENTS_WITH_CAMPAIGN: u16 = 90;
/// The chart's frame, figures and axis, and two lines of bars.
const LOWEST_CHART: u16 = 6;

#[derive(Default)]
pub struct HomeScreen {
    held: HeldScreen,
    due_hours: Query<ListDueHours>,
    events: LatestEvents,
    report: Query<GetReport>,
    /// Only drawing knows whether there is room for the report, which is not worth fetching otherwise.
    shows_reach: Cell<bool>,
}

impl HomeScreen {
    fn draw_reach(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let campaign = self.links().campaign.unwrap_or_default();
        let inside = canvas.panel(area, strong(&campaign).cut(24));
        canvas.corner(area, accent("r") + " for the report");
        if let Some(report) = self.report.value.as_ref().filter(|report| report.summary.campaign == campaign)
        {
            campaigns::draw_gist(&report.summary, Some(report), canvas, inside, session);
        }
    }
}

impl View for HomeScreen {
    fn scope(&self) -> KeyScope {
        self.held.scope()
    }

    fn sync(&mut self, cx: &mut Cx) {
        let revision = cx.session.holds_revision();
        self.held.sync(cx);
        self.due_hours.sync(cx, revision, ListDueHours);
        self.events.sync(cx);
        if self.shows_reach.get()
            && let Some(campaign) = self.links().campaign
        {
            self.report.sync(cx, revision, GetReport { campaign });
        }
    }

    fn unavailable(&self, action: KeyAction, session: &ConsoleSession) -> Option<String> {
        self.held.unavailable(action, session)
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        self.held.act(action, cx);
    }

    fn links(&self) -> Links {
        self.held.links()
    }

    fn advice(&self, session: &ConsoleSession) -> Option<Text> {
        self.held.advice(session)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let overview = &self.held.0;
        let has_campaign = self.links().campaign.is_some();
        let has_events = session.status.events > 0;
        if !has_campaign && !has_events {
            return self.held.draw(canvas, area, session);
        }
        let hours = self.due_hours.value.as_deref().filter(|_| has_campaign && area.width >= WITH_CHART);
        let chart_height = hours.map_or(0, |_| LOWEST_CHART.max(area.height / 4));
        let (top, rest) =
            ui::split_top(area, overview.list_height().max(chart_height).min(area.height * 2 / 5 + 1));
        let chart_width = hours.map_or(0, |hours| due::width_for(hours.len(), area.width * 9 / 20));
        let (list, chart) = ui::split_left(top, top.width - chart_width);
        overview.draw_list(canvas, list, session);
        if let Some(hours) = hours {
            due::draw(hours, canvas, chart, session);
        }
        let (batches, bottom) = ui::split_top(rest, overview.batches_height(area));
        overview.draw_batches(canvas, batches, session);

        // A service that works from files has no events, and gives their room to the reach.
        let events_width = match has_events {
            false => 0,
            true if has_campaign && area.width >= WITH_REACH && !canvas.is_detail_folded => {
                list.width.max(EVENTS_WITH_CAMPAIGN)
            }
            true => area.width,
        };
        let (events, reach) = ui::split_left(bottom, events_width);
        if !events.is_empty() {
            self.events.draw(canvas, events, session);
        }
        self.shows_reach.set(!reach.is_empty());
        if !reach.is_empty() {
            self.draw_reach(canvas, reach, session);
        }
    }
}
