//! A run's index, which sled keeps. It says in which block of the run's file a key would be.
//!
//! ```text
//! sled's key   = 1:u8 run:u64 last_key
//! sled's value = postcard(last_key, offset, length, checksum)*
//! ```

use serde::{Deserialize, Serialize};
use sled::IVec;

use super::{
    block::Raw,
    store::{BlockStore, StateError},
};
use crate::store::digest::Digest;

const ENTRIES: u8 = 1;
const PREFIX_BYTES: usize = 9;
/// sled's costs go by its rows, so each of them lists this many blocks.
const BLOCKS_AN_ENTRY: usize = 32;

/// Where some bytes are in a run's file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub offset: u64,
    pub length: u32,
    pub checksum: u32,
}

/// Writes one run's index, a block at a time.
pub struct IndexWriter<'a> {
    store: &'a BlockStore,
    run: u64,
    entry: Vec<u8>,
    blocks: usize,
    pub digest: Digest,
}

impl<'a> IndexWriter<'a> {
    pub fn new(store: &'a BlockStore, run: u64) -> Self {
        Self { store, run, entry: Vec::new(), blocks: 0, digest: Digest::default() }
    }

    pub fn add(&mut self, last_key: &[u8], extent: Extent, is_last: bool) -> Result<(), StateError> {
        self.entry = postcard::to_extend(&(Raw(last_key), extent), std::mem::take(&mut self.entry))
            .expect("an index is plain data");
        self.blocks += 1;
        if is_last || self.blocks.is_multiple_of(BLOCKS_AN_ENTRY) {
            let place = place(self.run, last_key);
            self.digest.add(&place, &self.entry);
            self.store.sled.insert(place, std::mem::take(&mut self.entry))?;
        }
        Ok(())
    }
}

fn place(run: u64, key: &[u8]) -> Vec<u8> {
    [&[ENTRIES][..], &run.to_be_bytes(), key].concat()
}

/// Returns each block of an entry, with its last key.
fn blocks_in(mut entry: &[u8]) -> impl Iterator<Item = (&[u8], Extent)> {
    std::iter::from_fn(move || {
        let (block, rest) = postcard::take_from_bytes(entry).ok()?;
        entry = rest;
        Some(block)
    })
}

pub fn extents_in(entry: &[u8]) -> Vec<Extent> {
    blocks_in(entry).map(|(_, extent)| extent).collect()
}

fn entries_from<'a>(store: &'a BlockStore, run: u64, key: &[u8]) -> impl Iterator<Item = IVec> + use<'a> {
    store.sled.range(place(run, key)..place(run + 1, &[])).values().map_while(|entry| store.ok_or_fail(entry))
}

/// Returns the block that would have a key, and that block's last key.
pub fn find(store: &BlockStore, run: u64, key: &[u8]) -> Option<(Vec<u8>, Extent)> {
    let entry = entries_from(store, run, key).next()?;
    blocks_in(&entry)
        .find(|(last_key, _)| *last_key >= key)
        .map(|(last_key, extent)| (last_key.to_vec(), extent))
}

/// Returns the block that would have `from`, and all that follow it.
pub fn forwards<'a>(store: &'a BlockStore, run: u64, from: &'a [u8]) -> impl Iterator<Item = Extent> + 'a {
    entries_from(store, run, from).flat_map(move |entry| {
        let blocks = blocks_in(&entry).filter(|(last_key, _)| *last_key >= from);
        blocks.map(|(_, extent)| extent).collect::<Vec<_>>()
    })
}

/// Returns the block that would have `to`, and all that precede it, the last first.
pub fn backwards<'a>(store: &'a BlockStore, run: u64, to: &'a [u8]) -> impl Iterator<Item = Extent> + 'a {
    let earlier = store
        .sled
        .range(place(run, &[])..place(run, to))
        .values()
        .rev()
        .map_while(|entry| store.ok_or_fail(entry));
    entries_from(store, run, to).take(1).chain(earlier).flat_map(move |entry| {
        let before = blocks_in(&entry).take_while(|(last_key, _)| *last_key < to).count();
        extents_in(&entry).into_iter().take(before + 1).rev().collect::<Vec<_>>()
    })
}

/// Returns all of a run's entries. sled can lose pages without a word, so reaching the end also compares them
/// with their digest.
pub fn entries(store: &BlockStore, run: u64, expected: Digest) -> impl Iterator<Item = IVec> {
    let mut entries = store.sled.scan_prefix(place(run, &[]));
    let mut found = Digest::default();
    let next = move || {
        let Some((place, entry)) = entries.next().and_then(|entry| store.ok_or_fail(entry)) else {
            if found != expected {
                store.report_damage("the state's rows fail their checksum");
            }
            return None;
        };
        found.add(&place, &entry);
        Some(entry)
    };
    std::iter::from_fn(next).fuse()
}

/// Returns every run that has an entry, whether or not the manifest names it.
pub fn runs(store: &BlockStore) -> Vec<u64> {
    let first_from = |run: u64| {
        let (place, _) = store.ok_or_fail(store.sled.range(place(run, &[])..vec![ENTRIES + 1]).next()?)?;
        Some(u64::from_be_bytes(place.get(1..PREFIX_BYTES)?.try_into().ok()?))
    };
    std::iter::successors(first_from(0), |run| first_from(run.checked_add(1)?)).collect()
}

/// Removes up to `most` of a run's entries, and returns whether that was all.
pub fn remove(store: &BlockStore, run: u64, most: usize) -> Result<bool, StateError> {
    let places: Vec<IVec> =
        store.sled.scan_prefix(place(run, &[])).keys().take(most).collect::<Result<_, _>>()?;
    for place in &places {
        store.sled.remove(place)?;
    }
    Ok(places.len() < most)
}
