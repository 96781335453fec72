//! Holds by campaign, and what can be done about each.

use std::cmp::Reverse;

use ratatui::layout::Rect;

use super::{
    Level,
    batches::{BATCHES, progress},
    cannot_stop, next_step,
};
use crate::{
    client::holds::BY_FILE,
    domain::{records::HoldState, types::HOUR},
    protocol::{
        decide::Selection,
        holds::{BatchRow, HeldCampaign, ListBatches, ListHeldCampaigns},
    },
    text::{count, counted, listed},
    tui::{
        context::Cx,
        dialogs::{self, DecisionTarget},
        keymap::{KeyAction, KeyScope},
        places::{Links, Place},
        query::Query,
        session::ConsoleSession,
        tour::TourStep,
        ui::{
            self, Canvas, Column, DisplayRow, ListCursor, Text, accent, muted, ok, strong, warn,
            words::{self, countdown, fact},
        },
        view::View,
    },
    wording::Explained,
};

const COLUMNS: [Column; 8] = [
    Column::new("CAMPAIGN", 14).up_to(24),
    Column::number("TO DECIDE", 9),
    Column::new("RETRY", 12),
    Column::number("ON THE WAY", 10).optional(2),
    Column::number("RECOVERED", 9).optional(1),
    Column::number("CAN'T RETRY", 11).optional(3),
    Column::number("EXPIRES IN", 10).optional(4),
    Column::new("LAST CAP", 12).optional(5),
];

/// The first level, which has a row for each campaign with holds.
#[derive(Default)]
pub struct CampaignOverview {
    campaigns: Query<ListHeldCampaigns>,
    batches: Query<ListBatches>,
    cursor: ListCursor,
    /// The cursor follows this name as campaigns come and go. Until a key is pressed, it seeks the most urgent.
    chosen: Option<String>,
    tour_step: Option<TourStep>,
}

pub(super) fn holds(campaign: &HeldCampaign, states: &[HoldState]) -> u64 {
    states.iter().filter_map(|state| campaign.holds.get(state)).sum()
}

impl CampaignOverview {
    /// Keeps the cursor on this campaign from now on.
    fn stay(&mut self) {
        self.chosen = self.campaign().map(str::to_owned);
    }

    fn rows(&self) -> &[HeldCampaign] {
        self.campaigns.shown().map_or(&[], Vec::as_slice)
    }

    fn current(&self) -> Option<&HeldCampaign> {
        self.rows().get(self.cursor.index)
    }

    fn campaign(&self) -> Option<&str> {
        Some(&self.current()?.campaign)
    }

    /// Moves the cursor to the campaign of the demo's tour, each time that the tour moves on.
    fn follow_tour(&mut self, session: &ConsoleSession) {
        let (Some(campaigns), Some(batches)) = (&self.campaigns.value, &self.batches.value) else { return };
        let step = TourStep::next(campaigns, batches, session.status.possible_stops);
        if step != self.tour_step {
            self.tour_step = step;
            let found = campaigns
                .iter()
                .position(|row| Some(row.campaign.as_str()) == step.and_then(TourStep::campaign));
            self.cursor.follow(found, campaigns.len());
            self.stay();
        }
    }

    fn running_batches(&self) -> impl Iterator<Item = &BatchRow> {
        let batches = self.batches.value.iter().flatten();
        batches.filter(|batch| batch.in_flight > 0 || cannot_stop(batch).is_none())
    }

    /// Returns whether a standing approval will take the campaign's holds as they fall due.
    fn has_standing(&self, campaign: &HeldCampaign) -> bool {
        let mut its_own = self.running_batches().filter(|batch| batch.campaigns.contains(&campaign.campaign));
        its_own.any(|batch| batch.standing.as_ref().is_some_and(|it| it.ended.is_none() && !it.has_run_out))
    }

    /// Returns the height of the pane of batches that are under way, on a screen that has `area`.
    pub fn batches_height(&self, area: Rect) -> u16 {
        match self.running_batches().take(if area.height > 24 { 5 } else { 2 }).count() as u16 {
            lines if lines == 0 || area.height < 16 => 0,
            lines => lines + 2,
        }
    }

    pub fn draw_batches(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        if area.is_empty() {
            return;
        }
        let line =
            |batch: &BatchRow| strong(listed(&batch.campaigns)).cut(16).padded(17) + progress(batch, session);
        let lines: Vec<_> = self.running_batches().take(area.height.into()).map(line).collect();
        let inside = canvas.panel(area, strong("Going out"));
        canvas.corner(area, accent("b") + " to follow or stop");
        canvas.lines(inside, &lines);
    }

    /// Returns the height that shows every campaign, or the note that there is none.
    pub fn list_height(&self) -> u16 {
        match self.rows().len() {
            0 => 9,
            rows => u16::try_from(rows + 3).unwrap_or(u16::MAX),
        }
    }

    pub fn draw_list(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let inside = canvas.panel(area, strong("Held messages, by campaign"));
        if self.current().is_none() {
            let lines = self.campaigns.shown().map_or_else(|instead| vec![instead], |_| nothing_yet(session));
            return canvas.notice(inside, &lines);
        }
        canvas.table(inside, &COLUMNS, &self.cursor, self.rows().len(), |index| {
            row(&self.rows()[index], session)
        });
    }
}

fn row(campaign: &HeldCampaign, session: &ConsoleSession) -> DisplayRow {
    let figure =
        |number: u64, style: fn(String) -> Text| if number == 0 { muted("-") } else { style(count(number)) };
    let held = holds(campaign, &[HoldState::Held]) + campaign.by_file;
    let retry = match (campaign.due + campaign.due_by_file, campaign.next_due) {
        (0, Some(at)) => format!("in {}", countdown(at - session.now())).into(),
        (0, _) => muted("-"),
        (due, _) if due == held => ok("due now"),
        (due, _) => ok(format!("{} due", count(due))),
    };
    let expiry = campaign.first_expiry.map_or(muted("-"), |at| match at - session.now() {
        left if left < 6 * HOUR => warn(countdown(left)),
        left => countdown(left).into(),
    });
    DisplayRow::from([
        Text::from(&campaign.campaign),
        figure(held, strong),
        retry,
        figure(holds(campaign, &[HoldState::Approved, HoldState::Sent, HoldState::Unknown]), accent),
        figure(holds(campaign, &[HoldState::Recovered]), ok),
        figure(holds(campaign, &[HoldState::Blocked]) - campaign.by_file, warn),
        expiry,
        muted(session.stamp(campaign.last_cap)),
    ])
}

fn describe(campaign: &HeldCampaign, session: &ConsoleSession) -> Vec<Text> {
    let capped = counted(campaign.holds.values().sum(), "message", "messages");
    let mut lines = vec![
        Text::from("Meta did not deliver ") + strong(capped) + ", because of its per-person cap (131049).",
    ];
    let figure = |holds: u64| Text::from(format!("{:>9} ", count(holds)));
    if campaign.by_file > 0 {
        let meaning = format!("{} ready for a retry file; ", count(campaign.due_by_file));
        lines.push(
            (figure(campaign.by_file) + Text::from(BY_FILE).padded(13))
                .then(muted(meaning) + accent("F") + muted(" writes it")),
        );
    }
    for (&state, &holds) in &campaign.holds {
        let holds = if state == HoldState::Blocked { holds - campaign.by_file } else { holds };
        if holds > 0 {
            lines.push((figure(holds) + words::state(state).padded(13)).then(muted(state.meaning())));
        }
    }
    if let Some(at) = campaign.next_due {
        lines.push(fact("Next due", session.local(at)));
    }
    if let Some(at) = campaign.first_expiry {
        lines.push(fact("Expires", format!("from {}", session.local(at))));
    }
    lines
}

fn nothing_yet(session: &ConsoleSession) -> Vec<Text> {
    let status = &session.status;
    let mut lines = vec![
        strong("Nothing is held."),
        "A marketing message that meets Meta's per-person cap (error 131049) waits here for you to approve one retry.".into(),
        Text::default(),
    ];
    if status.events == 0 {
        if let Some(at) = &status.webhook {
            lines.push(fact("Webhooks", format!("point Meta, or a mirror, at /webhook on {at}")));
        }
        if let Some(at) = &status.gateway {
            lines.push(fact("Sends", format!("have your sender POST what it sent to /sends on {at}")));
        }
    }
    lines.push(fact(
        "Files",
        Text::from("press ") + accent("I") + " to import a report from your provider's dashboard",
    ));
    lines
}

impl Level for CampaignOverview {
    fn target(&self) -> Option<DecisionTarget> {
        let name = self.current()?.campaign.clone();
        Some(DecisionTarget {
            selection: Selection { campaign: Some(name.clone()), ..Selection::default() },
            name,
        })
    }

    fn acted(&mut self) {
        self.stay();
    }
}

impl View for CampaignOverview {
    fn scope(&self) -> KeyScope {
        KeyScope::HeldCampaigns
    }

    fn sync(&mut self, cx: &mut Cx) {
        let revision = cx.session.holds_revision();
        self.batches.sync(cx, cx.session.batches_revision(), BATCHES);
        if self.campaigns.sync(cx, revision, ListHeldCampaigns) {
            // This order changes only when a campaign's last open hold closes.
            if let Some(campaigns) = &mut self.campaigns.value {
                campaigns.sort_by_cached_key(|campaign| {
                    let is_open = campaign.holds.iter().any(|(state, holds)| state.is_open() && *holds > 0);
                    (!is_open, campaign.campaign.to_lowercase())
                });
            }
            let rows = self.rows();
            let most_urgent = (0..rows.len()).min_by_key(|&i| {
                Reverse((rows[i].due + rows[i].due_by_file, holds(&rows[i], &[HoldState::Held])))
            });
            let found = rows.iter().position(|row| Some(&row.campaign) == self.chosen.as_ref());
            self.cursor.follow(found.or(most_urgent), rows.len());
            if self.chosen.is_some() {
                self.stay();
            }
        }
        if cx.session.tour.is_some() {
            self.follow_tour(&cx.session);
        }
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        let Some(campaign) = self.current() else {
            return matches!(action, KeyAction::Open | KeyAction::Filter).then(|| "Nothing is held.".into());
        };
        let why = match action {
            KeyAction::Approve if holds(campaign, &[HoldState::Held]) == 0 && campaign.by_file > 0 => {
                "Only your provider has these messages. Press F for a retry file."
            }
            KeyAction::Approve if holds(campaign, &[HoldState::Held]) == 0 => {
                "No hold in this campaign can be retried now. Enter lists them, with the reasons."
            }
            KeyAction::Resend
                if holds(campaign, &[HoldState::Held, HoldState::Blocked, HoldState::CappedAgain]) == 0 =>
            {
                "Nobody in this campaign can get a utility message."
            }
            KeyAction::Standing if campaign.template.is_none() => {
                "A standing approval starts from a hold that awaits a decision, and this campaign has none."
            }
            KeyAction::Cancel if holds(campaign, &[HoldState::Approved]) == 0 => {
                "No approval is waiting to leave."
            }
            _ => return None,
        };
        Some(why.into())
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match (action, self.current()) {
            (KeyAction::Open, Some(row)) => cx.visit(Place::People(Some(row.campaign.clone()))),
            (KeyAction::Standing, Some(row)) => cx.open(dialogs::standing_approval(row, &cx.session)),
            (KeyAction::Filter, _) => cx.visit(Place::Search),
            _ => _ = self.cursor.act(action, self.rows().len()),
        }
        self.stay();
    }

    fn links(&self) -> Links {
        let campaign = self.campaign().map(str::to_owned);
        let is_its_own =
            |batch: &&BatchRow| campaign.as_ref().is_some_and(|name| batch.campaigns.contains(name));
        let batch = self.running_batches().find(is_its_own).map(|batch| batch.batch);
        Links { campaign, batch, ..Links::default() }
    }

    fn advice(&self, session: &ConsoleSession) -> Option<Text> {
        match self.tour_step {
            Some(step) => Some(step.advice(self.campaign())),
            None => Some(next_step::of(self.current()?, self.has_standing(self.current()?), session)),
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let Some(current) = self.current() else { return self.draw_list(canvas, area, session) };
        let (rest, batches) = ui::split_bottom(area, self.batches_height(area));
        self.draw_batches(canvas, batches, session);
        let (list, detail) = canvas.with_detail(rest, 8);
        self.draw_list(canvas, list, session);
        let inside = canvas.panel(detail, strong(&current.campaign));
        canvas.paragraphs(inside, &describe(current, session));
    }
}
