//! The Templates screen: Meta's category beside our own check, with those at risk first.

use ratatui::layout::Rect;

use super::{
    context::{Cx, Pending, arrived},
    dialogs::Pager,
    keymap::{KeyAction, KeyScope},
    query::Query,
    session::ConsoleSession,
    ui::{
        Canvas, Column, DisplayRow, FilterBox, ListCursor, Text, Typed, accent, danger, muted, ok, strong,
        warn,
        words::{self, fact},
    },
    view::View,
};
use crate::{
    domain::{
        records::{Quality, Template, TemplateStatus},
        types::Category,
    },
    protocol::templates::{ListTemplates, RiskLevel, TemplateList, TemplateRow},
    text::counted,
};

const COLUMNS: [Column; 7] = [
    Column::new("TEMPLATE", 20).up_to(36),
    Column::new("LANG", 5).optional(2),
    Column::new("AT META", 10).up_to(14),
    Column::new("STATUS", 8).optional(3),
    Column::new("READS AS", 11).up_to(16).optional(1),
    Column::new("RISK", 11).up_to(13),
    Column::new("QUALITY", 7).optional(4),
];

/// The list of templates, with a pane for the one under the cursor.
#[derive(Default)]
pub struct TemplatesScreen {
    list: Query<ListTemplates>,
    refreshing: Option<Pending<TemplateList>>,
    filter: FilterBox,
    cursor: ListCursor,
    /// The id of the template under the cursor.
    chosen: Option<String>,
}

impl TemplatesScreen {
    fn rows(&self) -> Vec<&TemplateRow> {
        let search = self.filter.text().to_lowercase();
        let matches = |row: &&TemplateRow| {
            let Template { name, language, category, status, .. } = &row.template;
            search.split_whitespace().all(|word| {
                let all = format!("{name} {language} {category} {status}").to_lowercase();
                match word.strip_prefix('!') {
                    Some(unwanted) => unwanted.is_empty() || !all.contains(unwanted),
                    None => all.contains(word),
                }
            })
        };
        let Ok(list) = self.list.shown() else { return Vec::new() };
        list.templates.iter().filter(matches).collect()
    }

    fn current(&self) -> Option<&TemplateRow> {
        self.rows().get(self.cursor.index).copied()
    }
}

/// Returns a template's status at Meta, styled by whether it can be sent.
pub fn status(template: &Template) -> Text {
    let word = template.status.to_string().to_lowercase();
    match &template.status {
        status if status.is_sendable() => word.into(),
        TemplateStatus::Pending | TemplateStatus::InAppeal => accent(word),
        _ => danger(word),
    }
}

fn row(row: &TemplateRow) -> DisplayRow {
    let template = &row.template;
    let risk = match row.risk.as_ref().map(|risk| risk.level) {
        Some(RiskLevel::Pending) => danger("Meta notice"),
        Some(RiskLevel::Recategorised) => danger("moved"),
        Some(RiskLevel::Promotional) => danger("promotional"),
        Some(RiskLevel::Unclear) => warn("unclear"),
        None => muted("-"),
    };
    // A marketing template that reads as marketing is no cause for alarm.
    let verdict = match template.category {
        Category::Utility => words::verdict(row.check.verdict),
        _ => muted(format!("  {}", row.check.verdict.name())),
    };
    DisplayRow::from([
        Text::from(&template.name),
        muted(&template.language),
        template.category.to_string().to_lowercase().into(),
        status(template),
        verdict,
        risk,
        template.quality.as_ref().map_or("-".into(), Quality::to_string).to_lowercase().into(),
    ])
}

fn describe(row: &TemplateRow) -> Vec<Text> {
    let template = &row.template;
    let mut lines = Vec::new();
    if let Some(risk) = &row.risk {
        lines.extend([fact("Risk", danger(&risk.why)), fact("Remedy", &risk.remedy)]);
    }
    if let Some(reason) = &template.rejected_reason {
        lines.push(fact("Rejected", danger(reason)));
    }
    lines.extend(words::message(&template.content, Some(&row.check)));
    lines.push(Text::default());
    lines.extend(words::judgement(&row.check, 4));
    let pending = template.pending_category.map(|category| danger(format!(", soon {category}")));
    lines.push(fact(
        "At Meta",
        status(template) + format!(" as {}", template.category) + pending.unwrap_or_default(),
    ));
    lines.push(fact("Account", muted(&row.waba_id)));
    lines
}

impl View for TemplatesScreen {
    fn scope(&self) -> KeyScope {
        if self.filter.editing { KeyScope::Filter } else { KeyScope::Templates }
    }

    fn sync(&mut self, cx: &mut Cx) {
        match arrived(&mut self.refreshing) {
            Some(Ok(TemplateList { could_not_check: None, .. })) => {
                self.list.invalidate();
                cx.say("Fetched from Meta.");
            }
            Some(Ok(TemplateList { could_not_check: Some(why), .. })) => cx.open(could_not_check(&why)),
            Some(Err(fault)) => cx.open(could_not_check(&fault.to_string())),
            None => {}
        }
        self.list.sync(cx, cx.session.status.revision, ListTemplates { refresh: false });
        let rows = self.rows();
        let found = rows.iter().position(|row| Some(&row.template.id) == self.chosen.as_ref());
        self.cursor.follow(found, rows.len());
        self.chosen = self.current().map(|row| row.template.id.clone());
    }

    fn unavailable(&self, action: KeyAction, session: &ConsoleSession) -> Option<String> {
        let why = match action {
            KeyAction::Complete => "This filter has no fields to complete.",
            _ if self.filter.editing => return None,
            KeyAction::Open | KeyAction::Copy if self.chosen.is_none() => "There is no template here.",
            KeyAction::Back if self.filter.text().is_empty() => "There is nothing to clear.",
            KeyAction::Refresh if !session.status.can_send => "The service has no token to ask Meta with.",
            KeyAction::Refresh if self.refreshing.is_some() => "Meta is being asked.",
            _ => return None,
        };
        Some(why.into())
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        if self.filter.act(action) {
            return;
        }
        match (action, self.current()) {
            (KeyAction::Refresh, _) => self.refreshing = Some(cx.call(ListTemplates { refresh: true })),
            (KeyAction::Open, Some(row)) => cx.open(Pager::new(&row.template.name, describe(row))),
            (KeyAction::Copy, Some(row)) => cx.copy(row.template.content.lines().join("\n")),
            _ => {
                self.cursor.act(action, self.rows().len());
            }
        }
        self.chosen = self.current().map(|row| row.template.id.clone());
    }

    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        self.filter.typed(typed, |_| Ok(()));
    }

    fn advice(&self, _: &ConsoleSession) -> Option<Text> {
        let list = self.list.value.as_ref()?;
        Some(match (&list.could_not_check, list.templates.iter().filter(|row| row.risk.is_some()).count()) {
            (Some(why), _) => warn(format!("This list may be out of date: {why}")),
            (None, 0) if list.templates.is_empty() => return None,
            (None, 0) => {
                ok("No utility template looks at risk.") + muted(" The check can refuse, but cannot certify.")
            }
            (None, risky) => {
                warn(counted(risky as u64, "template puts", "templates put") + " the account at risk.")
                    + " Details give the remedy."
            }
        })
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let area = self.filter.draw(canvas, area, "Part of a name, or words such as utility !approved");
        let rows = self.rows();
        let (list, pane) = if rows.is_empty() { (area, Rect::ZERO) } else { canvas.with_detail(area, 9) };
        let number = self.list.shown().map(|_| format!(" {}", rows.len())).unwrap_or_default();
        let inside = canvas.panel(list, strong("Templates") + self.filter.title() + number);
        let listed = self.list.value.as_ref().and_then(|list| list.listed_at);
        let note = listed.map(|at| format!("from Meta at {}", session.stamp(at))).unwrap_or_default();
        canvas.corner(list, if self.refreshing.is_some() { accent("asking Meta…") } else { muted(note) });
        let Some(current) = rows.get(self.cursor.index) else {
            let why = match self.list.shown() {
                Err(instead) => instead,
                Ok(_) if !self.filter.text().is_empty() => "No template matches.".into(),
                Ok(_) => "No templates yet. They are read from Meta once meta.access_token and meta.waba_ids are set in the service's config.".into(),
            };
            return canvas.notice(inside, &[why]);
        };
        canvas.table(inside, &COLUMNS, &self.cursor, rows.len(), |index| row(rows[index]));
        let inside = canvas.panel(pane, strong(&current.template.name));
        canvas.paragraphs(inside, &describe(current));
    }
}

fn could_not_check(why: &str) -> Pager {
    Pager::new("Could not check with Meta", vec![danger(words::sentence(why))])
}
