//! The first step: whether the message has a utility version at all, and the ways on from there.

use ratatui::layout::Rect;

use super::{Bench, drafting::Drafting, filling::Filling, following::Following, frame, split};
use crate::{
    category::{self, UtilityVersion},
    domain::template::{Category, Content, Draft},
    protocol::{
        Fault,
        decide::Action as Decision,
        holds::ListHolds,
        templates::{ListTemplates, OpenWorkbench, Suggestion, TemplateRow, Workbench, checkable},
    },
    tui::{
        context::{Cx, Pending, Service, arrived},
        dialogs::{Confirm, Target},
        keymap::{Action, Scope},
        session::Session,
        templates::status,
        ui::{self, Canvas, Column, Cursor, Text, danger, muted, ok, strong, warn, words},
        view::View,
    },
};

const COLUMNS: [Column; 2] =
    [Column::new("WHAT YOU CAN DO", 28).up_to(44), Column::new("", 20).up_to(500).optional(1)];

const SAME: &str = "Meta has approved it. Check that it says the same thing as the capped message.";

enum Way {
    Retry,
    Follow(Box<TemplateRow>, Draft),
    Continue(Draft),
    Split(Draft),
    Use(Box<Suggestion>),
    Write(Draft),
}

pub struct Choosing {
    target: Target,
    example: Option<String>,
    loading: Option<Pending<(Workbench, Vec<Way>)>>,
    /// `None` until it is fetched, and again after another step, which may have changed the draft.
    loaded: Option<Result<(Bench, Vec<Way>), Fault>>,
    cursor: Cursor,
}

impl Choosing {
    pub fn new(target: Target, under_cursor: Option<&str>) -> Self {
        let ids = &target.selection.ids;
        let example = under_cursor.filter(|id| ids.is_empty() || ids.iter().any(|marked| marked == id));
        let example = example.map(str::to_owned).or(ids.first().cloned());
        Self { target, example, loading: None, loaded: None, cursor: Cursor::default() }
    }
}

fn load(
    service: &mut Service<'_>,
    campaign: Option<String>,
    example: Option<String>,
) -> Result<(Workbench, Vec<Way>), Fault> {
    let mut hold = example;
    for states in ["held", "capped_again", "blocked"] {
        if hold.is_none() {
            let call = ListHolds {
                campaign: campaign.clone(),
                filter: format!("state:{states}"),
                limit: 1,
                ..ListHolds::default()
            };
            hold = service.call(call)?.rows.pop().map(|row| row.id);
        }
    }
    let hold = hold.ok_or_else(|| Fault::Refused("no hold in this campaign can be re-sent".into()))?;
    let about = service.call(OpenWorkbench { hold })?;
    let mut ways = Vec::new();
    if let Some(draft) = about.draft.clone() {
        let catalogue = service.call(ListTemplates { refresh: false })?.templates;
        if let Some(row) = catalogue.into_iter().find(|row| super::following::is_of(&draft, &about, row)) {
            ways.push(Way::Follow(Box::new(row), draft.clone()));
        }
        ways.push(Way::Continue(draft));
    }
    let mut body = "";
    match &about.utility_version {
        Some(UtilityVersion::None) => ways.insert(0, Way::Retry),
        Some(UtilityVersion::Split { utility, .. }) => {
            ways.push(Way::Split(split::draft(&about, utility, "update")))
        }
        Some(UtilityVersion::Whole) => {
            body = about.original.as_ref().map_or("", |row| &row.template.content.body)
        }
        None => {}
    }
    ways.extend(about.suggestions.iter().cloned().map(Box::new).map(Way::Use));
    ways.push(Way::Write(split::draft(&about, body, "update")));
    if !matches!(ways[0], Way::Retry) {
        ways.push(Way::Retry);
    }
    Ok((about, ways))
}

impl Way {
    /// The text that this way starts from.
    fn content(&self) -> Option<Content> {
        match self {
            Self::Retry => None,
            Self::Use(suggestion) => Some(suggestion.template.template.content.clone()),
            Self::Follow(_, draft) | Self::Continue(draft) | Self::Split(draft) | Self::Write(draft) => {
                Some(draft.content())
            }
        }
    }

    fn describe(&self, bench: &Bench) -> [Text; 2] {
        let about = &bench.about;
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
                    match bench.caution() {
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

fn finding(bench: &Bench) -> Vec<Text> {
    let about = &bench.about;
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
                + " Re-send it only if it was about the person's own order, account or booking."
        }
    }];
    lines.extend(about.cannot_resend.iter().map(|why| danger("Cannot re-send: ") + words::sentence(why)));
    lines.push(Text::default());
    if let Some(original) = &about.original {
        let shown = original.template.content.with_values(&about.original_values);
        lines.extend(words::message(&shown, Some(&category::judge(&checkable(&shown)))));
    }
    if let Some(UtilityVersion::Split { marketing, .. }) = &about.utility_version {
        lines.push(words::fact("Promotion", marketing.replace('\n', " ")));
    }
    lines.extend(bench.costs());
    lines
}

impl View for Choosing {
    fn scope(&self) -> Scope {
        Scope::Choosing
    }

    fn sync(&mut self, cx: &mut Cx) {
        if let Some(loaded) = arrived(&mut self.loading) {
            self.cursor = Cursor::default();
            self.loaded =
                Some(loaded.map(|(about, ways)| (Bench { about, target: self.target.clone() }, ways)));
        }
        if self.loaded.is_none() && self.loading.is_none() && cx.session.outage.is_none() {
            let (campaign, example) = (self.target.selection.campaign.clone(), self.example.clone());
            self.loading = Some(cx.work(|service| load(service, campaign, example)));
        }
    }

    fn unavailable(&self, action: Action, _: &Session) -> Option<String> {
        (action == Action::Open && !matches!(self.loaded, Some(Ok(_))))
            .then(|| "There is nothing to choose yet.".into())
    }

    fn act(&mut self, action: Action, cx: &mut Cx) {
        match (action, &self.loaded) {
            (Action::Back, _) => cx.close(),
            (Action::Open, Some(Ok((bench, ways)))) => {
                let bench = bench.clone();
                match &ways[self.cursor.index] {
                    Way::Retry => {
                        return cx.open(Confirm::new(bench.target, Decision::Retry { not_before: None }));
                    }
                    Way::Use(suggestion) => {
                        return cx.open(Filling::new(
                            bench,
                            suggestion.template.template.clone(),
                            &suggestion.vars,
                        ));
                    }
                    Way::Follow(row, draft) => cx.open(Following::new(bench, draft.clone(), *row.clone())),
                    Way::Continue(draft) | Way::Split(draft) | Way::Write(draft) => {
                        cx.open(Drafting::new(bench, draft, Category::Utility));
                    }
                }
                self.loaded = None;
            }
            (_, Some(Ok((_, ways)))) => _ = self.cursor.act(action, ways.len()),
            _ => {}
        }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        const STEP: &str = "Re-send as utility";
        let Some(Ok((bench, ways))) = &self.loaded else {
            let inside = frame(canvas, area, STEP, &self.target);
            let fault = self.loaded.as_ref().and_then(|loaded| loaded.as_ref().err());
            let text = fault.map_or(muted("Loading…"), |fault| danger(words::sentence(&fault.to_string())));
            return canvas.notice(inside, &[text]);
        };
        let inside = bench.frame(canvas, area, STEP, session);
        let (top, _) = ui::split_bottom(inside, ways.len().min(4) as u16 + 2);
        let used = top.height - canvas.paragraphs(ui::split_left(top, 110).0, &finding(bench)).height;
        let (list, below) = ui::split_top(ui::split_top(inside, used + 1).1, ways.len().min(6) as u16 + 1);
        if let Some(content) = ways[self.cursor.index].content() {
            let advice =
                matches!(ways[self.cursor.index], Way::Use(_)).then(|| bench.caution().unwrap_or(SAME));
            let lines: Vec<_> = advice.map(warn).into_iter().chain(words::message(&content, None)).collect();
            canvas.paragraphs(ui::split_top(below, 1).1, &lines);
        }
        canvas.table(list, &COLUMNS, &self.cursor, ways.len(), |index| ways[index].describe(bench).into());
    }
}
