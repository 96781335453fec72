use std::io::{ErrorKind, Write};

use super::disk::{DiskFault, FakeDisk};
use crate::domain::db::named_rows::NamedRow;
use crate::store::{
    backup,
    disk::Dir,
    snapshot::{self, Snapshot, SnapshotError},
    swap::{SWAPPING, swap},
};

fn numbered_row(n: u8) -> NamedRow {
    NamedRow { table: format!("table {n}"), json: vec![n; n.into()] }
}

fn write_snapshot(dir: &Dir, record: u64) -> std::io::Result<u64> {
    snapshot::write(dir, |sink| {
        for n in 0..20 {
            sink(&numbered_row(n))?;
        }
        Ok(record)
    })
}

fn holding(bytes: &[u8]) -> Dir {
    let dir = FakeDisk::default().root();
    dir.replace(snapshot::FILE, |file| file.write_all(bytes)).unwrap();
    dir
}

fn rows(dir: &Dir) -> Result<(u64, Vec<NamedRow>), SnapshotError> {
    let snapshot = Snapshot::open(dir)?.unwrap();
    let record = snapshot.record;
    let mut rows = Vec::new();
    snapshot.read_rows(|row, _| {
        rows.push(row);
        Ok::<_, SnapshotError>(())
    })?;
    Ok((record, rows))
}

#[test]
fn no_changed_or_missing_byte_of_a_snapshot_gives_other_rows() {
    let dir = FakeDisk::default().root();
    write_snapshot(&dir, 7).unwrap();
    let bytes = dir.read(snapshot::FILE).unwrap().unwrap();
    let whole = rows(&dir).unwrap();
    assert_eq!((whole.0, whole.1.len(), &whole.1[3]), (7, 20, &numbered_row(3)));
    for at in 0..bytes.len() {
        assert!(matches!(rows(&holding(&bytes[..at])), Err(SnapshotError::Damaged(_))), "cut at {at}");
        let mut changed = bytes.clone();
        changed[at] ^= 0x11;
        match rows(&holding(&changed)) {
            Ok(read) => assert_eq!(read, whole),
            Err(error) => assert!(matches!(error, SnapshotError::Damaged(_)), "{error}"),
        }
    }
}

#[test]
fn a_snapshot_that_cannot_be_finished_leaves_the_last_one() {
    for fault in [DiskFault::Full, DiskFault::Sync] {
        let disk = FakeDisk::default();
        write_snapshot(&disk.root(), 1).unwrap();
        disk.fail(Some(fault));
        assert!(write_snapshot(&disk.root(), 2).is_err());
        assert_eq!(Snapshot::check(&disk.root()).unwrap(), 1);
        assert_eq!(disk.root().list().unwrap(), [snapshot::FILE]);
    }
}

#[test]
fn any_changed_or_missing_byte_of_a_backup_is_refused() {
    let dir = holding(b"rows");
    let segment = "00000000000000000001.log";
    dir.inner("journal").replace(segment, |file| file.write_all(b"records")).unwrap();
    let mut packed = Vec::new();
    backup::pack(&dir, |name| name == snapshot::FILE, &mut packed).unwrap();
    let unpack = |mut bytes: &[u8]| {
        let into = FakeDisk::default().root().inner("new");
        backup::unpack(&mut bytes, |name| name == snapshot::FILE, &into)
            .map(|()| into)
            .map_err(|error| error.kind())
    };
    assert_eq!(unpack(&packed).unwrap().inner("journal").read(segment).unwrap().unwrap(), b"records");
    for at in 0..packed.len() {
        assert_eq!(unpack(&packed[..at]).err(), Some(ErrorKind::InvalidData));
        for flip in [0x01, 0x08, 0x20, 0x80] {
            let mut changed = packed.clone();
            changed[at] ^= flip;
            assert_eq!(unpack(&changed).err(), Some(ErrorKind::InvalidData), "byte {at}");
        }
    }
}

#[test]
fn a_power_cut_during_a_restore_loses_no_old_file_and_never_passes_off_a_mixture() {
    const OLD: [&str; 3] = ["heartbeat.json", "journal", "snapshot"];
    const NEW: [&str; 2] = ["journal", "state"];
    let begun = 1;
    let finished = 2;
    let disk = FakeDisk::default();
    let root = disk.root();
    let new = disk.root().inner("unpacking");
    new.make().unwrap();
    for (dir, names, text) in [(&root, &OLD[..], b"old"), (&new, &NEW[..], b"new")] {
        for name in names {
            dir.replace(name, |file| file.write_all(text)).unwrap();
        }
    }
    disk.promise(begun);
    swap(&root, &OLD.map(String::from), &root.inner("replaced"), &new).unwrap();
    disk.promise(finished);

    let cuts: Vec<_> = disk.cuts().into_iter().filter(|cut| cut.promised >= begun).collect();
    assert!(cuts.len() > 100);
    for cut in cuts {
        let root = cut.disk.root();
        let holds = |dir: &Dir, name: &str, text: &[u8]| dir.read(name).unwrap().as_deref() == Some(text);
        let all_with = |text| {
            root.list().unwrap().into_iter().filter(|name| holds(&root, name, text)).collect::<Vec<_>>()
        };
        assert!(
            OLD.iter().all(|name| holds(&root, name, b"old") || holds(&root.inner("replaced"), name, b"old"))
        );
        let old = all_with(b"old");
        let new = all_with(b"new");
        let is_marked = root.find(SWAPPING).unwrap().is_some();
        let is_restored = !is_marked && old.is_empty() && new == NEW;
        assert!(is_restored || (cut.promised < finished && (is_marked || (old == OLD && new.is_empty()))));
    }
}

#[test]
fn a_segment_that_begins_while_a_backup_is_packing_its_other_files_is_in_it() {
    const LATE: &str = "00000000000000000009.log";
    struct Rolling(Dir, Vec<u8>);
    impl Write for Rolling {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            if bytes == b"rows" {
                self.0.inner("journal").replace(LATE, |file| file.write_all(b"records"))?;
            }
            self.1.write(bytes)
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let dir = holding(b"rows");
    let restored = FakeDisk::default().root().inner("new");
    let mut out = Rolling(dir.clone(), Vec::new());
    backup::pack(&dir, |name| name == snapshot::FILE, &mut out).unwrap();
    backup::unpack(&mut &out.1[..], |name| name == snapshot::FILE, &restored).unwrap();
    assert_eq!(restored.inner("journal").list().unwrap(), [LATE]);
}
