//! `tests/data/format-1-rows` has snapshots that release 8e2fe79 wrote, mostly of its own simulations. Between
//! them they have far more kinds of row than the one story in `tests/data/format-1`.
//! Retention had run on those whose names begin with `retired`.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use crate::domain::{db::named_rows::NamedRow, records::Fact, types::Key};
use crate::store::{
    disk::Dir,
    facts,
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
    let folder = fixture("format-1-rows");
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

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

/// Makes the state that a folder's snapshot was written from, and returns it with its last record.
fn state_behind(folder: &Path, scratch: &Path) -> (StateStore, u64) {
    let state = StateStore::create(&scratch.join("state"), 1).unwrap();
    // Format 1's snapshot was a plain copy of its state's rows.
    let mut snapshot = Snapshot::open(&Dir::at(folder)).unwrap().unwrap();
    while let Some([key, value]) = snapshot.next_pair().unwrap() {
        state.commit(&[(key, Some(value))].into(), Some(snapshot.record)).unwrap();
    }
    (state, snapshot.record)
}

#[test]
fn a_state_of_format_1_becomes_a_snapshot_with_the_same_rows() {
    let scratch = tempfile::tempdir().unwrap();
    let (state, record) = state_behind(&fixture("format-1/data"), scratch.path());
    let saved = snapshot_io::save_from_format_1(&state, &Dir::at(scratch.path())).unwrap();
    assert_eq!(saved, record);
    assert_eq!(rows_of(scratch.path()), rows_of(&fixture("format-1/data")));
}

#[test]
fn a_state_of_format_1_tells_which_holds_were_exported_and_dismissed() {
    let scratch = tempfile::tempdir().unwrap();
    let (state, _) = state_behind(&fixture("format-1-rows/whole-retry-file"), scratch.path());
    let facts = facts::concluded_by_format_1(&state).unwrap();
    let [Fact::HoldsExported(exported), Fact::HoldsDismissed(dismissed)] = &facts[..] else {
        panic!("{facts:?}")
    };
    assert_eq!(exported.messages, [Key::of("wamid.1")]);
    assert_eq!(dismissed, &[Key::of("wamid.2")]);
}
