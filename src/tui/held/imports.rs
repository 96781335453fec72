//! The files that were imported, and taking one back.

use ratatui::layout::Rect;

use super::Level;
use crate::{
    client::import::{describe, undo},
    protocol::imports::{ImportRow, ImportState, ListImports, PreviewUndo, UndoImport, UndoPreview},
    text::{count, listed},
    tui::{
        context::{Cx, Pending, arrived},
        dialogs::{DecisionTarget, Form, FormProgress},
        keymap::{KeyAction, KeyScope},
        places::Links,
        query::Query,
        session::ConsoleSession,
        ui::{Canvas, Column, DisplayRow, ListCursor, Text, accent, muted, strong, warn, words},
        view::View,
    },
};

const COLUMNS: [Column; 7] = [
    Column::new("WHEN", 12).optional(2),
    Column::new("FILE", 16).up_to(40),
    Column::new("INTO", 12).up_to(24),
    Column::number("ROWS", 7),
    Column::new("STATE", 10),
    Column::new("IMPORT", 8).optional(1),
    Column::new("BY", 8).up_to(20).optional(3),
];

/// The level that lists the imports, newest first.
#[derive(Default)]
pub struct ImportList {
    query: Query<ListImports>,
    cursor: ListCursor,
    previewing: Option<Pending<UndoPreview>>,
}

impl ImportList {
    fn rows(&self) -> &[ImportRow] {
        self.query.shown().map_or(&[], Vec::as_slice)
    }

    fn current(&self) -> Option<&ImportRow> {
        self.rows().get(self.cursor.index)
    }
}

fn ask_to_undo(preview: &UndoPreview) -> Form {
    let import = preview.import.import;
    let form = Form::new("Undo this import?", "Undo", move |_, cx| {
        Ok(FormProgress::closing(cx.call(UndoImport { import }), move |()| {
            format!("Import {import} is undone.")
        }))
    });
    undo::changes(preview)
        .into_iter()
        .fold(form.saying(strong(words::sentence(&describe(&preview.import)))), Form::saying)
}

fn cells(import: &ImportRow, session: &ConsoleSession) -> DisplayRow {
    let names: Vec<String> =
        import.files.iter().map(|path| path.rsplit('/').next().unwrap_or(path).to_owned()).collect();
    let campaign = import.campaign.as_deref().unwrap_or("-");
    let state = import.state.to_string();
    DisplayRow::from([
        muted(session.stamp(import.at)),
        listed(&names).into(),
        if import.retry_of.is_some() { muted("retry: ") + campaign } else { campaign.into() },
        count(import.rows).into(),
        match import.state {
            ImportState::Imported => state.into(),
            ImportState::Unfinished => warn(state),
            ImportState::Undone | ImportState::Replaced => muted(state),
        },
        muted(import.import.to_string()),
        muted(&import.by),
    ])
}

impl Level for ImportList {
    fn target(&self) -> Option<DecisionTarget> {
        None
    }
}

impl View for ImportList {
    fn scope(&self) -> KeyScope {
        KeyScope::Imports
    }

    fn sync(&mut self, cx: &mut Cx) {
        if self.query.sync(cx, cx.session.status.revision, ListImports) {
            self.cursor.follow(None, self.rows().len());
        }
        match arrived(&mut self.previewing) {
            Some(Ok(preview)) => cx.open(ask_to_undo(&preview)),
            Some(Err(fault)) => cx.refuse(words::sentence(&fault.to_string())),
            None => {}
        }
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        let why = match (action, self.current().map(|import| import.state)) {
            (KeyAction::Undo | KeyAction::Copy, None) => "Nothing has been imported yet.",
            (KeyAction::Undo, Some(ImportState::Undone | ImportState::Replaced)) => {
                "This import no longer counts."
            }
            _ => return None,
        };
        Some(why.into())
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        match (action, self.current().map(|import| import.import)) {
            (KeyAction::Undo, Some(import)) => {
                self.previewing = Some(cx.call(PreviewUndo { import }));
                cx.say("Working out what would change…");
            }
            (KeyAction::Copy, Some(import)) => cx.copy(import.to_string()),
            _ => _ = self.cursor.act(action, self.rows().len()),
        }
    }

    fn links(&self) -> Links {
        let Some(import) = self.current() else { return Links::default() };
        Links { campaign: import.campaign.clone(), batch: import.retry_of, ..Links::default() }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        let inside = canvas.panel(area, muted("Held › ") + strong("Imports"));
        if self.rows().is_empty() {
            let empty =
                Text::from("Nothing has been imported yet. Press ") + accent("I") + " to import a file.";
            return canvas.notice(inside, &[self.query.shown().err().unwrap_or(empty)]);
        }
        canvas.table(inside, &COLUMNS, &self.cursor, self.rows().len(), |index| {
            cells(&self.rows()[index], session)
        });
    }
}
