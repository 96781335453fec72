//! `tests/data/format-1-rows` has snapshots that release 8e2fe79 wrote of its own simulations. Between
//! them they have far more kinds of row than the one story in `tests/data/format-1`.
//! Retention had run on those whose names begin with `retired`.

use std::{collections::BTreeSet, fs, path::Path};

use crate::domain::db::named_rows::NamedRow;
use crate::store::{
    disk::Dir,
    lsm::StateStore,
    snapshot::{Snapshot, SnapshotError},
    snapshot_io,
};

fn rows_of(folder: &Path) -> Vec<NamedRow> {
    let snapshot = Snapshot::open(&Dir::at(folder)).unwrap().unwrap();
    let mut rows = Vec::new();
    let read = snapshot.read_rows(|row, _| {
        rows.push(row);
        Ok::<_, SnapshotError>(())
    });
    read.unwrap();
    rows
}

fn samples() -> impl Iterator<Item = (String, Vec<NamedRow>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/format-1-rows");
    fs::read_dir(folder).unwrap().map(|entry| {
        let entry = entry.unwrap();
        (entry.file_name().into_string().unwrap(), rows_of(&entry.path()))
    })
}

#[test]
fn todays_records_read_every_upgraded_row() {
    let mut tables = BTreeSet::new();
    for (name, rows) in samples() {
        for row in rows {
            assert_eq!(row.check(), Ok(()), "{name}: {}", String::from_utf8_lossy(&row.json));
            tables.insert(row.table);
        }
    }
    assert!(tables.len() >= 18, "only these tables came up: {tables:?}");
}

#[test]
fn totals_are_kept_only_where_retention_dropped_something() {
    for (name, rows) in samples() {
        let kept = rows.iter().filter(|row| row.table == "kept_counts");
        let of_people = kept.filter(|row| row.json.starts_with(br#"{"key":{"#)).count();
        assert_eq!(of_people > 0, name.starts_with("retired"), "{name}");
    }
}

#[test]
fn a_state_of_format_1_becomes_a_snapshot_with_the_same_rows() {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/format-1/data");
    let scratch = tempfile::tempdir().unwrap();
    let state = StateStore::create(&scratch.path().join("state"), 1).unwrap();
    // Format 1's snapshot was a plain copy of its state's rows.
    let mut snapshot = Snapshot::open(&Dir::at(&sample)).unwrap().unwrap();
    while let Some([key, value]) = snapshot.next_pair().unwrap() {
        state.commit(&[(key, Some(value))].into(), Some(snapshot.record)).unwrap();
    }
    let saved = snapshot_io::save_from_format_1(&state, &Dir::at(scratch.path())).unwrap();
    assert_eq!(saved, snapshot.record);
    assert_eq!(rows_of(scratch.path()), rows_of(&sample));
}
