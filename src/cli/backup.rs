//! `holdover backup`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Context, Error, Result, output};
use crate::{service::maintenance::backup, text::counted};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The file to write. It will hold customers' numbers and messages, and only its owner can read it
    file: PathBuf,
}

pub fn run(args: &Args, context: &Context) -> Result {
    let data_dir = context.data_dir()?;
    let shown = args.file.display();
    let name = match args.file.file_name().and_then(|name| name.to_str()) {
        Some(name) if !args.file.exists() => name,
        _ => return Err(Error::usage(format!("{shown} already exists. Give the name of a new file."))),
    };
    let folder = args.file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let bytes = backup::write(&data_dir, folder, name).map_err(Error::Failed)?;
    if context.json {
        return output::json(&json!({ "file": args.file, "bytes": bytes }));
    }
    output::line(format_args!("Backed up to {shown} ({}).", counted(bytes, "byte", "bytes")))
}
