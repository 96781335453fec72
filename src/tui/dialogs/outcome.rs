//! What a decision did, and how its batch is getting on.

use ratatui::layout::Rect;

use super::{Confirm, Reader, preview::left_out, save_retry_file};
use crate::{
    domain::text::counted,
    protocol::{
        decide::{Action as Decision, Outcome},
        holds::{Batch, ListBatches},
    },
    tui::{
        context::Cx,
        held::{BATCHES, batch_target, cannot_stop, describe_batch},
        keymap::{Action, Scope},
        query::Query,
        session::Session,
        ui::{Canvas, Text, accent, ok, warn},
        view::{Tab, View},
    },
};

pub struct Done {
    reader: Reader,
    summary: Vec<Text>,
    outcome: Outcome,
    campaign: Option<String>,
    batches: Query<ListBatches>,
}

impl Done {
    /// Replaces every open dialog.
    pub fn show(outcome: Outcome, decision: &Decision, campaign: Option<String>, cx: &mut Cx) {
        let (verb, one, many) = match decision {
            Decision::Retry { .. } | Decision::RetryByFile => ("Approved", "retry", "retries"),
            Decision::Resend(_) => ("Approved", "re-send", "re-sends"),
            Decision::Cancel => ("Took back", "approval", "approvals"),
            Decision::Dismiss => ("Dismissed", "hold", "holds"),
        };
        let headline = format!("{verb} {}.", counted(outcome.done, one, many));
        let mut summary = vec![if outcome.done == 0 { warn(&headline) } else { ok(&headline) }];
        summary.extend(left_out(&outcome.excluded));
        cx.go(Tab::Held, None);
        match decision {
            _ if outcome.done == 0 => cx.open(Reader::new("Nothing was done", summary)),
            Decision::Cancel | Decision::Dismiss if outcome.excluded.is_empty() => cx.say(headline),
            Decision::Cancel | Decision::Dismiss => cx.open(Reader::new("Done", summary)),
            Decision::RetryByFile => {
                let later = Text::from(" To write the file later, press ")
                    + accent("b")
                    + " and then "
                    + accent("F")
                    + ".";
                cx.open(save_retry_file(outcome.batch).saying(ok(headline) + later));
            }
            Decision::Retry { .. } | Decision::Resend(_) => {
                let reader = Reader::new("Approved", Vec::new());
                cx.open(Self { reader, summary, outcome, campaign, batches: Query::default() });
            }
        }
    }

    fn batch(&self) -> Option<&Batch> {
        self.batches.value.iter().flatten().find(|batch| batch.batch == self.outcome.batch)
    }
}

impl View for Done {
    fn scope(&self) -> Scope {
        Scope::Outcome
    }

    fn sync(&mut self, cx: &mut Cx) {
        self.batches.sync(cx, cx.session.holds_revision(), BATCHES);
        let mut lines = self.summary.clone();
        lines.extend(["The service sends them, so you can close this, or quit.".into(), Text::default()]);
        lines.extend(self.batch().into_iter().flat_map(|batch| describe_batch(batch, &cx.session)));
        let is_linked = cx.session.outage.is_none();
        let keys = [
            ("c", "Stop this batch", is_linked && self.batch().and_then(cannot_stop).is_none()),
            ("P", "Pause all sending", is_linked),
            ("r", "See the reach", true),
            ("Esc", "Close", true),
        ];
        let keys = keys.into_iter().filter(|key| key.2).map(|(key, does, _)| accent(key) + " " + does);
        lines.extend([Text::default(), Text::join(keys, "   ")]);
        self.reader.paragraphs = lines;
    }

    fn unavailable(&self, action: Action, _: &Session) -> Option<String> {
        self.batch().filter(|_| action == Action::Cancel).and_then(cannot_stop).map(Into::into)
    }

    fn act(&mut self, action: Action, cx: &mut Cx) {
        match action {
            Action::Cancel => cx.open(Confirm::new(batch_target(self.outcome.batch), Decision::Cancel)),
            Action::Report => cx.go(Tab::Campaigns, self.campaign.clone()),
            _ => self.reader.act(action, cx),
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        self.reader.draw(canvas, area, session);
    }
}
