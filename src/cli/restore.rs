//! `holdover restore`

use std::{
    fs::{self, File},
    io::BufReader,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use nix::unistd::{Gid, Uid, User, setgid, setuid};
use serde_json::json;

use super::{Context, Error, Result, output};
use crate::{domain::records::Actor, service::maintenance::backup, text::counted};

const WARNING: &str = "Warning: opt-outs, suppressions and erasures since the backup are lost; enter them again \
    before approving anything. Approvals are void, every hold that could have been sent since is now unknown, \
    and no retry leaves for 24 h.";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A file that `holdover backup` wrote
    file: PathBuf,
    /// Restore even though data_dir has data. That data is kept, in a folder inside data_dir
    #[arg(long)]
    replace: bool,
}

pub fn run(args: &Args, context: &Context) -> Result {
    let data_dir = context.data_dir()?;
    let file = File::open(&args.file)
        .map_err(|error| Error::usage(format!("cannot read {}: {error}", args.file.display())))?;
    let uid = Uid::effective();
    let user = User::from_uid(uid).ok().flatten().map_or_else(|| uid.to_string(), |user| user.name);
    act_as_owner(&data_dir)?;
    let by = Actor { user, name: context.name.clone(), note: None };
    let restored = backup::restore(&data_dir, BufReader::new(file), args.replace, by)?;
    output::remark(WARNING);
    if context.json {
        return output::json(&json!({ "records": restored.records, "kept_in": restored.kept_in }));
    }
    if let Some(kept) = restored.kept_in {
        output::line(format_args!("The data that was there is now in {}.", kept.display()))?;
    }
    output::line(format_args!(
        "Restored {}. Start the service.",
        counted(restored.records, "record", "records")
    ))
}

/// Makes root become the data folder's owner, since files that root made would be closed to the service.
pub fn act_as_owner(data_dir: &Path) -> Result {
    if !Uid::effective().is_root() {
        return Ok(());
    }
    let Ok(folder) = fs::metadata(data_dir) else { return Ok(()) };
    setgid(Gid::from_raw(folder.gid()))
        .and_then(|()| setuid(Uid::from_raw(folder.uid())))
        .map_err(|error| Error::failed(format!("cannot act as the owner of {}: {error}", data_dir.display())))
}
