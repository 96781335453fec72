//! Where `holdover approve --to-file` writes its file.

use std::{
    io::{self, IsTerminal},
    path::Path,
};

use super::{Context, Error, Result, format::LocalClock, output};
use crate::{
    client::{
        output_file::OutputFile,
        retry_file::{self, RetryFileError},
    },
    domain::types::BatchId,
    files::Style,
    protocol::{
        Fault,
        client::Client,
        decide::{GetRetryFile, RetryFile},
    },
};

/// A place that is known to be writable.
pub enum RetryFileOutput {
    Stdout,
    File(OutputFile),
}

impl RetryFileOutput {
    /// Opens `path`, where `-` means standard output.
    pub fn open(path: &Path, context: &Context) -> Result<Self> {
        if path == Path::new("-") {
            if context.json {
                return Err(Error::usage(
                    "--json and `--to-file -` both need stdout. Name a file, or drop --json.",
                ));
            }
            return Ok(Self::Stdout);
        }
        let shown = path.display();
        match OutputFile::create_or_reuse(path) {
            Ok(file) => Ok(Self::File(file)),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(Error::usage(format!(
                "{shown} exists, and may be a list not yet uploaded. Choose another name."
            ))),
            Err(error) => Err(Error::usage(format!("cannot write {shown}: {error}. Choose another path."))),
        }
    }

    /// Writes the batch's people, and says what to do with the file.
    pub fn fill(self, client: &mut Client, batch: BatchId) -> Result<RetryFile> {
        let place = match &self {
            Self::Stdout => "standard output".to_owned(),
            Self::File(file) => file.path().display().to_string(),
        };
        let written = match self {
            Self::File(file) => {
                retry_file::save(client, GetRetryFile { batch, is_another_copy: false }, file, Style::Plain)
            }
            Self::Stdout => {
                let style = if io::stdout().is_terminal() { Style::Terminal } else { Style::Plain };
                retry_file::write(client, GetRetryFile { batch, is_another_copy: false }, io::stdout(), style)
            }
        };
        let again = format!("To get the file again: holdover export --batch {batch}");
        let file = written.map_err(|error| match error {
            RetryFileError::Fetch(Fault::Unreachable(why)) => Error::Unreachable(format!("{why} {again}")),
            RetryFileError::Fetch(fault) => fault.into(),
            RetryFileError::Write(error) => Error::failed(format!("cannot write {place}: {error}. {again}")),
        })?;

        let upload_by = LocalClock::of(client).time_and_distance(file.upload_by);
        output::remark(format_args!(
            "Wrote {} to {place}. Upload it by {upload_by}.",
            retry_file::people(&file)
        ));
        output::remarks(&file.warnings);
        output::remark(format_args!(
            "Once it is sent, import the provider's report with --retry-of {batch}."
        ));
        Ok(file)
    }
}
