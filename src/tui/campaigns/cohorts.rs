//! The people of one cohort, read a stretch at a time as the cursor nears the end.

use ratatui::layout::Rect;
use strum::VariantArray;

use super::pages::tabs;
use crate::{
    domain::{
        reports::audience::Cohort,
        types::{Address, error_codes},
    },
    protocol::{
        Fault,
        audience::{CohortPage, CohortRow, ReadCohort},
    },
    text::counted,
    tui::{
        context::{Cx, Pending, arrived},
        dialogs,
        keymap::KeyAction,
        session::ConsoleSession,
        ui::{self, Canvas, Column, DisplayRow, ListCursor, Text, danger, muted, strong, words::sentence},
    },
    wording::Explained,
};

const COLUMNS: [Column; 5] = [
    Column::new("PERSON", 14).up_to(24),
    Column::new("OUTCOME", 20),
    Column::new("CODE", 6).optional(2),
    Column::new("LAST EVENT", 13).optional(1),
    Column::new("NAME", 8).up_to(40).optional(3),
];
/// How many rows are kept read below the cursor.
const AHEAD: usize = 200;

/// The list of one cohort, which loads more rows as it is scrolled.
pub struct Cohorts {
    campaign: String,
    cohort: Cohort,
    rows: Vec<CohortRow>,
    /// Where the next page starts. The first page has no such mark.
    after: Option<String>,
    has_more: bool,
    pending: Option<Pending<CohortPage>>,
    fault: Option<Fault>,
    /// The connection that `fault` happened on. A new one earns another try.
    fault_connection: u64,
    cursor: ListCursor,
}

impl Cohorts {
    pub fn of(campaign: String) -> Self {
        Self::showing(campaign, Cohort::Capped)
    }

    fn showing(campaign: String, cohort: Cohort) -> Self {
        Self {
            campaign,
            cohort,
            rows: Vec::new(),
            after: None,
            has_more: true,
            pending: None,
            fault: None,
            fault_connection: 0,
            cursor: ListCursor::default(),
        }
    }

    /// Returns the person under the cursor.
    pub fn person(&self) -> Option<Address> {
        self.rows.get(self.cursor.index).map(|row| row.recipient.clone())
    }

    pub fn sync(&mut self, cx: &mut Cx) {
        match arrived(&mut self.pending) {
            Some(Ok(page)) => {
                self.rows.extend(page.rows);
                self.has_more = page.next.is_some();
                self.after = page.next;
            }
            Some(Err(fault)) => {
                self.fault = Some(fault);
                self.fault_connection = cx.session.connection;
            }
            None if self.fault_connection != cx.session.connection => self.fault = None,
            None => {}
        }
        let is_idle = self.pending.is_none() && self.fault.is_none() && cx.session.outage.is_none();
        if is_idle && self.has_more && self.rows.len() < self.cursor.index + AHEAD {
            let call = ReadCohort {
                is_export: false,
                campaign: self.campaign.clone(),
                cohort: self.cohort,
                after: self.after.clone(),
            };
            self.pending = Some(cx.call(call));
        }
    }

    pub fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        let beside = |step: usize| {
            let cohort = Cohort::VARIANTS[(self.cohort as usize + step) % Cohort::VARIANTS.len()];
            Self::showing(self.campaign.clone(), cohort)
        };
        match (action, self.rows.get(self.cursor.index)) {
            (KeyAction::Next, _) => *self = beside(1),
            (KeyAction::Previous, _) => *self = beside(Cohort::VARIANTS.len() - 1),
            (KeyAction::Refresh, _) => *self = beside(0),
            (KeyAction::Export, _) => cx.open(dialogs::export(self.campaign.clone(), Some(self.cohort))),
            (KeyAction::Open, Some(row)) => cx.open(dialogs::person(&row.recipient)),
            (KeyAction::Copy, Some(row)) => cx.copy(row.recipient.to_string()),
            _ => {
                self.cursor.act(action, self.rows.len());
            }
        }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let inside = canvas.panel(area, strong(&self.campaign) + muted(": groups of people"));
        let people = counted(self.rows.len() as u64, "person", "people");
        canvas.corner(area, muted(if self.has_more { format!("{people} so far") } else { people }));
        let names: Vec<_> = Cohort::VARIANTS.iter().map(|cohort| cohort.name().replace('_', " ")).collect();
        canvas.put(inside, &tabs(&names, self.cohort as usize, inside.width.into()));
        canvas.put(ui::row(inside, 1), &format!("{}.", self.cohort.meaning()).into());
        let body = ui::split_top(inside, if inside.height > 12 { 3 } else { 2 }).1;
        match (&self.fault, &self.rows[..]) {
            (Some(fault), _) => {
                canvas.notice(body, &[danger(sentence(&fault.to_string())), "R tries again.".into()]);
            }
            (None, []) => canvas.notice(body, &[muted(if self.has_more { "Loading…" } else { "Nobody." })]),
            (None, rows) => canvas.table(body, &COLUMNS, &self.cursor, rows.len(), |index| {
                let row = &rows[index];
                DisplayRow::from([
                    Text::from(row.recipient.to_string()),
                    row.outcome.replace('_', " ").into(),
                    muted(row.code.map(error_codes::label).unwrap_or_default()),
                    muted(session.stamp(row.last_event_at)),
                    session.name(row.name.as_deref()).into(),
                ])
            }),
        }
    }
}
