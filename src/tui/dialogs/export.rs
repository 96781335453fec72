//! Writing files: a group of a campaign's people, and a retry file.

use std::{
    fs::{self, File},
    io::{self, BufWriter},
    os::unix::fs::OpenOptionsExt,
    path::{self as paths, Path},
};

use super::{Form, Reader, Step, path};
use crate::{
    domain::{audience::Cohort, ids::BatchId, text::counted},
    files::{Style, write_cohort, write_retry_file},
    protocol::{Fault, audience::ReadCohort, decide::GetRetryFile},
    tui::ui::{Field, Fields, Text, ok, strong, warn, words::fact},
};

const FILE: &str = "File";
const FOR: &str = "For";
const SPREADSHEET: (&str, &str) = ("a spreadsheet", "Opens in Excel with every digit and script intact.");
const UPLOAD: (&str, &str) = ("an upload", "Plain CSV, for a provider's dashboard or a script.");
const WHERE: &str = "A new file, on the machine that the console runs on.";

fn style(fields: &Fields) -> Style {
    if fields.text(FOR) == UPLOAD.0 { Style::Plain } else { Style::Spreadsheet }
}

/// Writes a new file that only its owner can read, and leaves none behind on failure. Gives its full path.
fn create<T>(
    path: &Path,
    write: impl FnOnce(BufWriter<File>) -> Result<io::Result<T>, Fault>,
) -> Result<(String, T), Fault> {
    let failed =
        |error| Fault::Invalid(format!("cannot write {}: {error}. Pick another name", path.display()));
    let file = File::options().write(true).create_new(true).mode(0o600).open(path).map_err(failed)?;
    let written = write(BufWriter::new(file)).and_then(|written| written.map_err(failed));
    let written = written.inspect_err(|_| _ = fs::remove_file(path))?;
    Ok((paths::absolute(path).map_err(failed)?.display().to_string(), written))
}

/// `first` is the cohort that the form starts on.
pub fn export(campaign: String, first: Option<Cohort>) -> Form {
    let mut cohorts = Cohort::ALL.map(|(_, name, who)| (name, format!("People who {who}.")));
    cohorts.rotate_left(first.map_or(0, |cohort| cohort as usize));
    let name = campaign.replace(|c: char| !c.is_alphanumeric(), "-") + ".csv";
    Form::new(format!("Export from {campaign}"), "Write the file", move |fields, cx| {
        let cohort: Cohort = fields.text("Who").parse()?;
        let (path, style, campaign) = (path(&fields.text(FILE))?, style(fields), campaign.clone());
        let written = cx.work(move |service| {
            let fetch = |after| service.call(ReadCohort { campaign: campaign.clone(), cohort, after });
            create(&path, |file| write_cohort(file, style, fetch))
        });
        Ok(Step::after(written, |(path, people), cx| {
            let lines = vec![ok(format!("Wrote {}.", counted(people, "person", "people"))), fact(FILE, path)];
            cx.close();
            cx.open(Reader::new("Exported", lines));
        }))
    })
    .with(Field::choice("Who", cohorts))
    .with(Field::line(FILE, &name, WHERE))
    .with(Field::choice(FOR, [SPREADSHEET, UPLOAD]))
}

pub fn save_retry_file(batch: BatchId) -> Form {
    Form::new("Save the retry file", "Write the file", move |fields, cx| {
        let (path, style) = (path(&fields.text(FILE))?, style(fields));
        let written = cx.work(move |service| {
            let retry = service.call(GetRetryFile { batch })?;
            let (path, ()) = create(&path, |file| Ok(write_retry_file(file, style, &retry.rows)))?;
            Ok((path, retry))
        });
        Ok(Step::after(written, |(path, retry), cx| {
            let mut lines = vec![
                ok(format!("Wrote {}.", counted(retry.rows.len() as u64, "person", "people"))),
                fact(FILE, path),
                fact("Upload by", strong(cx.session.local(retry.upload_by))),
                fact("Then", "import the provider's report on it: press b, pick this batch, and press I."),
                Text::default(),
            ];
            lines.extend(retry.warnings.iter().map(|warning| warn("! ").then(warn(warning))));
            cx.close();
            cx.open(Reader::new("Ready to upload", lines));
        }))
    })
    .with(Field::line(FILE, &format!("retry-{batch}.csv"), WHERE))
    .with(Field::choice(FOR, [UPLOAD, SPREADSHEET]))
}
