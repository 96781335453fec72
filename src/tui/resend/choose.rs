//! The first step: whether the message has a utility version at all, and what can be done next.

use ratatui::layout::Rect;

use super::{ResendContext, draft::DraftStep, fill::FillStep, frame, new_draft, review::ReviewStep};
use crate::{
    category::{self, UtilityVersion},
    domain::{
        records::{Content, Draft},
        types::Category,
    },
    protocol::{
        Fault,
        decide::HoldAction,
        holds::ListHolds,
        templates::{ListTemplates, OpenWorkbench, Suggestion, TemplateRow, checkable},
    },
    tui::{
        context::{Cx, Pending, Service, arrived},
        dialogs::{Confirm, DecisionTarget},
        keymap::{KeyAction, KeyScope},
        session::ConsoleSession,
        templates::status,
        ui::{self, Canvas, Column, ListCursor, Text, danger, muted, ok, strong, warn, words},
        view::View,
    },
};

const COLUMNS: [Column; 2] =
    [Column::new("WHAT YOU CAN DO", 28).up_to(44), Column::new("", 20).up_to(500).optional(1)];

const SAME: &str = "Meta has approved it. Check that it says the same thing as the capped message.";

/// One thing that the operator can do next.
enum ResendChoice {
    /// Approve the retry instead.
    Retry,
    /// Follow Meta's review of a draft that was submitted.
    Follow(Box<TemplateRow>, Draft),
    Continue(Draft),
    /// Start a draft from the utility half of a mixed message.
    Split(Draft),
    /// Fill in a template that is already approved.
    Use(Box<Suggestion>),
    Write(Draft),
}

/// What the service said about the message, and the choices that follow from it.
struct LoadedChoices {
    context: ResendContext,
    choices: Vec<ResendChoice>,
}

/// The dialog that starts a re-send.
pub struct ChooseStep {
    target: DecisionTarget,
    /// The id of the hold whose message stands for the target's.
    example: Option<String>,
    loading: Option<Pending<LoadedChoices>>,
    /// This is `None` until it is fetched, and again after another step, which may have changed the draft.
    loaded: Option<Result<LoadedChoices, Fault>>,
    cursor: ListCursor,
}

impl ChooseStep {
    pub fn new(target: DecisionTarget, under_cursor: Option<&str>) -> Self {
        let ids = &target.selection.ids;
        let example = under_cursor.filter(|id| ids.is_empty() || ids.iter().any(|marked| marked == id));
        let example = example.map(str::to_owned).or(ids.first().cloned());
        Self { target, example, loading: None, loaded: None, cursor: ListCursor::default() }
    }
}

/// Returns the id of some hold of the campaign that could be re-sent.
fn any_hold(service: &mut Service<'_>, campaign: Option<&str>) -> Result<String, Fault> {
    for state in ["held", "capped_again", "blocked"] {
        let call = ListHolds {
            campaign: campaign.map(str::to_owned),
            filter: format!("state:{state}"),
            limit: 1,
            ..ListHolds::default()
        };
        if let Some(row) = service.call(call)?.rows.pop() {
            return Ok(row.id);
        }
    }
    Err(Fault::Refused("nobody in this campaign can get a utility message".into()))
}

fn load(
    service: &mut Service<'_>,
    target: DecisionTarget,
    example: Option<String>,
) -> Result<LoadedChoices, Fault> {
    let hold = match example {
        Some(hold) => hold,
        None => any_hold(service, target.selection.campaign.as_deref())?,
    };
    let about = service.call(OpenWorkbench { hold })?;
    let mut choices = Vec::new();
    if let Some(draft) = about.draft.clone() {
        let catalogue = service.call(ListTemplates { refresh: false })?.templates;
        if let Some(row) = catalogue.into_iter().find(|row| super::review::is_of(&draft, &about, row)) {
            choices.push(ResendChoice::Follow(Box::new(row), draft.clone()));
        }
        choices.push(ResendChoice::Continue(draft));
    }
    let mut body = "";
    match &about.utility_version {
        Some(UtilityVersion::None) => choices.insert(0, ResendChoice::Retry),
        Some(UtilityVersion::Split { utility, .. }) => {
            choices.push(ResendChoice::Split(new_draft::from_body(&about, utility, Category::Utility)));
        }
        Some(UtilityVersion::Whole) => {
            body = about.original.as_ref().map_or("", |row| &row.template.content.body);
        }
        None => {}
    }
    choices.extend(about.suggestions.iter().cloned().map(Box::new).map(ResendChoice::Use));
    choices.push(ResendChoice::Write(new_draft::from_body(&about, body, Category::Utility)));
    if !matches!(choices[0], ResendChoice::Retry) {
        choices.push(ResendChoice::Retry);
    }
    Ok(LoadedChoices { context: ResendContext { about, target }, choices })
}

impl ResendChoice {
    /// Returns the text that this choice starts from.
    fn content(&self) -> Option<Content> {
        match self {
            Self::Retry => None,
            Self::Use(suggestion) => Some(suggestion.template.template.content.clone()),
            Self::Follow(_, draft) | Self::Continue(draft) | Self::Split(draft) | Self::Write(draft) => {
                Some(draft.content())
            }
        }
    }

    fn describe(&self, context: &ResendContext) -> [Text; 2] {
        let about = &context.about;
        let replacing = if about.draft.is_some() { " (replaces your draft)" } else { "" };
        match self {
            Self::Retry => [
                "Approve the retry instead".into(),
                about.cannot_retry.as_ref().map_or(muted("the same message, after 24 h"), |why| {
                    warn("not for this one: ") + why.clone()
                }),
            ],
            Self::Follow(row, _) => [
                format!("Follow {}", row.template.name).into(),
                status(&row.template) + format!(" at Meta, as {}", row.template.category),
            ],
            Self::Continue(draft) => ["Continue your draft".into(), muted(&draft.name)],
            Self::Split(_) => {
                [Text::from("Split off the utility part") + replacing, muted("Meta reviews it first")]
            }
            Self::Use(suggestion) => {
                let template = &suggestion.template.template;
                [
                    Text::from("Use ") + strong(&template.name) + muted(format!(" {}", template.language)),
                    match context.caution() {
                        Some(_) => warn("different; for real orders only"),
                        None => muted("check that it says the same"),
                    },
                ]
            }
            Self::Write(_) => {
                [Text::from("Write a new template") + replacing, muted("Meta reviews it first")]
            }
        }
    }
}

fn finding(context: &ResendContext) -> Vec<Text> {
    let about = &context.about;
    let mut lines = vec![match &about.utility_version {
        Some(UtilityVersion::None) => {
            danger("This message has no utility version.")
                + " It is a promotion, and sending one as utility puts the account at risk."
                + if about.cannot_retry.is_none() { " Approve the retry instead." } else { "" }
        }
        Some(UtilityVersion::Split { .. }) => {
            warn("Part of this message is utility.")
                + " The promotion in it has to go in a marketing template of its own."
        }
        Some(UtilityVersion::Whole) => {
            ok("This message has a utility version:") + " it reads as utility as it stands."
        }
        None => {
            warn("This message's text is unknown.")
                + " Send it as utility only if it was about the person's own order, account or booking."
        }
    }];
    if let Some(why) = &about.cannot_resend {
        lines.push(danger("Cannot send it: ") + words::sentence(why));
    }
    lines.push(Text::default());
    if let Some(original) = &about.original {
        let shown = original.template.content.with_values(&about.original_values);
        lines.extend(words::message(&shown, Some(&category::judge(&checkable(&shown)))));
    }
    if let Some(UtilityVersion::Split { marketing, .. }) = &about.utility_version {
        lines.push(words::fact("Promotion", marketing.replace('\n', " ")));
    }
    if let Some(costs) = context.costs() {
        lines.push(costs);
    }
    lines
}

impl View for ChooseStep {
    fn scope(&self) -> KeyScope {
        KeyScope::Choosing
    }

    fn sync(&mut self, cx: &mut Cx) {
        if let Some(loaded) = arrived(&mut self.loading) {
            self.cursor = ListCursor::default();
            self.loaded = Some(loaded);
        }
        if self.loaded.is_none() && self.loading.is_none() && cx.session.outage.is_none() {
            let target = self.target.clone();
            let example = self.example.clone();
            self.loading = Some(cx.work(|service| load(service, target, example)));
        }
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        (action == KeyAction::Open && !matches!(self.loaded, Some(Ok(_))))
            .then(|| "There is nothing to choose yet.".into())
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match (action, &self.loaded) {
            (KeyAction::Back, _) => cx.close(),
            (KeyAction::Open, Some(Ok(LoadedChoices { context, choices }))) => {
                let context = context.clone();
                match &choices[self.cursor.index] {
                    ResendChoice::Retry => {
                        return cx.open(Confirm::new(context.target, HoldAction::Retry { not_before: None }));
                    }
                    ResendChoice::Use(suggestion) => {
                        return cx.open(FillStep::new(
                            context,
                            suggestion.template.template.clone(),
                            &suggestion.vars,
                        ));
                    }
                    ResendChoice::Follow(row, draft) => {
                        cx.open(ReviewStep::new(context, draft.clone(), *row.clone()));
                    }
                    ResendChoice::Continue(draft)
                    | ResendChoice::Split(draft)
                    | ResendChoice::Write(draft) => {
                        cx.open(DraftStep::new(context, draft, Category::Utility));
                    }
                }
                self.loaded = None;
            }
            (_, Some(Ok(loaded))) => {
                self.cursor.act(action, loaded.choices.len());
            }
            _ => {}
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        const STEP: &str = "Send a utility message";
        let Some(Ok(LoadedChoices { context, choices })) = &self.loaded else {
            let inside = frame(canvas, area, STEP, &self.target);
            let fault = self.loaded.as_ref().and_then(|loaded| loaded.as_ref().err());
            let text = fault.map_or(muted("Loading…"), |fault| danger(words::sentence(&fault.to_string())));
            return canvas.notice(inside, &[text]);
        };
        let inside = context.frame(canvas, area, STEP, session);
        let (top, _) = ui::split_bottom(inside, choices.len().min(4) as u16 + 2);
        let used = top.height - canvas.paragraphs(ui::split_left(top, 110).0, &finding(context)).height;
        let (list, below) = ui::split_top(ui::split_top(inside, used + 1).1, choices.len().min(6) as u16 + 1);
        if let Some(content) = choices[self.cursor.index].content() {
            let mut lines = Vec::new();
            if matches!(choices[self.cursor.index], ResendChoice::Use(_)) {
                lines.push(warn(context.caution().unwrap_or(SAME)));
            }
            lines.extend(words::message(&content, None));
            canvas.paragraphs(ui::split_top(below, 1).1, &lines);
        }
        canvas.table(list, &COLUMNS, &self.cursor, choices.len(), |index| {
            choices[index].describe(context).into()
        });
    }
}
