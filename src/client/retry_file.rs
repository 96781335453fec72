//! Writing the people of a batch to a file that a provider's dashboard can send to.
//!
//! The commit of a retry by file spends the retry. So a caller opens its [`OutputFile`] first, then
//! commits, and then calls [`save`].

use std::io::{self, Write};

use super::output_file::OutputFile;
use crate::{
    files::{Style, write_retry_file},
    protocol::{
        Fault,
        client::Caller,
        decide::{GetRetryFile, RetryFile},
    },
    text::counted,
};

/// Why a retry file was not written. The batch is unchanged, so the file can be asked for again.
#[derive(Debug)]
pub enum RetryFileError {
    Fetch(Fault),
    Write(io::Error),
}

/// Fetches a batch's people and writes them as CSV.
pub fn write(
    service: &mut impl Caller,
    call: GetRetryFile,
    out: impl Write,
    style: Style,
) -> Result<RetryFile, RetryFileError> {
    let retry_file = service.call(call).map_err(RetryFileError::Fetch)?;
    write_retry_file(out, style, &retry_file.rows).map_err(RetryFileError::Write)?;
    Ok(retry_file)
}

/// Does as [`write`], and leaves no half-written file behind.
pub fn save(
    service: &mut impl Caller,
    call: GetRetryFile,
    file: OutputFile,
    style: Style,
) -> Result<RetryFile, RetryFileError> {
    let retry_file = write(service, call, file.writer(), style)?;
    file.keep();
    Ok(retry_file)
}

/// Says how many people a retry file lists.
pub fn people(retry_file: &RetryFile) -> String {
    counted(retry_file.rows.len() as u64, "person", "people")
}
