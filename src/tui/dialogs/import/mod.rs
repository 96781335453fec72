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
            BETWEEN_PATHS, Canvas, Fields, Text, accent, danger,
            key_advice::with_keys,
            muted, ok, strong, warn,
            words::{self, fact},
        },
        view::View,
    },
};

/// How many rejected lines the check lists for each file.
const LISTED_BEFORE: usize = 3;
/// How many rejected lines, and how many warnings, are listed after the import.
const LISTED_AFTER: usize = 200;
const PROGRESS_EVERY: Millis = 200;

/// Asks which file to import and how, starting from this campaign and retry file.
pub fn import(campaign: &str, retry_of: Option<BatchId>, session: &ConsoleSession) -> Form {
    let mut fields = Fields::default();
    let import_fields = ImportFields::add(&mut fields, campaign, retry_of, session);
    Form::new("Import a file", "Check the file", move |fields, cx| {
        let options = import_fields.read(fields, cx)?;
        let importer = Importer::new(options, cx.session.now()).map_err(|error| fault(error).to_string())?;
        let chosen = ChosenFiles { paths: fields.text(import_fields.file), importer };
        let to_rehearse = chosen.clone();
        let rehearsal = cx.work(move |service| to_rehearse.rehearse(service));
        Ok(FormProgress::reviewing(rehearsal, move |rehearsal, cx| {
            let said = Text::join(rehearsal.lines.clone(), " ").to_string();
            if !rehearsal.has_rows {
                cx.open(Pager::new("No row can be imported", rehearsal.lines));
            } else {
                cx.open(review(chosen.clone(), rehearsal.lines));
            }
            said
        }))
    })
    .saying("Name the file and its campaign. The check says if more is needed.")
    .with_fields(fields)
}

/// Shows how the file was read, and asks whether to import it.
fn review(chosen: ChosenFiles, lines: Vec<Text>) -> Form {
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

/// The paths as they were typed, with the options for importing them.
#[derive(Clone)]
struct ChosenFiles {
    paths: String,
    importer: Importer,
}

/// What reading the files to their ends showed.
struct Rehearsal {
    has_rows: bool,
    lines: Vec<Text>,
}

impl ChosenFiles {
    /// Opens every file first, so that a fault in any header stops the import before it changes anything.
    fn open(&self, service: &mut Service<'_>) -> Result<(Vec<FileImport>, ImportPlan), Fault> {
        let open = |path: &str| self.importer.open(open_input(path.trim())?).map_err(fault);
        let paths = self.paths.trim_end_matches(BETWEEN_PATHS).split(BETWEEN_PATHS);
        let imports = paths.map(open).collect::<Result<Vec<_>, _>>()?;
        let plan = self.importer.plan(&imports, service).map_err(fault)?;
        Ok((imports, plan))
    }

    fn rehearse(&self, service: &mut Service<'_>) -> Result<Rehearsal, Fault> {
        let (mut imports, plan) = self.open(service)?;
        let mut has_rows = false;
        let mut lines = Vec::from_iter(plan.explanation(WORDING).map(warn));
        lines.extend(plan.terms.campaign.iter().map(|campaign| fact("Campaign", campaign)));
        for import in &mut imports {
            import.rehearse::<Fault>(|_| Ok(()))?;
            let counts = import.file.counts();
            has_rows |= counts.imported + counts.replies + counts.no_consent > 0;
            // What every file has in common is said once.
            let of_file: Vec<_> =
                how_it_was_read(import).into_iter().filter(|line| !lines.contains(line)).collect();
            lines.extend(of_file);
        }
        if lines.iter().any(|line| line.to_string().contains('[')) {
            lines.push(muted("Names in [brackets] are fields of the form. Go back shows them."));
        }
        // Where a field would mend it, the form asks for that field at once.
        let faults = imports
            .iter()
            .flat_map(|import| Rejected::grouped(&import.file.counts().rejections, FIELD_NAMES));
        if let Some(fault) = faults.take(1).find(|fault| !has_rows && fault.contains('[')) {
            return Err(Fault::Invalid(format!("no row can be imported yet: {fault}")));
        }
        Ok(Rehearsal { has_rows, lines })
    }

    /// Imports the files and describes the result. It fills `progress` in once they are open.
    fn send(
        &self,
        service: &mut Service<'_>,
        progress: &OnceLock<Vec<ReadProgress>>,
    ) -> Result<Vec<Text>, Fault> {
        let (mut imports, plan) = self.open(service)?;
        progress.get_or_init(|| imports.iter().map(|import| import.file.progress.clone()).collect());
        let mut run = ImportRun::new(plan);
        for import in &mut imports {
            run.send(import, service, || {}).map_err(fault)?;
        }
        let totals = run.finish(service)?;

        let mut lines = vec![ok(totals.sentence())];
        lines.extend(totals.outcome().iter().map(|said| strong(with_keys(said))));
        lines.push(muted("To take it back, press i on Home."));
        for import in &imports {
            lines.extend(rejections(import, LISTED_AFTER));
            let warnings = Rejected::grouped(&import.file.counts().warnings, FIELD_NAMES);
            lines.extend(warnings.into_iter().take(LISTED_AFTER).map(|warning| fact("Warning", warning)));
        }
        Ok(lines)
    }
}

fn short_name(import: &FileImport) -> &str {
    import.file.name.rsplit('/').next().unwrap_or_default()
}

fn how_it_was_read(import: &FileImport) -> Vec<Text> {
    let layout = import.file.layout();
    let kind = import.file.kind;
    let rows = counted(import.file.counts().imported, "row", "rows");
    let capped =
        if kind == FileKind::Table { format!(", {} capped", count(import.capped())) } else { String::new() };
    let mut lines = vec![strong(format!("{}: {rows}", short_name(import))) + format!(" of {kind}{capped}.")];
    if kind == FileKind::Table {
        let columns = layout.columns.iter().map(|(field, header)| muted(format!("{field}=")) + header);
        lines.push(fact("Columns", Text::join(columns, "; ")));
    }
    let mut notes: Vec<String> =
        layout.notes.iter().map(|note| note.worded(FIELD_NAMES)).chain(import.notes(WORDING)).collect();
    notes.sort_by_key(|note| !note.starts_with("Warning"));
    lines.extend(rejections(import, LISTED_BEFORE));
    lines.extend(notes.iter().map(|note| fact("Note", with_keys(note))));
    lines
}

fn rejections(import: &FileImport, listed: usize) -> Vec<Text> {
    let counts = import.file.counts();
    let mut lines = Vec::new();
    if counts.rejected > 0 {
        lines.push(fact(
            "Rejected",
            warn(counted(counts.rejected, "row", "rows")) + format!(" of {}", short_name(import)),
        ));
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
    progress: Arc<OnceLock<Vec<ReadProgress>>>,
    running: Option<Pending<Vec<Text>>>,
}

impl Importing {
    fn start(chosen: ChosenFiles, cx: &mut Cx) -> Self {
        let progress = Arc::new(OnceLock::new());
        let shared = progress.clone();
        let running = cx.work(move |service| chosen.send(service, &shared));
        Self { pager: Pager::new("Import", Vec::new()), progress, running: Some(running) }
    }

    fn progress_bar(&self) -> Text {
        let files = self.progress.get().map_or(&[][..], Vec::as_slice);
        let read = files.iter().map(ReadProgress::bytes_read).sum();
        let total = files.iter().filter_map(|file| file.total).sum::<u64>().max(1);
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
