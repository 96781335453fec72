//! Waiting for Meta's review, and reading back the category that it really gave.

use ratatui::layout::Rect;

use super::{ResendContext, draft::DraftStep, fill::FillStep, new_draft};
use crate::{
    category::UtilityVersion,
    domain::{
        records::{Draft, TemplateStatus, normalise_language},
        rules::send_checks,
        types::Category,
    },
    protocol::templates::{ListTemplates, TemplateList, TemplateRow, Workbench},
    tui::{
        context::{Cx, Pending, arrived},
        keymap::{KeyAction, KeyScope},
        query::Query,
        session::ConsoleSession,
        templates::status,
        ui::{
            self, Canvas, Text, accent, danger, muted, ok, strong,
            words::{self, fact},
        },
        view::View,
    },
};

/// The dialog that follows a submitted template until Meta has decided.
pub struct ReviewStep {
    context: ResendContext,
    draft: Draft,
    row: TemplateRow,
    catalogue: Query<ListTemplates>,
    refreshing: Option<Pending<TemplateList>>,
}

/// Returns whether `row` is what Meta has under this draft's name.
pub fn is_of(draft: &Draft, about: &Workbench, row: &TemplateRow) -> bool {
    row.template.name == draft.name
        && normalise_language(&row.template.language) == normalise_language(&draft.language)
        && about.waba_id.as_ref().is_none_or(|id| *id == row.waba_id)
}

impl ReviewStep {
    pub(super) fn new(context: ResendContext, draft: Draft, row: TemplateRow) -> Self {
        Self { context, draft, row, catalogue: Query::default(), refreshing: None }
    }

    fn promotion(&self) -> Option<&str> {
        match &self.context.about.utility_version {
            Some(UtilityVersion::Split { marketing, .. }) => Some(marketing),
            _ => None,
        }
    }

    fn finding(&self) -> Text {
        let template = &self.row.template;
        match send_checks::utility_refusal(template) {
            None => {
                ok("Meta approved it as UTILITY.")
                    + " Press "
                    + accent("Enter")
                    + " to fill it in and send it."
            }
            Some(_) if template.status == TemplateStatus::Pending => {
                accent("Meta is reviewing it.")
                    + " That takes from minutes to a day. You can leave, and press "
                    + accent("u")
                    + " on this campaign to come back."
            }
            Some(_) if template.status.is_sendable() && template.category != Category::Utility => {
                danger(format!("Meta approved it as {}, not as utility.", template.category))
                    + " Nothing can be sent with it. Go back, and approve the retry or reword it under a new name."
            }
            Some(refusal) => danger("It cannot be used. ") + refusal,
        }
    }
}

impl View for ReviewStep {
    fn scope(&self) -> KeyScope {
        KeyScope::Following
    }

    fn sync(&mut self, cx: &mut Cx) {
        if let Some(answer) = arrived(&mut self.refreshing) {
            match answer.map_or_else(|fault| Some(fault.to_string()), |list| list.could_not_check) {
                Some(why) => cx.refuse(format!("Could not check with Meta: {why}")),
                None => cx.say("Fetched from Meta."),
            }
            self.catalogue.invalidate();
        }
        let is_news = self.catalogue.sync(cx, cx.session.status.revision, ListTemplates { refresh: false });
        if is_news
            && let Some(list) = &self.catalogue.value
            && let Some(row) = list.templates.iter().find(|row| is_of(&self.draft, &self.context.about, row))
        {
            self.row = row.clone();
        }
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        match action {
            KeyAction::Open => send_checks::utility_refusal(&self.row.template),
            KeyAction::OtherHalf if self.promotion().is_none() => {
                Some("The message had no promotion to split off.".into())
            }
            KeyAction::Refresh if self.refreshing.is_some() => Some("Meta is being asked.".into()),
            _ => None,
        }
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match (action, self.promotion()) {
            (KeyAction::Open, _) => {
                cx.open(FillStep::new(self.context.clone(), self.row.template.clone(), &self.draft.vars));
            }
            (KeyAction::OtherHalf, Some(promotion)) => {
                let draft = new_draft::from_body(&self.context.about, promotion, Category::Marketing);
                cx.open(DraftStep::new(self.context.clone(), &draft, Category::Marketing));
            }
            (KeyAction::Refresh, _) => self.refreshing = Some(cx.call(ListTemplates { refresh: true })),
            _ => cx.close(),
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let inside = self.context.frame(canvas, area, "Meta's review", session);
        let template = &self.row.template;
        let mut lines = vec![
            self.finding(),
            Text::default(),
            fact("Template", strong(&template.name) + muted(format!(" {}", template.language))),
            fact("Status", status(template)),
            fact("Category", template.category.to_string()),
        ];
        if let Some(reason) = &template.rejected_reason {
            lines.push(fact("Reason", danger(reason)));
        }
        let may_be_used =
            template.status == TemplateStatus::Pending || send_checks::utility_refusal(template).is_none();
        if may_be_used && let Some(costs) = self.context.costs() {
            lines.push(costs);
        }
        lines.push(Text::default());
        lines.extend(words::message(&template.content, None));
        canvas.paragraphs(ui::split_left(inside, 110).0, &lines);
    }
}
