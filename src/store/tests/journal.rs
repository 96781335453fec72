use std::sync::mpsc;

use super::disk::{DiskFault, FakeDisk};
use crate::{
    domain::db::named_rows::NamedRow,
    domain::types::Time,
    store::{
        disk::Dir,
        journal::{
            Found, Journal, JournalEntry, JournalReader, RecordKind,
            segment::{self, Contents},
        },
        snapshot::{self, Snapshot},
    },
};

fn open(disk: &FakeDisk) -> Journal {
    let opened = Journal::open(&disk.root().inner("journal"), 0, || {}).unwrap();
    assert_eq!(opened.damage, None);
    opened.journal
}

fn append(journal: &Journal, body: &str) -> Result<u64, String> {
    let (done, stored) = mpsc::channel();
    let entry = JournalEntry {
        kind: RecordKind::Meta,
        at: Time::from_seconds(1),
        note: "n".into(),
        body: body.to_owned().into(),
    };
    journal.append(entry, move |stored| done.send(stored).unwrap());
    stored.recv().unwrap().map_err(|why| why.to_string())
}

/// Closes the journal, and gives every body after `last`.
fn bodies(journal: &Journal, last: u64) -> Vec<String> {
    journal.close();
    let mut reader = JournalReader::after(journal.dir(), last);
    let pages =
        std::iter::from_fn(|| Some(reader.read(journal.tip()).unwrap()).filter(|page| !page.is_empty()));
    let body = |found| match found {
        Found::Record(record) => String::from_utf8(record.entry.body.into()).unwrap(),
        Found::Gap(missing) => panic!("records {missing:?} are lost"),
    };
    pages.flatten().map(body).collect()
}

/// Appends, with each thing that the service does to closed segments.
fn work(disk: &FakeDisk) {
    let (root, journal): (Dir, _) = (disk.root(), open(disk));
    for number in 1..=14 {
        disk.promise(append(&journal, &format!("record {number}")).unwrap());
        let firsts = segment::list(journal.dir()).unwrap();
        match number {
            3 | 6 | 9 => journal.rotate(),
            5 => segment::compress(journal.dir(), 1).unwrap(),
            8 | 12 => {
                let first = firsts[firsts.len() - 2];
                segment::rewrite(journal.dir(), first, &Contents::of(journal.dir(), first).unwrap().records)
                    .unwrap();
            }
            11 | 14 => {
                let row = NamedRow { table: "table".into(), json: vec![7; 100] };
                snapshot::write(&root, |sink| sink(&row).map(|()| number)).unwrap();
                segment::drop_before(journal.dir(), firsts[1]).unwrap();
            }
            _ => {}
        }
    }
    journal.close();
}

#[test]
fn a_power_cut_at_any_write_loses_nothing_acknowledged() {
    let disk = FakeDisk::default();
    work(&disk);
    let cuts = disk.cuts();
    assert!(cuts.len() > 500);
    for cut in cuts {
        let covered = Snapshot::check(&cut.disk.root()).unwrap();
        let journal = open(&cut.disk);
        let reached = journal.acknowledged();
        assert!(reached >= cut.promised, "{reached} of {}", cut.promised);
        assert_eq!(append(&journal, &format!("record {}", reached + 1)), Ok(reached + 1));
        let expected: Vec<_> = (covered + 1..=reached + 1).map(|number| format!("record {number}")).collect();
        assert_eq!(bodies(&journal, covered), expected);
    }
}

#[test]
fn a_second_cut_during_recovery_loses_nothing_either() {
    let disk = FakeDisk::default();
    let journal = open(&disk);
    for _ in 0..2 {
        disk.promise(append(&journal, "before").unwrap());
        journal.rotate();
    }
    for first in disk.cuts() {
        first.disk.promise(first.promised);
        first.disk.promise(append(&open(&first.disk), "after").unwrap());
        for second in first.disk.cuts() {
            assert!(bodies(&open(&second.disk), 0).len() as u64 >= second.promised);
        }
    }
}

#[test]
fn a_full_disk_or_a_failed_sync_refuses_the_record_and_spoils_nothing() {
    for (fault, rotate) in
        [(DiskFault::Full, false), (DiskFault::Full, true), (DiskFault::Sync, false), (DiskFault::Sync, true)]
    {
        let disk = FakeDisk::default();
        let journal = open(&disk);
        append(&journal, "first").unwrap();
        disk.fail(Some(fault));
        for _ in 0..2 {
            if rotate {
                journal.rotate();
            }
            assert!(append(&journal, "a long one that is refused").unwrap_err().contains("cannot write"));
            assert!(journal.failure().is_some());
            assert_eq!(journal.acknowledged(), 1);
        }
        disk.fail(None);
        assert_eq!(append(&journal, "second"), Ok(2));
        disk.promise(2);
        assert_eq!(journal.failure(), None);
        assert_eq!(bodies(&journal, 0), ["first", "second"]);
        for cut in disk.cuts().into_iter().filter(|cut| cut.promised == 2) {
            assert_eq!(bodies(&open(&cut.disk), 0), ["first", "second"], "{fault:?}");
        }
    }
}

#[test]
fn a_reader_keeps_its_place_when_its_segment_is_rewritten() {
    let disk = FakeDisk::default();
    let journal = open(&disk);
    let mut reader = JournalReader::after(journal.dir(), 0);
    for _ in 0..2 {
        _ = append(&journal, &"long ".repeat(100));
    }
    let mut seen = reader.read(journal.tip()).unwrap().len();
    append(&journal, "unread").unwrap();
    journal.rotate();
    append(&journal, "next").unwrap();
    journal.close();
    let mut records = Contents::of(journal.dir(), 1).unwrap().records;
    records[0].entry.body = "short".into();
    segment::rewrite(journal.dir(), 1, &records).unwrap();
    while seen < 4 {
        for found in reader.read(journal.tip()).unwrap() {
            seen += 1;
            assert!(matches!(found, Found::Record(record) if record.number == seen as u64));
        }
    }
}

#[test]
fn a_lost_end_is_reported_until_something_is_recorded_after_it() {
    let disk = FakeDisk::default();
    let known = 5;
    let open_knowing = |disk: &FakeDisk| Journal::open(&disk.root().inner("journal"), known, || {}).unwrap();
    let journal = open(&disk);
    append(&journal, "kept").unwrap();
    journal.close();
    disk.promise(1);
    assert_eq!(append(&open_knowing(&disk).journal, "the report"), Ok(known + 1));
    for cut in disk.cuts().into_iter().filter(|cut| cut.promised == 1) {
        let opened = open_knowing(&cut.disk);
        assert_eq!(opened.lost_its_end, opened.journal.acknowledged() == known);
        assert_eq!(opened.lost_its_end, opened.damage.is_some());
    }
}
