//! Saving a retry file: as part of its approval, or again later.

use std::{cell::RefCell, rc::Rc};

use ratatui::layout::Rect;

use super::{
    Form, FormProgress, Pager,
    file_fields::{OutputChoice, OutputFields, cannot_write, create, full_path},
    preview::warnings,
};
use crate::{
    client::{
        output_file::OutputFile,
        retry_file::{self, RetryFileError},
    },
    domain::types::BatchId,
    files::Style,
    protocol::{
        Fault,
        decide::{GetRetryFile, RetryFile},
    },
    tui::{
        context::{Cx, Pending, Service, arrived},
        keymap::{KeyAction, KeyScope},
        session::ConsoleSession,
        ui::{
            Canvas, Fields, Text, danger, muted, ok, strong,
            words::{self, fact},
        },
        view::View,
    },
};

const FORM_TITLE: &str = "Save the retry file";
const READY_TITLE: &str = "Ready to upload";
const WRITE_LATER: &str = "To write the file later, press b, pick this batch, and press F.";

/// A retry file that has been created and is still empty. Dropping it removes the file.
pub struct EmptyRetryFile {
    file: OutputFile,
    style: Style,
}

/// A retry file that has been written.
struct SavedRetryFile {
    full_path: String,
    content: RetryFile,
}

impl EmptyRetryFile {
    fn create(OutputChoice { path, style }: OutputChoice) -> Result<Self, Fault> {
        Ok(Self { file: create(&path)?, style })
    }

    fn fill(self, call: GetRetryFile, service: &mut Service<'_>) -> Result<SavedRetryFile, Fault> {
        let path = self.file.path().to_owned();
        match retry_file::save(service, call, self.file, self.style) {
            Ok(content) => Ok(SavedRetryFile { full_path: full_path(&path), content }),
            Err(RetryFileError::Fetch(fault)) => Err(fault),
            Err(RetryFileError::Write(error)) => Err(cannot_write(&path, &error)),
        }
    }
}

impl SavedRetryFile {
    fn describe(&self, session: &ConsoleSession) -> Vec<Text> {
        let mut lines = vec![
            ok(format!("Wrote {}.", retry_file::people(&self.content))),
            fact("File", &self.full_path),
            fact("Upload by", strong(session.local(self.content.upload_by))),
            fact("Then", "import the provider's report on it: press b, pick this batch, and press I."),
            Text::default(),
        ];
        lines.extend(warnings(&self.content.warnings));
        lines
    }
}

fn add_fields(fields: &mut Fields, batch: BatchId) -> OutputFields {
    OutputFields::add(fields, &format!("retry-{batch}.csv"), Style::Plain)
}

/// Asks where the file of a retry that is not spent yet should go, creates it, and puts it in `slot`.
pub fn choose_path(plan: BatchId, slot: Rc<RefCell<Option<EmptyRetryFile>>>) -> Form {
    let mut fields = Fields::default();
    let output = add_fields(&mut fields, plan);
    Form::new(FORM_TITLE, "Write the file", move |fields, cx| {
        let choice = output.read(fields)?;
        let created = cx.work(move |_| EmptyRetryFile::create(choice));
        let slot = slot.clone();
        Ok(FormProgress::after(created, move |file, cx| {
            slot.replace(Some(file));
            cx.close();
        }))
    })
    .saying("Writing the file spends the retry. Until then, nothing is approved.")
    .with_fields(fields)
}

/// Asks where to write the file of a batch that was approved earlier.
pub fn save_retry_file(batch: BatchId) -> Form {
    let mut fields = Fields::default();
    let output = add_fields(&mut fields, batch);
    Form::new(FORM_TITLE, "Write the file", move |fields, cx| {
        let choice = output.read(fields)?;
        let saved = cx.work(move |service| {
            EmptyRetryFile::create(choice)?.fill(GetRetryFile { batch, is_another_copy: true }, service)
        });
        Ok(FormProgress::after(saved, |saved, cx| {
            let lines = saved.describe(&cx.session);
            cx.close();
            cx.open(Pager::new(READY_TITLE, lines));
        }))
    })
    .with_fields(fields)
}

/// Fills the file of a retry that has just been spent, and says what came of it.
pub struct WritingRetryFile {
    /// Says what the approval did.
    summary: Vec<Text>,
    saving: Option<Pending<SavedRetryFile>>,
    pager: Pager,
}

impl WritingRetryFile {
    pub fn start(file: EmptyRetryFile, batch: BatchId, summary: Vec<Text>, cx: &mut Cx) -> Self {
        let saving =
            cx.work(move |service| file.fill(GetRetryFile { batch, is_another_copy: false }, service));
        Self { summary, saving: Some(saving), pager: Pager::new(FORM_TITLE, vec![muted("Writing…")]) }
    }
}

impl View for WritingRetryFile {
    fn scope(&self) -> KeyScope {
        KeyScope::Reader
    }

    fn sync(&mut self, cx: &mut Cx) {
        let Some(saved) = arrived(&mut self.saving) else { return };
        let mut lines = self.summary.clone();
        match saved {
            Ok(saved) => {
                lines.extend(saved.describe(&cx.session));
                self.pager = Pager::new(READY_TITLE, lines);
            }
            Err(fault) => {
                lines.push(danger(words::sentence(&fault.to_string())));
                lines.push(WRITE_LATER.into());
                self.pager = Pager::new("The file was not written", lines);
            }
        }
    }

    fn unavailable(&self, action: KeyAction, _: &ConsoleSession) -> Option<String> {
        (action == KeyAction::Back && self.saving.is_some())
            .then(|| "The file is still being written.".into())
    }

    fn act(&mut self, action: KeyAction, cx: &mut Cx) {
        self.pager.act(action, cx);
    }

    fn unsaved(&self) -> Option<&'static str> {
        self.saving.is_some().then_some("The retry file is still being written.")
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &ConsoleSession) {
        self.pager.draw(canvas, area, session);
    }
}
