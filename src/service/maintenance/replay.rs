//! Replaying the snapshot and the journal into a scratch state, as a second witness beside the state in use.

use std::{io, ops::Range, path::Path, sync::Arc};

use super::file_names::VERIFYING;
use crate::{
    domain::{
        apply::{self, RecordInput},
        db::Db,
        records::Fact,
    },
    service::decode,
    store::{
        disk::Dir,
        facts,
        folder::{JOURNAL, remove_tree},
        journal::{
            Record, RecordKind,
            segment::{self, Contents},
        },
        lsm::{StateError, StateStore},
        snapshot::{Snapshot, SnapshotError},
        snapshot_io::{self, LoadError, LoadedState},
    },
};

pub const CACHE_MB: u64 = 32;
const COMMIT_CHANGES: usize = 10_000;

/// Puts a range of missing records into words.
pub fn describe_gap(missing: &Range<u64>) -> String {
    format!("the journal is damaged: records {} to {} are unreadable", missing.start, missing.end - 1)
}

/// Why the durable data cannot be replayed in full.
#[derive(Debug, thiserror::Error)]
pub enum Incomplete {
    #[error(transparent)]
    Snapshot(SnapshotError),
    #[error("{}", describe_gap(.0))]
    Journal(Range<u64>),
    #[error("the snapshot that holds what is kept of a forgotten person is missing")]
    Tombstone,
}

/// Returns what a replay up to the record `until` would lack. The state is then the only copy of that.
pub fn find_loss(dir: &Dir, until: u64) -> io::Result<Option<Incomplete>> {
    let mut reached = match Snapshot::check(dir) {
        Ok(record) => record,
        Err(SnapshotError::Io(error)) => return Err(error),
        Err(SnapshotError::Newer(newer)) => return Err(newer.into()),
        Err(damage @ SnapshotError::Damaged(_)) => return Ok(Some(Incomplete::Snapshot(damage))),
    };
    let journal = dir.inner(JOURNAL);
    for first in segments_between(&journal, reached, until)? {
        for record in records_between(&journal, first, reached, until)? {
            if record.number > reached + 1 {
                return Ok(Some(Incomplete::Journal(reached + 1..record.number)));
            }
            if is_finished_erasure(&record) {
                return Ok(Some(Incomplete::Tombstone));
            }
            reached = record.number;
        }
    }
    Ok((reached < until).then(|| Incomplete::Journal(reached + 1..until + 1)))
}

/// A finished `forget` no longer says whom it erased, and counts on a snapshot that comes after it.
fn is_finished_erasure(record: &Record) -> bool {
    record.entry.kind == RecordKind::Fact
        && record.entry.body.starts_with(br#"{"forgot""#)
        && matches!(facts::decode(record.number, &record.entry.body), Ok(Fact::Forgot { who: None, .. }))
}

/// Returns the segments that hold records after `after`, up to `until`.
fn segments_between(journal: &Dir, after: u64, until: u64) -> io::Result<Vec<u64>> {
    let spans = segment::spans(journal, until)?.into_iter();
    Ok(spans.filter(|span| span.end > after + 1 && span.start <= until).map(|span| span.start).collect())
}

fn records_between(journal: &Dir, segment: u64, after: u64, until: u64) -> io::Result<Vec<Record>> {
    let mut records = Contents::of(journal, segment)?.records;
    records.retain(|record| record.number > after && record.number <= until);
    Ok(records)
}

/// Replays up to the record `until` inside the data folder, lets `examine` read the result, and removes it.
/// The replay gives up once `should_stop` says so.
pub fn examine<T>(
    dir: &Dir,
    until: u64,
    should_stop: &dyn Fn() -> bool,
    examine: impl FnOnce(&StateStore) -> io::Result<T>,
) -> io::Result<T> {
    let scratch = dir.path().join(VERIFYING);
    let replayed = replay(dir, &scratch, until, should_stop).map_err(io::Error::other);
    let result = replayed.and_then(|store| examine(&store));
    remove_tree(&scratch)?;
    result
}

/// Makes a new state at `path`, from the folder's snapshot and its journal up to the record `until`.
pub fn replay(
    dir: &Dir,
    path: &Path,
    until: u64,
    should_stop: &dyn Fn() -> bool,
) -> Result<Arc<StateStore>, LoadError> {
    let carry_on =
        || if should_stop() { Err(StateError::Io("the service is stopping".into())) } else { Ok(()) };
    let LoadedState { store, mut applied } = snapshot_io::load(dir, path, CACHE_MB, |_| carry_on())?;
    let journal = dir.inner(JOURNAL);
    let mut db = Db::new(store.clone());
    // A commit that fails is remembered, and fails the last one too.
    let mut spill = |db: &mut Db| {
        if db.pending() > COMMIT_CHANGES {
            _ = store.commit(&db.take_changes(), None);
        }
    };
    for first in segments_between(&journal, applied, until).map_err(StateError::from)? {
        carry_on()?;
        for record in records_between(&journal, first, applied, until).map_err(StateError::from)? {
            let Record { number, ref entry } = record;
            if number > applied + 1 {
                let lost = Fact::Damaged { what: describe_gap(&(applied + 1..number)), lost: true };
                apply::apply(&mut db, number - 1, entry.at, RecordInput::Fact(lost), &mut spill);
            }
            let input = decode::input(&record).map_err(StateError::from)?;
            apply::apply(&mut db, number, entry.at, input, &mut spill);
            spill(&mut db);
            applied = number;
        }
    }
    store.commit(&db.take_changes(), Some(applied))?;
    Ok(store)
}
