//! Writes the people of a batch to a file that a provider's dashboard can send to.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, IsTerminal},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use super::{Context, Error, Result, format::Clock, output};
use crate::{
    domain::{ids::BatchId, text::counted},
    files::{Style, write_retry_file},
    protocol::{
        client::Client,
        decide::{GetRetryFile, RetryFile},
    },
};

/// A place known to be writable. A file made for it is removed again unless it is filled.
pub struct Destination {
    path: PathBuf,
    /// `None` for standard output.
    file: Option<File>,
    remove: bool,
}

impl Destination {
    pub fn prepare(path: &Path, context: &Context) -> Result<Self> {
        if path == Path::new("-") {
            if context.json {
                return Err(Error::usage(
                    "--json and `--to-file -` both need stdout. Name a file, or drop --json.",
                ));
            }
            return Ok(Self { path: "standard output".into(), file: None, remove: false });
        }
        let before = fs::metadata(path).ok();
        if before.as_ref().is_some_and(|about| about.is_file() && about.len() > 0) {
            let path = path.display();
            return Err(Error::usage(format!(
                "{path} exists, and may be a list not yet uploaded. Choose another name."
            )));
        }
        let file = OpenOptions::new().append(true).create(true).mode(0o600).open(path).map_err(|error| {
            Error::usage(format!("cannot write {}: {error}. Choose another path.", path.display()))
        })?;
        Ok(Self { path: path.to_owned(), file: Some(file), remove: before.is_none() })
    }

    pub fn is_stdout(&self) -> bool {
        self.file.is_none()
    }

    /// Fetches the batch, writes it, and says what to do with it.
    pub fn fill(mut self, client: &mut Client, batch: BatchId) -> Result<RetryFile> {
        let again = format!("To get the file again: holdover export --batch {batch}");
        let retry = client.call(GetRetryFile { batch }).map_err(|fault| match fault.into() {
            Error::Unreachable(why) => Error::Unreachable(format!("{why} {again}")),
            other => other,
        })?;
        let written = match &self.file {
            Some(file) => write_retry_file(file, Style::Plain, &retry.rows),
            None if io::stdout().is_terminal() => {
                write_retry_file(io::stdout(), Style::Terminal, &retry.rows)
            }
            None => write_retry_file(io::stdout(), Style::Plain, &retry.rows),
        };
        let path = self.path.display();
        written.map_err(|error| Error::failed(format!("cannot write {path}: {error}. {again}")))?;
        self.remove = false;
        let people = counted(retry.rows.len() as u64, "person", "people");
        output::remark(format_args!(
            "Wrote {people} to {path}. Upload it by {}.",
            Clock::of(client).both(retry.upload_by)
        ));
        retry.warnings.iter().for_each(output::remark);
        output::remark(format_args!(
            "Once it is sent, import the provider's report with --retry-of {batch}."
        ));
        Ok(retry)
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        if self.remove {
            let _ = fs::remove_file(&self.path);
        }
    }
}
