//! What a decision did, and how its batch is getting on.

use ratatui::layout::Rect;

use super::{
    Confirm, Pager,
    preview::left_out,
    retry_file::{EmptyRetryFile, WritingRetryFile},
};
use crate::{
    client::verbs::{self, Verb},
    domain::types::BatchId,
    protocol::{
        decide::{CommitOutcome, HoldAction, Preview},
        holds::{BatchRow, ListBatches},
    },
    tui::{
        context::Cx,
        held::{BATCHES, batch_target, cannot_stop, describe_batch},
        keymap::{KeyAction, KeyScope},
        places::Place,
        query::Query,
        session::ConsoleSession,
        ui::{Canvas, Text, accent, ok, warn},
        view::View,
    },
};

/// Closes every open dialog, and says what a decision did. A retry by file brings its file.
pub fn show(
    outcome: &CommitOutcome,
    verb: Verb,
    preview: &Preview,
    retry_file: Option<EmptyRetryFile>,
    cx: &mut Cx,
) {
    let facts = &preview.plan_facts;
    let is_nothing = outcome.done == 0 && facts.standing.is_none() && facts.ends_standing == 0;
    let headline = match &facts.standing {
        Some(standing) => {
            format!("It stands: retries of {} are approved as they fall due.", standing.template)
        }
        None if facts.ends_standing > 0 => {
            format!("The standing approval has ended. {}", verbs::done(verb, outcome.done))
        }
        None => verbs::done(verb, outcome.done),
    };
    let standing_for = facts.standing.as_ref().map(|standing| &standing.campaign);
    let campaign = standing_for.or(preview.campaigns.first()).cloned();
    let mut summary = vec![if is_nothing { warn(&headline) } else { ok(&headline) }];
    summary.extend(left_out(&outcome.excluded));
    cx.close_all();
    if is_nothing {
        cx.open(Pager::new("Nothing was done", summary));
    } else if let Some(file) = retry_file {
        let writing = WritingRetryFile::start(file, outcome.batch, summary, cx);
        cx.open(writing);
    } else if verb.sends() {
        let pager = Pager::new("Approved", Vec::new());
        cx.open(FollowedBatch { pager, summary, batch: outcome.batch, campaign, batches: Query::default() });
    } else if outcome.excluded.is_empty() {
        cx.say(headline);
    } else {
        cx.open(Pager::new("Done", summary));
    }
}

/// The dialog that follows a batch which has just been approved.
struct FollowedBatch {
    pager: Pager,
    summary: Vec<Text>,
    batch: BatchId,
    campaign: Option<String>,
    batches: Query<ListBatches>,
}

impl FollowedBatch {
    fn batch(&self) -> Option<&BatchRow> {
        self.batches.value.as_ref()?.iter().find(|batch| batch.batch == self.batch)
    }

    /// Lists the keys that work now.
    fn keys(&self, session: &ConsoleSession) -> Text {
        let mut keys = Vec::new();
        if session.outage.is_none() {
            if self.batch().and_then(cannot_stop).is_none() {
                keys.push(accent("c") + " Stop this batch");
            }
            keys.push(accent("P") + " Pause all sending");
        }
        keys.push(accent("r") + " See the reach");
        keys.push(accent("Esc") + " Close");
        Text::join(keys, "   ")
    }
}

impl View for FollowedBatch {
    fn scope(&self) -> KeyScope {
        KeyScope::Outcome
    }

    fn sync(&mut self, cx: &mut Cx) {
        self.batches.sync(cx, cx.session.batches_revision(), BATCHES);
        let mut lines = self.summary.clone();
        lines.push("The service sends them, so you can close this, or quit.".into());
        lines.push(Text::default());
        if let Some(batch) = self.batch() {
            lines.extend(describe_batch(batch, &cx.session));
        }
        lines.push(Text::default());
        lines.push(self.keys(&cx.session));
        self.pager.paragraphs = lines;
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        if action != KeyAction::Cancel {
            return None;
        }
        cannot_stop(self.batch()?).map(String::from)
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match action {
            KeyAction::Cancel => cx.open(Confirm::new(batch_target(self.batch), HoldAction::Cancel)),
            KeyAction::Report => {
                cx.close();
                if let Some(campaign) = &self.campaign {
                    cx.visit(Place::Report(campaign.clone()));
                }
            }
            _ => self.pager.act(action, cx),
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        self.pager.draw(canvas, area, session);
    }
}
