//! Approved batches: how far each has got, and how it is turning out.

use ratatui::layout::Rect;

use super::Level;
use crate::{
    client::batches::{self, BatchStatus, is_file},
    domain::records::PauseTarget,
    domain::types::BatchId,
    protocol::{
        decide::Selection,
        holds::{BatchKind, BatchRow, ListBatches},
    },
    text::{count, listed},
    tui::{
        context::Cx,
        dialogs::{self, DecisionTarget},
        keymap::{KeyAction, KeyScope},
        places::{Links, Place},
        query::Query,
        session::ConsoleSession,
        theme::StyleRole,
        ui::{
            Canvas, Column, DisplayRow, ListCursor, Text, accent, danger,
            key_advice::with_keys,
            muted, ok, strong, warn,
            words::{self, countdown, fact},
        },
        view::View,
    },
};

pub const BATCHES: ListBatches = ListBatches { limit: 100 };

const COLUMNS: [Column; 7] = [
    Column::new("APPROVED", 12).optional(2),
    Column::new("CAMPAIGN", 12).up_to(24),
    Column::new("KIND", 7).optional(3),
    Column::number("HOLDS", 7),
    Column::new("PROGRESS", 21),
    Column::number("DELIVERED", 9).optional(1),
    Column::new("BY", 8).up_to(20).optional(4),
];

fn kind(kind: BatchKind) -> &'static str {
    match kind {
        BatchKind::Retry => "retry",
        BatchKind::File => "file",
        BatchKind::Resend => "utility",
    }
}

fn bar(batch: &BatchRow, width: usize) -> Text {
    words::bar(batch.rows.saturating_sub(batch.waiting), batch.rows.max(1), width, StyleRole::Accent)
}

fn status(batch: &BatchRow, session: &ConsoleSession) -> Text {
    let status = BatchStatus::of(batch, session.now());
    match status {
        BatchStatus::NoneSent | BatchStatus::PartlySent { .. } | BatchStatus::NeedsReport => {
            warn(status.to_string())
        }
        BatchStatus::Done => ok(status.to_string()),
        BatchStatus::Stopped => danger(status.to_string()),
        BatchStatus::Sending { .. }
        | BatchStatus::SendingSome
        | BatchStatus::Waiting { .. }
        | BatchStatus::Standing { .. }
            if session.outage.is_some() =>
        {
            "no news".into()
        }
        BatchStatus::Sending { seconds_left } => format!("{} left", countdown(seconds_left)).into(),
        BatchStatus::AllSent
        | BatchStatus::SendingSome
        | BatchStatus::Waiting { .. }
        | BatchStatus::Standing { .. } => status.to_string().into(),
    }
}

/// Returns a batch's progress in one line, for the overview.
pub fn progress(batch: &BatchRow, session: &ConsoleSession) -> Text {
    let sent = batch.rows.saturating_sub(batch.waiting + batch.dropped);
    let how = if is_file(batch) { "in a file" } else { "sent" };
    let start = match batch.standing {
        Some(_) => Text::from(format!("{} {how}", count(sent))),
        None => bar(batch, 10) + format!(" {}/{} {how}", count(sent), count(batch.rows)),
    };
    // A narrow screen cuts the end, so how the batch stands comes early.
    let mut parts =
        vec![start, status(batch, session), format!("{} delivered", count(batch.delivered)).into()];
    parts.extend(batches::spending(batch).filter(|_| batch.budget.is_some()).map(Text::from));
    Text::join(parts, muted(" · "))
}

pub fn describe_batch(batch: &BatchRow, session: &ConsoleSession) -> Vec<Text> {
    let outcomes = [
        ok(format!("{} delivered", count(batch.delivered))),
        Text::from(format!("{} capped again", count(batch.capped))),
        Text::from(format!("{} failed", count(batch.failed))),
        muted(format!("{} with no outcome yet", count(batch.in_flight))),
    ];
    let to_go = if batch.waiting > 0 { format!(" {} to go, ", count(batch.waiting)) } else { " ".into() };
    let mut lines = vec![
        fact("Progress", bar(batch, 14) + to_go + status(batch, session)),
        fact("So far", Text::join(outcomes, ", ")),
    ];
    lines.extend(batches::standing(batch, |at| session.local(at)).map(|terms| fact("Standing", terms)));
    lines.extend(batches::spending(batch).map(|spent| fact("Spent", spent)));
    if is_file(batch) && batch.in_flight > 0 {
        lines.push(fact("To do", "upload the file (F writes it), then import the provider's report (I)"));
    }
    if let Some(why) = &batch.waits_for {
        lines.push(fact("Waiting", with_keys(why)));
    }
    if let Some(lift) = &batch.lifted_by {
        lines.push(fact("To go on", with_keys(lift)));
    }
    if batch.dropped > 0 {
        lines.push(fact(
            "Not sent",
            warn(count(batch.dropped)) + " taken back, no longer safe to send, refused or expired",
        ));
    }
    let origin = format!("{}, by {}, {}", batch.batch, batch.approved_by, session.local(batch.approved_at));
    lines.push(fact("Batch", muted(origin)));
    lines
}

pub fn batch_target(id: BatchId) -> DecisionTarget {
    let selection = Selection { filter: batches::filter(id), ..Selection::default() };
    DecisionTarget { selection, name: format!("batch {id}") }
}

/// Returns why a batch cannot be cancelled, if it cannot.
pub fn cannot_stop(batch: &BatchRow) -> Option<&'static str> {
    let stands = batch.standing.as_ref().is_some_and(|standing| standing.ended.is_none());
    (batch.waiting == 0 && !stands).then_some("Nothing in this batch is still to leave.")
}

/// The level that lists the latest batches.
#[derive(Default)]
pub struct BatchList {
    query: Query<ListBatches>,
    cursor: ListCursor,
    chosen: Option<BatchId>,
}

impl BatchList {
    /// Opens the list with the cursor on this batch.
    pub fn at(batch: Option<BatchId>) -> Self {
        Self { chosen: batch, ..Self::default() }
    }

    fn rows(&self) -> &[BatchRow] {
        self.query.shown().map_or(&[], Vec::as_slice)
    }

    fn current(&self) -> Option<&BatchRow> {
        self.rows().get(self.cursor.index)
    }
}

impl Level for BatchList {
    fn target(&self) -> Option<DecisionTarget> {
        Some(batch_target(self.current()?.batch))
    }
}

impl View for BatchList {
    fn scope(&self) -> KeyScope {
        KeyScope::Batches
    }

    fn sync(&mut self, cx: &mut Cx) {
        if self.query.sync(cx, cx.session.batches_revision(), BATCHES) {
            let found = self.rows().iter().position(|batch| Some(batch.batch) == self.chosen);
            self.cursor.follow(found, self.rows().len());
            if self.chosen.is_some() && found.is_none() {
                cx.refuse("That batch is not among the latest, which are listed here.");
            }
            self.chosen = self.current().map(|batch| batch.batch);
        }
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        let why = match (action, self.current()) {
            (KeyAction::Open | KeyAction::Copy | KeyAction::Import | KeyAction::PauseThis, None) => {
                "There is no batch yet."
            }
            (KeyAction::Batches, _) => "These are the batches.",
            (KeyAction::Cancel | KeyAction::PauseThis, Some(batch)) => cannot_stop(batch)?,
            (KeyAction::RetryByFile | KeyAction::Import, Some(batch)) if !is_file(batch) => {
                "This batch went through Meta, and not in a file."
            }
            _ => return None,
        };
        Some(why.into())
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match (action, self.chosen) {
            (KeyAction::Open, Some(batch)) => cx.visit(Place::PeopleOfBatch(batch)),
            (KeyAction::Copy, Some(batch)) => cx.copy(batch.to_string()),
            (KeyAction::PauseThis, Some(batch)) => {
                // A batch that waits for its campaign's pause is resumed with that campaign.
                let campaigns = self.current().into_iter().flat_map(|row| row.campaigns.clone());
                let mut targets =
                    [PauseTarget::Batch(batch)].into_iter().chain(campaigns.map(PauseTarget::Campaign));
                let stopped = targets.find(|target| dialogs::what_stops(target, &cx.session).is_some());
                cx.open(dialogs::pause_or_resume(stopped.unwrap_or(PauseTarget::Batch(batch)), &cx.session));
            }
            (KeyAction::RetryByFile, Some(batch)) => cx.open(dialogs::save_retry_file(batch)),
            (KeyAction::Import, batch) => {
                cx.open(dialogs::import(&self.links().campaign.unwrap_or_default(), batch, &cx.session));
            }
            _ => {
                self.cursor.act(action, self.rows().len());
            }
        }
        self.chosen = self.current().map(|batch| batch.batch);
    }

    fn links(&self) -> Links {
        let campaign = self.current().and_then(|batch| batch.campaigns.first().cloned());
        Links { campaign, ..Links::default() }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let title = muted("Held › ") + strong("Batches");
        let Some(current) = self.current() else {
            let inside = canvas.panel(area, title);
            let empty = Text::from("Nothing has been approved yet. Go back with ")
                + accent("Esc")
                + ", and press "
                + accent("a")
                + " on a campaign.";
            return canvas.notice(inside, &[self.query.shown().err().unwrap_or(empty)]);
        };
        let (list, pane) = canvas.with_detail(area, 8);
        let inside = canvas.panel(list, title);
        canvas.table(inside, &COLUMNS, &self.cursor, self.rows().len(), |index| {
            let batch = &self.rows()[index];
            DisplayRow::from([
                muted(session.stamp(batch.approved_at)),
                listed(&batch.campaigns).into(),
                kind(batch.kind).into(),
                count(batch.rows).into(),
                bar(batch, 8) + " " + status(batch, session),
                ok(count(batch.delivered)),
                muted(&batch.approved_by),
            ])
        });
        let inside = canvas.panel(pane, strong(listed(&current.campaigns)));
        canvas.paragraphs(inside, &describe_batch(current, session));
    }
}
