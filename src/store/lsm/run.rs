//! A run, or sorted string table: rows that never change. Its file has their blocks, and then their Bloom filter.

use std::{
    fs::{self, File},
    io::{self, BufWriter, ErrorKind, Write},
    os::unix::fs::FileExt,
};

use bytes::Bytes;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use zstd::bulk::Compressor;

use super::{
    block,
    bloom::{Bloom, Probe},
    index::{self, Extent, IndexWriter},
    merge::KvPair,
    store::{BlockStore, StateError},
};
use crate::store::digest::Digest;

/// Reading a row costs unpacking its block. Smaller blocks compress less.
const BLOCK_BYTES: usize = 4 << 10;
const FAST_COMPRESSION: i32 = -1;
const WRITE_BUFFER: usize = 256 << 10;

/// What the manifest says of a run.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunSummary {
    pub id: u64,
    pub rows: u64,
    /// A digest of its rows in sled.
    pub blocks: Digest,
    /// It follows the last block, so its offset is the size of them all.
    pub filter: Extent,
    /// The tables that it has rows of, in order. Scanning a table that seldom changes skips most runs.
    pub tables: Vec<u8>,
}

pub struct Run {
    pub summary: RunSummary,
    file: File,
    keys: Bloom,
    /// The block last read, by table, so that reads in the order of their keys unpack each once.
    last_read: [Mutex<Option<UnpackedBlock>>; 16],
}

struct UnpackedBlock {
    last_key: Vec<u8>,
    rows: Bytes,
}

impl UnpackedBlock {
    fn spans(&self, key: &[u8]) -> bool {
        key <= &self.last_key[..] && block::parse(&self.rows).next().is_some_and(|first| first.0 <= key)
    }
}

impl Run {
    /// Writes sorted rows as a new run. `between_blocks` may do more urgent work, or give up.
    pub fn write<V: AsRef<[u8]>, K: AsRef<[u8]>, E: From<StateError>>(
        store: &BlockStore,
        id: u64,
        most_rows: u64,
        rows: impl Iterator<Item = (K, Option<V>)>,
        mut between_blocks: impl FnMut() -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut summary = RunSummary { id, ..RunSummary::default() };
        let mut keys = Bloom::for_keys(most_rows);
        let mut out = RunFile::create(store, id).map_err(StateError::from)?;
        let mut index = IndexWriter::new(store, id);
        let mut packer = Compressor::new(FAST_COMPRESSION).map_err(StateError::from)?;
        let mut unpacked = Vec::new();
        let mut rows = rows.peekable();
        while let Some((key, value)) = rows.next() {
            let key = key.as_ref();
            block::push(&mut unpacked, key, value.as_ref().map(V::as_ref));
            keys.add(Probe::of(key));
            summary.rows += 1;
            if summary.tables.last() != Some(&table(key)) {
                summary.tables.push(table(key));
            }
            let is_last = rows.peek().is_none();
            if unpacked.len() >= BLOCK_BYTES || is_last {
                let extent = packer.compress(&unpacked).and_then(|packed| out.append(&packed));
                index.add(key, extent.map_err(StateError::from)?, is_last)?;
                unpacked.clear();
                between_blocks()?;
            }
        }
        store.check()?;
        summary.blocks = index.digest;
        summary.filter = out.append(keys.as_bytes()).map_err(StateError::from)?;
        let file = out.finish().map_err(StateError::from)?;
        Ok(Self { summary, file, keys, last_read: Default::default() })
    }

    /// Checks every block, without unpacking any.
    pub fn load(store: &BlockStore, summary: RunSummary) -> Result<Self, StateError> {
        let file = File::open(store.run_file(summary.id)).map_err(damaged_if_missing)?;
        let keys = Bloom::from_bytes(read(&file, summary.filter)?);
        for entry in index::entries(store, summary.id, summary.blocks) {
            index::extents_in(&entry).into_iter().try_for_each(|extent| read(&file, extent).map(drop))?;
        }
        store.check()?;
        Ok(Self { summary, file, keys, last_read: Default::default() })
    }

    /// A block that cannot be read is reported, and comes back empty.
    fn unpack(&self, store: &BlockStore, extent: Extent) -> Bytes {
        store
            .ok_or_fail(read(&self.file, extent))
            .map(|packed| block::unpack(store, &packed))
            .unwrap_or_default()
    }

    /// Returns `None` if the run does not have the key, and `Some(None)` if it has a removal.
    pub fn get(&self, store: &BlockStore, key: &[u8], probe: Probe) -> Option<Option<Vec<u8>>> {
        if !self.keys.may_have(probe) {
            return None;
        }
        let last_read = &self.last_read[usize::from(table(key)) % self.last_read.len()];
        let known =
            last_read.lock().as_ref().filter(|block| block.spans(key)).map(|block| block.rows.clone());
        let rows = known.or_else(|| {
            let (last_key, extent) = index::find(store, self.summary.id, key)?;
            let rows = self.unpack(store, extent);
            *last_read.lock() = Some(UnpackedBlock { last_key, rows: rows.clone() });
            Some(rows)
        })?;
        let (_, value) = block::parse(&rows).find(|row| row.0 >= key).filter(|row| row.0 == key)?;
        Some(value.map(<[u8]>::to_vec))
    }

    pub fn may_reach(&self, from: &[u8], to: &[u8]) -> bool {
        let is_before_the_end = |own: u8| own < table(to) || (own == table(to) && to.len() > 1);
        self.summary.tables.iter().any(|&own| own >= table(from) && is_before_the_end(own))
    }

    /// Returns the rows from `from` up to but excluding `to`.
    pub fn forwards<'a>(
        &'a self,
        store: &'a BlockStore,
        from: &'a [u8],
        to: &'a [u8],
    ) -> impl Iterator<Item = KvPair> + 'a {
        let rows = index::forwards(store, self.summary.id, from)
            .flat_map(|extent| block::rows(&self.unpack(store, extent)));
        rows.skip_while(move |row| row.0 < from).take_while(move |row| row.0 < to)
    }

    pub fn backwards<'a>(
        &'a self,
        store: &'a BlockStore,
        from: &'a [u8],
        to: &'a [u8],
    ) -> impl Iterator<Item = KvPair> + 'a {
        let blocks = index::backwards(store, self.summary.id, to);
        let rows = blocks.flat_map(|extent| block::rows(&self.unpack(store, extent)).into_iter().rev());
        rows.skip_while(move |row| row.0 >= to).take_while(move |row| row.0 >= from)
    }

    /// Returns every row. Reaching the end also proves that no block was lost or changed.
    pub fn all<'a>(&'a self, store: &'a BlockStore) -> impl Iterator<Item = KvPair> + 'a {
        let entries = index::entries(store, self.summary.id, self.summary.blocks);
        entries
            .flat_map(|entry| index::extents_in(&entry))
            .flat_map(|extent| block::rows(&self.unpack(store, extent)))
    }
}

fn table(key: &[u8]) -> u8 {
    key.first().copied().unwrap_or_default()
}

/// A run's file, while it is being written.
struct RunFile {
    out: BufWriter<File>,
    length: u64,
}

impl RunFile {
    fn create(store: &BlockStore, run: u64) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create_new(true).open(store.run_file(run))?;
        Ok(Self { out: BufWriter::with_capacity(WRITE_BUFFER, file), length: 0 })
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<Extent> {
        let extent =
            Extent { offset: self.length, length: bytes.len() as u32, checksum: crc32fast::hash(bytes) };
        self.out.write_all(bytes)?;
        self.length += bytes.len() as u64;
        Ok(extent)
    }

    /// A file that a power cut took would cost a rebuild, so it is synced.
    fn finish(self) -> io::Result<File> {
        let file = self.out.into_inner().map_err(io::IntoInnerError::into_error)?;
        file.sync_data()?;
        Ok(file)
    }
}

fn read(file: &File, extent: Extent) -> Result<Vec<u8>, StateError> {
    let mut bytes = vec![0; extent.length as usize];
    file.read_exact_at(&mut bytes, extent.offset).map_err(damaged_if_missing)?;
    if crc32fast::hash(&bytes) != extent.checksum {
        return Err(StateError::Damaged("the state's rows fail their checksum".into()));
    }
    Ok(bytes)
}

fn damaged_if_missing(error: io::Error) -> StateError {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::UnexpectedEof => {
            StateError::Damaged("a part of the state is missing".into())
        }
        _ => error.into(),
    }
}

/// Returns every run of which anything is stored, whether or not the manifest names it.
pub fn stored_ids(store: &BlockStore) -> Vec<u64> {
    let mut ids = [index::runs(store), store.ok_or_fail(store.run_files()).unwrap_or_default()].concat();
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// Removes up to `most` of a run's entries in sled, and with the last of them its file. Returns whether it is gone.
pub fn remove(store: &BlockStore, id: u64, most: usize) -> Result<bool, StateError> {
    if !index::remove(store, id, most)? {
        return Ok(false);
    }
    // A crash must not bring back a manifest that names the file.
    store.sled.flush()?;
    match fs::remove_file(store.run_file(id)) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
        _ => Ok(true),
    }
}
