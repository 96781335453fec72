//! The data folder, read and written from outside by what `docs/formats.md` says.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bytes::{Buf, BufMut};
use serde_json::{Value, json};

use super::{Rig, until};

pub const SNAPSHOT_HEADER: usize = 28;

pub struct Record {
    pub number: u64,
    pub kind: u8,
    pub at: i64,
    pub note: Vec<u8>,
    pub body: Vec<u8>,
}

/// Every file under a folder, in order.
pub fn files_in(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.to_owned()] };
    let mut files: Vec<_> = entries.flatten().flat_map(|entry| files_in(&entry.path())).collect();
    files.sort();
    files
}

/// A file's bytes, decompressed. Empty if it has just gone.
pub fn plain_bytes(path: &Path) -> Vec<u8> {
    let bytes = fs::read(path).unwrap_or_default();
    let start = if bytes.starts_with(b"HOLDSNAP") { SNAPSHOT_HEADER } else { 0 };
    let is_packed = bytes[start..].starts_with(&[0x28, 0xb5, 0x2f, 0xfd]);
    if !is_packed {
        return bytes;
    }
    // A run of the state has its Bloom filter after its last block.
    let mut plain = Vec::new();
    _ = zstd::stream::copy_decode(&bytes[start..], &mut plain);
    plain
}

pub fn read_segment(path: &Path) -> Vec<Record> {
    let bytes = plain_bytes(path);
    let mut records = Vec::new();
    let mut rest = bytes.strip_prefix(b"HOLDOVER\0\0\0\x02").unwrap();
    while rest.has_remaining() {
        rest.advance(8);
        let length = rest.get_u32() as usize;
        let mut number = rest.get_u64();
        let mut frame = rest.copy_to_bytes(length);
        while frame.has_remaining() {
            let kind = frame.get_u8();
            let at = frame.get_i64();
            let note_length = frame.get_u16().into();
            let body_length = frame.get_u32() as usize;
            let note = frame.split_to(note_length).into();
            let body = frame.split_to(body_length).into();
            records.push(Record { number, kind, at, note, body });
            number += 1;
        }
    }
    records
}

/// Replaces a segment with a plain one that has a frame for each record, and gives its path.
pub fn write_segment(path: &Path, records: &[Record]) -> PathBuf {
    let mut bytes = b"HOLDOVER\0\0\0\x02".to_vec();
    for record in records {
        let mut frame = Vec::new();
        frame.put_u32((15 + record.note.len() + record.body.len()) as u32);
        frame.put_u64(record.number);
        frame.put_u8(record.kind);
        frame.put_i64(record.at);
        frame.put_u16(record.note.len() as u16);
        frame.put_u32(record.body.len() as u32);
        frame.extend(record.note.iter().chain(&record.body));
        bytes.extend(
            [0xf5, b'H', b'O', 0xfa].iter().chain(&crc32fast::hash(&frame).to_be_bytes()).chain(&frame),
        );
    }
    fs::remove_file(path).unwrap();
    fs::write(path.with_extension("log"), bytes).unwrap();
    path.with_extension("log")
}

pub fn edit(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

/// Changes one byte of the first place where this text stands.
pub fn spoil(path: &Path, text: &str) {
    edit(path, |bytes| {
        let at = memchr::memmem::find(bytes, text.as_bytes()).unwrap();
        bytes[at] ^= 1;
    });
}

impl Rig {
    pub fn data(&self, name: &str) -> PathBuf {
        self.dir().join("data").join(name)
    }

    pub fn segments(&self) -> Vec<PathBuf> {
        files_in(&self.data("journal"))
    }

    /// Makes the stopped service's journal this much older.
    pub fn backdate_journal(&self, seconds: i64) {
        for segment in self.segments() {
            let mut records = read_segment(&segment);
            for record in &mut records {
                record.at -= seconds;
            }
            write_segment(&segment, &records);
        }
        let _ = fs::remove_file(self.data("heartbeat.json"));
    }

    /// Makes the stopped service's state look as if another release had written it.
    pub fn disown_state(&self) {
        let db = sled::open(self.data("state")).unwrap();
        let mut manifest: Value = serde_json::from_slice(&db.get([0]).unwrap().unwrap()).unwrap();
        manifest["build"] = "another".into();
        db.insert([0], manifest.to_string().as_bytes()).unwrap();
        db.flush().unwrap();
    }

    pub fn delete_state(&self) {
        fs::remove_dir_all(self.data("state")).unwrap();
    }

    /// What people can ask about the data, apart from the audit trail, which a rebuild adds to.
    pub fn answers(&self) -> Value {
        let standing = |hold: Value| json!([hold["id"], hold["recipient"], hold["state"], hold["retry_at"]]);
        let holds: Vec<_> = self.holds().into_values().map(standing).collect();
        let report = self.report("diwali");
        let totals =
            ["sent", "delivered", "read", "capped", "recovered", "cost"].map(|name| report[name].clone());
        json!({
            "holds": holds,
            "totals": totals,
            "suppressed": self.rows(&["suppress", "list"]),
            "events": self.status()["events"],
        })
    }

    /// The text of each current problem of this kind.
    pub fn problems(&self, kind: &str) -> Vec<String> {
        let status = self.status();
        let problems =
            status["problems"].as_array().unwrap().iter().filter(|problem| problem["kind"] == kind);
        problems.map(|problem| problem["what"].as_str().unwrap().to_owned()).collect()
    }

    /// Waits until damage has halted sending with these words.
    #[track_caller]
    pub fn expect_halt(&self, words: &str) {
        until(words, || self.problems("halted").concat().contains(words));
        assert_eq!(self.status()["sending"], "halted");
    }

    #[track_caller]
    pub fn verify(&self) {
        self.run(&["verify"]).ok().says("everything agrees");
    }
}
