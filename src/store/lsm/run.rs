//! A run, or sorted string table: rows that never change, in compressed blocks. sled finds a row's block by its last key.
//!
//! ```text
//! sled's key   = 1:u8 run:u64 last_key
//! sled's value = zstd(postcard(key, optional value)*)
//! ```

use std::cell::RefCell;

use bytes::Bytes;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sled::IVec;
use zstd::bulk::{Compressor, Decompressor};

use super::{
    blocks::{BlockStore, StateError},
    bloom::{Bloom, Probe},
    merge::KvPair,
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
pub struct RunSummary {
    pub id: u64,
    pub rows: u64,
    pub blocks: Digest,
}

pub struct Run {
    pub summary: RunSummary,
    keys: Bloom,
    /// The tables that it has rows of. Scanning a table that seldom changes skips most runs.
    tables: [bool; 256],
    /// The block last read, by table, so that reads in the order of their keys unpack each once.
    last_read: [Mutex<Option<UnpackedBlock>>; 16],
}

struct UnpackedBlock {
    /// sled's key for it.
    place: IVec,
    rows: Bytes,
}

impl UnpackedBlock {
    fn spans(&self, key: &[u8]) -> bool {
        key <= &self.place[PLACE_PREFIX..] && parse(&self.rows).next().is_some_and(|first| first.0 <= key)
    }
}

impl Run {
    fn empty(summary: RunSummary, most_rows: u64) -> Self {
        Self {
            summary,
            keys: Bloom::for_keys(most_rows),
            tables: [false; 256],
            last_read: Default::default(),
        }
    }

    fn learn(&mut self, key: &[u8]) {
        self.keys.add(Probe::of(key));
        self.tables[table(key)] = true;
    }

    /// Writes sorted rows as a new run. `between_blocks` may do more urgent work, or give up.
    pub fn write<V: AsRef<[u8]>, K: AsRef<[u8]>, E: From<StateError>>(
        store: &BlockStore,
        id: u64,
        most_rows: u64,
        rows: impl Iterator<Item = (K, Option<V>)>,
        mut between_blocks: impl FnMut() -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut run = Self::empty(RunSummary { id, ..RunSummary::default() }, most_rows);
        let mut packer = Compressor::new(FAST_COMPRESSION).map_err(StateError::from)?;
        let mut block = Vec::new();
        let mut rows = rows.peekable();
        while let Some((key, value)) = rows.next() {
            let row = (Raw(key.as_ref()), value.as_ref().map(|value| Raw(value.as_ref())));
            block = postcard::to_extend(&row, block).expect("rows are plain data");
            run.learn(key.as_ref());
            run.summary.rows += 1;
            if block.len() >= BLOCK_BYTES || rows.peek().is_none() {
                let place = place(id, key.as_ref());
                let packed = packer.compress(&block).map_err(StateError::from)?;
                run.summary.blocks.add(&place, &packed);
                store.sled.insert(place, packed).map_err(StateError::from)?;
                block.clear();
                between_blocks()?;
            }
        }
        store.check()?;
        Ok(run)
    }

    /// Reads it all, to check it and to learn its keys.
    pub fn load(store: &BlockStore, summary: RunSummary) -> Result<Self, StateError> {
        let mut run = Self::empty(summary, summary.rows);
        for (key, _) in all(store, summary) {
            run.learn(&key);
        }
        store.check()?;
        Ok(run)
    }

    /// Returns `None` if the run does not have the key, and `Some(None)` if it has a removal.
    pub fn get(&self, store: &BlockStore, key: &[u8], probe: Probe) -> Option<Option<Vec<u8>>> {
        if !self.keys.may_have(probe) {
            return None;
        }
        let last_read = &self.last_read[table(key) % self.last_read.len()];
        let known =
            last_read.lock().as_ref().filter(|block| block.spans(key)).map(|block| block.rows.clone());
        let rows = known.or_else(|| {
            let (place, packed) = store.ok_or_fail(self.blocks_from(store, key).next()?)?;
            let rows = Bytes::from(unpack(store, &packed)?);
            *last_read.lock() = Some(UnpackedBlock { place, rows: rows.clone() });
            Some(rows)
        })?;
        let (_, value) = parse(&rows).find(|row| row.0 >= key).filter(|row| row.0 == key)?;
        Some(value.map(<[u8]>::to_vec))
    }

    pub fn may_reach(&self, from: &[u8], to: &[u8]) -> bool {
        let end = table(to) + usize::from(to.len() > 1);
        self.tables.get(table(from)..end).is_some_and(|tables| tables.contains(&true))
    }

    /// Returns the rows from `from` up to but excluding `to`.
    pub fn forwards<'a>(
        &self,
        store: &'a BlockStore,
        from: &'a [u8],
        to: &'a [u8],
    ) -> impl Iterator<Item = KvPair> + use<'a> {
        let blocks = self.blocks_from(store, from).map_while(|block| store.ok_or_fail(block));
        let rows = blocks.flat_map(|(_, packed)| rows_of(store, &packed));
        rows.skip_while(move |row| row.0 < from).take_while(move |row| row.0 < to)
    }

    pub fn backwards<'a>(
        &self,
        store: &'a BlockStore,
        from: &'a [u8],
        to: &'a [u8],
    ) -> impl Iterator<Item = KvPair> + use<'a> {
        let earlier = store.sled.range(place(self.summary.id, from)..place(self.summary.id, to)).rev();
        let blocks =
            self.blocks_from(store, to).take(1).chain(earlier).map_while(|block| store.ok_or_fail(block));
        let rows = blocks.flat_map(|(_, packed)| rows_of(store, &packed).into_iter().rev());
        rows.skip_while(move |row| row.0 >= to).take_while(move |row| row.0 >= from)
    }

    /// Returns every row. Reaching the end also proves that no block was lost or changed.
    pub fn all<'a>(&self, store: &'a BlockStore) -> impl Iterator<Item = KvPair> + use<'a> {
        all(store, self.summary)
    }

    fn blocks_from(&self, store: &BlockStore, key: &[u8]) -> sled::Iter {
        store.sled.range(place(self.summary.id, key)..place(self.summary.id + 1, &[]))
    }
}

/// Bytes that are written as one piece. A slice would go byte by byte.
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

fn all(store: &BlockStore, summary: RunSummary) -> impl Iterator<Item = KvPair> {
    let mut blocks = store.sled.scan_prefix(place(summary.id, &[]));
    let mut found = Digest::default();
    let next_block = move || {
        let Some((place, packed)) = blocks.next().and_then(|block| store.ok_or_fail(block)) else {
            if found != summary.blocks {
                store.report_damage("the state's rows fail their checksum");
            }
            return None;
        };
        found.add(&place, &packed);
        Some(rows_of(store, &packed))
    };
    std::iter::from_fn(next_block).fuse().flatten()
}

fn unpack(store: &BlockStore, packed: &[u8]) -> Option<Vec<u8>> {
    let length = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten().unwrap_or(0);
    let block = u32::try_from(length).ok().and_then(|length| {
        UNPACKER.with_borrow_mut(|unpacker| unpacker.decompress(packed, length as usize).ok())
    });
    if block.is_none() {
        store.report_damage("a block of the state is unreadable");
    }
    block
}

fn parse(mut block: &[u8]) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
    std::iter::from_fn(move || {
        let (row, rest) = postcard::take_from_bytes(block).ok()?;
        block = rest;
        Some(row)
    })
}

fn rows_of(store: &BlockStore, packed: &[u8]) -> Vec<KvPair> {
    let block = Bytes::from(unpack(store, packed).unwrap_or_default());
    parse(&block)
        .map(|(key, value)| (block.slice_ref(key), value.map(|value| block.slice_ref(value))))
        .collect()
}

/// Returns every run that has a block in sled, whether or not the manifest names it.
pub fn stored_ids(store: &BlockStore) -> Vec<u64> {
    let first_from = |id: u64| {
        let (place, _) = store.ok_or_fail(store.sled.range(place(id, &[])..vec![BLOCKS + 1]).next()?)?;
        Some(u64::from_be_bytes(place.get(1..PLACE_PREFIX)?.try_into().ok()?))
    };
    std::iter::successors(first_from(0), |id| first_from(id.checked_add(1)?)).collect()
}

/// Removes up to `most` of a run's blocks, and returns whether that was all.
pub fn remove(store: &BlockStore, id: u64, most: usize) -> Result<bool, StateError> {
    let places: Vec<IVec> =
        store.sled.scan_prefix(place(id, &[])).keys().take(most).collect::<Result<_, _>>()?;
    for place in &places {
        store.sled.remove(place)?;
    }
    Ok(places.len() < most)
}
