//! From a capped message to a utility re-send: choose what to do, draft a template if none fits, follow
//! Meta's review, and fill it in. Checks here are for speed; the service makes them again.

mod choose;
mod draft;
mod fill;
mod new_draft;
mod review;
mod value_fields;

use std::collections::BTreeMap;

use ratatui::layout::Rect;
use value_fields::REASON_LABEL;

pub use choose::ChooseStep;

use super::{
    dialogs::DecisionTarget,
    session::ConsoleSession,
    ui::{
        self, Canvas, Fields, Text, muted, ok, strong, styled, warn,
        words::{self, fact},
    },
};
use crate::{
    category::{self, Judgement, UtilityVersion},
    domain::{
        records::{Content, Slot},
        rules::template_fill::{ValueSources, Variables},
    },
    protocol::templates::{Workbench, checkable},
    wording::Explained,
};

/// What every step works on.
#[derive(Clone)]
struct ResendContext {
    about: Workbench,
    target: DecisionTarget,
}

/// A template filled in for the example person, as far as it can be, and the verdict on that.
struct TrialFill {
    shown: Content,
    values: BTreeMap<String, String>,
    fault: Option<String>,
    judgement: Judgement,
}

impl ResendContext {
    fn try_out(
        &self,
        content: &Content,
        vars: &[(String, String)],
        row: Option<&BTreeMap<String, String>>,
    ) -> TrialFill {
        let sources = ValueSources { row, data: &self.about.data, original: &self.about.original_values };
        let fill = |content: &Content, vars: &[(String, String)]| {
            let variables = Variables::bind(content, vars).map_err(|error| error.meaning().into_owned())?;
            variables.fill(sources).map_err(|error| error.to_string())
        };
        // Each variable is filled in alone, so that a missing one does not hide the others from the verdict.
        let value = |slot: &Slot| {
            let (key, pattern) = vars.iter().find(|(key, _)| *key == slot.key())?;
            Some((key.clone(), sources.value_for(content, slot, pattern).ok()?))
        };
        let values = content.slots().iter().filter_map(value).collect();
        let shown = content.with_values(&values);
        TrialFill {
            judgement: category::judge(&checkable(&shown)),
            fault: fill(content, vars).err(),
            shown,
            values,
        }
    }

    fn preview(&self, trial: &TrialFill) -> Vec<Text> {
        let mut lines =
            vec![muted(format!("As {} would see it", words::person(self.about.recipient.as_ref())))];
        lines.extend(words::message(&trial.shown, Some(&trial.judgement)));
        if trial.shown.media.is_some() {
            lines.push(warn(format!(
                "Pictures are not read. To use the promotion's own, fill in \"{REASON_LABEL}\"."
            )));
        }
        if lines.len() > 1 { lines } else { Vec::new() }
    }

    /// Returns a warning when no utility template can say what the capped message said.
    fn caution(&self) -> Option<&'static str> {
        matches!(self.about.utility_version, Some(UtilityVersion::None)).then_some(
            "This is a different message, not the promotion that was capped. Send it only to someone who has a real order, account or booking that it is about.",
        )
    }

    fn costs(&self) -> Option<Text> {
        let resend = self.about.resend_cost.as_ref()?;
        let retry = self.about.retry_cost.as_ref()?;
        Some(fact("Cost", format!("about {resend} a message as utility, and {retry} as a retry")))
    }

    /// Draws a step's frame with the account's problems in it, and returns the room that is left inside.
    fn frame(&self, canvas: &mut Canvas<'_>, area: Rect, step: &str, session: &ConsoleSession) -> Rect {
        let inside = frame(canvas, area, step, &self.target);
        let standing = &self.about.standing;
        if !standing.is_empty() {
            canvas.corner(area, warn("account at risk"));
        } else if session.outage.is_none() {
            canvas.corner(area, ok("account good"));
        }
        let problems = standing.iter().map(|problem| {
            let role = words::severity(problem.severity);
            styled(role, "! ").then(styled(role, &problem.what)) + " " + &problem.cure
        });
        let (top, _) = ui::split_top(inside, inside.height / 4);
        let used = top.height - canvas.paragraphs(top, &problems.collect::<Vec<_>>()).height;
        ui::split_top(inside, used).1
    }
}

fn frame(canvas: &mut Canvas<'_>, area: Rect, step: &str, target: &DecisionTarget) -> Rect {
    canvas.popup(
        area,
        strong(step) + " · " + Text::from(&target.name).cut(24),
        area.width,
        area.height.into(),
    )
}

/// Draws the fields with their hint, and beside or below them the `results` of what was typed.
fn draw_editor(canvas: &mut Canvas<'_>, area: Rect, fields: &Fields, results: &[Text]) {
    let is_wide = area.width >= 120;
    let (form, rest) = if is_wide {
        ui::split_left(area, area.width / 2)
    } else {
        ui::split_top(area, (fields.height() + 1).min(area.height * 3 / 5))
    };
    let (boxes, hint) = ui::split_top(form, fields.height().min(form.height.saturating_sub(1)));
    fields.draw(canvas, boxes);
    canvas.paragraphs(ui::split_top(hint, is_wide.into()).1, &[fields.hint()]);
    let rest =
        if is_wide { ui::split_left(rest, 3).1 } else { ui::split_top(rest, (rest.height > 8).into()).1 };
    canvas.paragraphs(rest, results);
}
