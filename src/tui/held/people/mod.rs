//! The people who are held: their timers, and marking them for a decision.

mod draw;

use std::collections::BTreeSet;

use ratatui::layout::Rect;

use super::{Level, detail, window::HoldWindow};
use crate::{
    domain::{
        records::{Block, HoldReason},
        types::BatchId,
    },
    protocol::{
        decide::Selection,
        filter::{Field, Filter, HOLD_FIELDS},
        holds::{GetHold, HoldDetail, ListHolds, Sort},
    },
    text::{count, counted},
    tui::{
        context::Cx,
        dialogs::{DecisionTarget, Lookup},
        filter_values::FilterValues,
        keymap::{KeyAction, KeyScope},
        places::Links,
        query::Query,
        session::ConsoleSession,
        ui::{Canvas, FilterBox, Text, Typed, accent, muted, strong, words},
        view::View,
    },
};

const POSSIBLE_STOP: HoldReason = HoldReason::Blocked(Block::PossibleStop);

const SORTS: [(Sort, &str); 6] = [
    (Sort::Campaign, "campaign"),
    (Sort::RetryAt, "retry time"),
    (Sort::CappedAt, "cap time"),
    (Sort::ExpiresAt, "expiry"),
    (Sort::State, "state"),
    (Sort::Recipient, "number"),
];

/// The holds that a list is about, whatever is typed in its filter.
#[derive(Clone, Copy, Default, PartialEq)]
enum Subset {
    #[default]
    All,
    Batch(BatchId),
    PossibleStops,
}

/// The list of holds, of one campaign or of all.
#[derive(Default)]
pub struct PeopleList {
    campaign: Option<String>,
    subset: Subset,
    filter: FilterBox,
    values: FilterValues,
    with_closed: bool,
    sort: usize,
    descending: bool,
    window: HoldWindow,
    detail: Query<GetHold>,
    marks: BTreeSet<String>,
    last_mark: Option<String>,
    /// Every match is marked. It travels as the filter, and not as ids.
    all_marked: bool,
}

impl PeopleList {
    pub fn of_campaign(campaign: Option<String>) -> Self {
        Self { campaign, ..Self::default() }
    }

    pub fn of_batch(batch: BatchId) -> Self {
        Self { subset: Subset::Batch(batch), with_closed: true, ..Self::default() }
    }

    pub fn of_possible_stops() -> Self {
        Self { subset: Subset::PossibleStops, ..Self::default() }
    }

    /// Opens the list of every campaign's holds, with the filter ready for typing.
    pub fn searching() -> Self {
        let mut people = Self::default();
        people.filter.editing = true;
        people
    }

    fn full_filter(&self) -> String {
        let text = self.filter.text();
        let names_state = Filter::parse(text, HOLD_FIELDS).is_ok_and(|filter| filter.mentions(Field::State));
        let closed_too = if self.with_closed && !names_state { "state:any" } else { "" };
        let subset = match self.subset {
            Subset::All => String::new(),
            Subset::Batch(batch) => format!("batch:{batch}"),
            Subset::PossibleStops => format!("reason:{}", POSSIBLE_STOP.name()),
        };
        format!("{closed_too} {subset} {text}").trim().to_owned()
    }

    fn has_marks(&self) -> bool {
        self.all_marked || !self.marks.is_empty()
    }

    /// Counts the marks that the filter hides.
    fn hidden_marks(&self) -> u64 {
        // The service's count may be older than the marks.
        let unseen = self.marks.iter().filter(|id| self.window.index_of(id).is_none()).count();
        self.window.page().map_or(0, |page| page.marked_hidden).min(unseen as u64)
    }

    /// Returns the details of the row under the cursor, and never those of an earlier row.
    fn current_detail(&self) -> Option<&HoldDetail> {
        self.detail.value.as_ref().filter(|detail| Some(detail.row.id.as_str()) == self.example())
    }

    fn mark(&mut self, action: KeyAction, id: String, cx: &mut Cx) {
        let here = self.window.cursor.index;
        if action == KeyAction::Mark {
            if !self.marks.remove(&id) {
                self.marks.insert(id.clone());
            }
            self.window.act(KeyAction::Down);
        } else if let Some(from) = self.last_mark.as_ref().and_then(|id| self.window.index_of(id)) {
            let rows = (from.min(here)..=from.max(here)).filter_map(|index| self.window.get(index));
            self.marks.extend(rows.map(|row| row.id.clone()));
        } else {
            return cx.refuse("Mark a nearby row with Space first. For many rows, filter them and press *.");
        }
        self.last_mark = Some(id);
    }
}

impl Level for PeopleList {
    fn target(&self) -> Option<DecisionTarget> {
        // With the filter in the selection, a mark that it hides cannot act.
        let matching =
            Selection { campaign: self.campaign.clone(), filter: self.full_filter(), ..Selection::default() };
        let (ids, name) = if self.all_marked {
            let campaign = self.campaign.as_deref().unwrap_or("every campaign");
            (Vec::new(), format!("all of {campaign}{}", self.filter.title()))
        } else if self.marks.is_empty() {
            if !self.window.query.is_current() {
                return None;
            }
            let row = self.window.current()?;
            (vec![row.id.clone()], words::person(row.recipient.as_ref()))
        } else {
            let marked = self.marks.len() as u64;
            let hidden = self.hidden_marks();
            let mut name = counted(marked, "marked hold", "marked holds");
            if hidden > 0 {
                name =
                    format!("{} of {name} ({} hidden by the filter)", count(marked - hidden), count(hidden));
            }
            (Vec::from_iter(self.marks.clone()), name)
        };
        Some(DecisionTarget { selection: Selection { ids, ..matching }, name })
    }

    fn example(&self) -> Option<&str> {
        self.window.current().map(|row| row.id.as_str())
    }

    fn clears(&self) -> bool {
        self.has_marks() || self.filter.editing || !self.filter.text().is_empty()
    }
}

impl View for PeopleList {
    fn scope(&self) -> KeyScope {
        if self.filter.editing { KeyScope::Filter } else { KeyScope::People }
    }

    fn sync(&mut self, cx: &mut Cx) {
        self.values.suggest(&mut self.filter, HOLD_FIELDS, cx);
        let listing = ListHolds {
            campaign: self.campaign.clone(),
            filter: self.full_filter(),
            sort: SORTS[self.sort].0,
            descending: self.descending,
            ..ListHolds::default()
        };
        let has_new_rows = self.window.sync(cx, listing, &self.marks);
        if has_new_rows && let Some(page) = self.window.page() {
            for id in &page.marked_gone {
                self.marks.remove(id);
            }
        }
        if let Some(id) = self.example().map(str::to_owned) {
            self.detail.sync(cx, cx.session.holds_revision(), GetHold { id });
        }
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        use KeyAction::*;
        let detail = if self.has_marks() { None } else { self.current_detail() };
        let all_hidden = || !self.marks.is_empty() && self.hidden_marks() == self.marks.len() as u64;
        let why = match action {
            _ if self.filter.editing => return None,
            Mark | MarkRange | MarkAll | Open | Copy if self.example().is_none() => "there is no row here",
            // The rows on show are still those of the last filter or order.
            Mark | MarkRange | Open | Copy | Person | Suppress | Consent
                if !self.window.query.is_current() =>
            {
                "the list is still loading"
            }
            Mark | MarkRange if self.all_marked => "every match is marked; press * to start again",
            Approve | Resend | Cancel | Dismiss | RetryByFile if all_hidden() => {
                "every marked hold is hidden by the filter. Change it with /, or clear the marks with Esc"
            }
            Approve => detail?.cannot_retry.as_ref()?,
            Resend => detail?.cannot_resend.as_ref()?,
            Cancel => detail?.cannot_cancel.as_ref()?,
            Dismiss => detail?.cannot_dismiss.as_ref()?,
            _ => return None,
        };
        Some(words::sentence(why))
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        if action == KeyAction::Back && self.has_marks() && !self.filter.editing {
            self.marks.clear();
            self.all_marked = false;
            return;
        }
        if action == KeyAction::Complete {
            return self.filter.complete(|text| Filter::parse(text, HOLD_FIELDS).map(drop));
        }
        if self.filter.act(action) {
            // "All" meant the rows that were showing.
            self.all_marked = false;
            return;
        }
        match (action, self.window.current().cloned()) {
            (KeyAction::Sort, _) => self.sort = (self.sort + 1) % SORTS.len(),
            (KeyAction::Reverse, _) => self.descending = !self.descending,
            (KeyAction::ShowClosed, _) => {
                self.with_closed = !self.with_closed;
                self.all_marked = false;
            }
            (KeyAction::MarkAll, _) => {
                self.marks.clear();
                self.all_marked = !self.all_marked;
            }
            (KeyAction::Mark | KeyAction::MarkRange, Some(row)) => self.mark(action, row.id, cx),
            (KeyAction::Open, Some(row)) => {
                let hold = Lookup::new("Hold", GetHold { id: row.id }, detail::whole);
                cx.open(hold.linking(|hold| Links::of_hold(&hold.row)));
            }
            (KeyAction::Copy, Some(row)) => cx.copy(words::person(row.recipient.as_ref())),
            _ => self.window.act(action),
        }
    }

    fn typed(&mut self, typed: &Typed, _: &mut Cx) {
        self.filter.typed(typed, |text| Filter::parse(text, HOLD_FIELDS).map(drop));
    }

    fn links(&self) -> Links {
        match self.window.current() {
            Some(row) => Links::of_hold(row),
            None => Links { campaign: self.campaign.clone(), ..Links::default() },
        }
    }

    fn advice(&self, _: &ConsoleSession) -> Option<Text> {
        if !self.filter.editing && !self.has_marks() && self.window.current()?.reason == Some(POSSIBLE_STOP) {
            return Some(
                muted("Next: ")
                    + "read their words, and press "
                    + accent("C")
                    + " to say whether it is a stop.",
            );
        }
        let covered = match self.target()? {
            _ if self.filter.editing => return None,
            target if self.has_marks() => strong(target.name) + ".",
            _ => {
                Text::from("the row under the cursor. ")
                    + accent("Space")
                    + " marks more, "
                    + accent("*")
                    + " marks all."
            }
        };
        Some(muted("Decisions cover ") + covered)
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        self.draw_list(canvas, area, session);
    }
}
