//! Checks every checksum, replays the snapshot and the journal into a scratch state, and compares
//! that with the state in use, table by table.

use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
};

use super::{
    context::Maintenance,
    recovery,
    replay::{self, CACHE_MB, describe_gap},
};
use crate::{
    domain::db::tables::TABLE_NAMES,
    protocol::{Fault, storage::Verified},
    service::heartbeat::Heartbeat,
    store::{
        digest::TableDigests,
        disk::Dir,
        folder::{Folder, JOURNAL, MaintenanceLock},
        journal::segment::{self, Contents},
        lsm::{StateError, StateRows, StateStore},
        snapshot::Snapshot,
    },
    text::count,
};

/// What there is to compare a replay with.
enum StateInUse {
    Sound(TableDigests),
    /// Another release wrote it, so the next start replaces it in any case.
    Outdated,
    Unusable(String),
}

/// Digests every row, the derived ones too.
fn digests_of(store: &StateStore) -> Result<TableDigests, StateError> {
    let mut digests = TableDigests::default();
    digests.record = store.each_row(|key, value| {
        digests.add(TABLE_NAMES.get(usize::from(key[0])).unwrap_or(&"unknown"), key, value);
        Ok::<_, StateError>(())
    })?;
    Ok(digests)
}

fn failed(error: io::Error) -> String {
    format!("cannot verify: {error}. It needs room on the disk for a second copy of the state.")
}

/// Verifies the data of the running service.
pub fn running(context: &Maintenance) -> Result<Verified, Fault> {
    let _lock =
        MaintenanceLock::wait(context.folder.path()).map_err(|error| Fault::Refused(failed(error)))?;
    let known = context.journal.acknowledged();
    let live = match context.caught_up_store().map(|store| digests_of(&store)) {
        Ok(Ok(digests)) => StateInUse::Sound(digests),
        Ok(Err(error)) => StateInUse::Unusable(error.to_string()),
        Err(fault) => StateInUse::Unusable(fault.to_string()),
    };
    context.state.wake_applier();
    check(context.folder.dir(), live, known).map_err(|error| Fault::Refused(failed(error)))
}

/// Verifies a folder directly. Returns `None` when a service is running on the folder.
pub fn stopped(data_dir: &Path) -> Result<Option<Verified>, String> {
    if !data_dir.join(JOURNAL).is_dir() {
        return Err(format!("there is no journal in {} that this user can read.", data_dir.display()));
    }
    let Some(folder) = Folder::lock_if_free(data_dir)? else { return Ok(None) };
    recovery::inspect(&folder).map_err(|error| error.to_string())?;
    let read = || StateStore::open(&folder.state(), CACHE_MB).and_then(|(store, _)| digests_of(&store));
    let crashed = StateError::Damaged("reading it crashed".into());
    let live = match catch_unwind(AssertUnwindSafe(read)).unwrap_or(Err(crashed)) {
        Ok(digests) => StateInUse::Sound(digests),
        Err(StateError::OtherBuild { .. }) => StateInUse::Outdated,
        Err(why) => StateInUse::Unusable(format!("{why}; the service rebuilds it when it starts")),
    };
    check(folder.dir(), live, Heartbeat::load(&folder).known_record(&folder)).map(Some).map_err(failed)
}

/// `known` is a record that the journal must reach.
fn check(dir: &Dir, live: StateInUse, known: u64) -> io::Result<Verified> {
    let mut verified = Verified::default();
    let reached = if let StateInUse::Sound(live) = &live { live.record } else { 0 };
    match Snapshot::check(dir) {
        Ok(record) => verified.snapshot = Some(record).filter(|record| *record > 0),
        Err(damage) => verified.problems.push(damage.to_string()),
    }
    let can_replay = verified.problems.is_empty();
    check_journal(&dir.inner(JOURNAL), known.max(reached), &mut verified)?;
    match live {
        StateInUse::Unusable(why) => {
            verified.problems.push(format!("the state is unusable: {}", why.trim_end_matches('.')));
        }
        StateInUse::Sound(live) if can_replay => {
            let replayed = replay::examine(dir, live.record, &|| false, |store| Ok(digests_of(store)?))?;
            for difference in live.differences(&replayed) {
                let rows =
                    format!("{} rows against {}", count(difference.our_rows), count(difference.their_rows));
                let table = difference.table;
                verified
                    .problems
                    .push(format!("the state differs from a replay in its {table} table ({rows})"));
            }
            verified.compared_at = Some(live.record);
            verified.rows = live.rows();
        }
        StateInUse::Sound(_) | StateInUse::Outdated => {}
    }
    Ok(verified)
}

fn check_journal(journal: &Dir, known: u64, verified: &mut Verified) -> io::Result<()> {
    let spans = segment::spans(journal, known)?;
    let covered = verified.snapshot.unwrap_or(0);
    let first = spans.first().map_or(known + 1, |span| span.start);
    let mut missing = Vec::new();
    if first > covered + 1 {
        missing.push(covered + 1..first);
    }
    for mut span in spans {
        let contents = Contents::of(journal, span.start)?;
        span.end = contents.records.last().map_or(0, |last| last.number).max(span.end);
        missing.extend(contents.missing(&span));
        verified.segments += 1;
        verified.records += contents.records.len() as u64;
    }
    verified.problems.extend(missing.iter().map(describe_gap));
    Ok(())
}
