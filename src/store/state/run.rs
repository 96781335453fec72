//! Sorted rows that never change, in compressed blocks. sled finds a row's block by its last key.
//!
//! ```text
//! sled's key   = 1:u8 run:u64 last_key
//! sled's value = zstd(postcard(key, optional value)*)
//! ```

use std::{cell::RefCell, io};

use bytes::Bytes;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sled::IVec;
use zstd::bulk::{Compressor, Decompressor};

use super::{
    Db, StateError,
    bloom::{Bloom, Probe},
    merge::Row,
};
use crate::store::digest::Digest;

const BLOCKS: u8 = 1;
const PLACE_PREFIX: usize = 9;
/// Reading a row costs unpacking its block, and sled keeps some thousands of pages of nine blocks
/// beyond its cache. Smaller blocks compress less.
const BLOCK_BYTES: usize = 2 << 10;
const FAST_COMPRESSION: i32 = -1;

thread_local! {
    static UNPACKER: RefCell<Decompressor<'static>> = RefCell::default();
}

/// What the manifest says of a run.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Label {
    pub id: u64,
    pub rows: u64,
    pub blocks: Digest,
}

pub struct Run {
    pub label: Label,
    keys: Bloom,
    /// The first bytes of its keys. Scanning a table that seldom changes skips most runs.
    tables: [bool; 256],
    /// The block last read, by table, so that reads in the order of their keys unpack each once.
    last_read: [Mutex<Option<Block>>; 16],
}

struct Block {
    /// sled's key for it.
    place: IVec,
    rows: Bytes,
}

impl Block {
    fn spans(&self, key: &[u8]) -> bool {
        key <= &self.place[PLACE_PREFIX..] && parse(&self.rows).next().is_some_and(|first| first.0 <= key)
    }
}

impl Run {
    fn empty(label: Label, most_rows: u64) -> Self {
        Self { label, keys: Bloom::for_keys(most_rows), tables: [false; 256], last_read: Default::default() }
    }

    fn learn(&mut self, key: &[u8]) {
        self.keys.add(Probe::of(key));
        self.tables[table(key)] = true;
    }

    /// `between_blocks` may do more urgent work, or give up.
    pub fn write<B: AsRef<[u8]>, K: AsRef<[u8]>>(
        db: &Db,
        id: u64,
        most_rows: u64,
        rows: impl Iterator<Item = (K, Option<B>)>,
        mut between_blocks: impl FnMut() -> Result<(), StateError>,
    ) -> Result<Self, StateError> {
        let failed = |error: io::Error| StateError::Io(error.to_string());
        let (mut run, mut rows) = (Self::empty(Label { id, ..Label::default() }, most_rows), rows.peekable());
        let (mut packer, mut block) = (Compressor::new(FAST_COMPRESSION).map_err(failed)?, Vec::new());
        while let Some((key, value)) = rows.next() {
            let row = (Raw(key.as_ref()), value.as_ref().map(|value| Raw(value.as_ref())));
            block = postcard::to_extend(&row, block).expect("rows are plain data");
            run.learn(key.as_ref());
            run.label.rows += 1;
            if block.len() >= BLOCK_BYTES || rows.peek().is_none() {
                let (place, packed) = (place(id, key.as_ref()), packer.compress(&block).map_err(failed)?);
                run.label.blocks.add(&place, &packed);
                db.sled.insert(place, packed)?;
                block.clear();
                between_blocks()?;
            }
        }
        db.check().map(|()| run)
    }

    /// Reads it all, to check it and to learn its keys.
    pub fn load(db: &Db, label: Label) -> Result<Self, StateError> {
        let mut run = Self::empty(label, label.rows);
        all(db, label).for_each(|(key, _)| run.learn(&key));
        db.check().map(|()| run)
    }

    /// `Some(None)` is a removal.
    pub fn get(&self, db: &Db, key: &[u8], probe: Probe) -> Option<Option<Vec<u8>>> {
        if !self.keys.may_have(probe) {
            return None;
        }
        let last_read = &self.last_read[table(key) % self.last_read.len()];
        let known =
            last_read.lock().as_ref().filter(|block| block.spans(key)).map(|block| block.rows.clone());
        let rows = known.or_else(|| {
            let (place, packed) = db.note(self.blocks_from(db, key).next()?)?;
            let rows = Bytes::from(unpack(db, &packed)?);
            *last_read.lock() = Some(Block { place, rows: rows.clone() });
            Some(rows)
        })?;
        let (_, value) = parse(&rows).find(|row| row.0 >= key).filter(|row| row.0 == key)?;
        Some(value.map(<[u8]>::to_vec))
    }

    pub fn may_reach(&self, from: &[u8], to: &[u8]) -> bool {
        let end = table(to) + usize::from(to.len() > 1);
        self.tables.get(table(from)..end).is_some_and(|tables| tables.contains(&true))
    }

    /// The rows from `from` up to but excluding `to`.
    pub fn forwards<'a>(
        &self,
        db: &'a Db,
        from: &'a [u8],
        to: &'a [u8],
    ) -> impl Iterator<Item = Row> + use<'a> {
        let blocks = self.blocks_from(db, from).map_while(|block| db.note(block));
        let rows = blocks.flat_map(|(_, packed)| rows_of(db, &packed));
        rows.skip_while(move |row| row.0 < from).take_while(move |row| row.0 < to)
    }

    pub fn backwards<'a>(
        &self,
        db: &'a Db,
        from: &'a [u8],
        to: &'a [u8],
    ) -> impl Iterator<Item = Row> + use<'a> {
        let earlier = db.sled.range(place(self.label.id, from)..place(self.label.id, to)).rev();
        let blocks = self.blocks_from(db, to).take(1).chain(earlier).map_while(|block| db.note(block));
        let rows = blocks.flat_map(|(_, packed)| rows_of(db, &packed).into_iter().rev());
        rows.skip_while(move |row| row.0 >= to).take_while(move |row| row.0 >= from)
    }

    /// Reaching the end also proves that no block was lost or changed.
    pub fn all<'a>(&self, db: &'a Db) -> impl Iterator<Item = Row> + use<'a> {
        all(db, self.label)
    }

    fn blocks_from(&self, db: &Db, key: &[u8]) -> sled::Iter {
        db.sled.range(place(self.label.id, key)..place(self.label.id + 1, &[]))
    }
}

/// Written as one piece, where a slice would go byte by byte.
struct Raw<'a>(&'a [u8]);

impl Serialize for Raw<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(self.0)
    }
}

fn table(key: &[u8]) -> usize {
    key.first().map_or(0, |tag| usize::from(*tag))
}

fn place(id: u64, key: &[u8]) -> Vec<u8> {
    [&[BLOCKS][..], &id.to_be_bytes(), key].concat()
}

fn all(db: &Db, label: Label) -> impl Iterator<Item = Row> {
    let (mut blocks, mut found) = (db.sled.scan_prefix(place(label.id, &[])), Digest::default());
    let next_block = move || {
        let Some((place, packed)) = blocks.next().and_then(|block| db.note(block)) else {
            if found != label.blocks {
                db.report_damage("the state's rows fail their checksum");
            }
            return None;
        };
        found.add(&place, &packed);
        Some(rows_of(db, &packed))
    };
    std::iter::from_fn(next_block).fuse().flatten()
}

fn unpack(db: &Db, packed: &[u8]) -> Option<Vec<u8>> {
    let length = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten().unwrap_or(0);
    let block = u32::try_from(length).ok().and_then(|length| {
        UNPACKER.with_borrow_mut(|unpacker| unpacker.decompress(packed, length as usize).ok())
    });
    if block.is_none() {
        db.report_damage("a block of the state is unreadable");
    }
    block
}

fn parse(mut block: &[u8]) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
    std::iter::from_fn(move || {
        let row;
        (row, block) = postcard::take_from_bytes(block).ok()?;
        Some(row)
    })
}

fn rows_of(db: &Db, packed: &[u8]) -> Vec<Row> {
    let block = Bytes::from(unpack(db, packed).unwrap_or_default());
    parse(&block)
        .map(|(key, value)| (block.slice_ref(key), value.map(|value| block.slice_ref(value))))
        .collect()
}

/// Every run that has a block in sled, whether or not the manifest names it.
pub fn stored_ids(db: &Db) -> Vec<u64> {
    let first_from = |id: u64| {
        let (place, _) = db.note(db.sled.range(place(id, &[])..vec![BLOCKS + 1]).next()?)?;
        Some(u64::from_be_bytes(place.get(1..PLACE_PREFIX)?.try_into().ok()?))
    };
    std::iter::successors(first_from(0), |id| first_from(id.checked_add(1)?)).collect()
}

/// Removes up to `most` of a run's blocks, and says whether that was all.
pub fn remove(db: &Db, id: u64, most: usize) -> Result<bool, StateError> {
    let places: Vec<IVec> =
        db.sled.scan_prefix(place(id, &[])).keys().take(most).collect::<Result<_, _>>()?;
    places.iter().try_for_each(|place| db.sled.remove(place).map(drop))?;
    Ok(places.len() < most)
}
