//! What the commands that read or write a user's table have in common.

use std::io::{self, IsTerminal};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::tz::TimeZone;
use serde_json::json;

use super::{Context, Error, Result, output};
use crate::{
    domain::types::Zone,
    files::{
        ColumnChoice, DateOrder, FileError, FileLayout, FileOption, OptionWording, ReadOptions, ReadProgress,
        Region, Rejected, Style,
    },
    text::count,
};

/// The flags that stand for the options of reading a file.
pub const FLAGS: OptionWording = OptionWording {
    verb: "Pass",
    name: |option| match option {
        FileOption::Columns => "--map",
        FileOption::Country => "--country",
        FileOption::DateOrder => "--date-order",
        FileOption::Outcome => "--outcome",
        FileOption::Sheet => "--sheet",
        FileOption::TimeZone => "--timezone",
    },
};

/// How many kinds of fault a person is shown for each file.
pub const FAULTS_SHOWN: usize = 20;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Reading the file")]
pub struct ReadArgs {
    /// The country of numbers written without their code, such as IN or +91
    #[arg(long, value_name = "CC")]
    country: Option<Region>,
    /// The zone of times written without one [default: the service's]
    #[arg(long, value_name = "ZONE")]
    timezone: Option<Zone>,
    /// Whether 08/11/2026 is day first (dmy) or month first (mdy), where no date in the file shows it
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// Read a field from this column, such as phone=Contact; with no column, from none
    #[arg(long, value_name = "FIELD=COLUMN")]
    map: Vec<ColumnChoice>,
    /// The workbook's sheet, where several hold phone numbers
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

impl ReadArgs {
    pub fn options(&self, default_zone: &TimeZone) -> ReadOptions {
        ReadOptions {
            campaign: None,
            country: self.country,
            zone: self.timezone.as_ref().map_or(default_zone, |zone| &zone.0).clone(),
            date_order: self.date_order,
            columns: self.map.clone(),
            sheet: self.sheet.clone(),
        }
    }
}

#[derive(Debug, clap::Args)]
pub struct StyleArgs {
    /// Write phones as +91…, for a provider's upload form or a script
    #[arg(long)]
    plain: bool,
    /// Write for Excel, with phones as ="+91…" so that it keeps every digit
    #[arg(long, conflicts_with = "plain")]
    spreadsheet: bool,
}

impl StyleArgs {
    /// Returns the style that was asked for, or `usual`. A terminal always gets its own.
    pub fn style(&self, usual: Style) -> Style {
        if io::stdout().is_terminal() {
            Style::Terminal
        } else if self.plain {
            Style::Plain
        } else if self.spreadsheet {
            Style::Spreadsheet
        } else {
            usual
        }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        Self::usage(error.worded(FLAGS))
    }
}

/// Says on standard error how a file's columns were understood.
pub fn show_layout(heading: &str, layout: &FileLayout) {
    output::remark(heading);
    output::remarks(layout.lines(FLAGS));
}

/// Lists faulty lines, which are the first of `total`. `kind` says what happened to them, such as `rejected`.
pub fn show_lines(context: &Context, file: &str, kind: &str, lines: &[Rejected], total: u64) -> Result {
    if context.json {
        let object = |fault: &Rejected| json!({"kind": kind, "file": file, "line": fault.line, "cause": fault.cause.worded(FLAGS)});
        return output::json_lines(lines.iter().map(object));
    }
    let kinds = Rejected::grouped(lines, FLAGS);
    for fault in kinds.iter().take(FAULTS_SHOWN) {
        output::remark(format_args!("  {kind}, {fault}"));
    }
    if kinds.len() > FAULTS_SHOWN || total > lines.len() as u64 {
        output::remark(format_args!("  … {} in all; --json lists them.", count(total)));
    }
    Ok(())
}

/// A progress bar. It is drawn on standard error if that is a terminal, and cleared when dropped.
pub struct ReadProgressBar {
    bar: ProgressBar,
    progress: ReadProgress,
}

impl ReadProgressBar {
    pub fn new(progress: ReadProgress) -> Self {
        let (bar, look) = match progress.total {
            Some(total) => (ProgressBar::new(total), "{wide_bar} {percent}%, {eta} left"),
            None => (ProgressBar::no_length(), "{spinner} {bytes} read"),
        };
        let style = ProgressStyle::with_template(look).unwrap_or_else(|_| ProgressStyle::default_bar());
        Self { bar: bar.with_style(style).with_finish(ProgressFinish::AndClear), progress }
    }

    pub fn update(&self) {
        self.bar.set_position(self.progress.bytes_read());
    }

    /// Keeps the bar from breaking into what `print` writes.
    pub fn above<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }
}
