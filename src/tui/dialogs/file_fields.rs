//! What the forms that read or write a file have in common.

use std::{
    env, io,
    path::{self, Path, PathBuf},
};

use crate::{
    client::output_file::OutputFile,
    files::{FileError, FileOption, InputFile, OptionWording, Region, Style},
    protocol::Fault,
    tui::{
        context::{Cx, Effect},
        session::ConsoleSession,
        ui::{Choice, ChoiceField, Fields, TextField},
    },
};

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

/// Reads a path as a person types it, with `~/` for their home.
pub fn parse_path(typed: &str) -> Result<PathBuf, String> {
    // Dropping a file on a terminal types its path in quotes.
    let typed = typed.trim_matches(['\'', '"']);
    if typed.is_empty() || typed == "-" {
        return Err("File: type a file's path on the machine that the console runs on.".into());
    }
    if let Some(rest) = typed.strip_prefix("~/")
        && let Some(home) = env::home_dir()
    {
        return Ok(home.join(rest));
    }
    Ok(typed.into())
}

/// Opens a regular file. A device or a pipe is refused, as it would take the keyboard or never end.
pub fn open_input(typed: &str) -> Result<InputFile, Fault> {
    let path = parse_path(typed).map_err(Fault::Invalid)?;
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(Fault::Invalid(format!("{} is not a file. Name the file itself", path.display())));
    }
    Ok(InputFile::open(&path)?)
}

/// The field for the country of numbers that lack their code. It starts as it was last left.
#[derive(Clone, Copy)]
pub struct CountryField(TextField);

impl CountryField {
    pub fn add(fields: &mut Fields, session: &ConsoleSession) -> Self {
        let hint = "Such as India, for phone numbers that are written without their country code.";
        Self(fields.add_line("Country", &session.country, hint))
    }

    pub fn read(self, fields: &Fields, cx: &mut Cx) -> Result<Option<Region>, String> {
        let country = fields.parse(self.0)?;
        let typed = fields.text(self.0);
        if typed != cx.session.country {
            cx.effects.push(Effect::RememberCountry(typed.clone()));
            cx.session.country = typed;
        }
        Ok(country)
    }
}

/// The two fields that say where a CSV file goes and what it is for.
pub struct OutputFields {
    path: TextField,
    style: ChoiceField<Style>,
}

impl OutputFields {
    /// Adds the fields, filled in with a file's name and the likelier style.
    pub fn add(fields: &mut Fields, file_name: &str, usual_style: Style) -> Self {
        let mut styles = [
            Choice::new(
                Style::Spreadsheet,
                "a spreadsheet",
                "Opens in Excel with every digit and script intact.",
            ),
            Choice::new(Style::Plain, "an upload", "Plain CSV, for a provider's dashboard or a script."),
        ];
        if matches!(usual_style, Style::Plain) {
            styles.reverse();
        }
        Self {
            path: fields.add_output_path(
                "File",
                file_name,
                "A new file, on the machine that the console runs on.",
            ),
            style: fields.add_choice("Made for", styles),
        }
    }

    pub fn read(&self, fields: &Fields) -> Result<OutputChoice, String> {
        Ok(OutputChoice { path: parse_path(&fields.text(self.path))?, style: fields.picked(&self.style) })
    }
}

/// What was entered in the [`OutputFields`].
pub struct OutputChoice {
    pub path: PathBuf,
    pub style: Style,
}

/// Creates a file that must not exist yet. A disk can be slow, so this belongs on a worker.
pub fn create(path: &Path) -> Result<OutputFile, Fault> {
    OutputFile::create(path).map_err(|error| cannot_write(path, &error))
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Fault {
    Fault::Invalid(format!("cannot write {}: {error}. Pick another name", path.display()))
}

/// Spells a path in full, since the person may not know which folder the console runs in.
pub fn full_path(path: &Path) -> String {
    path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}
