//! Moving rows between the state and the snapshot.

use std::{io, path::Path, sync::Arc};

use super::{
    digest::TableDigests,
    disk::Dir,
    format1,
    lsm::{StateError, StateRows, StateStore},
    snapshot::{self, Snapshot, SnapshotError},
    version::NewerData,
};
use crate::domain::{
    apply::rebuild_indexes,
    db::{
        Db, KvStore, Table,
        named_rows::{NamedRow, Unreadable},
        tables::People,
    },
};

/// A load commits whenever this many changes have collected.
const COMMIT_CHANGES: usize = 4096;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
    #[error(transparent)]
    State(#[from] StateError),
}

/// A state, and the last journal record that it has applied.
pub struct LoadedState {
    pub store: Arc<StateStore>,
    pub applied: u64,
}

/// Makes a new state at `path` from the folder's snapshot, or an empty one if there is none.
///
/// `report` is told how many records' worth have been loaded, and stops the load by failing.
pub fn load(
    dir: &Dir,
    path: &Path,
    cache_mb: u64,
    mut report: impl FnMut(u64) -> Result<(), StateError>,
) -> Result<LoadedState, LoadError> {
    let snapshot = Snapshot::open(dir)?;
    let store = Arc::new(StateStore::create(path, cache_mb)?);
    let Some(snapshot) = snapshot else { return Ok(LoadedState { store, applied: 0 }) };
    let applied = snapshot.record;
    // Reading the rows is the first half of the work, and deriving the rest is the second.
    let mut commit_if_large = |db: &mut Db, done: f64| {
        if db.pending() < COMMIT_CHANGES {
            return Ok(());
        }
        store.commit(&db.take_changes(), None)?;
        report((done * applied.saturating_sub(1) as f64) as u64)
    };

    let mut db = Db::new(store.clone());
    let mut people = 0;
    snapshot.read_rows(|row, read| -> Result<(), LoadError> {
        row.load_into(&mut db).map_err(|why| explain_unreadable_row(dir, why))?;
        people += usize::from(row.table == People::NAME);
        Ok(commit_if_large(&mut db, read / 2.0)?)
    })?;
    let mut people_done = 0;
    rebuild_indexes(&mut db, |db, rows| {
        people_done += rows;
        commit_if_large(db, 0.5 + people_done as f64 / people.max(1) as f64 / 2.0)
    })?;
    store.commit(&db.take_changes(), Some(applied))?;
    store.flush()?;
    Ok(LoadedState { store, applied })
}

/// Damage can make a name look unknown too. Only the checksums, which come last, tell the two apart.
fn explain_unreadable_row(dir: &Dir, why: Unreadable) -> SnapshotError {
    match (Snapshot::check(dir), why) {
        (Err(damage), _) => damage,
        (Ok(_), Unreadable::UnknownName(what)) => NewerData::UnknownName(what).into(),
        (Ok(_), Unreadable::NotJson) => SnapshotError::Damaged("a row is not JSON".into()),
    }
}

/// Writes the state's durable rows as the folder's snapshot, and returns the record that they reach.
///
/// `confirm` is given the digests of what was written. If it fails, the old snapshot stays.
pub fn save(
    store: &StateStore,
    dir: &Dir,
    confirm: impl FnOnce(&TableDigests) -> io::Result<()>,
) -> io::Result<u64> {
    snapshot::write(dir, |sink| {
        let digests = each_durable_row(store, |row| {
            // A row that could not be read back would be lost for good once the journal is dropped.
            row.check().map_err(|why| io::Error::other(format!("it could not be read back: {why}")))?;
            sink(row)
        })?;
        confirm(&digests)?;
        Ok(digests.record)
    })
}

/// Returns the digests that a snapshot of this state would have.
pub fn durable_digests(store: &StateStore) -> io::Result<TableDigests> {
    each_durable_row(store, |_| Ok(()))
}

fn each_durable_row(
    store: &StateStore,
    mut visit: impl FnMut(&NamedRow) -> io::Result<()>,
) -> io::Result<TableDigests> {
    let mut digests = TableDigests::default();
    digests.record = store.each_row(|key, value| -> io::Result<()> {
        match NamedRow::from_state(key, value) {
            Ok(Some(row)) => {
                digests.add(&row.table, &[], &row.json);
                visit(&row)?;
            }
            Ok(None) => {}
            Err(error) => store.report_damage(&format!("a stored row is unreadable: {error}")),
        }
        Ok(())
    })?;
    Ok(digests)
}

/// Writes the snapshot from a state that format 1 left. This is for when that state is the only
/// copy of something, because the journal or the old snapshot is damaged.
pub fn save_from_format_1(store: &impl StateRows, dir: &Dir) -> io::Result<u64> {
    snapshot::write(dir, |sink| {
        let mut upgrader = format1::Upgrader::default();
        let record = store.each_row(|key, value| match upgrader.upgrade(key, value) {
            Ok(Some(row)) => sink(&row.into()),
            Ok(None) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        })?;
        for row in upgrader.finish() {
            sink(&row.into())?;
        }
        Ok(record)
    })
}
