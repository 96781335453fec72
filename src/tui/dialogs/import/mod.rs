//! Importing a file: say which, check how it was read, then let it run.

mod fields;

use std::sync::{Arc, OnceLock};

use fields::{ImportFields, WORDING};
use ratatui::layout::Rect;

use super::{FIELD_NAMES, Form, FormProgress, Pager, open_input};
use crate::{
    client::import::{FileImport, ImportError, ImportPlan, ImportRun, Importer},
    domain::types::BatchId,
    files::{FileKind, ReadProgress, Rejected},
    protocol::Fault,
    text::{count, counted},
    tui::{
        context::{Cx, Pending, Service, arrived},
        keymap::{KeyAction, KeyScope},
        session::{ConsoleSession, Millis},
        theme::StyleRole,
        ui::{
            Canvas, Fields, Text, accent, danger, muted, ok, strong, warn,
            words::{self, fact},
        },
        view::View,
    },
};

/// How many rejected lines the check lists, which must fit above its buttons.
const LISTED_BEFORE: usize = 3;
/// How many rejected lines, and how many warnings, are listed after the import.
const LISTED_AFTER: usize = 200;
const PROGRESS_EVERY: Millis = 200;

/// Asks which file to import and how, starting from this campaign and retry file.
pub fn import(campaign: &str, retry_of: Option<BatchId>) -> Form {
    let mut fields = Fields::default();
    let import_fields = ImportFields::add(&mut fields, campaign, retry_of);
    Form::new("Import a file", "Check the file", move |fields, cx| {
        let options = import_fields.read(fields, &cx.session)?;
        let importer = Importer::new(options, cx.session.now()).map_err(|error| fault(error).to_string())?;
        let chosen = ChosenFile { path: fields.text(import_fields.file), importer };
        let to_rehearse = chosen.clone();
        let rehearsal = cx.work(move |service| to_rehearse.rehearse(service));
        Ok(FormProgress::after(rehearsal, move |rehearsal, cx| {
            if !rehearsal.has_rows {
                cx.open(Pager::new("No row can be imported", rehearsal.lines));
            } else {
                cx.open(review(chosen.clone(), rehearsal.lines));
            }
        }))
    })
    .saying("Name the file and its campaign. The check says if more is needed.")
    .with_fields(fields)
}

/// Shows how the file was read, and asks whether to import it.
fn review(chosen: ChosenFile, lines: Vec<Text>) -> Form {
    let mut form = Form::new("Import this?", "Import", move |_, cx| {
        let importing = Importing::start(chosen.clone(), cx);
        cx.close_all();
        cx.open(importing);
        Ok(FormProgress::Done)
    });
    for line in lines {
        form = form.saying(line);
    }
    form
}

fn fault(error: ImportError) -> Fault {
    error.into_fault(WORDING)
}

/// A path as it was typed, with the options for importing it.
#[derive(Clone)]
struct ChosenFile {
    path: String,
    importer: Importer,
}

/// What reading the whole file showed.
struct Rehearsal {
    has_rows: bool,
    lines: Vec<Text>,
}

impl ChosenFile {
    fn open(&self, service: &mut Service<'_>) -> Result<(FileImport, ImportPlan), Fault> {
        let import = self.importer.open(open_input(&self.path)?).map_err(fault)?;
        let plan = self.importer.plan(std::slice::from_ref(&import), service).map_err(fault)?;
        Ok((import, plan))
    }

    fn rehearse(&self, service: &mut Service<'_>) -> Result<Rehearsal, Fault> {
        let (mut import, plan) = self.open(service)?;
        import.rehearse::<Fault>(|_| Ok(()))?;

        let counts = import.file.counts();
        let layout = import.file.layout();
        let kind = import.file.kind;
        let mut lines = vec![strong(counted(counts.imported, "row", "rows")) + format!(" of {kind}.")];
        lines.extend(plan.explanation(WORDING).map(warn));
        if kind == FileKind::Table {
            let columns = layout.columns.iter().map(|(field, header)| muted(format!("{field}=")) + header);
            lines.push(fact("Campaign", plan.terms.campaign.as_deref().unwrap_or_default()));
            lines.push(fact("Capped", count(import.capped())));
            lines.push(fact("Columns", Text::join(columns, "; ")));
        }
        // Only so many lines fit, so the warnings come first.
        let mut notes: Vec<String> =
            layout.notes.iter().map(|note| note.worded(FIELD_NAMES)).chain(import.notes(WORDING)).collect();
        notes.sort_by_key(|note| !note.starts_with("Warning"));
        lines.extend(rejections(&import, LISTED_BEFORE));
        lines.extend(notes.into_iter().map(|note| fact("Note", note)));
        Ok(Rehearsal { has_rows: counts.imported + counts.replies + counts.no_consent > 0, lines })
    }

    /// Imports the file and describes the result. It fills `progress` in once the file is open.
    fn send(&self, service: &mut Service<'_>, progress: &OnceLock<ReadProgress>) -> Result<Vec<Text>, Fault> {
        let (mut import, plan) = self.open(service)?;
        progress.get_or_init(|| import.file.progress.clone());
        let mut run = ImportRun::new(plan);
        run.send(&mut import, service, || {}).map_err(fault)?;
        let totals = run.finish(service)?;

        let counts = import.file.counts();
        let mut lines = vec![ok(totals.sentence())];
        lines.extend(totals.outcome().into_iter().map(strong));
        lines.push(muted("To take it back, press i on the Held screen."));
        lines.extend(rejections(&import, LISTED_AFTER));
        for warning in Rejected::grouped(&counts.warnings, FIELD_NAMES).into_iter().take(LISTED_AFTER) {
            lines.push(fact("Warning", warning));
        }
        Ok(lines)
    }
}

fn rejections(import: &FileImport, listed: usize) -> Vec<Text> {
    let counts = import.file.counts();
    let mut lines = Vec::new();
    if counts.rejected > 0 {
        lines.push(fact("Rejected", warn(counted(counts.rejected, "row", "rows"))));
    }
    lines.extend(
        Rejected::grouped(&counts.rejections, FIELD_NAMES)
            .into_iter()
            .take(listed)
            .map(|fault| fact("", fault)),
    );
    lines
}

/// Shows a running import's progress, and then its result.
struct Importing {
    pager: Pager,
    progress: Arc<OnceLock<ReadProgress>>,
    running: Option<Pending<Vec<Text>>>,
}

impl Importing {
    fn start(chosen: ChosenFile, cx: &mut Cx) -> Self {
        let progress = Arc::new(OnceLock::new());
        let shared = progress.clone();
        let running = cx.work(move |service| chosen.send(service, &shared));
        Self { pager: Pager::new("Import", Vec::new()), progress, running: Some(running) }
    }

    fn progress_bar(&self) -> Text {
        let progress = self.progress.get();
        let read = progress.map_or(0, ReadProgress::bytes_read);
        let total = progress.and_then(|progress| progress.total).unwrap_or(1);
        accent("Importing ") + words::bar(read, total, 30, StyleRole::Accent)
    }
}

impl View for Importing {
    fn scope(&self) -> KeyScope {
        KeyScope::Reader
    }

    fn sync(&mut self, cx: &mut Cx) {
        match arrived(&mut self.running) {
            Some(Ok(lines)) => self.pager.paragraphs = lines,
            Some(Err(fault)) => {
                let why = danger(words::sentence(&fault.to_string()));
                self.pager.paragraphs = vec![why, "Importing the file again is safe.".into()];
            }
            None if self.running.is_some() => {
                self.pager.paragraphs = vec![self.progress_bar()];
                cx.wake(cx.session.clock + PROGRESS_EVERY);
            }
            None => {}
        }
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        (action == KeyAction::Back && self.running.is_some()).then(|| "The import is still running.".into())
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        self.pager.act(action, cx);
    }

    fn unsaved(&self) -> Option<&'static str> {
        self.running.is_some().then_some("The import would stop part way. Importing the file again is safe.")
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        self.pager.draw(canvas, area, session);
    }
}
