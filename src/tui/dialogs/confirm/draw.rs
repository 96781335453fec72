//! Draws the confirmation: the preview or what came of it, and below that the way to answer.

use ratatui::layout::Rect;

use super::{Confirm, Phase, UNSURE};
use crate::{
    client::verbs,
    text::count,
    tui::{
        dialogs::{WIDTH, buttons, preview},
        session::ConsoleSession,
        theme::StyleRole,
        ui::{self, Canvas, Text, accent, danger, muted, strong, styled, warn, words},
    },
};

impl Confirm {
    pub(super) fn draw_popup(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let width = (WIDTH + 4).min(area.width.saturating_sub(4));
        let lines = canvas.wrap(&self.paragraphs(session), width);
        let prompt = canvas.wrap(&[self.prompt(session)], width);
        let title = strong(verbs::words(self.verb()).title) + " · " + &self.proposal.target.name;
        let inside = canvas.popup(area, title, width, lines.len() + 1 + prompt.len());
        let (above, foot) = ui::split_bottom(inside, prompt.len() as u16);
        let (text, _gap) = ui::split_bottom(above, 1);
        self.scroll.draw(canvas, text, &lines);
        canvas.lines(foot, &prompt);
    }

    fn paragraphs(&self, session: &ConsoleSession) -> Vec<Text> {
        let preview = match &self.phase {
            Phase::Loading(_) => return vec![muted("Checking every hold…")],
            Phase::NotDone(fault) => {
                return vec![danger("Nothing was done."), words::sentence(&fault.to_string()).into()];
            }
            Phase::Unsure(Some(why)) => return vec![danger(UNSURE), words::sentence(why).into()],
            Phase::Unsure(None) => return vec![danger(UNSURE)],
            Phase::Asking(preview) => preview.as_ref(),
            Phase::Committing(in_flight) => &in_flight.preview,
        };
        let mut paragraphs = preview::describe(preview, &self.proposal.decision, session);
        if let Some(caution) = &self.proposal.caution {
            paragraphs.insert(0, danger("! ").then(danger(caution)));
        }
        paragraphs
    }

    fn prompt(&self, session: &ConsoleSession) -> Text {
        if let Phase::Committing(in_flight) = &self.phase {
            return match in_flight.reply {
                Some(_) => muted("Recording…"),
                None => warn("The link dropped. When it is back, this shows what was done."),
            };
        }
        let Some(preview) = self.open_question() else {
            return accent("Esc ") + "Go back";
        };
        if let Some(obstacle) = self.obstacle(session) {
            return warn(obstacle);
        }
        let imperative = verbs::words(self.verb()).imperative;
        let Some(words) = self.must_type() else {
            return buttons(&format!("{imperative} {}", count(preview.eligible)), Some(self.focus));
        };
        let field = accent(&self.typed) + styled(StyleRole::Selected, " ");
        let purpose = format!(" and press Enter to {}: ", imperative.to_lowercase());
        Text::from("Type ") + strong(words) + purpose + field
    }
}
