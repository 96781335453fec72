//! Backing up and restoring. Both work on the folder itself, and need no service.

use std::{
    io::{self, BufWriter, ErrorKind, Read, Write},
    path::{Path, PathBuf},
    sync::mpsc,
};

use super::{
    file_names::{FORGETTING, REPLACED, UNPACKING},
    replay::CACHE_MB,
};
use crate::{
    domain::{
        records::{Actor, Fact},
        rules::outage::OUTAGE,
    },
    protocol::Fault,
    service::{clock::now, journal_writer::fact_entry, outbound},
    store::{
        backup,
        disk::{Dir, UNFINISHED},
        folder::{Folder, JOURNAL, LOCK, MaintenanceLock, STATE, remove_tree},
        journal::{Journal, segment},
        snapshot::{self, Snapshot},
        snapshot_io,
        swap::{SWAPPING, swap},
    },
};

fn goes_with_journal(name: &str) -> bool {
    [snapshot::FILE, FORGETTING].contains(&name) || outbound::is_cursor_file(name)
}

/// Writes `name` in the folder `into`, and returns its size.
pub fn write(data_dir: &Path, into: &Path, name: &str) -> Result<u64, String> {
    let _lock = MaintenanceLock::wait(data_dir).map_err(|error| {
        format!("cannot read the journal in {}: {error}. Run this as the service's user.", data_dir.display())
    })?;
    Snapshot::check(&Dir::at(data_dir)).map_err(|why| {
        format!("{why}, so no backup was made. Restart the service, which writes a new one, and try again.")
    })?;
    let written = Dir::at(into).replace(name, |stream| {
        let mut out = BufWriter::new(&mut *stream);
        backup::pack(&Dir::at(data_dir), goes_with_journal, &mut out).and_then(|()| out.flush())?;
        Ok(out.get_ref().offset)
    });
    written.map_err(|error| format!("cannot write {}: {error}", into.join(name).display()))
}

pub struct Restored {
    /// How many records the backup's journal had reached.
    pub records: u64,
    /// Where the data that was there before is now.
    pub kept_in: Option<PathBuf>,
}

/// Nothing that is there is touched until the whole backup has proved sound.
pub fn restore(data_dir: &Path, mut input: impl Read, replace: bool, by: Actor) -> Result<Restored, Fault> {
    let shown = data_dir.display();
    let folder = Folder::lock_if_free(data_dir).map_err(Fault::Refused)?;
    let folder =
        folder.ok_or_else(|| Fault::Refused(format!("a service is running on {shown}. Stop it first.")))?;
    let failed = |error: io::Error| match error.kind() {
        ErrorKind::InvalidData => {
            Fault::Invalid(format!("cannot use this backup: {error}. Nothing was changed."))
        }
        _ => Fault::Refused(format!("cannot restore into {shown}: {error}")),
    };
    let mut old = folder.dir().list().map_err(failed)?;
    let ours = [LOCK, UNPACKING, SWAPPING, "lost+found"];
    old.retain(|name| !ours.contains(&name.trim_end_matches(UNFINISHED)) && !name.starts_with(REPLACED));
    if !old.is_empty() && !replace {
        return Err(Fault::Refused(format!(
            "{shown} already has data. Pass --replace to move it into a folder there and restore in its place."
        )));
    }
    let new = folder.dir().inner(UNPACKING);
    remove_tree(new.path()).map_err(failed)?;
    let prepared = backup::unpack(&mut input, goes_with_journal, &new).and_then(|()| prepare(&new, by));
    if prepared.is_err() {
        _ = remove_tree(new.path());
    }
    let records = prepared.map_err(failed)?;
    let mut names = (now().seconds()..).map(|second| format!("{REPLACED}{second}"));
    let kept = folder.dir().inner(&names.find(|name| !data_dir.join(name).exists()).unwrap_or_default());
    swap(folder.dir(), &old, &kept, &new).and_then(|()| remove_tree(new.path())).map_err(failed)?;
    Ok(Restored { records, kept_in: (!old.is_empty()).then(|| kept.path().to_owned()) })
}

/// Gives the unpacked folder its state, and records the restore in its journal.
fn prepare(dir: &Dir, by: Actor) -> io::Result<u64> {
    let unusable = |why: String| io::Error::new(ErrorKind::InvalidData, why);
    let loaded = snapshot_io::load(dir, &dir.path().join(STATE), CACHE_MB, |_| Ok(()));
    let known = loaded.map_err(|error| unusable(error.to_string()))?.applied;
    segment::refuse_newer(&dir.inner(JOURNAL)).map_err(|error| unusable(error.to_string()))?;
    let opened =
        Journal::open(&dir.inner(JOURNAL), known, || {}).map_err(|error| unusable(error.to_string()))?;
    let records = opened.journal.acknowledged();
    let mut facts = Vec::new();
    if let Some(since) = opened.last_written
        && now() - since > OUTAGE
    {
        facts.push(Fact::Outage { since });
    }
    facts.push(Fact::Restored { by });
    let (done, stored) = mpsc::channel();
    for fact in &facts {
        let done = done.clone();
        opened.journal.append(fact_entry(fact), move |stored| _ = done.send(stored));
    }
    opened.journal.close();
    for result in stored.try_iter() {
        result.map_err(|why| io::Error::other(why.to_string()))?;
    }
    Ok(records)
}
