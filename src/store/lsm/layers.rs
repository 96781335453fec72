//! What readers see: the memtable, over the frozen one that is on its way to disk, over the runs.

use std::{
    collections::BTreeMap,
    ops::{Bound, Range},
    sync::Arc,
};

use bytes::Bytes;
use parking_lot::Mutex;
use sled::IVec;

use super::{
    bloom::{Bloom, Probe},
    merge::{KvPair, merge},
    run::Run,
    store::BlockStore,
};
use crate::domain::db::{Changes, Visit};

/// What a row in memory takes beside its key and its value.
const ROW_OVERHEAD: usize = 96;
/// A scan that passes this many removals before its first row notes the gap.
const WIDE_GAP: usize = 32;
const MOST_GAPS: usize = 64;
/// A memtable is usually saved well before it has this many. Beyond it, reads only get a little slower.
const USUAL_ROWS: u64 = 80_000;

/// A memtable: the changes that are only in memory.
pub struct Memtable {
    pub rows: BTreeMap<IVec, Option<Box<[u8]>>>,
    keys: Bloom,
    size: MemtableSize,
    /// The record that they reach, or `None` while only part of one is in.
    pub applied: Option<u64>,
}

#[derive(Clone, Copy, Default)]
pub struct MemtableSize {
    pub bytes: usize,
    /// A row that changed several times counts for each.
    pub changes: usize,
}

impl Memtable {
    fn after(applied: Option<u64>) -> Self {
        Self {
            rows: BTreeMap::new(),
            keys: Bloom::for_keys(USUAL_ROWS),
            size: MemtableSize::default(),
            applied,
        }
    }
}

/// The runs, of which the oldest comes first.
#[derive(Clone)]
pub struct RunStack {
    pub runs: Vec<Arc<Run>>,
    /// How many of them end with a whole record. Only those are in the manifest.
    pub whole: usize,
    /// The record that those reach.
    pub applied: u64,
}

pub struct Layers {
    fresh: Memtable,
    frozen: Option<Arc<Memtable>>,
    pub stack: RunStack,
    /// Stretches of keys with nothing but removals. Queues are read from the front again and
    /// again, and would otherwise pass everything that has left them each time.
    gaps: Mutex<Vec<Range<Vec<u8>>>>,
}

impl Layers {
    pub fn new(runs: Vec<Arc<Run>>, applied: u64) -> Self {
        Self {
            fresh: Memtable::after(Some(applied)),
            frozen: None,
            stack: RunStack { whole: runs.len(), runs, applied },
            gaps: Mutex::default(),
        }
    }

    /// Returns the runs that a restart would find, and the record that they reach.
    pub fn saved(&self) -> (Vec<Arc<Run>>, u64) {
        (self.stack.runs[..self.stack.whole].to_vec(), self.stack.applied)
    }

    /// Adds changes to the memtable, and returns how much now await a run.
    pub fn commit(&mut self, changes: &Changes, applied: Option<u64>) -> MemtableSize {
        for gap in self.gaps.get_mut() {
            if let Some((key, _)) =
                changes.range::<Vec<u8>, _>(&gap.start..&gap.end).find(|row| row.1.is_some())
            {
                gap.end = key.clone();
            }
        }
        let fresh = &mut self.fresh;
        for (key, value) in changes {
            fresh.keys.add(Probe::of(key));
            fresh.size.bytes += value.as_ref().map_or(0, Vec::len);
            match fresh.rows.insert(key[..].into(), value.as_deref().map(Box::from)) {
                Some(old) => fresh.size.bytes -= old.map_or(0, |old| old.len()),
                None => fresh.size.bytes += key.len() + ROW_OVERHEAD,
            }
        }
        fresh.applied = applied;
        fresh.size.changes += changes.len();
        fresh.size
    }

    /// Sets the memtable aside for the compactor. Returns false while that still has the one before.
    pub fn freeze(&mut self) -> bool {
        if self.frozen.is_some() {
            return false;
        }
        let RunStack { runs, whole, applied } = &self.stack;
        if !self.fresh.rows.is_empty() || *whole < runs.len() || self.fresh.applied != Some(*applied) {
            let next = Memtable::after(self.fresh.applied);
            self.frozen = Some(Arc::new(std::mem::replace(&mut self.fresh, next)));
        }
        true
    }

    /// Freezes the memtable only if no record is partly in it.
    pub fn freeze_whole(&mut self) -> bool {
        self.fresh.applied.is_some() && self.freeze()
    }

    pub fn frozen(&self) -> Option<Arc<Memtable>> {
        self.frozen.clone()
    }

    pub fn is_frozen(&self, these: &Arc<Memtable>) -> bool {
        self.frozen.as_ref().is_some_and(|frozen| Arc::ptr_eq(frozen, these))
    }

    /// Takes a stack that includes the frozen changes.
    pub fn thaw(&mut self, stack: RunStack) {
        self.stack = stack;
        self.frozen = None;
    }

    fn in_memory(&self) -> impl Iterator<Item = &Memtable> {
        std::iter::once(&self.fresh).chain(self.frozen.as_deref())
    }

    pub fn get(&self, store: &BlockStore, key: &[u8]) -> Option<Vec<u8>> {
        let probe = Probe::of(key);
        let mut likely = self.in_memory().filter(|memtable| memtable.keys.may_have(probe));
        if let Some(value) = likely.find_map(|memtable| memtable.rows.get(key)) {
            return value.as_deref().map(<[u8]>::to_vec);
        }
        self.stack.runs.iter().rev().find_map(|run| run.get(store, key, probe))?
    }

    pub fn scan(&self, store: &BlockStore, from: &[u8], to: &[u8], backwards: bool, visit: &mut Visit<'_>) {
        let start = if backwards { from.to_vec() } else { self.past_gaps(from) };
        let mut rows = self.rows(store, &start, to, backwards).peekable();
        let mut removals = 0;
        while rows.next_if(|(_, value)| value.is_none()).is_some() {
            removals += 1;
        }
        if removals >= WIDE_GAP && !backwards {
            self.note_gap(from.to_vec()..rows.peek().map_or(to, |row| &row.0).to_vec());
        }
        for (key, value) in rows {
            if let Some(value) = value
                && !visit(&key, &value)
            {
                break;
            }
        }
    }

    fn past_gaps(&self, from: &[u8]) -> Vec<u8> {
        let gaps = self.gaps.lock();
        let ends = gaps.iter().filter(|gap| &gap.start[..] <= from).map(|gap| &gap.end[..]);
        ends.fold(from, Ord::max).to_vec()
    }

    fn note_gap(&self, gap: Range<Vec<u8>>) {
        let mut gaps = self.gaps.lock();
        gaps.retain(|known| known.start != gap.start);
        gaps.insert(0, gap);
        gaps.truncate(MOST_GAPS);
    }

    fn rows<'a>(
        &'a self,
        store: &'a BlockStore,
        from: &'a [u8],
        to: &'a [u8],
        backwards: bool,
    ) -> impl Iterator<Item = KvPair> {
        type Rows<'a> = Box<dyn Iterator<Item = KvPair> + 'a>;
        let to = to.max(from);
        let in_memory = self.in_memory().map(move |memtable| -> Rows<'a> {
            let rows = memtable.rows.range::<[u8], _>((Bound::Included(from), Bound::Excluded(to)));
            let copy = Bytes::copy_from_slice;
            let rows = rows.map(move |(key, value)| (copy(key), value.as_deref().map(copy)));
            if backwards { Box::new(rows.rev()) } else { Box::new(rows) }
        });
        let runs = self.stack.runs.iter().rev().filter(move |run| from < to && run.may_reach(from, to));
        let runs = runs.map(move |run| -> Rows<'a> {
            if backwards {
                Box::new(run.backwards(store, from, to))
            } else {
                Box::new(run.forwards(store, from, to))
            }
        });
        merge(in_memory.chain(runs), backwards)
    }
}
