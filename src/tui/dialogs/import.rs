//! Importing a file: say which, check how it was read, then let it run.

use std::{path::PathBuf, sync::Arc};

use parking_lot::Mutex;
use ratatui::layout::Rect;

use super::{Form, Reader, Step, path};
use crate::{
    client::time_input::When,
    domain::{
        codes,
        ids::BatchId,
        import::{Chunk, Imported, ReportedOutcome},
        policy::Zone,
        text::{count, counted},
    },
    files::{
        FileError, FileKind, FileOption, Import, InputFile, OptionWording, ReadOptions, ReadProgress,
        StatedOutcome,
    },
    protocol::{
        Fault,
        intake::{ImportReport, Sendable, SetCampaign},
    },
    tui::{
        context::{Cx, Pending, Service, arrived},
        keymap::{Action, Scope},
        session::Session,
        theme::Role,
        ui::{
            Canvas, Field, Fields, Text, accent, danger, muted, ok, strong, warn,
            words::{self, fact},
        },
        view::{Tab, View},
    },
};

/// Each field's label and hint.
#[rustfmt::skip]
const FIELDS: [(&str, &str); 15] = [
    ("File", "A report (CSV, TSV or xlsx), a send log or captured webhooks, on the machine that the console runs on."),
    ("Campaign", "The campaign that the rows belong to."),
    ("Country", "For numbers written without a country code, such as IN."),
    ("Finished at", "When the send ended, for failures with no time of their own. Otherwise their wait starts now."),
    ("Audience", "How many people it went to, if the report lists only failures."),
    ("Outcome", "For rows that state none: capped, failed, sent, delivered, read, or an error code."),
    ("Columns", "To change which columns are read, such as phone=Contact; status=Result"),
    ("Date order", "dmy or mdy, if the file does not make it plain."),
    ("Time zone", "For times that name no zone, such as Asia/Kolkata."),
    ("Sheet", "A workbook's sheet, by name."),
    ("Retry of", "The batch whose retry file this report answers, so that a second cap opens no new hold."),
    ("Template", "To make the rows sendable through Meta: the template that was sent."),
    ("Language", "That template's language, such as en."),
    ("Sent from", "The id of the number that sent it, if the account has several."),
    ("Variables", "Its values, where {column} reads the row, such as 1={name}; 2={order}"),
];

/// The form fields that stand for the options of reading a file.
pub const FIELD_NAMES: OptionWording = OptionWording {
    verb: "Set",
    name: |option| match option {
        FileOption::Columns => "[Columns]",
        FileOption::Country => "[Country]",
        FileOption::DateOrder => "[Date order]",
        FileOption::Outcome => "[Outcome]",
        FileOption::Sheet => "[Sheet]",
        FileOption::TimeZone => "[Time zone]",
    },
};

impl From<FileError> for Fault {
    fn from(error: FileError) -> Self {
        Self::Invalid(error.worded(FIELD_NAMES))
    }
}

/// Only a regular file: a device or a pipe would take the keyboard, or never end.
pub fn open_source(typed: &str) -> Result<InputFile, Fault> {
    let path: PathBuf = path(typed).map_err(Fault::Invalid)?;
    if path.metadata().is_ok_and(|about| !about.is_file()) {
        return Err(Fault::Invalid(format!("{} is not a file. Name the file itself", path.display())));
    }
    Ok(InputFile::open(&path)?)
}

#[derive(Clone)]
struct Order {
    file: String,
    options: ReadOptions,
    outcome: Option<StatedOutcome>,
    audience_size: Option<u64>,
    settings: ImportReport,
}

pub fn import(campaign: &str, retry_of: Option<BatchId>) -> Form {
    let form = Form::new("Import a file", "Check the file", |fields, cx| {
        let order = Order::read(fields, &cx.session)?;
        let trial = order.clone();
        Ok(Step::after(cx.work(move |_| trial.rehearse()), move |(rows, lines), cx| {
            let order = order.clone();
            let review = Form::new("Import this?", "Import", move |_, cx| {
                let importing = Importing::start(order.clone(), cx);
                cx.go(Tab::Held, None);
                cx.open(importing);
                Ok(Step::Done)
            });
            match rows {
                0 => cx.open(Reader::new("No row can be imported", lines)),
                _ => cx.open(lines.into_iter().fold(review, Form::saying)),
            }
        }))
    });
    let form = form.saying("Name the file and its campaign. The check says if more is needed.");
    FIELDS.iter().fold(form, |form, &(label, hint)| {
        let text = match label {
            "Campaign" => campaign.to_owned(),
            "Retry of" => retry_of.map(|batch| batch.to_string()).unwrap_or_default(),
            _ => String::new(),
        };
        form.with(Field::line(label, &text, hint))
    })
}

impl Order {
    fn read(fields: &Fields, session: &Session) -> Result<Self, String> {
        let list = |label| {
            let text = fields.text(label);
            text.split(';')
                .map(|item| item.trim().to_owned())
                .filter(|item| !item.is_empty())
                .collect::<Vec<_>>()
        };
        let zone = fields.parse::<Zone>("Time zone")?.map_or_else(|| session.zone().clone(), |zone| zone.0);
        let finished_at = fields.parse::<When>("Finished at")?.map(|at| at.finished(session.now(), &zone));
        if finished_at.is_some_and(|at| at > session.now()) {
            return Err("Finished at: that is in the future. Check the time zone".into());
        }
        let pair = |item: &String| match item.split_once('=') {
            Some((key, value)) => Ok((key.trim().to_owned(), value.to_owned())),
            None => Err("Variables: write each as KEY=VALUE, such as 1={name}"),
        };
        let sendable = match fields.parse("Template")? {
            Some(template) => Some(Sendable {
                template,
                language: fields.parse("Language")?.ok_or("Language: the template needs one, such as en")?,
                phone_number_id: fields.parse("Sent from")?,
                vars: list("Variables").iter().map(pair).collect::<Result<_, _>>()?,
            }),
            None => None,
        };
        let columns = list("Columns").iter().map(|choice| choice.parse()).collect::<Result<_, _>>()?;
        let (country, date_order) = (fields.parse("Country")?, fields.parse("Date order")?);
        let (campaign, retry_of) = (fields.text("Campaign"), fields.parse("Retry of")?);
        Ok(Self {
            file: fields.text("File"),
            options: ReadOptions { country, zone, date_order, columns, sheet: fields.parse("Sheet")? },
            outcome: fields.parse("Outcome")?,
            audience_size: fields.count("Audience")?,
            settings: ImportReport { campaign, finished_at, retry_of, sendable, ..ImportReport::default() },
        })
    }

    fn open(&self) -> Result<Import, Fault> {
        let import = Import::open(open_source(&self.file)?, &self.options, self.outcome)?;
        if self.settings.campaign.is_empty()
            && (import.kind == FileKind::Table || self.audience_size.is_some())
        {
            return Err(Fault::Invalid("Campaign: name the campaign that these rows belong to".into()));
        }
        Ok(import)
    }

    /// Reads the whole file and changes nothing. Gives its usable rows, and how it was understood.
    fn rehearse(&self) -> Result<(u64, Vec<Text>), Fault> {
        let (mut import, mut capped) = (self.open()?, 0);
        import.run(|chunk| {
            let imported = match chunk {
                Chunk::Report { rows, .. } => {
                    let cap = ReportedOutcome::Failed(Some(codes::CAPPED));
                    capped += rows.iter().filter(|row| row.outcome == cap).count() as u64;
                    rows.len()
                }
                Chunk::Sends(items) | Chunk::Webhooks(items) => items.len(),
            };
            Ok::<_, Fault>(Imported { imported: imported as u64, ..Imported::default() })
        })?;
        let (counts, layout) = (import.counts(), import.layout());
        let mut lines =
            vec![strong(counted(counts.imported, "row", "rows")) + format!(" of {}.", import.kind)];
        if import.kind == FileKind::Table {
            let columns = layout.columns.iter().map(|(field, header)| muted(format!("{field}=")) + header);
            lines.push(fact("Campaign", &self.settings.campaign));
            lines.push(fact("Capped", count(capped)));
            lines.push(fact("Columns", Text::join(columns, "; ")));
        }
        lines.extend(layout.notes.iter().map(|note| fact("Note", note.worded(FIELD_NAMES))));
        if counts.untimed_failures > 0 && self.settings.finished_at.is_none() {
            let failures = counted(counts.untimed_failures, "failure has", "failures have");
            lines.push(fact("Note", format!("{failures} no time, so the wait starts now.")));
        }
        lines.extend(rejections(&import, 3));
        Ok((counts.imported, lines))
    }

    fn run(
        mut self,
        service: &mut Service<'_>,
        progress: &Mutex<Option<ReadProgress>>,
    ) -> Result<Vec<Text>, Fault> {
        let mut import = self.open()?;
        *progress.lock() = Some(import.progress.clone());
        self.settings.source.clone_from(&import.name);
        import.run(|chunk| self.settings.send(chunk, &mut service.0))?;
        if let audience_size @ Some(_) = self.audience_size {
            service.call(SetCampaign {
                campaign: self.settings.campaign,
                audience_size,
                ..SetCampaign::default()
            })?;
        }
        let counts = import.counts();
        let mut lines = vec![ok(format!("Imported {}.", counted(counts.imported, "row", "rows")))];
        lines.extend(
            (counts.already_known > 0)
                .then(|| fact("Known", format!("{} of them already", count(counts.already_known)))),
        );
        lines.extend(rejections(&import, 200));
        let warnings = counts.warnings.iter().take(200);
        lines.extend(warnings.map(|warning| fact("Warning", warning.worded(FIELD_NAMES))));
        Ok(lines)
    }
}

fn rejections(import: &Import, listed: usize) -> Vec<Text> {
    let counts = import.counts();
    let total =
        (counts.rejected > 0).then(|| fact("Rejected", warn(counted(counts.rejected, "row", "rows"))));
    let lines = counts.rejections.iter().take(listed);
    total
        .into_iter()
        .chain(
            lines.map(|row| fact("", muted(format!("line {}: ", row.line)) + row.cause.worded(FIELD_NAMES))),
        )
        .collect()
}

struct Importing {
    reader: Reader,
    progress: Arc<Mutex<Option<ReadProgress>>>,
    running: Option<Pending<Vec<Text>>>,
}

impl Importing {
    fn start(order: Order, cx: &mut Cx) -> Self {
        let progress = Arc::<Mutex<Option<ReadProgress>>>::default();
        let shared = progress.clone();
        let running = Some(cx.work(move |service| order.run(service, &shared)));
        Self { reader: Reader::new("Import", Vec::new()), progress, running }
    }
}

impl View for Importing {
    fn scope(&self) -> Scope {
        Scope::Reader
    }

    fn sync(&mut self, cx: &mut Cx) {
        if let Some(ended) = arrived(&mut self.running) {
            self.reader.paragraphs = ended.unwrap_or_else(|fault| {
                vec![danger(words::sentence(&fault.to_string())), "Importing the file again is safe.".into()]
            });
        } else if self.running.is_some() {
            let progress = self.progress.lock();
            let (read, total) = progress.as_ref().map_or((0, 1), |p| (p.bytes_read(), p.total.unwrap_or(1)));
            self.reader.paragraphs = vec![accent("Importing ") + words::bar(read, total, 30, Role::Accent)];
            cx.wake(cx.session.clock + 200);
        }
    }

    fn unavailable(&self, action: Action, _: &Session) -> Option<String> {
        (action == Action::Back && self.running.is_some()).then(|| "The import is still running.".into())
    }

    fn act(&mut self, action: Action, cx: &mut Cx) {
        self.reader.act(action, cx);
    }

    fn unsaved(&self) -> Option<&'static str> {
        self.running.as_ref().map(|_| "The import would stop part way. Importing the file again is safe.")
    }

    fn draw(&self, canvas: &mut Canvas<'_>, area: Rect, session: &Session) {
        self.reader.draw(canvas, area, session);
    }
}
